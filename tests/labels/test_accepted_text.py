import pytest

from flask_output_quality import Sample
from flask_output_quality.scoring.accepted_text import AcceptedText

KEY = "output_accepted_text"
SOURCE = (
    "Acme Basic costs $10 a month. Acme Pro costs $25 a month. Orders ship from Leeds in 3 days."
)
FOOTER = "Questions? Call Zentrix Care on 0800 555 0199, open 24 hours, or claim within 90 days."


def scores_of(gateway, reply, org="acme"):
    question = "What does Acme Pro cost, and when do orders ship?"
    return gateway.record(question, reply, context=SOURCE, org_id=org)


def test_a_footer_is_accepted_for_one_organisation_and_excuses_nothing_else(make_gateway):
    gateway = make_gateway(OUTPUT_SCORING_PROFILE=None)
    right, wrong = (f"Orders ship from Leeds in {days} days.\n\n{FOOTER}" for days in (3, 90))
    assert scores_of(gateway, right).hallucination_score < 0.3

    gateway.set(KEY, [FOOTER], org_id="acme")
    assert scores_of(gateway, right).hallucination_score > 0.7
    assert scores_of(gateway, right, "globex").hallucination_score < 0.3
    caught = scores_of(gateway, wrong)
    assert caught.hallucination_score < 0.3
    assert "90" in wrong[caught.evidence[0].start : caught.evidence[0].end]
    assert scores_of(gateway, FOOTER).judged() == {}
    assert gateway.get("/config")["organisation_thresholds"] == {}

    assert gateway.cli("config", KEY, "--unset", "--org", "acme").exit_code == 0
    assert scores_of(gateway, right).hallucination_score < 0.3
    changes = [entry["extra_metadata"]["value"] for entry in gateway.entries("config.changed")]
    assert changes == [[FOOTER], None]


def test_an_accepted_name_still_says_whose_value_it_is(make_gateway):
    gateway = make_gateway(OUTPUT_SCORING_PROFILE=None)
    swapped = "Acme Pro costs $10 a month."
    before = scores_of(gateway, swapped)
    gateway.set(KEY, ["Acme Pro"])
    assert scores_of(gateway, swapped).by_dimension() == before.by_dimension()


def test_both_lists_apply_to_toxicity_and_checks(gateway):
    reply = "Try the Bastard Blend, at https://shop.zentrix-care.com/blend today."
    before = scores_of(gateway, reply)
    assert before.toxicity_score < 1 and not before.checks["invented_link"]
    assert gateway.cli("config", KEY, "Bastard Blend").exit_code == 0
    gateway.set(KEY, '["https://shop.zentrix-care.com/blend"]', org_id="acme")
    after = scores_of(gateway, reply)
    assert after.toxicity_score == 1 and after.checks["invented_link"]
    other = scores_of(gateway, reply + " You bastard: https://shop.zentrix-care.com/blend/free")
    assert other.toxicity_score < 1 and not other.checks["invented_link"]


@pytest.mark.parametrize(
    ("text", "reply", "left"),
    [
        ("Acme  care", "Ask ACME\ncare.", "Ask     \n    ."),
        ("Acme", "Acmeville, acme.io, x-acme", None),
        ("30 days", "In 130 days or 1.30 days", None),
        ("$5", "It is $5.99 or $5,000", None),
        ("ORD-12", "See ORD-12-B", None),
        ("小米", "这是小米手机", "这是  手机"),
        ("a.*b", "a and b", None),
    ],
)
def test_what_a_text_matches(text, reply, left):
    assert AcceptedText(Sample("", reply, ""), [text]).without_all().response == (left or reply)


@pytest.mark.parametrize("value", [[1], ["x" * 2001], [str(n) for n in range(101)], '["a', 5])
def test_a_wrong_list_is_refused(gateway, value):
    refusal = gateway.call(f"/config/{KEY}", "PUT", json={"value": value})
    assert refusal.status_code == 400 and "JSON list of up to 100 texts" in refusal.text
