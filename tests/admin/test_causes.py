"""What the flagged replies share."""

import random

import pytest

from flask_output_quality import Sample
from flask_output_quality.reports.causes import rank_causes
from flask_output_quality.storage.log import sampling
from flask_output_quality.storage.log.sampling import Sampled, SampledCall
from tests.support.gateway import API

QUESTIONS = {
    "refund": ("Can I get a refund?", "How do refunds work", "My refund is late, order 12"),
    "other": ("Where is my order?", "Is delivery late?", "Can I pay by card", "How do points work"),
}


def fill(gateway, is_broken, calls=400):
    """The newer model gets most questions about refunds, so it seems to be at fault too."""
    chance = random.Random(1)
    for _ in range(calls):
        subject = "refund" if chance.random() < 0.2 else "other"
        model = "new" if chance.random() < (0.8 if subject == "refund" else 0.3) else "old"
        question, tags = chance.choice(QUESTIONS[subject]), {"plan": chance.choice("ab")}
        is_bad = chance.random() < (0.7 if is_broken(subject, model, tags) else 0.03)
        sample = Sample(f"Refunds take 5 days. {question}", "An answer.", question)
        gateway.log(0.1 if is_bad else 0.9, model=model, provider=model, tags=tags, sample=sample)


def named(report):
    return [(cause["kind"], cause["value"]) for cause in report["causes"]]


def test_a_subject_is_found_and_the_model_that_goes_with_it_is_cleared(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    fill(gateway, lambda subject, model, tags: subject == "refund")
    report = gateway.get("/quality/causes", metric="hallucination")

    assert named(report) == [("subject", "refund")]
    [cause] = report["causes"]
    path, _, query = cause["link"].removeprefix(API).partition("?")
    listed = gateway.get(path, **dict(pair.split("=") for pair in query.split("&")))
    assert (listed["total"], cause["estimated"]) == (cause["flagged"], False)
    assert cause["calls"] + cause["rest_calls"] == 400
    assert "refund" not in str(gateway.get("/quality/causes", claims={"role": "quality_viewer"}))


@pytest.mark.parametrize(("share", "found"), [(0, []), (0.5, [("subject", "refund")])])
def test_with_flagged_text_alone_only_a_random_sample_stands_for_the_rest(
    make_gateway, share, found
):
    gateway = make_gateway(
        OUTPUT_QUALITY_STORE_CONTENT="flagged", OUTPUT_QUALITY_STORE_SAMPLE=share
    )
    for scores, question in ((0.1, "Refund?"), ((0.9, 0.1, 0.9, 0.9), "Joke?"), (0.9, "Parcel?")):
        gateway.log(scores, 40, sample=Sample(question, "An answer.", question))
    report = gateway.get("/quality/causes", metric="hallucination")
    assert (named(report), report["subjects_tried"]) == (found, bool(share))


def test_names_are_found_with_no_text_and_from_a_sample(make_gateway, monkeypatch):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="plan")
    fill(gateway, lambda subject, model, tags: model == "new" and tags["plan"] == "a")
    exact = gateway.get("/quality/causes")
    assert sorted(named(exact)) == [("model", "new"), ("tag:plan", "a")]
    assert [cause["alike"] for cause in exact["causes"] if cause["kind"] == "model"] == [
        [{"kind": "provider", "value": "new"}]
    ]

    monkeypatch.setattr(sampling, "SAMPLE_SIZE", 150)
    sampled = gateway.get("/quality/causes")
    assert sorted(named(sampled)) == sorted(named(exact))
    assert sampled["causes"][0]["estimated"]
    assert sampled["calls"] == pytest.approx(400, rel=0.05)


def test_the_route_and_the_last_tool_are_causes(gateway):
    gateway.quality.scorer("toxicity")(lambda sample: float(sample.response))
    for tool, score in [("prices", "0.1"), ("stock", "0.9")] * 10:
        result = {"role": "tool", "name": tool, "content": "12"}
        gateway.chat(reply=score, messages=[{"role": "user", "content": "Hi"}, result])
    assert named(gateway.get("/quality/causes", metric="toxicity")) == [("tool", "prices")]
    for _ in range(200):
        gateway.record(response="0.9")
    found = named(gateway.get("/quality/causes", metric="toxicity"))
    assert found == [("tool", "prices")]  # the route only goes along with it
    narrowed = gateway.get("/quality/events", last_tool="prices", route="/v1/chat/completions")
    assert narrowed["total"] == 10


def test_noise_seldom_gives_a_cause():
    chance, found = random.Random(2), 0

    def side(size):
        names = [[(f"tag:{n}", str(chance.randrange(n))) for n in (2, 5, 40)] for _ in range(size)]
        return Sampled([SampledCall(0, "", its) for its in names], size)

    for _ in range(200):
        report = rank_causes(None, side(40), side(300), text_share=0)
        found += not report["summary"].startswith("Nothing stands out")
    assert found <= 4
