"""Decides how long an admin's request may hold a thread that the host's own routes need.

No server says how many threads it has, and a queue of ours would hold them just the same. So any
number of quick requests get in, but only one at a time may wait for long.
"""

import math
import threading
import time
from collections.abc import Callable

from flask_output_quality._util.background import Lazy
from flask_output_quality.storage.connections.watchdog import DatabaseBusy

#: How long a read waits for this host's earlier entries, while the writer keeps up.
CATCH_UP_SECONDS = 5.0
#: What any request may wait: short enough for the host to answer within a second.
BRIEF_WAIT = 0.6
_BACKOFF = 5.0


class Admission:
    def __init__(self) -> None:
        self._long_wait = Lazy(threading.Lock, per_process=True)
        self._whole_log = Lazy(threading.Lock, per_process=True)
        self._whole_log_since = 0.0
        self._timed_out_at = -math.inf

    def wait_for_entries(
        self, flush: Callable[[float], bool], may_wait_long: Callable[[], bool]
    ) -> None:
        """`flush` waits so many seconds at most, and tells whether the wait is over."""
        began, lock = time.monotonic(), self._long_wait.get()
        if may_wait_long() and lock.acquire(blocking=False):
            try:
                while not flush(BRIEF_WAIT / 2) and may_wait_long():
                    if time.monotonic() - began > CATCH_UP_SECONDS:
                        break
            finally:
                lock.release()
        # Without the backoff, brief waits would add up, one after another.
        elif began - self._timed_out_at > _BACKOFF and not flush(BRIEF_WAIT):
            self._timed_out_at = time.monotonic()

    def admit_to_whole_log(self) -> Callable[[], None]:
        """For an export or a verification. Returns the function that lets the next one in."""
        lock = self._whole_log.get()
        while not lock.acquire(timeout=0.02):
            if time.monotonic() - self._whole_log_since > BRIEF_WAIT:
                raise DatabaseBusy("this worker is already exporting or verifying the log")
        self._whole_log_since = time.monotonic()
        return lock.release
