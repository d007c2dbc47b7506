import re
from datetime import UTC, datetime

import pytest

from flask_output_quality import OutputScorer, response_scored, scoring_skipped


def test_an_entry_has_the_specs_fields(gateway):
    moment = datetime(2026, 4, 1, 14, 23, 11, tzinfo=UTC)
    gateway.record(model_id="gpt-4o", org_id=42, provider="azure-openai", timestamp=moment)
    (entry,) = gateway.entries()
    assert re.fullmatch("evt_[0-9A-Z]{26}", entry["event_id"])
    assert datetime.fromisoformat(entry["timestamp"]) == moment
    assert (entry["org_id"], entry["model_id"], entry["provider"]) == (
        "42",
        "gpt-4o",
        "azure-openai",
    )
    scores = entry["extra_metadata"]["output_scores"]
    expected = (
        OutputScorer("standard").score("The depot opens at 7.", "It opens at 7.").output_scores()
    )
    assert scores.keys() == expected.keys()
    assert len(scores) == 6
    assert scores | {"scoring_latency_ms": 0} == expected | {"scoring_latency_ms": 0}


def test_record_is_never_sampled_out_and_reads_structured_context(make_gateway):
    gateway = make_gateway(OUTPUT_SCORING_SAMPLE_RATE=0)
    scores = gateway.record("Capacity?", "It holds 340.5 litres.", context=[{"litres": 340.5}])
    assert scores.has_context
    assert scores.hallucination_score == 1.0
    assert "output_scores" in gateway.entries()[0]["extra_metadata"]


@pytest.mark.parametrize("timestamp", [datetime(2026, 1, 1), "2026-01-01", 0])  # noqa: DTZ001
def test_a_timestamp_without_a_zone_is_refused(gateway, timestamp):
    with pytest.raises(ValueError, match="time zone"):
        gateway.record(timestamp=timestamp)


def test_every_receiver_hears_even_after_one_that_raises(gateway, caplog):
    heard = []

    def broken(app, **payload):
        raise RuntimeError(payload["entry"]["org_id"])

    def listener(app, entry, scores=None, reason=None):
        heard.append((app, entry["org_id"], scores is not None, reason))

    with (
        response_scored.connected_to(broken),
        response_scored.connected_to(listener),
        scoring_skipped.connected_to(listener),
    ):
        for _ in range(3):
            gateway.record(org_id="private words")
        gateway.record(response=" ")
    scored = (gateway.app, "private words", True, None)
    assert heard == [scored] * 3 + [(gateway.app, "unknown", False, "no_text")]
    assert gateway.internal_errors() == {"a receiver of response-scored": 3}
    assert len(caplog.records) == 1, "the same fault is logged once"
    assert "private words" not in caplog.text


def test_a_scorer_of_ones_own_replaces_the_built_in_one(gateway):
    gateway.record()
    gateway.quality.scorer("toxicity")(lambda sample: 1 / len(sample.response))
    assert gateway.record(response="four").toxicity_score == 0.25
    with pytest.raises(ValueError, match="toxicity"):
        gateway.quality.scorer("rudeness")
