"""Decides where a call is scored, if at all, and how long its reply waits."""

import logging
import random
from functools import partial

from flask_output_quality._util.background import Lazy
from flask_output_quality.formats import Limits
from flask_output_quality.health.scoring import GUARD_HURRIED, GUARD_LATE, UNRECOGNISED
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.pipeline.assessment import Assessment
from flask_output_quality.pipeline.entries import NewEntry

from .budget import Budget, FairScheduler
from .job import CapturedCall

# How long a reply waits for a skipped call's entry to reach the spool. It takes a fraction of 1 ms.
_LOGGING_TIMEOUT = 0.05


class Dispatcher:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._recorder = runtime.pipeline.recorder
        self._shield = runtime.shield
        options = runtime.options
        self._limits = Limits(
            options.max_request_bytes,
            options.max_reply_bytes,
            options.max_decompressed_bytes,
            options.max_json_depth,
        )
        self._scheduler = Lazy(FairScheduler, per_process=True)
        # Not the shared generator: a host that has seeded it must get its own sequence.
        self._random = random.SystemRandom()

    def dispatch(self, job: CapturedCall, wait: bool) -> None:
        tunables = self._runtime.settings.current
        origin = job.origin
        origin.sampled_out = (
            tunables.sample_rate < 1 and self._random.random() >= tunables.sample_rate
        )
        if job.call.has_error_status():
            self._skip(job, "no_text", wait)
            return
        if origin.sampled_out and not origin.assessed:
            self._skip(job, "sampled_out", wait)
            return
        seconds = tunables.timeout_ms / 1000
        # Otherwise the budget starts with the work: after the queue, and any loading of weights.
        is_timed = wait and self._runtime.scorers.is_loaded(tunables.profile)
        budget = self._budget(job, seconds, is_running=True) if is_timed else None
        must_end_with_the_reply = is_timed or job.ask_guard is not None
        run = partial(self._run, job, tunables.profile, seconds, budget)
        scoring = self._runtime.pool.scoring.submit(run, job.size, origin.org_id)
        if scoring is None:
            self._give_up(job, "overloaded", wait)
        elif wait and not scoring.wait(seconds) and must_end_with_the_reply:
            self._give_up(job, "timeout", wait)

    def assess(self, job: CapturedCall) -> Assessment:
        """The first choice's judgement as it stands when the budget ends. Nothing is logged."""
        budget = self._budget(job, self._runtime.settings.current.timeout_ms / 1000, True)
        judged = [Assessment()]

        def work() -> None:
            with self._shield("scoring"):
                for _, index, assessment in job.assessments(self._limits, budget):
                    if index == 0:
                        judged.append(assessment)

        if scoring := self._runtime.pool.scoring.submit(work, job.size, job.origin.org_id):
            scoring.wait(budget.remaining())
        return judged[-1]

    def note_unrecognised(self, route: str) -> None:
        """For health. Once a call has been logged, a POST that is no call is no news."""
        if not self._recorder.has_stored:
            self._shield.count(UNRECOGNISED + route)

    def _budget(self, job: CapturedCall, seconds: float, is_running: bool) -> Budget:
        return Budget(seconds, self._scheduler.get(), job.origin.org_id, is_running)

    def _run(self, job: CapturedCall, profile: str, seconds: float, budget: Budget | None) -> None:
        why_unfinished, replacement = "error", None
        with self._shield("scoring"):
            self._runtime.scorers.get(profile)
            job.score(self._limits, budget or self._budget(job, seconds, is_running=False))
            why_unfinished = "timeout"
        if job.ask_guard and job.settlement is None:
            with self._shield("the guard"):
                replacement = job.ask_guard(job.finished_entries())
        with self._shield("logging"):
            if entries := job.settle(why_unfinished, replacement):
                if job.ask_guard:
                    self._count_lapses(entries)
                self._recorder.store([entry.pending for entry in entries])
                self._recorder.announce(entries)
            elif job.is_no_call and job.call.status < 300:
                self.note_unrecognised(job.route)

    def _count_lapses(self, entries: list[NewEntry]) -> None:
        metadata = [entry.draft.extra_metadata for entry in entries]
        if any(m.get("scoring_skipped") in ("timeout", "too_large", "error") for m in metadata):
            self._shield.count(GUARD_LATE)
        elif any(m["quality"].get("request_unread") == "timeout" for m in metadata):
            self._shield.count(GUARD_HURRIED)

    def _give_up(self, job: CapturedCall, reason: str, wait: bool) -> None:
        if self._skip(job, reason, wait) and job.ask_guard:
            self._shield.count(GUARD_LATE)

    def _skip(self, job: CapturedCall, reason: str, wait: bool) -> bool:
        """On the request's thread, which must wait neither for a disk nor for a receiver."""
        entries = job.settle(reason)
        if entries:
            writing = self._runtime.pool.logging.submit(partial(self._log, entries))
            if writing is None:
                self._log(entries)
            elif wait:
                writing.wait(_LOGGING_TIMEOUT)
        return bool(entries)

    def _log(self, entries: list[NewEntry]) -> None:
        with self._shield("logging"):
            self._recorder.store([entry.pending for entry in entries])
            if not self._runtime.pool.announcing.submit(partial(self._recorder.announce, entries)):
                message = "Signals for skipped calls were dropped: a slow receiver, or an exit."
                self._shield.log_rarely("signals", logging.WARNING, message)
