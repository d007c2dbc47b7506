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
from flask_output_quality.scoring.calibrated.grounding.verdicts import Doubt, Grounding, weigh
from flask_output_quality.scoring.nli_client import NliClient
from flask_output_quality.scoring.nli_protocol import (
    CLAIMS,
    MULTILINGUAL_CLAIMS,
    NLI,
    Chances,
    Task,
)
from flask_output_quality.scoring.result import LOW_SCORE, Sample
from flask_output_quality.scoring.text.document import reply_of

# Words cannot find a claim's passages in a context of another language, so the model reads all of
# it, a part at a time. A longer context would take seconds for each claim.
_PART_BYTES, _MOST_PARTS = 1400, 3


def has_claims(grounding: Grounding) -> bool:
    is_checkable = grounding.hallucination.not_judged in (None, "language")
    return is_checkable and bool(worth_asking(grounding.doubts))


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
    asked = worth_asking(grounding.doubts)
    if grounding.same_language:
        pairs = [(excerpt_for(doubt), hypothesis_of(doubt)) for doubt in asked]
        answered = list(zip(asked, nli.ask(task, pairs, deadline), strict=False))
    else:
        answered = _against_whole_context(asked, sample.premise, nli, deadline)
    if not answered:
        return None

    revised = [
        revise(doubt, answer, _weights_for(task, answer, grounding.same_language))
        for doubt, answer in answered
    ]
    replaced = set(map(id, asked[: len(revised)]))
    result = weigh([*revised, *(each for each in grounding.doubts if id(each) not in replaced)])
    is_partly_unread = grounding.hallucination.not_judged and len(revised) < len(asked)
    return None if is_partly_unread and result.hallucination.score >= LOW_SCORE else result


def _weights_for(task: Task, answer: Chances, same_language: bool) -> Mapping[str, float]:
    """A task's own weights rely on our head, which was fitted on pairs in one language."""
    if "unsupported" in answer and same_language:
        return packaged_weights()[task.name]
    return packaged_weights()[MULTILINGUAL_ALONE if task is MULTILINGUAL_CLAIMS else NLI.name]


def _against_whole_context(
    doubts: Sequence[Doubt], context: str, nli: NliClient, deadline: Deadline
) -> list[tuple[Doubt, Chances]]:
    """Each claim with the answer for the part of the context that supports it best."""
    size = len(context[: _PART_BYTES * _MOST_PARTS + 1].encode(errors="replace"))
    if not 0 < size <= _PART_BYTES * _MOST_PARTS:
        return []
    parts = textwrap.wrap(context, _PART_BYTES * len(context) // size)
    pairs = [(part, hypothesis_of(doubt)) for doubt in doubts for part in parts]
    answers = nli.ask(MULTILINGUAL_CLAIMS, pairs, deadline)
    answered = []
    for number, doubt in enumerate(doubts):
        own = answers[number * len(parts) : (number + 1) * len(parts)]
        if own and len(own) == len(parts):
            answered.append((doubt, max(own, key=lambda answer: answer["entailment"])))
    return answered
