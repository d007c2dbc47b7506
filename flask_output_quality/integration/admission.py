"""Decides how long an admin's request may hold a thread that the host's own routes need.

No server says how many threads it has, and a queue of ours would hold them just the same. So any
number of quick requests get in, but only one at a time may wait for long.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any

from flask_output_quality._util.background import Lazy
from flask_output_quality.storage.connections.watchdog import DatabaseBusy

#: How long a read waits for this host's earlier entries, where it may wait.
CATCH_UP_SECONDS = 5.0
#: What any request may wait: short enough for the host to answer within a second.
BRIEF_WAIT = 0.6
_REST_AFTER_WAITING_IN_VAIN = 5.0


class Threads(Enum):
    """What the process that runs a request has to spare."""

    NO_SERVER = auto()
    SEVERAL = auto()
    ONE = auto()

    @classmethod
    def of(cls, environ: Mapping[str, Any]) -> "Threads":
        if environ.get("wsgi.multithread"):
            return cls.SEVERAL
        is_served = "SERVER_SOFTWARE" in environ or "uwsgi.version" in environ
        return cls.ONE if is_served or environ.get("wsgi.multiprocess") else cls.NO_SERVER


class Admission:
    def __init__(self) -> None:
        self._patient_turn = Lazy(threading.Lock, per_process=True)
        self._long_turn = Lazy(threading.Lock, per_process=True)
        self._long_turn_began = 0.0
        self._waited_in_vain_at = -math.inf

    @contextmanager
    def catching_up(self, threads: Threads, in_a_hurry: bool) -> Iterator[float]:
        """Gives the seconds that this request may wait for entries. It then reads without them."""
        turn = self._patient_turn.get()
        if threads is Threads.NO_SERVER:
            yield 2 * BRIEF_WAIT if in_a_hurry else CATCH_UP_SECONDS
        elif threads is Threads.SEVERAL and not in_a_hurry and turn.acquire(blocking=False):
            try:
                yield CATCH_UP_SECONDS
            finally:
                turn.release()
        elif time.monotonic() - self._waited_in_vain_at < _REST_AFTER_WAITING_IN_VAIN:
            yield 0.0  # brief waits, one after another, would add up
        else:
            began = time.monotonic()
            yield BRIEF_WAIT
            if time.monotonic() - began >= BRIEF_WAIT:
                self._waited_in_vain_at = time.monotonic()

    def take_long_turn(self) -> Callable[[], None]:
        """For a request that reads the whole log. Returns the function that ends its turn."""
        turn = self._long_turn.get()
        while not turn.acquire(timeout=0.02):
            if time.monotonic() - self._long_turn_began > BRIEF_WAIT:
                raise DatabaseBusy("this worker is already exporting or verifying the log")
        self._long_turn_began = time.monotonic()
        return turn.release
