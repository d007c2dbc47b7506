"""Puts questions to the model service, within a time budget."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field

from requests.adapters import HTTPAdapter

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .nli_protocol import (
    MAX_TEXT_CHARS,
    NLI,
    TASKS,
    BadAnswer,
    Entailment,
    Pair,
    Probabilities,
    Task,
    Texts,
    as_entailment,
    read_models,
    read_probabilities,
    read_results,
)
from .nli_transport import TOO_SLOW, Transport, Unreachable

__all__ = ["Entailment", "NliClient", "Pair"]

logger = logging.getLogger(__name__)

FIRST_CHUNK, LARGEST_CHUNK = 4, 32
PAIR_OVERHEAD_CHARS = 100  # a pair's fixed cost, as the text that would take as long
FIRST_PAUSE_S, LONGEST_PAUSE_S = 5.0, 60.0
PACE_TRUSTED_S = 5.0
BATCH_RETRY_S = 300.0
MODELS_TRUSTED_S = 60.0
CALLER_RESERVE_S = 0.025
# What an entry names as its judge when the service does not name its model.
UNNAMED_MODEL = "nli"


class _Link:
    """What has been learnt about one task: whether the service answers it, and how fast."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.no_batch_until = -math.inf
        self._lock = threading.Lock()
        self._pause = 0.0
        self._paused_until = -math.inf
        self._seconds_per_char = 0.0
        self._measured_at = -math.inf
        self._reported = False

    def admits(self) -> bool:
        with self._lock:
            now = time.monotonic()
            if now < self._paused_until:
                return False
            if self._pause:  # one caller finds out whether the service is back; the rest go on
                self._pause = min(LONGEST_PAUSE_S, 2 * self._pause)
                self._paused_until = now + self._pause
            return True

    def pause(self) -> None:
        with self._lock:
            self._pause = self._pause or FIRST_PAUSE_S
            self._paused_until = time.monotonic() + self._pause

    def failed(self, problem: str) -> None:
        self.pause()
        self.no_batch_until = -math.inf  # a refused batch may have been this outage
        if not self._reported:
            self._reported = True
            message = "The NLI service %s (task: %s); using heuristic scores until it is back."
            logger.warning(message, problem, self.task.name)

    def answered(self, items: Sequence[Texts], seconds: float) -> None:
        with self._lock:
            pace, known = seconds / sum(map(_cost, items)), self._seconds_per_char
            # Quick to learn of a slowdown, slow to trust a burst of cached answers.
            weight = 1.0 if self._is_stale() else 0.5 if pace > known else 0.25
            self._seconds_per_char += weight * (pace - known)
            self._measured_at = time.monotonic()
            self._pause, self._paused_until = 0.0, -math.inf
            recovered, self._reported = self._reported, False
        if recovered:
            logger.info("The NLI service is answering again (task: %s).", self.task.name)

    def affordable(self, items: Sequence[Texts], seconds: float) -> int:
        """How many of these items to send at once, with that much time left."""
        if seconds <= 0:
            return 0
        if self._measured_at == -math.inf:
            return min(2, len(items))
        expected = 0.0
        for count, item in enumerate(items):
            expected += _cost(item) * self._seconds_per_char
            # Half the time only: a chunk that comes late is lost whole.
            if expected > seconds / 2:
                return count or int(expected < seconds or self._is_stale())
        return len(items)

    def _is_stale(self) -> bool:
        return time.monotonic() - self._measured_at > PACE_TRUSTED_S


@dataclass(frozen=True, slots=True)
class _Outcome:
    items: Sequence[Texts] = ()
    answers: Sequence[Probabilities] = ()
    seconds: float = 0.0
    problem: str | None = None


@dataclass
class _ProcessState:
    """One process's connections to the service, and what it knows of it."""

    pid: int = field(default_factory=os.getpid)
    # An adapter without a session pools connections, but has no redirects and no cookies.
    adapter: HTTPAdapter = field(default_factory=lambda: HTTPAdapter(1, pool_maxsize=32))
    links: dict[Task, _Link] = field(default_factory=lambda: {task: _Link(task) for task in TASKS})
    models: Mapping[str, str] = field(default_factory=dict)
    models_trusted_until: float = -math.inf
    asked_for_models: threading.Event = field(default_factory=threading.Event)


