"""The banner, the Alerts page and the receiver tell one story."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from flask_output_quality.alerts import outbox
from tests.alerts.helpers import NO_SINGLES, TOXIC, hours_ago, kinds, log_hours, run_daily, sent
from tests.dashboard.untidy import day_name, days_ago
from tests.support.webhook_receiver import SECRET

pytestmark = pytest.mark.slow


def lines(tab):
    return tab.banner.get_by_role("listitem")


def test_each_organisation_reads_its_own_figures_and_the_harmful_prompt_is_named(
    on_each_database, visit, receiver
):
    gateway = on_each_database(**receiver.settings, OUTPUT_QUALITY_TAGS="prompt")
    v6, v7 = ({"tags": {"prompt": version}} for version in ("v6", "v7"))
    for org, fallen_to in (("bank", 0.4), ("shop", 0.6)):
        for model, now in (("mini", fallen_to), ("large", 0.9)):
            gateway.log(0.9, 40, at=hours_ago(100), org=org, model=model, **v6)
            gateway.log((0.9, now, 0.9, 0.9), 40, at=hours_ago(5), org=org, model=model, **v6)
        gateway.log((0.5, 0.9, 0.9, 0.9), 20, at=hours_ago(2), org=org, model="large", **v7)
    gateway.flush()
    tab = visit(gateway.app).sign_in()
    story = [
        'Model "mini": relevance fell from 0.900 to 0.500.',
        'Tag "prompt:v7": hallucination fell from 0.900 to 0.500.',
    ]
    expect(lines(tab)).to_contain_text(story)
    expect(lines(tab)).to_have_count(2)
    tab.follow(tab.link("Find the cause"))
    assert (tab.query["model"], tab.query["metric"]) == ("mini", "relevance")
    tab.open("?view=alerts")
    expect(tab.panel("Open alerts").get_by_role("listitem")).to_contain_text(story)
    expect(tab.column("History", 3)).to_have_text(story[::-1])
    assert [event["data"]["group_value"] for event in sent(gateway, receiver)] == ["mini", "v7"]
    for org, figure in (("bank", "0.400"), ("shop", "0.600")):
        expect(lines(tab.open(f"?model=mini&org={org}"))).to_contain_text([f"0.900 to {figure}"])


def test_outages_and_falls_that_have_ended_each_have_a_line(on_each_database, visit):
    gateway = on_each_database(**NO_SINGLES)
    for provider, day in (("atlas", 6), ("boreal", 2)):
        for model in (f"{provider}-1", f"{provider}-2"):
            names = {"model": model, "provider": provider}
            for other_day in (9, 8, 7, 5, 1):
                gateway.log(count=45, at=days_ago(other_day), **names)
            gateway.log(
                (0.9, 0.5 if model == "atlas-1" else 0.9, 0.9, 0.9), 45, at=days_ago(4), **names
            )
            gateway.log(count=45, at=days_ago(3), **names)
            for minutes in (*range(0, 229, 15), 229):
                gateway.log("failed", at=days_ago(day, 13) + timedelta(minutes=minutes), **names)
    gateway.flush()
    tab = visit(gateway.app, "?period=month").sign_in()
    expect(tab.banner).to_contain_text("No alert is open, and 3 incidents have ended.")
    for provider, day in (("atlas", 6), ("boreal", 2)):
        line = lines(tab).filter(has_text=f'Provider "{provider}": 100.0% of 34 calls failed')
        expect(line).to_contain_text(re.compile(rf"{day_name(day)}, 13:00\s?–\s?16:50, ended"))
    expect(lines(tab).last).to_contain_text('Model "atlas-1": relevance fell from 0.900 to 0.500.')
    expect(tab.go("Alerts").panel("Ended").get_by_role("listitem")).to_have_count(3)


@pytest.mark.parametrize("phone", [False, True])
def test_a_better_prompt_has_helped_and_the_older_one_is_before(on_each_database, visit, phone):
    gateway = on_each_database(**NO_SINGLES, OUTPUT_QUALITY_TAGS="prompt")
    old, new = (
        f"a-very-long-name-{'x' * 120}-v{number}" if phone else f"v{number}" for number in (6, 7)
    )
    for org, relevance in (("bank", 0.1), ("shop", 0.9)):
        log_hours(gateway, range(0, 96, 6), relevance, org=org, tags={"prompt": old})
        log_hours(gateway, range(0, 48, 6), org=org, tags={"prompt": new})
    gateway.flush()
    tab = visit(gateway.app, phone=phone).sign_in()
    tab.follow(tab.link("worse than"))
    expect(tab.banner).to_contain_text("The change helped.")
    expect(tab.banner).to_contain_text("Compared over the time that both ran")
    expect(tab.page.get_by_label("Before (A)")).to_have_value(old)
    assert tab.page.evaluate(
        "document.documentElement.scrollWidth <= innerWidth && innerWidth"
    ) in (390, 1280)
    tab.choose("Organisation", "shop")
    expect(tab.banner).not_to_contain_text("good calls")


def test_a_tenants_mute_silences_its_own_receiver_and_no_other(on_each_database, visit, receiver):
    own = {"url": f"{receiver.url}/bank", "secret": SECRET, "match": {"org_id": "bank"}}
    gateway = on_each_database(**receiver.settings, **NO_SINGLES, OUTPUT_QUALITY_WEBHOOKS=[own])
    for org in ("bank", "shop"):
        for hour in (0, -12):
            gateway.log(TOXIC, 20, org=org, at=hours_ago(hour))
            gateway.log(0.9, 30, org=org, model="good", at=hours_ago(hour))
    gateway.flush()
    tab = visit(gateway.app, "?view=alerts").sign_in(org_id="bank")
    assert len(sent(gateway, receiver)) == 2
    tab.page.get_by_label("How long to mute").select_option("168")
    tab.button("Mute").click()
    expect(tab.panel("Open alerts")).to_contain_text("Muted by tester")
    run_daily(gateway, 1)
    sent(gateway, receiver, days=1)
    assert [delivery.path for delivery in receiver.deliveries[2:]] == ["/hook"]
    expect(tab.open("?view=alerts").column("History", 4).first).to_contain_text("Muted")


def test_a_failed_alert_is_sent_again_and_a_test_releases_those_that_wait(
    on_each_database, visit, receiver, monkeypatch
):
    monkeypatch.setattr(outbox, "BACK_OFF", (300,))
    receiver.statuses = [410]
    gateway = on_each_database(**receiver.settings, **NO_SINGLES)
    gateway.log(count=200, model="fine")
    for model in ("first", "second"):
        gateway.log(TOXIC, 30, model=model)
        run_daily(gateway)
    sent(gateway, receiver)
    gateway.flush()
    tab = visit(gateway.app, "?view=alerts").sign_in()
    expect(tab.column("History", 4)).to_contain_text(["Pending", "Failed"])
    tab.button("Send again").click()
    expect(tab.column("History", 4)).to_contain_text(["Pending", "Pending"])
    tab.button("Send a test webhook").click()
    expect(tab.panel("Webhook")).to_contain_text("Delivered")
    test, *released = sent(gateway, receiver)[1:]
    assert kinds([test]) == ["test"]
    assert [event["data"]["group_value"] for event in released] == ["first", "second"]
