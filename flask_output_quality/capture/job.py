"""One captured call. The pool scores it while the reply waits, and either may finish first."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from flask import Response

from flask_output_quality._util.deadline import BudgetExceeded
from flask_output_quality.formats import Exchange, FormatRegistry, Limits, RawCall
from flask_output_quality.pipeline.assessment import Assessment
from flask_output_quality.pipeline.entries import NewEntry
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.pipeline.pipeline import Pipeline

from .budget import Budget

#: Gives the response that is to take the reply's place, if any.
AskGuard = Callable[[list[NewEntry]], Response | None]
#: Why a reply is judged without its request, if it is.
_Unread = Literal["timeout", "unrecognised"] | None

#: The share of the budget that is kept back for a guard, and for judging the reply alone.
_KEPT_FOR_THE_GUARD = 0.25


@dataclass(slots=True)
class Settlement:
    """What became of the call."""

    replacement: Response | None
    #: None until they have been made; empty if it was no LLM call.
    entries: list[NewEntry] | None = None


class CapturedCall:
    def __init__(
        self, call: RawCall, origin: Origin, route: str, formats: FormatRegistry, pipeline: Pipeline
    ) -> None:
        self.call = call
        self.origin = origin
        self.route = route
        self.ask_guard: AskGuard | None = None
        self.is_no_call = False
        self.settlement: Settlement | None = None
        self._formats = formats
        self._pipeline = pipeline
        self._exchange: Exchange | None = None
        self._finished: dict[int, NewEntry] = {}
        self._claim = threading.Lock()

    @property
    def size(self) -> int:
        bodies = (self.call.request_body, self.call.reply_body, self.origin.context)
        return sum(len(body or "") for body in bodies)

    def score(self, limits: Limits, budget: Budget) -> None:
        """Makes what entries it can within the budget."""
        kept = budget.remaining() * _KEPT_FOR_THE_GUARD if self.ask_guard else 0.0
        budget.at -= kept
        why: _Unread = "unrecognised"
        try:
            self._make_entries(limits, budget, None)
            why = "timeout"
        finally:
            is_whole = self._exchange and len(self._finished) == len(self._exchange.answers)
            if kept and not is_whole and not self.is_no_call:
                # Otherwise a client could get past the guard with a long prompt, or an odd one.
                budget.at, budget.used = budget.at + kept, 0.0
                self._make_entries(limits, budget, why)

    def _make_entries(self, limits: Limits, budget: Budget, unread: _Unread) -> None:
        for exchange, index, assessment in self.assessments(limits, budget, unread):
            entry = self._pipeline.maker.make(exchange, index, self.origin, assessment)
            self._finished[index] = entry

    def assessments(
        self, limits: Limits, budget: Budget, unread: _Unread = None
    ) -> Iterator[tuple[Exchange, int, Assessment]]:
        """Each choice's, and then each again as the model service betters it. Stops when late."""
        judged = {}
        with suppress(BudgetExceeded):
            try:
                budget.take_turn()
                if (exchange := self._read(limits, budget, unread)) is None:
                    return
                for index in range(len(exchange.answers)):
                    if index not in self._finished:
                        if index:  # a scorer of the host's own has ended the turn
                            budget.take_turn()
                        judged[index] = self._pipeline.judge.score(
                            exchange, index, self.origin, budget
                        )
                        yield exchange, index, judged[index]
            finally:
                budget.end_turn()
            for index, assessment in judged.items():
                if refined := assessment.refined():
                    yield exchange, index, refined

    def _read(self, limits: Limits, budget: Budget, unread: _Unread) -> Exchange | None:
        if not unread:
            tool_text = self._pipeline.judge.tool_text_for(self.origin)
            self._exchange = self._formats.read(self.call, limits, budget, tool_text)
            self.is_no_call = self._exchange is None
            return self._exchange
        # With no room for it, only the request's two ends are read.
        no_request = replace(limits, request_bytes=0)
        self._exchange = self._exchange or self._formats.read(self.call, no_request, budget)
        return self._exchange and replace(self._exchange, request_unread=unread)

    def finished_entries(self) -> list[NewEntry]:
        return list(self._finished.values())

    def settle(self, why_unfinished: str, replacement: Response | None = None) -> list[NewEntry]:
        """The entries as they stand, to the first caller alone. The other does not wait."""
        with self._claim:
            if self.settlement:
                return []
            settlement = self.settlement = Settlement(replacement)
        entries = self._entries(why_unfinished)
        if replacement is not None:
            for entry in entries:
                entry.draft.extra_metadata["quality"]["guarded"] = True
        settlement.entries = entries
        return entries

    def _entries(self, why_unfinished: str) -> list[NewEntry]:
        exchange = None if self.is_no_call else self._exchange or self._peek()
        if exchange is None:
            return []
        skipped = Assessment(skipped=why_unfinished)
        return [
            self._finished.get(index)
            or self._pipeline.maker.make(exchange, index, self.origin, skipped)
            for index in range(len(exchange.answers))
        ]

    def _peek(self) -> Exchange | None:
        exchange = self._formats.peek(self.call)
        if exchange and not self.call.ended:
            exchange.problem = "incomplete"
        return exchange
