"""Accepting a finding, reading a second opinion, and learning from labels."""

import pytest
from playwright.sync_api import expect

from tests.labels.test_accepted_text import FOOTER, KEY, scores_of
from tests.labels.test_learning import is_flagged, teach
from tests.labels.test_second_opinion import opinions

pytestmark = pytest.mark.slow


@pytest.fixture
def gateway(make_gateway):
    return make_gateway(OUTPUT_SCORING_PROFILE=None, OUTPUT_QUALITY_STORE_CONTENT="all")


def test_one_click_accepts_a_footer_and_settings_take_it_back(gateway, visit):
    gateway.quality.second_opinion(lambda sample: {"hallucination": True})
    reply = f"Orders ship from Leeds in 3 days.\n\n{FOOTER}"
    event_id = scores_of(gateway, reply).event_id
    opinions(gateway, 1)
    tab = visit(gateway.app, f"?view=reply&id={event_id}").sign_in()
    expect(tab.panel("Labels")).to_contain_text("Second opinion of custom: good")
    tab.figure("Accept this text").filter(has_text=FOOTER).get_by_text("Accept for acme").click()
    expect(tab.panel("Findings")).to_contain_text("Accepted in later replies.")
    assert scores_of(gateway, reply).hallucination_score > 0.7
    assert scores_of(gateway, reply, "globex").hallucination_score < 0.3

    field = tab.open("?view=settings&org=acme").page.get_by_label("Accepted text", exact=True)
    expect(field).to_have_value(FOOTER)
    field.fill("")
    form = tab.page.get_by_role("form", name="Accepted text setting")
    form.get_by_role("button", name="Save").click()
    expect(form).to_contain_text("Saved.")
    assert gateway.get(f"/config/{KEY}", org_id="acme")["value"] == []


@pytest.mark.parametrize(
    "footer",
    [
        "\n--\nSent by ZentrixBot v2.4\nZentrix Ltd, 12 Quay Street, Leith",
        "\n\n---\n\n*Written for Zentrix Ltd.*\n\nTerms from 2024 apply. Call 0800 555 019.",
    ],
)
def test_one_click_accepts_a_footer_of_several_lines(gateway, visit, footer):
    reply = f"Orders ship from Leeds in 3 days.{footer}"
    before = scores_of(gateway, reply)
    tab = visit(gateway.app, f"?view=reply&id={before.event_id}").sign_in()
    tab.text("Accept for acme").first.click()
    expect(tab.panel("Findings")).to_contain_text("Accepted in later replies.")
    assert before.hallucination_score < 0.3 < scores_of(gateway, reply).hallucination_score
    assert scores_of(gateway, reply.replace("3 days", "19 days")).hallucination_score < 0.3


def test_the_button_in_review_learns_and_undoes(gateway, visit):
    gateway.set("quality_judge_daily_calls", 10_000)
    gateway.quality.second_opinion(lambda sample: {"hallucination": "parcel" in sample.response})
    opinions(gateway, len(teach(gateway)))
    tab = visit(gateway.app, "?view=review&org=acme").sign_in()
    expect(tab.text("The judge has seen")).to_contain_text("Reviewers side with it on 40 of 40")
    tab.button("Learn from the labels").click()
    expect(tab.panel("Learning")).to_contain_text("Applied to later replies.")
    expect(tab.column("Learning", 2)).to_have_text(["20 of 20", "0 of 20"])
    assert not is_flagged(gateway)
    tab.button("Remove the correction").click()
    expect(tab.panel("Learning")).to_contain_text("It has no correction of its own.")
    assert is_flagged(gateway)
