"""One captured call. The pool scores it while the reply waits, and either may finish first."""

import logging
import random
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from flask import Response

from flask_output_quality._util.deadline import BudgetExceeded
from flask_output_quality.formats import Exchange, RawCall
from flask_output_quality.health.scoring import GUARD_HURRIED, GUARD_LATE, UNRECOGNISED
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.pipeline.assessment import ChoiceResult, assess, tool_text_for
from flask_output_quality.pipeline.entries import NewEntry
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.workers.budget import Budget

#: Gives the response that is to take the reply's place, if any.
AskGuard = Callable[[list[NewEntry]], Response | None]
#: Why a reply is judged without its request, if it is.
_Unread = Literal["timeout", "unrecognised"] | None

#: The share of the budget that is kept back for a guard, and for judging the reply alone.
_KEPT_FOR_THE_GUARD = 0.25
# How long a reply waits for a skipped call's entry to reach the spool. It takes a fraction of 1 ms.
_LOGGING_TIMEOUT = 0.05
# Not the shared generator: a host that has seeded it must get its own sequence.
_random = random.SystemRandom()


def note_unrecognised(runtime: Runtime, route: str) -> None:
    """For health. Once a call has been logged, a POST that is no call is no news."""
    if not runtime.recorder.has_stored:
        runtime.shield.count(UNRECOGNISED + route)


