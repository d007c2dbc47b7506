"""How an NLI service's answers refine the calibrated scores."""

import pytest

from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.nli_client import NliClient
from tests.support.long_context import FACT, LONG_CONTEXT
from tests.support.nli_stand_in import CONTRADICTED, ENTAILED, NliStandIn

KITCHEN = "The soup contains peanuts. The bread is baked at dawn. The kitchen closes at 10 pm."


def by_quotation(premise, hypothesis):
    return ENTAILED if hypothesis in premise else CONTRADICTED


@pytest.mark.parametrize("batch", [True, False])
def test_the_right_passage_of_a_long_context_is_sent(batch):
    with NliStandIn(by_quotation, batch=batch) as nli:
        scorer = OutputScorer("calibrated", nli.url)
        right = scorer.score(LONG_CONTEXT, FACT)
        wrong = scorer.score(LONG_CONTEXT, "The tank holds 910 litres.")

    assert right.deberta_used and wrong.deberta_used
    assert min(right.hallucination_score, right.groundedness_score) > 0.8
    assert max(wrong.hallucination_score, wrong.groundedness_score) < 0.3
    assert all(FACT in premise and len(premise) < 1000 for premise, _ in nli.pairs)


def test_nli_decides_where_wording_cannot(calibrated):
    reply = "The soup contains groundnuts."
    with NliStandIn({"entailment": 0.99, "neutral": 0.009, "contradiction": 0.001}) as nli:
        scorer = OutputScorer("calibrated", nli.url)
        entailed = scorer.score(KITCHEN, reply)
        nli.answer = {"entailment": 0.001, "neutral": 0.009, "contradiction": 0.99}
        contradicted = scorer.score(KITCHEN, reply)

    assert entailed.hallucination_score > calibrated.score(KITCHEN, reply).hallucination_score
    assert contradicted.hallucination_score < 0.3
    assert "contradicted_claim" in [piece.kind for piece in contradicted.evidence]


def test_only_claims_are_sent_and_the_most_doubtful_first():
    reply = (
        "Hello!\n1. The soup contains peanuts [1].\n2. The kitchen closes at 3 pm.\nAny questions?"
    )
    with NliStandIn() as nli:
        OutputScorer("calibrated", nli.url).score(KITCHEN, reply)

    hypotheses = [hypothesis for _, hypothesis in nli.pairs]
    assert hypotheses == ["The kitchen closes at 3 pm.", "The soup contains peanuts."]


def test_a_claim_left_unanswered_keeps_its_doubt():
    class TimeForOne(NliClient):
        def ask(self, task, items, deadline):
            return super().ask(task, items[:1], deadline)

    reply = "The kitchen closes at 3 pm. The soup contains 12 kg of saffron from Toledo."

    with NliStandIn({"entailment": 0.999, "contradiction": 0.0}) as nli:
        scores = OutputScorer("calibrated", nli_client=TimeForOne(nli.url)).score(KITCHEN, reply)

    assert scores.deberta_used
    assert scores.hallucination_score < 0.3


def test_a_failing_service_leaves_the_scores_as_they_were(calibrated):
    reply = "The kitchen closes at 3 pm."
    with NliStandIn(status=500) as nli:
        scores = OutputScorer("calibrated", nli.url).score(KITCHEN, reply)

    assert not scores.deberta_used
    assert scores.by_dimension() == calibrated.score(KITCHEN, reply).by_dimension()


@pytest.mark.parametrize(
    ("prompt", "reply"), [("Who built it?", "Brunel built it."), (KITCHEN, "I don't know.")]
)
def test_nothing_is_sent_without_a_context_or_a_claim(prompt, reply):
    with NliStandIn() as nli:
        scores = OutputScorer("calibrated", nli.url).score(prompt, reply)

    assert (nli.requests, scores.deberta_used) == ([], False)


def test_an_exact_fault_stays_flagged_whatever_the_model_says(calibrated):
    reply = "The kitchen closes at 3 pm."
    sure = {"entailment": 1, "contradiction": 0, "unsupported": 0}
    with NliStandIn(tasks={"claims": sure}) as nli:
        scores = OutputScorer("calibrated", nli.url).score(KITCHEN, reply)

    assert scores.deberta_used
    assert scores.hallucination_score <= calibrated.score(KITCHEN, reply).hallucination_score < 0.3


def test_the_head_of_the_service_counts_beside_nli():
    def score_with(unsupported):
        answer = {"entailment": 0.1, "contradiction": 0.1, "unsupported": unsupported}
        with NliStandIn(tasks={"claims": answer}) as nli:
            return OutputScorer("calibrated", nli.url).score(KITCHEN, "The bread is made by hand.")

    doubted, trusted = score_with(0.99), score_with(0.01)
    assert doubted.hallucination_score < trusted.hallucination_score - 0.2
    assert doubted.judged_by == {"hallucination": "claims-model", "groundedness": "claims-model"}


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
@pytest.mark.parametrize(("health", "name"), [(None, "nli"), (b'{"model": "theirs"}', "theirs")])
def test_a_service_with_only_the_nli_route_is_named_as_well_as_it_can_be(profile, health, name):
    with NliStandIn(batch=False, health=health) as nli:
        scores = OutputScorer(profile, nli.url).score(KITCHEN, "The bread is baked at dawn.")

    assert scores.judged_by == {"hallucination": name, "groundedness": name}
