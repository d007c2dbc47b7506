"""The main ways through the dashboard, in each browser and on each database."""

import json

import pytest
from playwright.sync_api import expect

from tests.dashboard import untidy
from tests.dashboard.scorers import finds
from tests.dashboard.untidy import FALLEN, day_name, days_ago

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("browser_name", ["chromium", "firefox"])]


def test_from_a_fall_to_its_words_then_a_label_a_setting_and_the_log(on_each_database, visit):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    since_the_fall = untidy.a_model_falls(gateway)
    finds(gateway, "relevance", 0.01, ("off_topic_passage", "Otters 🦦 hold hands.", None))
    gateway.record("When do you open?", "At 7. Otters 🦦 hold hands.", model_id=FALLEN)
    untidy.run_the_daily_job(gateway)

    tab = visit(gateway.app).sign_in()
    expect(tab.banner).to_contain_text(f'"{FALLEN}": relevance fell from 0.900')
    expect(tab.banner).to_contain_text(f"since {day_name(4)}")
    expect(tab.page.locator("#trend-relevance .line")).to_have_count(2)
    tab.follow(tab.link("Find the cause"))
    expect(tab.panel("Worst replies by relevance")).to_contain_text(f"{since_the_fall + 1} replies")
    tab.button("Show more").click()
    expect(tab.rows).to_have_count(50)
    tab.follow(tab.rows.first.get_by_role("link"))
    expect(tab.page.locator(".reply-text mark")).to_have_text("Otters 🦦 hold hands.")
    expect(tab.back().rows).to_have_count(50)

    tab.go("Review")
    tab.page.keyboard.press("b")
    expect(tab.figure("Labels").locator("strong")).to_have_text("1")

    tab.go("Alerts")
    tab.button("Acknowledge").first.click()
    expect(tab.panel("Open alerts")).to_contain_text("Acknowledged by tester")

    row = tab.go("Settings").page.get_by_role("form", name="Relevance setting")
    row.get_by_role("textbox").fill("0.6")
    row.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("Saved.")
    expect(tab.go("Overview").card("relevance")).to_contain_text("Threshold 0.6Breached")

    tab.go("System").button("Verify the chain").click()
    expect(tab.panel("Audit chain")).to_contain_text("The chain is intact.")
    with tab.page.expect_download() as download:
        tab.button("Export").click()
    exported = download.value.path().read_text("utf-8").splitlines()
    assert {json.loads(line)["model_id"] for line in exported} == {FALLEN}


def test_finding_an_outage_a_loop_and_a_prompt_that_hurt(on_each_database, visit):
    gateway = on_each_database(OUTPUT_QUALITY_TAGS="prompt")
    old, new = {"prompt": "2026:a"}, {"prompt": "2026:b"}
    fine = {"checks": {"repetition": True}, "latency_ms": 400}
    gateway.log(0.9, 150, at=days_ago(3), model="steady", tags=old, **fine)
    gateway.log(0.9, 30, at=days_ago(1), model="steady", tags=new, **fine)
    gateway.log(0.9, 30, at=days_ago(1), model="steady", tags=new, outcome="refused", **fine)
    gateway.log(0.9, 30, at=days_ago(1), model="parrot", checks={"repetition": False})
    for _ in range(30):
        failed = {"outcome": "failed", "model_id": "steady", "provider": "cloud nine"}
        gateway.record(response="", timestamp=days_ago(2), **failed)
    gateway.flush()

    tab = visit(gateway.app).sign_in()
    expect(tab.column("Model ranking", 2)).to_have_text(["steady", "parrot"])
    tab.follow(tab.banner.get_by_role("link", name="100.0% of 30 calls failed"))
    expect(tab.rows).to_contain_text(["Failed"] * 25)
    tab.back().follow(tab.banner.get_by_role("link", name='"parrot": 100.0% of 30 checked'))
    expect(tab.rows).to_contain_text(["The reply repeats itself"] * 25)

    tab.back().follow(tab.link("worse than 2026:a"))
    expect(tab.banner).to_contain_text("The change hurt.")
    refusals = tab.panel("Differences").get_by_role("row", name="refus")
    expect(refusals).to_contain_text("Worse0%50.0%+50.0 points")
    tab.follow(refusals.get_by_role("link", name="50.0%"))
    expect(tab.panel("Latest calls")).to_contain_text("30 calls with the outcome “Refused”")
    expect(tab.page.get_by_label("Prompt", exact=True)).to_have_value("2026:b")

    tab.go("Calls")
    expect(tab.figure("Good calls")).to_contain_text("50.0%")
