"""Scores a long file's rows on several cores, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from typing import TypeVar

from flask_output_quality.scoring import OutputScorer, Scores

from .columns import Texts
from .records import UnreadableFile

#: A process takes about this long to start, so a shorter job starts none.
SECONDS_ALONE = 1.0
_ROWS_AHEAD_A_PROCESS = 16

T = TypeVar("T")


def score_all(
    rows: Iterator[tuple[T, Texts | None]], scorer: OutputScorer, jobs: int
) -> Iterator[tuple[T, Scores | None]]:
    """Other processes know the scorer by its profile alone."""
    started = time.process_time()
    for row, texts in rows:
        yield row, _score(scorer, texts)
        if jobs > 1 and time.process_time() - started > SECONDS_ALONE:
            yield from _in_processes(rows, scorer.profile, jobs)


def _in_processes(
    rows: Iterator[tuple[T, Texts | None]], profile: str, jobs: int
) -> Iterator[tuple[T, Scores | None]]:
    waiting: deque[tuple[T, Future[Scores | None]]] = deque()

    def all_but(count: int) -> Iterator[tuple[T, Scores | None]]:
        while len(waiting) > count:
            row, future = waiting.popleft()
            yield row, future.result()

    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        try:
            for row, texts in rows:
                waiting.append((row, pool.submit(_score_by_profile, profile, texts)))
                yield from all_but(jobs * _ROWS_AHEAD_A_PROCESS)
        except UnreadableFile:  # the rows before the damage still count
            yield from all_but(0)
            raise
        yield from all_but(0)


def _follow_parent() -> None:
    """The parent answers Ctrl-C, and a process ends with it, even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


_scorer_for = cache(OutputScorer)


def _score_by_profile(profile: str, texts: Texts | None) -> Scores | None:
    return _score(_scorer_for(profile), texts)


def _score(scorer: OutputScorer, texts: Texts | None) -> Scores | None:
    if texts is None or not texts.response.strip():
        return None
    return scorer.score(texts.prompt, texts.response, texts.context, texts.question)