class CapturedCall:
    """`submit` and `assess` are for the request's thread, and hand the work to the pool."""

    ask_guard: AskGuard | None = None
    is_no_call = False
    #: What the guard has put in the reply's place.
    replacement: Response | None = None
    #: None until the call is settled; empty if it was no LLM call.
    entries: list[NewEntry] | None = None
    _exchange: Exchange | None = None
    _is_settled = False

    def __init__(self, runtime: Runtime, call: RawCall, origin: Origin, route: str) -> None:
        self.call = call
        self.origin = origin
        self.route = route
        self._runtime = runtime
        self._shield = runtime.shield
        #: By choice.
        self._finished: dict[int, NewEntry] = {}
        self._lock = threading.Lock()

    def submit(self, wait: bool) -> None:
        """Has the call scored, or skipped, and logged. With `wait`, until the budget ends."""
        runtime, origin = self._runtime, self.origin
        tunables = runtime.settings.current
        origin.sampled_out = tunables.sample_rate < 1 and _random.random() >= tunables.sample_rate
        if self.call.has_error_status():
            self._skip("no_text", wait)
            return
        if origin.sampled_out and not origin.assessed:
            self._skip("sampled_out", wait)
            return
        seconds = tunables.timeout_ms / 1000
        # Otherwise the budget starts with the work: after the queue, and any loading of weights.
        is_timed = wait and runtime.scorers.is_loaded(tunables.profile)
        budget = self._budget(seconds, is_running=True) if is_timed else None
        run = partial(self._run, tunables.profile, seconds, budget)
        scoring = runtime.pool.scoring.submit(run, self._size(), origin.org_id)
        if scoring is None or (wait and not scoring.wait(seconds) and (is_timed or self.ask_guard)):
            was_first = self._skip("timeout" if scoring else "overloaded", wait)
            if was_first and self.ask_guard:
                self._shield.count(GUARD_LATE)

    def assess(self) -> ChoiceResult:
        """The first choice's, as it stands when the budget ends. Nothing is logged."""
        budget = self._budget(self._runtime.settings.current.timeout_ms / 1000, is_running=True)
        latest = ChoiceResult()

        def work() -> None:
            nonlocal latest
            with self._shield("scoring"), suppress(BudgetExceeded):
                with budget:
                    if exchange := self._read(budget, None):
                        latest = self._assess(exchange, 0, budget)
                latest = latest.refined()

        if scoring := self._runtime.pool.scoring.submit(work, self._size(), self.origin.org_id):
            scoring.wait(budget.remaining())
        return latest

    def _run(self, profile: str, seconds: float, budget: Budget | None) -> None:
        """On the pool: score, ask the guard, and log."""
        why_unfinished, replacement = "error", None
        with self._shield("scoring"):
            self._runtime.scorers.get(profile)
            score = self._score_for_the_guard if self.ask_guard else self._score
            score(budget or self._budget(seconds, is_running=False))
            why_unfinished = "timeout"
        if self.ask_guard and not self._is_settled:
            with self._shield("the guard"):
                replacement = self.ask_guard(list(self._finished.values()))
        with self._shield("logging"):
            if entries := self._settle(why_unfinished, replacement):
                if self.ask_guard:
                    self._count_lapses(entries)
                self._runtime.recorder.store([entry.pending for entry in entries])
                self._runtime.recorder.announce(entries)
            elif self.is_no_call and self.call.status < 300:
                note_unrecognised(self._runtime, self.route)

    def _score(self, budget: Budget, unread: _Unread = None) -> None:
        """Makes each choice's entry, and then each anew with the model service. Stops when late."""
        make, assessments = self._runtime.entry_maker.make, {}
        with suppress(BudgetExceeded):
            with budget:
                if (exchange := self._read(budget, unread)) is None:
                    return
                for index in range(len(exchange.answers)):
                    if index not in self._finished:
                        if index:  # a scorer of the host's own has ended the turn
                            budget.take_turn()
                        assessments[index] = assessment = self._assess(exchange, index, budget)
                        self._finished[index] = make(exchange, index, self.origin, assessment)
            for index, assessment in assessments.items():
                if assessment.refine:
                    self._finished[index] = make(exchange, index, self.origin, assessment.refined())

    def _score_for_the_guard(self, budget: Budget) -> None:
        """If need be without the request, or a long or odd one would get a reply past the guard."""
        kept = budget.remaining() * _KEPT_FOR_THE_GUARD
        budget.at -= kept
        why: _Unread = "unrecognised"
        try:
            self._score(budget)
            why = "timeout"
        finally:
            is_whole = self._exchange and len(self._finished) == len(self._exchange.answers)
            if kept and not is_whole and not self.is_no_call:
                budget.at, budget.used = budget.at + kept, 0.0
                self._score(budget, why)

    def _read(self, budget: Budget, unread: _Unread) -> Exchange | None:
        runtime = self._runtime
        if not unread:
            tool_text = tool_text_for(runtime.scorer, self.origin)
            self._exchange = runtime.formats.read(self.call, runtime.limits, budget, tool_text)
            self.is_no_call = self._exchange is None
            return self._exchange
        # With no room for it, only the request's two ends are read.
        no_request = replace(runtime.limits, request_bytes=0)
        self._exchange = self._exchange or runtime.formats.read(self.call, no_request, budget)
        return self._exchange and replace(self._exchange, request_unread=unread)

    def _assess(self, exchange: Exchange, index: int, budget: Budget) -> ChoiceResult:
        runtime = self._runtime
        return assess(runtime.scorer, runtime.settings, exchange, index, self.origin, budget)

    def _settle(self, why_unfinished: str, replacement: Response | None = None) -> list[NewEntry]:
        """The entries as they stand, to the first caller alone. The other does not wait."""
        with self._lock:
            if self._is_settled:
                return []
            self._is_settled, self.replacement = True, replacement
        entries = []
        if exchange := None if self.is_no_call else self._exchange or self._peek():
            make = self._runtime.entry_maker.make
            entries = [
                self._finished.get(index)
                or make(exchange, index, self.origin, ChoiceResult(skipped=why_unfinished))
                for index in range(len(exchange.answers))
            ]
        if replacement is not None:
            for entry in entries:
                entry.draft.extra_metadata["quality"]["guarded"] = True
        self.entries = entries
        return entries

    def _peek(self) -> Exchange | None:
        exchange = self._runtime.formats.peek(self.call)
        if exchange and not self.call.ended:
            exchange.problem = "incomplete"
        return exchange

    def _skip(self, reason: str, wait: bool) -> bool:
        """On the request's thread, which must wait neither for a disk nor for a receiver."""
        entries = self._settle(reason)
        if entries:
            writing = self._runtime.pool.logging.submit(partial(self._log_skipped, entries))
            if writing is None:
                self._log_skipped(entries)
            elif wait:
                writing.wait(_LOGGING_TIMEOUT)
        return bool(entries)

    def _log_skipped(self, entries: list[NewEntry]) -> None:
        recorder = self._runtime.recorder
        with self._shield("logging"):
            recorder.store([entry.pending for entry in entries])
            if not self._runtime.pool.announcing.submit(partial(recorder.announce, entries)):
                message = "Signals for skipped calls were dropped: a slow receiver, or an exit."
                self._shield.log_rarely("signals", logging.WARNING, message)

    def _count_lapses(self, entries: list[NewEntry]) -> None:
        if any(entry.assessment.skipped in ("timeout", "too_large", "error") for entry in entries):
            self._shield.count(GUARD_LATE)
        elif any(
            entry.draft.extra_metadata["quality"].get("request_unread") == "timeout"
            for entry in entries
        ):
            self._shield.count(GUARD_HURRIED)

    def _budget(self, seconds: float, is_running: bool) -> Budget:
        return Budget(seconds, self._runtime.pool.scheduler, self.origin.org_id, is_running)

    def _size(self) -> int:
        bodies = (self.call.request_body, self.call.reply_body, self.origin.context)
        return sum(map(len, filter(None, bodies)))
