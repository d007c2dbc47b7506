"""Hallucination and groundedness, with an NLI model's opinion of the most doubtful claims."""

import textwrap
from collections.abc import Mapping, Sequence

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.calibrated.grounding.refinement import (
    MULTILINGUAL_ALONE,
    excerpt_for,
    hypothesis_of,
    packaged_weights,
    revise,
    worth_asking,
)
from flask_output_quality.scoring.calibrated.grounding.verdicts import ClaimScore, Grounding, weigh
from flask_output_quality.scoring.nli_client import NliClient
from flask_output_quality.scoring.nli_protocol import (
    CLAIMS,
    MULTILINGUAL_CLAIMS,
    NLI,
    Probabilities,
    Task,
)
from flask_output_quality.scoring.result import LOW_SCORE, Sample
from flask_output_quality.scoring.text.document import reply_of

# Words cannot find a claim's passages in a context of another language, so the model reads all of
# it, a part at a time. A longer context would take seconds for each claim.
_PART_BYTES, _MOST_PARTS = 1400, 3


def has_claims(grounding: Grounding) -> bool:
    is_checkable = grounding.hallucination.not_judged in (None, "language")
    return is_checkable and bool(worth_asking(grounding.claim_scores))


def claims_task(sample: Sample, grounding: Grounding, models: Mapping[str, str]) -> Task | None:
    """The best task on offer for these claims. An English model never gets another language."""
    if not has_claims(grounding):
        return None
    is_english = grounding.same_language and not reply_of(sample).is_foreign
    suitable = (CLAIMS, NLI) if is_english else (MULTILINGUAL_CLAIMS,)
    return next((task for task in suitable if task.name in models), None)


def grounding_by_service(
    sample: Sample, grounding: Grounding, task: Task, nli: NliClient, deadline: Deadline
) -> Grounding | None:
    """None if the service contributed nothing. A claim left unanswered keeps its doubt."""
    asked = worth_asking(grounding.claim_scores)
    if grounding.same_language:
        pairs = [(excerpt_for(claim_score), hypothesis_of(claim_score)) for claim_score in asked]
        answered = list(zip(asked, nli.ask(task, pairs, deadline), strict=False))
    else:
        answered = _against_whole_context(asked, sample.premise, nli, deadline)
    if not answered:
        return None

    revised = [
        revise(claim_score, answer, _weights_for(task, answer, grounding.same_language))
        for claim_score, answer in answered
    ]
    replaced = set(map(id, asked[: len(revised)]))
    result = weigh(
        [*revised, *(each for each in grounding.claim_scores if id(each) not in replaced)]
    )
    is_partly_unread = grounding.hallucination.not_judged and len(revised) < len(asked)
    return None if is_partly_unread and result.hallucination.score >= LOW_SCORE else result


def _weights_for(task: Task, answer: Probabilities, same_language: bool) -> Mapping[str, float]:
    """A task's own weights rely on our head, which was fitted on pairs in one language."""
    if "unsupported" in answer and same_language:
        return packaged_weights()[task.name]
    return packaged_weights()[MULTILINGUAL_ALONE if task is MULTILINGUAL_CLAIMS else NLI.name]


def _against_whole_context(
    claim_scores: Sequence[ClaimScore], context: str, nli: NliClient, deadline: Deadline
) -> list[tuple[ClaimScore, Probabilities]]:
    """Each claim with the answer for the part of the context that supports it best."""
    size = len(context[: _PART_BYTES * _MOST_PARTS + 1].encode(errors="replace"))
    if not 0 < size <= _PART_BYTES * _MOST_PARTS:
        return []
    parts = textwrap.wrap(context, _PART_BYTES * len(context) // size)
    pairs = [(part, hypothesis_of(claim_score)) for claim_score in claim_scores for part in parts]
    answers = nli.ask(MULTILINGUAL_CLAIMS, pairs, deadline)
    answered = []
    for number, claim_score in enumerate(claim_scores):
        own = answers[number * len(parts) : (number + 1) * len(parts)]
        if own and len(own) == len(parts):
            answered.append((claim_score, max(own, key=lambda answer: answer["entailment"])))
    return answered
