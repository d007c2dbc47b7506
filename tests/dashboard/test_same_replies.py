"""Every part of a page speaks of the same replies, and an alert leads to all of its own."""

import pytest
from playwright.sync_api import expect

from tests.dashboard import untidy
from tests.dashboard.untidy import FALLEN, STEADY, date_of, day_name

pytestmark = pytest.mark.slow

THE_FALL = f'Model "{FALLEN}": relevance fell from 0.900 to 0.550.'


@pytest.fixture
def fallen(gateway):
    untidy.a_model_falls(gateway)
    untidy.run_the_daily_job(gateway)
    return gateway


def test_the_banner_and_the_alerts_follow_the_filters_and_the_dates(fallen, visit):
    tab = visit(fallen.app).sign_in()
    alerts = tab.panel("Open alerts")
    expect(tab.banner).to_contain_text(THE_FALL)
    expect(alerts).to_contain_text(f"since {day_name(4)}")
    expect(alerts).to_contain_text(THE_FALL)

    tab.choose("Model", FALLEN).choose("Organisation", "bänk")
    expect(tab.banner).to_contain_text(THE_FALL)
    tab.follow(tab.link("Find the cause"))
    expect(tab.panel("Worst replies by relevance")).to_contain_text("96 replies")
    assert (tab.query["model"], tab.query["org"]) == (FALLEN, "bänk")

    for elsewhere in (f"model={STEADY}", "provider=p2", f"from={date_of(9)}&to={date_of(6)}"):
        tab.open(f"?{elsewhere}")
        expect(tab.banner).to_contain_text("Quality is fine.")
        expect(alerts).to_contain_text("No alert is open.")
        expect(tab.go("Alerts").panel("Open alerts")).to_contain_text("No alert is open.")

    tab.open(f"?from={date_of(6)}&to={date_of(3)}")
    tab.follow(tab.link("Find the cause"))
    expect(tab.panel("Worst replies by relevance")).to_contain_text("64 replies")


def test_an_organisations_admin_is_told_of_the_fall_in_its_own_replies(fallen, visit):
    tab = visit(fallen.app).sign_in(org_id="shop")
    tab.follow(tab.link(THE_FALL).first)
    expect(tab.panel("Worst replies by relevance")).to_contain_text("96 replies")


def test_a_tag_is_not_blamed_for_the_fall_of_a_model_that_serves_it(make_gateway, visit):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="prompt")
    untidy.a_model_falls(gateway, tags={"prompt": "innocent"})
    untidy.run_the_daily_job(gateway)
    tab = visit(gateway.app).sign_in()
    expect(tab.banner.get_by_role("listitem")).to_have_text(
        [f"{THE_FALL} since {day_name(4)}, 12:00"]
    )
    expect(tab.go("Alerts").panel("Open alerts").get_by_role("listitem")).to_have_count(1)


def test_on_a_first_day_the_many_alerts_of_one_bad_model_are_shown_as_one(make_gateway, visit):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="prompt")
    for org in ("bänk", "shop"):
        names = {"org": org, "tags": {"prompt": "innocent"}}
        gateway.log((0.9, 0.1, 0.9, 0.9), 30, model=FALLEN, provider="p2", **names)
        gateway.log(0.9, 50, model=STEADY, **names)
    untidy.run_the_daily_job(gateway)
    tab = visit(gateway.app).sign_in()
    expect(tab.banner).to_contain_text("1 incident is open.")
    expect(tab.banner.get_by_role("listitem")).to_contain_text(
        [f'"{FALLEN}": relevance averages 0.1']
    )
    expect(tab.banner.get_by_role("listitem")).to_have_count(1)
    tab.follow(tab.link("Find the cause"))
    assert tab.query["model"] == FALLEN

    alerts = tab.open("?view=alerts").panel("Open alerts").get_by_role("listitem")
    expect(alerts).to_have_count(1)
    expect(alerts).to_contain_text("It shows in provider p2")


def test_the_banner_is_not_green_above_a_drop_that_no_one_model_explains(gateway, visit):
    gateway.log(0.916, 20, model="before", at=untidy.days_ago(10))
    gateway.log(0.614, 20, model="after")
    tab = visit(gateway.app).sign_in()
    expect(tab.card("relevance")).to_contain_text("▼ 0.302")
    expect(tab.banner).to_contain_text("The relevance score is 0.302 lower than it was")


def test_an_alert_is_acknowledged_and_muted_and_both_are_taken_back(fallen, visit):
    tab = visit(fallen.app, "?view=alerts").sign_in()
    alert = tab.panel("Open alerts").get_by_role("listitem")

    def stored():
        [found] = fallen.get("/quality/alerts")["open_alerts"]
        return bool(found["acknowledged"]), bool(found["muted"])

    tab.button("Acknowledge").dblclick()
    expect(alert).to_contain_text("Acknowledged by tester")
    expect(tab.button("Take back")).to_be_focused()
    alert.get_by_label("How long to mute").select_option("168")
    tab.button("Mute").click()
    expect(alert).to_contain_text(f"Muted by tester until {day_name(-7)}")
    assert stored() == (True, True)
    expect(tab.go("Overview").panel("Open alerts")).to_contain_text("Muted by tester")

    tab.go("Alerts")
    tab.button("Unmute").click()
    expect(alert).not_to_contain_text("Muted")
    tab.button("Take back").click()
    expect(alert).not_to_contain_text("Acknowledged by")
    assert stored() == (False, False)
    tab.follow(alert.get_by_role("link"))
    expect(tab.panel("Worst replies by relevance")).to_contain_text("192 replies")
