"""Scores and checks one choice of an exchange."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.formats import Conversation, Exchange
from flask_output_quality.formats.exchange import Turn
from flask_output_quality.formats.reference_text import ToolText, reference_text
from flask_output_quality.scoring import Evidence, Sample, Scores
from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.result import join_premise
from flask_output_quality.settings.live import LiveSettings

from .origin import Origin
from .scorers import Scorers


@dataclass(frozen=True, slots=True)
class Assessment:
    """Either scores, or the reason for having none. A tool call has checks without scores."""

    sample: Sample | None = None
    scores: Scores | None = None
    skipped: str | None = None
    checks: dict[str, bool] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    #: What a guard is told: the scores or, of a tool call, its checks with nothing judged.
    for_guard: Scores | None = None
    refine: Callable[[], Scores] | None = None

    @classmethod
    def scored(
        cls, sample: Sample, scores: Scores, refine: Callable[[], Scores] | None = None
    ) -> "Assessment":
        if not sample.response and not scores.judged():
            return cls(sample, None, "no_text", dict(scores.checks), scores.evidence, scores)
        return cls(sample, scores, None, dict(scores.checks), scores.evidence, scores, refine)

    def refined(self) -> "Assessment | None":
        """With the model service's help, if there is one."""
        return self.scored(self.sample, self.refine()) if self.sample and self.refine else None


class Assessor:
    def __init__(self, scorers: Scorers, settings: LiveSettings) -> None:
        self._scorers = scorers
        self._settings = settings

    def tool_text_for(self, origin: Origin) -> ToolText:
        """For reading that call's request."""
        cache = self._scorers.get(self._settings.current.profile).cache
        return partial(cached_tool_text, cache, _organisation(origin))

    def score(
        self, exchange: Exchange, index: int, origin: Origin, deadline: Deadline
    ) -> Assessment:
        """Without the model service. Raises `BudgetExceeded` when late."""
        answer, tunables = exchange.answers[index], self._settings.current
        if exchange.problem or exchange.only_error:
            return Assessment(skipped=exchange.problem)
        if not answer.text and not answer.tool_calls:
            return Assessment(skipped="no_text")
        sample = sample_of(exchange, index, origin, deadline)
        for assessed, scores in origin.assessed:
            if replace(assessed, deadline=deadline, org_id=sample.org_id) == sample:
                return Assessment.scored(sample, scores)
        scorer, refine = self._scorers.get(tunables.profile), None
        org_id = clean_name(origin.org_id)
        accepted, correction = (
            self._settings.accepted_text(org_id),
            self._settings.correction(org_id),
        )
        if answer.text and not exchange.request_unread:
            scores, refine = scorer.score_locally(sample, tunables.checks_off, accepted, correction)
        else:
            why = "unread_prompt" if answer.text else "no_text"
            scores = scorer.score_toxicity_alone(sample, why, tunables.checks_off, accepted)
        if not deadline.remaining():
            raise BudgetExceeded
        return Assessment.scored(sample, scores, refine)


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


def cached_tool_text(cache: TextCache, org_id: str | None, result: object) -> str:
    if isinstance(result, str) and len(result) >= _SHORTEST_KEPT and result[0] in "{[":
        return cache.get(org_id, result, _as_lines).text
    return reference_text(result)


def _as_lines(result: str) -> _AsLines:
    return _AsLines(reference_text(result))
