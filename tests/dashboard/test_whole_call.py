"""Outcomes, latency, cost, checks, tags and comparisons."""

import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.untidy import days_ago

pytestmark = pytest.mark.slow


def test_calls_are_shown_by_model_or_tag_and_what_was_not_recorded_is_not_zero(make_gateway, visit):
    prices = {"paid": {"input": 2, "output": 10}}
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="feature", OUTPUT_QUALITY_PRICES=prices)
    used = {"input_tokens": 100_000, "output_tokens": 5000, "latency_ms": 2000}
    for outcome in ("tool_call", "tool_call", "refused", "failed"):
        tags = {"feature": "agent"}
        gateway.record(response="", model_id="paid", outcome=outcome, tags=tags, **used)
    gateway.log(0.9, 3, model="free", checks={"my_own": False})
    tab = visit(gateway.app, "?view=calls").sign_in()

    expect(tab.figure("Cost").locator("strong")).to_have_text("1")
    expect(tab.figure("Median latency").locator("strong")).to_have_text(
        re.compile(r"[12](\.\d)? s")
    )
    table = tab.panel("Calls by model")
    paid, free = (table.get_by_role("row", name=name).locator("td") for name in ("paid", "free"))
    assert paid.all_text_contents()[1:5] == ["4", "50.0%", "25.0%", "25.0%"]
    assert free.all_text_contents()[6:] == ["3", "–", "–", "–", "–"]
    expect(tab.panel("Checks").get_by_role("row", name="My own")).to_contain_text("free 3 of its 3")

    tab.follow(tab.panel("Calls by model").get_by_role("link", name="Feature"))
    expect(tab.column("Calls by feature", 1)).to_have_text(["(none)", "agent"])
    tab.follow(tab.panel("Calls by feature").get_by_role("link", name="(none)"))
    expect(tab.rows).to_contain_text(["free"] * 3)
    tab.choose("Feature", "agent").choose("Outcome", "tool_call")
    expect(tab.rows).to_have_count(2)
    assert tab.query["tag"] == "feature:agent"


def test_a_model_that_refuses_is_last_and_only_those_like_the_best_are_tied(gateway, visit):
    for model, bad in {"a": 0, "b": 2, "c": 60}.items():
        gateway.log(0.8, 200 - bad, model=model)
        gateway.log(0.1, bad, model=model)
    gateway.log(1.0, 200, model="refuser", outcome="refused")
    tab = visit(gateway.app).sign_in()
    expect(tab.column("Model ranking", 2)).to_have_text(["atied", "btied", "c", "refuser"])
    expect(tab.banner).to_contain_text('"refuser": 100.0% of 200 calls were refused')
    expect(tab.column("Model ranking", 1)).to_have_text(["1", "1", "3", "4"])
    expect(tab.column("Model ranking", 6).last).to_have_text("Refused 100%")
    interval = tab.panel("Model ranking").get_by_role("img").nth(2)
    expect(interval).to_have_accessible_name(re.compile(r"6\d\.\d% to 7\d\.\d%"))


def test_two_ranges_of_dates_or_two_models_are_compared_in_plain_words(gateway, visit):
    for spread in (-0.05, 0.05):
        gateway.log(0.25 + spread, 30, at=days_ago(10), model="old")
        gateway.log(0.9 + spread, 30, at=days_ago(1), model="new")
    gateway.log(0.9, 2, model="rare")
    tab = visit(gateway.app, "?view=compare").sign_in()
    tab.follow(tab.link("Did a change hurt?"))
    expect(tab.banner).to_contain_text("too few calls")

    tab.follow(tab.panel("What changed").get_by_role("link", name="Dates"))
    expect(tab.banner).to_contain_text("The change helped.")
    expect(tab.text("Read this with care.").first).to_be_visible()
    relevance = tab.panel("Differences").get_by_role("row", name="Relevance")
    expect(relevance).to_contain_text("Better0.2500.900+0.650")
    tab.follow(relevance.get_by_role("link", name="0.250"))
    expect(tab.panel("Worst replies by relevance")).to_contain_text("60 replies")
