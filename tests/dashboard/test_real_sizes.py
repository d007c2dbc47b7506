"""Hundreds of organisations, names that are nearly alike, parts of days, and a phone."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from flask_output_quality._util.times import utc_now
from tests.dashboard.untidy import days_ago

pytestmark = pytest.mark.slow

STEM = "accounts/platform-team/models/llama-3.1-70b-instruct-support-ft-2026-03-"
ALIKE = [f"{STEM}{number:02}" for number in range(1, 31)]
# Whether the element's last character is drawn inside it and inside the window.
END_IS_SEEN = """(element) => {
  const [text, range] = [element.lastChild, new Range()];
  range.setStart(text, text.length - 1);
  range.setEnd(text, text.length);
  const end = range.getBoundingClientRect();
  return document.elementFromPoint(end.x + end.width / 2, end.y + end.height / 2) === element;
}"""


def test_the_worst_of_200_organisations_come_first_and_every_one_can_be_reached(gateway, visit):
    for number in range(197):
        gateway.log(0.9, 3, org=f"org {number}")
    for org, score in {"zeta": 0.245, "quiet": 0.002, "mid": 0.124}.items():
        gateway.log((0.9, score, 0.9, 0.9), org=org)
    tab = visit(gateway.app, "?view=compare&by=org&sort=relevance").sign_in()
    names = tab.column("Averages", 1)
    assert names.all_text_contents()[:3] == ["quiet", "mid", "zeta"]
    expect(tab.page.locator(".legend")).to_contain_text("quiet")

    tab.button("Organisation").click()
    seen = names.all_text_contents()
    while tab.button("Next page").is_enabled():
        tab.button("Next page").click()
        seen += names.all_text_contents()
    assert seen == ["mid", *(f"org {number}" for number in range(197)), "quiet", "zeta"]

    tab.follow(names.last.get_by_role("link"))
    expect(tab.rows).to_have_count(1)
    tab.back()
    expect(tab.panel("Averages")).to_contain_text("176 to 200 of 200")
    expect(names.last).to_be_in_viewport()


def test_parts_of_days_are_drawn_as_such_and_each_bar_opens_what_it_counts(gateway, visit):
    week_ago = utc_now() - timedelta(days=7)
    gateway.log(0.92, 7, at=week_ago - timedelta(seconds=1))
    gateway.log(0.92, 2, at=week_ago + timedelta(minutes=15))
    for day in range(1, 7):
        gateway.log(0.92, 10 + day, at=days_ago(day))
    gateway.log("timeout", 4, at=days_ago(2))
    gateway.record(response="", outcome="failed", timestamp=days_ago(2))
    gateway.log(0.0)
    tab = visit(gateway.app).sign_in()

    trend = tab.page.locator("#trend-hallucination")
    solid_heights = re.findall(r" ([\d.]+)", trend.locator(".line").get_attribute("d"))
    assert len(set(solid_heights)) == 1
    expect(trend.locator(".dot").last).to_have_class("dot is-partial")
    expect(tab.page.locator("#traffic .bar").last).to_have_class("bar is-partial")

    for period, columns in (("week", (0, 5, 7)), ("day", (24,))):
        tab.open(f"?period={period}")
        chart, bars = tab.page.locator("#traffic"), []
        chart.focus()
        for column in range(max(columns), -1, -1):
            if column in columns:
                is_partial = "Part of the" in chart.locator(".tooltip").text_content()
                assert is_partial == (column != 5)
                for row in chart.locator(".tooltip-row").all():
                    bars.append((row.get_attribute("href"), row.locator("> span").text_content()))
            chart.press("ArrowLeft")
        assert bars
        for link, count in bars:
            expect(tab.open(link).rows).to_have_count(int(count))


@pytest.fixture
def alike(gateway):
    for number, model in enumerate(ALIKE):
        org = "even" if number % 2 else "odd"
        gateway.log(0.95 - number / 50, 40 - number, model=model, org=org, at=days_ago(1))
    return gateway


def test_on_a_phone_names_that_are_alike_can_be_told_apart(alike, visit):
    tab = visit(alike.app, "?view=compare", phone=True).sign_in()
    options = tab.page.get_by_label("Model", exact=True).locator("option").all_text_contents()[1:]
    assert len({option[:24] for option in options}) == 30
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390

    for name in tab.page.locator(".legend .name").all():
        name.evaluate("(element) => element.scrollIntoView({block: 'center'})")
        assert name.evaluate(END_IS_SEEN)

    table = tab.panel("Averages").locator(".table")
    name = table.locator(".name").nth(12)
    name.evaluate("(element) => element.scrollIntoView({block: 'center'})")
    table.evaluate("(box) => (box.scrollLeft = 300)")
    assert name.evaluate(END_IS_SEEN)

    scrolled = tab.page.evaluate("scrollY")
    tab.button("Refresh").dispatch_event("click")
    tab.settled()
    assert (table.evaluate("(box) => box.scrollLeft"), tab.page.evaluate("scrollY")) == (
        300,
        scrolled,
    )


def test_a_tap_on_a_tooltips_row_opens_that_models_replies(alike, visit):
    tab = visit(alike.app, phone=True).sign_in()
    chart = tab.page.locator("#trend-hallucination")
    chart.tap(position={"x": chart.bounding_box()["width"] - 62, "y": 30})
    names = chart.locator(".tooltip-row .name")
    expect(names).to_have_count(8)
    assert all(name.evaluate(END_IS_SEEN) for name in names.all())
    model = names.nth(5).get_attribute("title")
    names.nth(5).tap()
    expect(tab.rows.first).to_contain_text(model)
    assert tab.query["model"] == model


def test_a_model_keeps_its_colour_under_any_filter(alike, visit):
    def colours():
        return dict(
            tab.page.locator(".legend a:has(.name)").evaluate_all(
                "(links) => links.map((a) =>"
                " [a.textContent, getComputedStyle(a.firstChild).backgroundColor])"
            )
        )

    tab = visit(alike.app).sign_in()
    unfiltered = colours()
    tab.choose("Organisation", "even")
    filtered = colours()
    assert len(set(filtered.values())) == 8
    assert (
        len(unfiltered.items() & filtered.items()) == len(unfiltered.keys() & filtered.keys()) > 2
    )
    last = max(filtered)
    tab.open(f"?model={last}")
    assert colours() == {last: filtered[last]}
