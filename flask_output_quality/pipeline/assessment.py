"""Scores and checks one choice of an exchange."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.formats import Conversation, Exchange
from flask_output_quality.formats.exchange import Turn
from flask_output_quality.formats.reference_text import ToolText, reference_text
from flask_output_quality.scoring import OutputScorer, Sample, Scores
from flask_output_quality.scoring.result import join_premise
from flask_output_quality.settings.live import LiveSettings

from .origin import Origin


class ChoiceResult(NamedTuple):
    """Scores, or the reason for having none. A tool call is skipped, and yet has its checks."""

    sample: Sample | None = None
    scores: Scores | None = None
    skipped: str | None = None
    #: Asks the model service, where there is one.
    refine: Callable[[], Scores] | None = None

    @property
    def reply_scores(self) -> Scores | None:
        return None if self.skipped else self.scores

    def refined(self) -> "ChoiceResult":
        return ChoiceResult(self.sample, self.refine()) if self.refine else self


def assess(
    scorer: OutputScorer,
    settings: LiveSettings,
    exchange: Exchange,
    index: int,
    origin: Origin,
    deadline: Deadline,
) -> ChoiceResult:
    """Without the model service. Raises `BudgetExceeded` when late."""
    answer, checks_off = exchange.answers[index], settings.current.checks_off
    if exchange.problem or exchange.only_error:
        return ChoiceResult(skipped=exchange.problem)
    if not answer.text and not answer.tool_calls:
        return ChoiceResult(skipped="no_text")
    sample = sample_of(exchange, index, origin, deadline)
    for assessed, scores in origin.assessed:
        if replace(assessed, deadline=deadline, org_id=sample.org_id) == sample:
            return ChoiceResult(sample, scores)
    org_id, refine = clean_name(origin.org_id), None
    accepted = settings.accepted_text(org_id)
    if answer.text and not exchange.request_unread:
        correction = settings.correction(org_id)
        scores, refine = scorer.score_locally(sample, checks_off, accepted, correction)
    else:
        why = "unread_prompt" if answer.text else "no_text"
        scores = scorer.score_toxicity_alone(sample, why, checks_off, accepted)
    if not deadline.remaining():
        raise BudgetExceeded
    return ChoiceResult(
        sample, scores, None if answer.text or scores.judged() else "no_text", refine
    )


def sample_of(exchange: Exchange, index: int, origin: Origin, deadline: Deadline) -> Sample:
    answer = exchange.answers[index]
    conversation = answer.conversation or exchange.conversation
    declared = origin.context or ""
    if exchange.request_unread:
        conversation, declared = Conversation(unseen_source=True), ""
    context = join_premise(conversation.context, declared)
    premise = join_premise(conversation.prompt, context)
    turns = conversation.turns
    if turns and declared:
        turns += (Turn("document", declared, start=len(premise) - len(declared)),)
    return Sample(
        premise=premise,
        response=answer.text,
        question=origin.question or conversation.question or conversation.prompt,
        history=conversation.history,
        context_given=_has_text(context),
        deadline=deadline,
        context_declared=_has_text(declared),
        turns=turns,
        # A host that passes the context has told us what the model saw.
        unseen_source=conversation.unseen_source and not _has_text(declared),
        tool_calls=answer.tool_calls,
        demands=conversation.demands,
        truncated=answer.ending == "truncated",
        org_id=_organisation(origin),
        reasoning_removed=bool(answer.cuts),
    )


def _organisation(origin: Origin) -> str | None:
    return None if origin.org_id is None else str(origin.org_id)


def _has_text(text: str) -> bool:
    return bool(text) and not text.isspace()


# A shorter result is parsed as quickly as it is looked up.
_SHORTEST_KEPT = 200


class _AsLines(NamedTuple):
    text: str

    def size_in_bytes(self) -> int:
        return sys.getsizeof(self) + sys.getsizeof(self.text)


def tool_text_for(scorer: OutputScorer, origin: Origin) -> ToolText:
    """An agent sends all its earlier tool results with each turn, and each is parsed only once."""

    def tool_text(result: object) -> str:
        if isinstance(result, str) and len(result) >= _SHORTEST_KEPT and result[0] in "{[":
            return scorer.cache.get(_organisation(origin), result, _as_lines).text
        return reference_text(result)

    return tool_text


def _as_lines(result: str) -> _AsLines:
    return _AsLines(reference_text(result))
