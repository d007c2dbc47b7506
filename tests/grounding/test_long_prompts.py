"""Long prompts are skimmed, and turns are kept between calls, without changing what is found."""

import gc
import json
import tracemalloc

import pytest

from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.calibrated.grounding import GroundingModel
from flask_output_quality.scoring.calibrated.grounding.source import Text
from flask_output_quality.scoring.calibrated.network import probability
from tests.grounding.test_agents import BANK, FAITHFUL, LAMPS, SHOP_POLICY
from tests.grounding.verdicts import is_flagged, is_passed

FILLER = "".join(f"Shed {n} stores rope, tar and {n % 7 + 2} spare oars. " for n in range(2000))


def test_a_fact_in_the_middle_of_a_long_prompt_is_found_and_pointed_at(calibrated):
    fact = "The lighthouse keeper earns 31,400 euros."
    source = f"{FILLER}{fact} {FILLER}"

    wrong = calibrated.score("", "The lighthouse keeper earns 34,100 euros.", source)

    assert is_passed(calibrated.score("", "The keeper of the lighthouse earns €31400.", source))
    assert is_flagged(wrong)
    assert source[wrong.evidence[0].passage_start : wrong.evidence[0].passage_end] == fact


def test_only_a_small_part_of_a_long_prompt_is_read_closely(sample_of_chat):
    sample = sample_of_chat([("user", FILLER)], "Shed 1200 stores rope.")

    (claim_score,) = GroundingModel().check(sample).claim_scores

    assert probability(claim_score.logit) < 0.3
    assert claim_score.measured.match.index.source.unread > 0.8


def test_the_cache_changes_no_score(sample_of_chat):
    scorers = [OutputScorer("calibrated", cache_bytes=size) for size in (0, 60_000, 10_000_000)]

    for turns, reply in FAITHFUL * 2:
        results = [scorer.score_sample(sample_of_chat(turns, reply)) for scorer in scorers]
        assert len({(each.hallucination_score, each.evidence) for each in results}) == 1


def test_a_later_turn_reuses_the_earlier_ones_within_one_organisation(sample_of_chat):
    model, cache = GroundingModel(), TextCache()

    def first_passage(turns, org_id):
        (claim_score,) = model.check(
            sample_of_chat(turns, "It is blocked.", org_id), cache
        ).claim_scores
        return claim_score.measured.match.index.hit(0).passage

    kept = first_passage(BANK[:3], "acme")

    assert first_passage(BANK, "acme") is kept
    assert first_passage(BANK, "zenith") is not kept


@pytest.mark.parametrize(
    "text",
    [
        SHOP_POLICY,
        json.dumps(LAMPS),
        FILLER[:5000],
        "a | b | c\n" + "".join(f"row{n} | {n}.5 | 2024-01-{n % 28 + 1}\n" for n in range(100)),
        "这座桥长三百二十米，建于1998年。" * 50,
    ],
    ids=["prose", "json", "numbers", "table", "chinese"],
)
def test_a_parsed_text_takes_no_more_memory_than_it_says(text):
    Text(text)
    gc.collect()
    tracemalloc.start()
    parsed = Text(text)
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert used <= parsed.size_in_bytes() <= 5 * used
