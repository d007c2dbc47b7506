"""Sees to the entries of a child process, as of a task queue, which may end with no `atexit`."""

import multiprocessing
import multiprocessing.util
import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from flask import Flask, appcontext_popped, has_app_context

_IMPORTED_IN = os.getpid()


def _is_child() -> bool:
    return os.getpid() != _IMPORTED_IN or multiprocessing.parent_process() is not None


class Tasks:
    """A child can be killed as soon as its task is done, so the task waits for its entries.

    It waits once its app context has ended, and the host's own transaction with it.
    """

    def __init__(self, app: Flask, wait: Callable[[], None]) -> None:
        self._wait = wait
        self._has_logged = ContextVar("output_quality_task_has_logged", default=False)
        appcontext_popped.connect(self._ended, app)

    def logged(self) -> None:
        self._has_logged.set(_is_child())

    def _ended(self, app: Flask, **_: Any) -> None:
        if self._has_logged.get() and not has_app_context():
            self._has_logged.set(False)
            self._wait()


def when_child_ends(finish: Callable[..., None]) -> None:
    """For a worker that keeps one app context for all of its life."""
    if multiprocessing.parent_process():
        multiprocessing.util.Finalize(None, finish, exitpriority=0)
    if "celery" in sys.modules:
        from celery.signals import worker_process_shutdown

        worker_process_shutdown.connect(finish)