class NliClient:
    """A client for `POST {url}/nli`, and for the other tasks that `GET {url}/health` offers.

    It is safe to share between threads and across a fork.
    """

    def __init__(self, url: str, timeout: float = 3.0) -> None:
        self._transport = Transport(url, timeout)
        self.timeout = timeout
        self._state = _ProcessState()

    def judge(self, pairs: Sequence[Pair], deadline: Deadline = NO_DEADLINE) -> list[Entailment]:
        """Answer (premise, hypothesis) pairs in order, as far as time allows. Never raises."""
        return [as_entailment(answer) for answer in self.ask(NLI, pairs, deadline)]

    def ask(
        self, task: Task, items: Sequence[Texts], deadline: Deadline = NO_DEADLINE
    ) -> list[Probabilities]:
        """As `judge`, for any task that `models` lists."""
        link = self._own_state().links[task]
        left = deadline.remaining()
        stop = Deadline.after(min(self.timeout, left - min(CALLER_RESERVE_S, left / 4)))
        answers: list[Probabilities] = []
        if not link.affordable(items[:1], stop.remaining()) or not link.admits():
            return answers
        most = FIRST_CHUNK
        while True:
            size = most if time.monotonic() >= link.no_batch_until else 1
            ahead = items[len(answers) : len(answers) + size]
            chunk = ahead[: link.affordable(ahead, stop.remaining())]
            if not chunk:
                return answers
            call = self._start(link, chunk)
            if not wait([call], stop.remaining()).done:
                # The call runs on to the client's own timeout. If it is answered after all, the
                # budget was short and the service is fine, and that lifts the pause.
                if not answers:
                    link.pause()
                call.add_done_callback(lambda late: self._learn(link, late.result()))
                return answers
            self._learn(link, call.result())
            if call.result().problem:
                return answers
            answers += call.result().answers
            most = min(LARGEST_CHUNK, 2 * most)

    def models(self, deadline: Deadline = NO_DEADLINE) -> Mapping[str, str]:
        """The model for each task that the service offers, by the task's name. Never raises.

        Only the first look is waited for, and with at most a quarter of the time. Later ones run
        in the background. A service with no `/health` gives an empty mapping.
        """
        state = self._own_state()
        if time.monotonic() >= state.models_trusted_until:
            state.models_trusted_until = time.monotonic() + self.timeout + FIRST_PAUSE_S
            _in_background(self._look_up_models)
        state.asked_for_models.wait(min(self.timeout, deadline.remaining()) / 4)
        return state.models

    def probe(self) -> str | None:
        """None if the service answers sensibly, else what is wrong.

        It ignores any pause, and renews what `models` gives.
        """

        def try_every_task() -> _Outcome:
            state = self._own_state()
            self._look_up_models()
            for task, link in state.links.items():
                if task is NLI or task.name in state.models:
                    texts = ("The door is open.",) * len(task.takes)
                    if problem := self._call(link, [texts]).problem:
                        where = "" if task is NLI else f" (task: {task.name})"
                        return _Outcome(problem=problem + where)
            return _Outcome()

        call = _in_background(try_every_task)
        problem = call.result().problem if wait([call], self.timeout).done else TOO_SLOW
        return problem and f"the NLI service {problem}"

    def close(self) -> None:
        self._own_state().adapter.close()

    def _own_state(self) -> _ProcessState:
        if self._state.pid != os.getpid():  # sockets and locks do not survive a fork
            self._state = _ProcessState()
        return self._state

    def _look_up_models(self) -> _Outcome:
        state = self._own_state()
        trusted_s = MODELS_TRUSTED_S
        try:
            state.models = read_models(self._transport.send(state.adapter, "/health"))
        except BadAnswer:
            state.models = {}
        except Unreachable:  # what it offered before is still the best guess
            trusted_s = FIRST_PAUSE_S
        state.models_trusted_until = time.monotonic() + trusted_s
        state.asked_for_models.set()
        return _Outcome()

    def _start(self, link: _Link, items: Sequence[Texts]) -> Future[_Outcome]:
        return _in_background(lambda: self._call(link, items))

    def _call(self, link: _Link, items: Sequence[Texts]) -> _Outcome:
        started = time.monotonic()
        try:
            answers = self._post(link.task, items)
        except BadAnswer as error:
            if link.task is not NLI or len(items) == 1:
                return _Outcome(problem=str(error))
            # Servers without the batch route say so in many ways; /nli will show whether it works.
            link.no_batch_until = time.monotonic() + BATCH_RETRY_S
            return _Outcome()
        except Unreachable as error:
            return _Outcome(problem=str(error))
        return _Outcome(items, answers, time.monotonic() - started)

    def _post(self, task: Task, items: Sequence[Texts]) -> list[Probabilities]:
        adapter = self._own_state().adapter
        bodies = [
            {key: text[:MAX_TEXT_CHARS] for key, text in zip(task.takes, texts, strict=True)}
            for texts in items
        ]
        if task is not NLI:
            answer = self._transport.send(adapter, f"/tasks/{task.name}", {"items": bodies})
        elif len(items) > 1:
            answer = self._transport.send(adapter, "/nli/batch", {"pairs": bodies})
        else:
            return [read_probabilities(task, self._transport.send(adapter, "/nli", bodies[0]))]
        return read_results(task, answer, len(items))

    def _learn(self, link: _Link, outcome: _Outcome) -> None:
        if outcome.problem:
            link.failed(outcome.problem)
            # The service may come back with other models.
            self._own_state().models_trusted_until = -math.inf
        elif outcome.answers:
            link.answered(outcome.items, outcome.seconds)


def models_of(client: NliClient, deadline: Deadline) -> Mapping[str, str]:
    """As `NliClient.models`, but with a name for NLI even where the service gives none."""
    return {NLI.name: UNNAMED_MODEL, **client.models(deadline)}


def _in_background(work: Callable[[], _Outcome]) -> Future[_Outcome]:
    """Calls run on a thread: no socket timeout bounds a DNS look-up or dripping headers."""
    call: Future[_Outcome] = Future()
    try:
        threading.Thread(
            target=lambda: call.set_result(work()), name="output-quality-nli", daemon=True
        ).start()
    except RuntimeError:
        call.set_result(_Outcome(problem="could not be called: no thread could be started"))
    return call


def _cost(texts: Texts) -> int:
    return PAIR_OVERHEAD_CHARS + min(MAX_TEXT_CHARS, sum(map(len, texts)))
