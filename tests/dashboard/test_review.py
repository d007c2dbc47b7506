"""The review page, from the first label to an applied threshold."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

THRESHOLD = "/config/quality_alert_threshold_hallucination"


class Reviewer:
    def __init__(self, tab):
        self.tab = tab
        self.reply = tab.page.locator(".review-reply")
        self.labels = tab.figure("Labels").locator("strong")

    @property
    def event_id(self):
        return self.reply.get_attribute("data-event-id")

    def press(self, key):
        shown = self.event_id
        self.tab.page.keyboard.press(key)
        expect(self.reply).not_to_have_attribute("data-event-id", shown)


def test_from_the_first_label_to_an_applied_threshold(make_gateway, visit):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    # Replies are bad up to 0.55, and the threshold of 0.3 catches only some of them.
    gateway.quality.scorer("hallucination")(lambda sample: float(sample.response.split()[-1]))
    for score, count in {0.1: 20, 0.55: 30, 0.75: 50, 0.95: 100}.items():
        for _ in range(count):
            gateway.record(response=f"This reply is {'bad' if score < 0.6 else 'good'}: {score}")
    tab = visit(gateway.app, "?view=review").sign_in()
    reviewer = Reviewer(tab)
    expect(reviewer.labels).to_have_text("0")
    expect(tab.figure("Labels")).to_contain_text(re.compile(r"\d+ more labels are needed"))
    expect(tab.figure("True bad share")).to_contain_text("Too few labels.")

    while (
        "needed" in tab.figure("Labels").text_content()
        or not tab.button("Apply this threshold").count()
    ):
        reviewer.press("b" if "bad" in tab.page.locator(".reply-text").text_content() else "g")

    agreement = gateway.get("/quality/agreement", metric="hallucination")
    expect(reviewer.labels).to_have_text(str(agreement["labels"]))
    low, high = agreement["true_bad_share_interval"]
    expect(tab.figure("True bad share")).to_contain_text(f"95% interval: {low:.1%} to {high:.1%}")
    expect(tab.figure("Precision and recall").locator("strong")).to_contain_text("100% · ")
    tab.button("Apply this threshold").click()
    expect(tab.figure("Suggested threshold")).to_contain_text("This threshold is in use.")
    expect(tab.figure("Precision and recall").locator("strong")).to_have_text("100% · 100%")
    assert 0.55 < gateway.get(THRESHOLD)["value"] <= 0.75
    assert gateway.verify()["valid"]


def test_skip_and_undo_and_the_end_of_the_queue_with_no_text_kept(gateway, visit):
    gateway.log(0.9, 3, org="acme")
    gateway.log(0.1, 5, org="globex")
    tab = visit(gateway.app, "?view=review&metric=toxicity").sign_in(org_id="acme")
    reviewer = Reviewer(tab)
    expect(tab.banner).to_contain_text("No text is kept.")
    expect(tab.banner).to_contain_text("OUTPUT_QUALITY_STORE_CONTENT=all")
    expect(tab.button("Undo")).to_be_disabled()

    def label_of(event_id):
        return gateway.get(f"/quality/events/{event_id}")["labels"].get("toxicity", {}).get("good")

    first = reviewer.event_id
    reviewer.press("b")
    assert label_of(first) is False
    reviewer.press("s")
    reviewer.press("u")
    reviewer.press("u")
    assert (reviewer.event_id, label_of(first)) == (first, None)
    expect(reviewer.labels).to_have_text("0")

    tab.button("Good").click()
    expect(reviewer.reply).not_to_have_attribute("data-event-id", first)
    reviewer.press("s")
    reviewer.press("g")
    expect(reviewer.reply).to_contain_text("No reply is waiting for a label.")
    expect(reviewer.labels).to_have_text("2")
    assert label_of(first) is True


def test_a_label_that_was_not_saved_says_so_and_the_reply_stays(gateway, visit):
    gateway.log(0.9, 2)
    tab = visit(gateway.app, "?view=review").sign_in()
    reviewer = Reviewer(tab)
    first = reviewer.event_id
    tab.page.route("**/label", lambda route: route.abort(), times=1)
    tab.page.keyboard.press("g")
    expect(tab.text("The server did not answer.")).to_be_visible()
    assert reviewer.event_id == first
    reviewer.press("g")
    expect(reviewer.labels).to_have_text("1")


def test_two_reviewers_at_once(make_gateway, visit):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.log(0.123, 30, model="beta")
    gateway.log(0.123, 30, model="gamma")
    ann, bob = (
        Reviewer(visit(gateway.app, "?view=review").sign_in(role="quality_reviewer", sub=name))
        for name in ("ann", "bob")
    )
    expect(ann.tab.page.locator("main")).not_to_contain_text("0.123")
    seen = []
    for reviewer in (ann, bob, ann, bob):
        seen.append(reviewer.event_id)
        reviewer.press("g")
    assert len(set(seen)) == 4
    expect(bob.labels).to_have_text("4")
    expect(bob.tab.text("Labelled good. The scorer gave it 0.123.")).to_be_visible()

    # A skip and the way back outlast a visit to the reply's own page, and a reload.
    skipped = ann.event_id
    ann.press("s")
    ann.tab.follow(ann.tab.link("Open evt_"))
    own_page = ann.tab.figure("Toxicity label")
    own_page.get_by_role("button", name="Bad").click()
    expect(own_page).to_contain_text("ann: bad")
    ann.tab.back().page.reload()
    assert ann.tab.settled() and ann.event_id != skipped
    ann.press("u")
    assert ann.event_id == skipped

    bob.tab.follow(bob.tab.link("Others' replies"))
    bob.press("b")
    expect(bob.tab.text("Reviewers agree on 0 of the 1 reply")).to_be_visible()

    ann.tab.page.get_by_label("Model", exact=True).focus()
    ann.tab.choose("Model", "beta")
    ann.press("g")
    assert ann.tab.query["model"] == "beta"


def test_a_failed_load_is_not_an_empty_queue(gateway, visit):
    gateway.log(0.9, 1)
    tab = visit(gateway.app, "?view=review").sign_in()
    gateway.log(0.9, 1)
    tab.page.route("**/review?*", lambda route: route.abort(), times=1)
    tab.page.keyboard.press("g")
    expect(tab.text("The next reply could not be loaded.")).to_be_visible()
    tab.button("Try again").click()
    expect(tab.link("Open evt_")).to_be_visible()
