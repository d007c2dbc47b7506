"""The bounded thread pools in which replies are scored, logged and announced."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from .budget import FairScheduler

# What waits in the two side executors holds no text, only a finished entry.
_MOST_WAITING_ENTRIES = 10_000
_CLOSE_TIMEOUT = 5.0
# Where some organisations have used up a limit, the others may take the whole to this multiple.
_SPARE_THREADS, _SPARE_ROOM = 4, 2


class PoolJob:
    """Work that an executor took. A reply waits on one, and a `Future` would cost it 0.1 ms."""

    __slots__ = ("_unfinished", "org_id", "since", "size", "work")

    def __init__(self, work: Callable[[], None], size: int, org_id: object) -> None:
        self.work = work
        self.size = size
        self.org_id = org_id
        self.since = time.monotonic()
        self._unfinished = threading.Lock()
        self._unfinished.acquire()

    def finish(self) -> None:
        del self.work  # and with it the call's text
        self._unfinished.release()

    def wait(self, seconds: float) -> bool:
        """Whether it has finished in time."""
        if not self._unfinished.acquire(timeout=min(max(0.0, seconds), threading.TIMEOUT_MAX)):
            return False
        self._unfinished.release()
        return True


class _Load:
    jobs = bytes = running = 0


class BoundedExecutor:
    """Threads that refuse work once they have too much. Each starts when it is first needed.

    One organisation may use all the threads and all the room, but another is then still let in.
    """

    def __init__(self, name: str, threads: int, max_jobs: int, max_bytes: int = 0) -> None:
        self._name = f"output-quality-{name}"
        self._max_threads = threads
        self._max_jobs = max_jobs
        self._max_bytes = max_bytes
        self._threads = 0
        self._is_closed = False
        # Oldest first.
        self._pending: dict[PoolJob, None] = {}
        self._all = _Load()
        # By organisation, for those that have any.
        self._loads: dict[object, _Load] = {}
        self._queued: dict[object, deque[PoolJob]] = {}
        self._ready: queue.SimpleQueue[PoolJob | None] = queue.SimpleQueue()
        self._lock = threading.Lock()

    def submit(
        self, work: Callable[[], None], size: int = 0, org_id: object = None
    ) -> PoolJob | None:
        """None when there is no room. `size` is the bytes that the work keeps alive."""
        with self._lock:
            if self._is_closed or (self._pending and not self._has_room(size, org_id)):
                return None
            if not self._threads and not self._add_thread():
                return None
            job = PoolJob(work, size, org_id)
            self._pending[job] = None
            for load in (self._all, self._loads.setdefault(org_id, _Load())):
                load.jobs += 1
                load.bytes += size
            self._queued.setdefault(org_id, deque()).append(job)
            self._start_jobs()
        return job

    def _has_room(self, size: int, org_id: object) -> bool:
        own = self._loads.get(org_id) or _Load()

        def fits(total: int, its_own: int, limit: int) -> bool:
            is_within_share = not own.jobs or its_own * len(self._loads) <= limit
            return total <= limit or (is_within_share and total <= _SPARE_ROOM * limit)

        return fits(self._all.jobs + 1, own.jobs + 1, self._max_jobs) and fits(
            self._all.bytes + size, own.bytes + size, self._max_bytes
        )

    def _start_jobs(self) -> None:
        """The organisation with the fewest jobs running goes first. Equals take turns."""
        while self._queued:
            org_id = min(self._queued, key=lambda org_id: self._loads[org_id].running)
            own, running = self._loads[org_id], self._all.running
            if running >= self._max_threads * (1 if own.running else _SPARE_THREADS):
                return
            if running >= self._threads and not self._add_thread():
                return
            jobs = self._queued.pop(org_id)
            job = jobs.popleft()
            own.running += 1
            self._all.running += 1
            if jobs:
                self._queued[org_id] = jobs
            self._ready.put(job)

    def _add_thread(self) -> bool:
        with suppress(RuntimeError):  # Python is exiting, or may start no more threads
            threading.Thread(target=self._run, name=self._name, daemon=True).start()
            self._threads += 1
            return True
        return False

    def backlog(self) -> tuple[int, float]:
        """How many jobs are unfinished, and for how many seconds the oldest has been."""
        with self._lock:
            oldest = next(iter(self._pending), None)
            return len(self._pending), time.monotonic() - oldest.since if oldest else 0.0

    def wait(self, timeout: float) -> bool:
        give_up = time.monotonic() + timeout
        with self._lock:
            pending = list(self._pending)
        return all(job.wait(give_up - time.monotonic()) for job in pending)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._stop_if_done()

    def _stop_if_done(self) -> None:
        if self._is_closed and not self._pending:
            for _ in range(self._threads):
                self._ready.put(None)

    def _run(self) -> None:
        while job := self._ready.get():
            # The work reports its own errors, but for the like of a receiver's `sys.exit()`.
            with suppress(BaseException):
                job.work()
            with self._lock:
                self._forget(job)
                self._start_jobs()
                self._stop_if_done()
            job.finish()

    def _forget(self, job: PoolJob) -> None:
        del self._pending[job]
        own = self._loads[job.org_id]
        for load in (self._all, own):
            load.running -= 1
            load.jobs -= 1
            load.bytes -= job.size
        if not own.jobs:
            del self._loads[job.org_id]


class ScoringPool:
    """A call that is skipped when scoring is backed up must not queue behind that scoring, and
    its entry must not queue behind a slow signal receiver: hence three executors."""

    def __init__(self, threads: int, max_jobs: int, max_bytes: int) -> None:
        self.scheduler = FairScheduler()
        self.scoring = BoundedExecutor("scoring", threads, max_jobs, max_bytes)
        self.logging = BoundedExecutor("logging", 1, _MOST_WAITING_ENTRIES)
        self.announcing = BoundedExecutor("announcing", 1, _MOST_WAITING_ENTRIES)
        self._executors = (self.scoring, self.logging, self.announcing)

    def wait(self, timeout: float) -> bool:
        """Whether all that was pending has finished in time."""
        give_up = time.monotonic() + timeout
        return all(executor.wait(give_up - time.monotonic()) for executor in self._executors)

    def close(self) -> None:
        self.wait(_CLOSE_TIMEOUT)
        for executor in self._executors:
            executor.close()
