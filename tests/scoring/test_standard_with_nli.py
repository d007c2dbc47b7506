"""The standard profile with an NLI service on loopback."""

import pytest

from flask_output_quality import Sample
from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring import OutputScorer
from tests.support.nli_stand_in import CONTRADICTED, NliStandIn

PROMPT, RESPONSE = "The depot opens at 7.", "Depot closes late tonight."
HEURISTIC = 0.65


@pytest.fixture(scope="module")
def service():
    with NliStandIn() as nli:
        yield nli


@pytest.mark.parametrize(
    ("answer", "groundedness", "hallucination"),
    [
        ({"entailment": 0.7, "neutral": 0.1, "contradiction": 0.2}, 0.6, 0.8),
        (CONTRADICTED, 0.0, 0.5),
    ],
)
def test_groundedness_is_entailment_less_half_the_contradiction(
    service, answer, groundedness, hallucination
):
    service.answer = answer
    scores = OutputScorer("standard", deberta_url=service.url).score(PROMPT, RESPONSE)
    assert (scores.groundedness_score, scores.hallucination_score) == (groundedness, hallucination)
    assert scores.deberta_used


def test_both_texts_are_cut_to_2000_characters(service):
    OutputScorer("standard", deberta_url=service.url).score("p" * 3000, "r" * 3000)
    assert service.pairs[-1] == ("p" * 2000, "r" * 2000)


def test_the_heuristic_result_is_handed_over_before_the_call(service):
    calls_before = len(service.pairs)
    scorer = OutputScorer("standard", deberta_url=service.url)
    early, refine = scorer.score_locally(Sample(PROMPT, RESPONSE, PROMPT))
    assert (early.groundedness_score, early.deberta_used) == (HEURISTIC, False)
    assert len(service.pairs) == calls_before
    assert refine().deberta_used


def test_no_call_is_made_when_own_scorers_replace_what_it_would_change(service):
    calls_before = len(service.pairs)
    own = {"hallucination": lambda _: 0.1, "groundedness": lambda _: 0.2}
    scores = OutputScorer("standard", deberta_url=service.url, scorers=own).score(PROMPT, RESPONSE)
    assert (scores.deberta_used, len(service.pairs)) == (False, calls_before)


@pytest.mark.parametrize(
    "fault",
    [{"raw": b'{"entailment": NaN, "contradiction": 0}'}, {"status": 500}, {"delay": 5.0}],
)
def test_a_nonsensical_failing_or_slow_service_gives_the_heuristic_score(fault):
    with NliStandIn(**fault) as nli:
        scorer = OutputScorer("standard", deberta_url=nli.url)
        scores = scorer.score(PROMPT, RESPONSE, deadline=Deadline.after(0.5))
    assert (scores.groundedness_score, scores.deberta_used) == (HEURISTIC, False)
