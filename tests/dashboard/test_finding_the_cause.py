"""From the overview to one doubtful span."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from flask_output_quality._util.times import utc_now
from tests.dashboard.scorers import finds
from tests.support.gateway import token

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1">&amp;<b>m</b>'
PASSAGE = "The tank holds 340 litres."
CONTEXT = f"🚀 𝒯anks are blue. {PASSAGE} It was installed by the owner."
NO_CONTEXT = {"hallucination": "no_context", "groundedness": "no_context"}
VIEWS = ("Compare", "Calls", "Replies", "Review", "Alerts", "Settings", "System", "Overview")


@pytest.fixture
def two_models(gateway):
    for score in (0.8, 1.0):
        gateway.log(score, 10, model="good", org="acme")
    for score in (0.1, 0.3):
        gateway.log((score, 0.9, 0.9, 0.9), 10, model="poor", org="globex", provider="p2")
    gateway.log("timeout", 10, model="good")
    return gateway


def test_the_overview_gives_scores_trend_traffic_and_ranking(two_models, visit):
    two_models.log(0.75, 5, at=utc_now() - timedelta(days=10))
    unjudged = {"profile": "calibrated", "has_context": False, "not_judged": NO_CONTEXT}
    two_models.log(0.0, 10, model="good", **unjudged)
    tab = visit(two_models.app).sign_in()

    # The replies without context move relevance, and not hallucination.
    expect(tab.card("hallucination").locator("strong")).to_have_text("0.550")
    expect(tab.card("relevance").locator("strong")).to_have_text("0.720")
    expect(tab.card("hallucination")).to_contain_text("▼ 0.200")
    expect(tab.card("hallucination")).to_contain_text("25.0% of replies under")
    expect(tab.card("hallucination")).to_contain_text("80.0% judged (no context: 10)")
    expect(tab.card("relevance")).to_contain_text("100% judged")
    expect(tab.card("groundedness")).to_contain_text("Cannot trip")
    expect(tab.card("hallucination")).not_to_contain_text("Cannot trip")
    note = tab.text("Higher is better on every score, toxicity included.")
    expect(note).to_contain_text("only the replies that could be judged")
    expect(note).to_contain_text("Both profiles scored")
    expect(tab.panel("Traffic").locator("dd")).to_have_text(["60", "80.0%", "16.7%"])
    expect(tab.panel("Traffic")).to_contain_text("Skipped timeout: 10")
    expect(tab.column("Model ranking", 3)).to_have_text(["66.7%", "50.0%"])
    expect(tab.column("Model ranking", 1)).to_have_text(["1", "1"])
    expect(tab.column("Model ranking", 2)).to_have_text(["goodtied", "poortied"])


def test_period_and_filters_live_in_the_url(two_models, visit):
    two_models.log(0.5, 20, model="poor", at=utc_now() - timedelta(days=20))
    tab = visit(two_models.app).sign_in()
    figure = tab.card("hallucination").locator("strong")
    expect(tab.column("Model ranking", 1)).to_have_text(["1", "2"])

    tab.page.get_by_label("Model", exact=True).select_option("poor")
    expect(figure).to_have_text("0.200")
    expect(tab.card("hallucination")).to_contain_text("Breached")
    tab.follow(tab.page.get_by_role("link", name="30 days"))
    assert tab.query == {"model": "poor", "period": "month"}
    tab.page.reload()
    expect(figure).to_have_text("0.350")

    day = (utc_now() - timedelta(days=20)).date().isoformat()
    tab.follow(tab.page.get_by_role("link", name="Dates"))
    for field in ("First day", "Last day"):
        tab.page.get_by_label(field).fill(day)
    tab.page.get_by_role("button", name="Apply").click()
    expect(figure).to_have_text("0.500")
    assert tab.query == {"model": "poor", "from": day, "to": day}
    tab.page.go_back()
    expect(figure).to_have_text("0.200")


def test_charts_give_values_and_lead_to_replies_by_pointer_and_keyboard(gateway, visit):
    noon = utc_now().replace(hour=12) - timedelta(days=1)
    gateway.log(0.9, 30, provider="p1", at=noon)
    gateway.log(0.2, 30, provider="p2", model="poor", at=noon)
    first, last = ((noon - timedelta(days=days)).date().isoformat() for days in (4, 0))
    tab = visit(gateway.app, f"?view=compare&by=provider&from={first}&to={last}").sign_in()

    chart = tab.page.locator("#trend-relevance")
    chart.hover(position={"x": chart.bounding_box()["width"] - 20, "y": 20})
    expect(chart.locator(".tooltip-row")).to_have_text(["p1n = 300.900", "p2n = 300.200"])
    histogram = tab.page.locator("#distribution-0")
    histogram.focus()
    histogram.press("ArrowLeft")
    expect(histogram.locator(".tooltip")).to_contain_text("0.90 to 0.9530 replies, 100%")

    chart.focus()
    chart.press("ArrowDown")
    chart.press("Enter")
    models = tab.column("Worst replies by relevance", 2)
    expect(models).to_have_text(["poor"] * 25)
    wanted = {"view": "replies", "metric": "relevance", "provider": "p2", "from": last, "to": last}
    assert tab.query == wanted
    tab.page.get_by_role("button", name="Show more").click()
    expect(models).to_have_count(30)


def test_charts_are_drawn_when_the_filters_load_after_the_figures(two_models, visit):
    tab = visit(two_models.app, "?view=compare&by=provider")
    held = []
    tab.page.route("**/quality/metrics?*group_by=org", lambda route: held.append(route))
    with (
        tab.page.expect_event("requestfinished", lambda request: "/timeseries" in request.url),
        tab.page.expect_event("requestfinished", lambda request: "/distribution" in request.url),
    ):
        tab.paste(token(role="quality_admin"))
    # The charts now exist outside the page, while the browser goes on drawing frames.
    for _ in range(10):
        tab.page.evaluate("new Promise(requestAnimationFrame)")
    expect(tab.page.get_by_role("status")).to_have_text("Loading…")
    for route in held:
        route.continue_()

    expect(tab.page.locator("#trend-relevance .line")).to_have_count(2)
    expect(tab.page.locator("#distribution-0 .baseline")).to_have_count(1)


def test_a_span_after_emoji_is_marked_beside_its_passage_and_markup_stays_text(make_gateway, visit):
    gateway = make_gateway(
        OUTPUT_QUALITY_STORE_CONTENT="all",
        OUTPUT_QUALITY_DASHBOARD_NOTICE=MARKUP,
        OUTPUT_QUALITY_TAGS="feature",
        QUALITY_ALERT_MIN_COUNT=1,
    )
    finds(gateway, "hallucination", 0.1, ("contradicted_claim", "910 litres", PASSAGE))
    reply = f"👩‍🚀🎉 The tank holds 910 litres.\n{MARKUP}"
    names = {"model_id": MARKUP, "org_id": MARKUP, "provider": MARKUP, "tags": {"feature": MARKUP}}
    for _ in range(10):
        gateway.record("How much does the tank hold?", reply, context=CONTEXT, **names)
    tab = visit(gateway.app).sign_in()
    injected = tab.page.locator("main img")

    for view in VIEWS:
        tab.go(view)
        expect(tab.page.locator(".notice")).to_have_text(MARKUP)
        expect(injected).to_have_count(0)
        if view == "Alerts":
            expect(tab.panel("Open alerts")).to_contain_text(MARKUP)
    expect(tab.column("Model ranking", 2)).to_have_text(MARKUP)

    tab.follow(tab.panel("Model ranking").get_by_role("link"))
    assert tab.query["model"] == MARKUP
    tab.follow(tab.page.locator(".row-link").first)
    finding = tab.page.locator(".finding").filter(
        has=tab.page.get_by_text("910 litres", exact=True)
    )
    finding.first.click()
    expect(tab.page.locator(".reply-text .is-chosen")).to_have_text("910 litres")
    assert tab.page.locator(".prompt-text .is-chosen").all_text_contents() == [
        "The tank holds 340 litres."
    ]
    expect(finding.first).to_contain_text("The tank holds 340 litres.")
    assert tab.page.locator(".reply-text").text_content() == reply
    expect(injected).to_have_count(0)

    shown = tab.query["id"]
    tab.follow(tab.page.get_by_role("link", name="Next"))
    assert tab.query["id"] != shown


def test_without_stored_text_it_shows_the_evidence_and_how_to_keep_text(gateway, visit):
    gateway.record("What is the rate?", "The rate is 4.75 now.", request_id="req-7")
    gateway.record("Look it up.", "", outcome="tool_call")
    tab = visit(gateway.app, "?view=replies&order=skipped").sign_in()
    expect(tab.panel("Skipped calls")).to_contain_text("The model called a tool.")

    search = tab.page.get_by_role("searchbox")
    search.fill("req-7")
    search.press("Enter")
    tab.follow(tab.panel("Replies to one request").get_by_role("link"))
    expect(tab.text("The text is not stored.").locator("..")).to_contain_text(
        "OUTPUT_QUALITY_STORE_CONTENT=flagged"
    )
    expect(tab.panel("Findings").get_by_role("row", name="Ungrounded")).to_contain_text("12 to 16")
    expect(tab.panel("Findings")).to_contain_text("Places count Unicode characters from 0")


@pytest.mark.parametrize("profile", ["calibrated", "standard"])
def test_a_score_that_was_not_judged_is_no_number_whatever_the_profile(gateway, visit, profile):
    gateway.log(0.6, 12, profile=profile, not_judged={"relevance": "language"})
    reason = gateway.get("/quality/session")["reasons"]["language"]
    tab = visit(gateway.app).sign_in()
    expect(tab.card("relevance").locator("strong")).to_have_text("Not judged")
    expect(tab.card("relevance")).to_contain_text(reason)
    expect(tab.card("hallucination").locator("strong")).to_have_text("0.600")
    expect(tab.banner).to_contain_text("Not judged on any reply: relevance.")
    expect(tab.banner).not_to_contain_text("fine")
    expect(tab.column("Model ranking", 3)).to_have_text("100%")

    tab.go("Compare")
    expect(tab.column("Averages", 4)).to_have_text("not judged")
    expect(tab.panel("Relevance")).to_contain_text(reason)
    tab.go("Replies")
    expect(tab.column("Worst replies", 6)).to_have_text(["other language"] * 12)
    tab.follow(tab.rows.first.get_by_role("link"))
    expect(tab.page.locator(".card", has_text="Relevance")).to_contain_text(f"Not judged{reason}")
    expect(tab.panel("Findings")).to_contain_text("Not judged: relevance.")


@pytest.mark.parametrize("profile", ["calibrated", "standard"])
def test_a_score_that_was_judged_without_context_is_shown(gateway, visit, profile):
    gateway.log(0.6, 12, profile=profile, has_context=False, not_judged={})
    tab = visit(gateway.app).sign_in()
    expect(tab.card("hallucination").locator("strong")).to_have_text("0.600")
    expect(tab.text("No reply had context to check against, so")).to_contain_text("say little")


def test_the_scores_are_those_that_the_session_lists(gateway, visit):
    gateway.log(0.6)
    session = gateway.get("/quality/session")
    session["dimensions"] = [session["dimensions"][1] | {"label": "On topic"}]
    tab = visit(gateway.app)
    tab.page.route("**/quality/session", lambda route: route.fulfill(json=session))
    expect(tab.sign_in().page.locator(".card h2")).to_have_text(["On topic"])


@pytest.mark.parametrize("browser_name", ["chromium"])  # Firefox cannot emulate the colour scheme
def test_a_dark_phone_needs_no_sideways_scrolling_and_a_tap_reads_a_chart(two_models, visit):
    two_models.log(0.1, 40, model="long-" * 24, org="wide" * 30)
    narrow = {"width": 360, "height": 740}
    tab = visit(two_models.app, color_scheme="dark", phone=True, viewport=narrow).sign_in()
    for view in VIEWS:
        tab.go(view)
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360, view

    body = tab.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(14, 16, 21)")
    tab.page.get_by_role("button", name="Switch between light and dark").tap()
    expect(body).to_have_css("background-color", "rgb(245, 246, 248)")

    chart = tab.page.locator("#traffic")
    today = {"x": chart.bounding_box()["width"] - 20, "y": 110}
    chart.tap(position=today)
    expect(chart.locator(".tooltip")).to_contain_text("Scored80")
    chart.tap(position=today)
    expect(tab.panel("Worst replies")).to_be_visible()
