"""Has a sample of the replies judged a second time, from memory and on a thread of its own."""

import logging
import random
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from flask import Flask

from flask_output_quality._util.background import Lazy, Ticker
from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality._util.shield import Shield
from flask_output_quality._util.times import DAY, floor_to, utc_now
from flask_output_quality.audit.entry import SECOND_OPINION, Draft
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.labels.judge_client import JudgeClient, NoVerdict
from flask_output_quality.labels.pacing import Pacing
from flask_output_quality.pipeline.entries import NewEntry
from flask_output_quality.pipeline.redaction import Redacted
from flask_output_quality.scoring.accepted_text import AcceptedText
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.scoring.result import Sample
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.storage.stores import opinion_store

from .hooks import Hooks
from .services import Services

#: The names under which health finds what became of the calls.
ANSWERED, UNANSWERED = "second opinions given", "second opinions lost"
_CATCH_UP_SECONDS = 15.0
_MOST_WAITING = 16 * 1024 * 1024  # characters
_ENTRY_SIZE = 2000


class _Drawn(NamedTuple):
    draft: Draft
    sample: Sample
    #: Our own verdict on each score that we judged. True is good.
    ours: dict[str, bool]
    probability: float

    @property
    def size(self) -> int:
        return _ENTRY_SIZE + len(self.sample.premise) + len(self.sample.response)


class _State:
    """One process's."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.waiting: deque[_Drawn] = deque()
        self.size = 0
        self._today: tuple[datetime, Pacing] | None = None

    def pacing(self, day: datetime) -> Pacing:
        if self._today is None or self._today[0] != day:
            self._today = day, Pacing()
        return self._today[1]


class SecondOpinions:
    def __init__(
        self,
        app: Flask,
        options: Options,
        settings: LiveSettings,
        hooks: Hooks,
        shield: Shield,
        services: Callable[[], Services],
    ) -> None:
        self._app = app
        self._options = options
        self._settings = settings
        self._hooks = hooks
        self._shield = shield
        self._services = services
        self._random = random.SystemRandom()
        self._state = Lazy(_State, per_process=True)
        self._thread = Lazy(
            lambda: Ticker("second-opinion", _CATCH_UP_SECONDS, self._work, shield),
            per_process=True,
        )

    @property
    def is_configured(self) -> bool:
        return bool(self._hooks.second_opinion or self._options.judge_url)

    def offer(self, entry: NewEntry) -> None:
        """Waits for nothing."""
        if not self.is_configured:
            return
        state, thread, now = self._state.get(), self._thread.get(), utc_now()
        day = floor_to(now, DAY)
        sample, scores = entry.assessment.sample, entry.assessment.reply_scores
        with state.lock:
            pacing = state.pacing(day)
            if not (scores and sample and scores.checks.get("secret", True)):
                pacing.pass_over()
                return
            probability = pacing.probability(
                (entry.draft.org_id, bool(entry.flagged)),
                self._settings.current.judge_daily_calls,
                now.timestamp(),
                (day + DAY).timestamp(),
            )
            if self._random.random() >= probability:
                return
            ours = {metric: metric not in entry.flagged for metric in scores.judged()}
            drawn = _Drawn(entry.draft, replace(sample, deadline=NO_DEADLINE), ours, probability)
            if state.size + drawn.size > _MOST_WAITING:
                self._shield.count(UNANSWERED)
                return
            pacing.calls += 1
            state.size += drawn.size
            state.waiting.append(drawn)
        thread.wake()

    def close(self) -> None:
        if state := self._state.take():
            with state.lock:
                state.waiting.clear()
        if thread := self._thread.take():
            thread.stop()

    def _work(self) -> None:
        state = self._state.peek()
        try:
            while state and state.waiting:
                limit = self._settings.current.judge_daily_calls
                is_allowed = opinion_store.take_call(self._services().database, utc_now(), limit)
                with state.lock:
                    if not state.waiting:  # closed in the meantime
                        return
                    drawn = state.waiting.popleft()
                    state.size -= drawn.size
                if is_allowed:
                    self._judge(drawn)
            if state and state is self._state.peek():
                now = utc_now()
                usage = opinion_store.usage(self._services().database, now)
                with state.lock:
                    state.pacing(floor_to(now, DAY)).catch_up(*usage)
        except DatabaseUnavailable:  # the replies wait, since a call must be counted first
            pass

    def _judge(self, drawn: _Drawn) -> None:
        verdicts = None
        with self._shield("the second opinion"):
            try:
                verdicts = self._ask(drawn)
            except NoVerdict as error:
                self._shield.log_rarely("judge", logging.WARNING, "The judge %s.", error)
        self._shield.count(UNANSWERED if verdicts is None else ANSWERED)
        if not verdicts:
            return
        details = {
            "event_id": drawn.draft.event_id,
            "verdicts": verdicts,
            "disputed": [m for m, good in verdicts.items() if drawn.ours.get(m, good) != good],
            "chance": drawn.probability,
            "judge": "custom" if self._hooks.second_opinion else self._options.judge_model,
        }
        self._services().put([Pending(Draft.note(SECOND_OPINION, details, drawn.draft.org_id))])

    def _ask(self, drawn: _Drawn) -> dict[str, bool]:
        accepted = self._settings.accepted_text(str(drawn.draft.org_id))
        sample, options = AcceptedText(drawn.sample, accepted).without_needless(), self._options
        if own := self._hooks.second_opinion:
            with self._app.app_context():
                return _checked(self._app.ensure_sync(own)(sample))
        client = JudgeClient(
            str(options.judge_url),
            str(options.judge_model),
            options.judge_key,
            lambda text: Redacted(text, self._hooks.redactor).text,
        )
        return client.ask(sample, drawn.ours)


def _checked(answer: object) -> dict[str, bool]:
    if answer is None:
        return {}
    if not isinstance(answer, Mapping) or not all(
        metric in DIMENSIONS and isinstance(good, bool | None) for metric, good in answer.items()
    ):
        raise NoVerdict('must return None, or True or False by score, as in {"toxicity": True}')
    return {metric: good for metric, good in answer.items() if good is not None}
