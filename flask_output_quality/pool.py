"""The bounded thread pool in which replies are scored."""

import sys
import threading
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor


def _executor(threads: int) -> ThreadPoolExecutor:
    monkey = sys.modules.get("gevent.monkey")
    if monkey and monkey.is_module_patched("threading"):
        # Patched threads are greenlets, and CPU work in one would never time out.
        from gevent.threadpool import ThreadPoolExecutor as NativeExecutor

        executor: ThreadPoolExecutor = NativeExecutor(threads)
        return executor
    return ThreadPoolExecutor(threads, thread_name_prefix="output-quality-scoring")


class ScoringPool:
    def __init__(self, threads: int, max_jobs: int, max_bytes: int) -> None:
        self._executor = _executor(threads)
        self._max_jobs = max_jobs
        self._max_bytes = max_bytes
        self._pending: dict[Future[None], int] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def submit(self, job: Callable[[], None], size: int = 0) -> Future[None] | None:
        """None when there is no room. `size` is the bytes that the job keeps alive."""
        with self._lock:
            too_much = self._pending and self._bytes + size > self._max_bytes
            if len(self._pending) >= self._max_jobs or too_much:
                return None
            try:
                future = self._executor.submit(job)
            except RuntimeError:  # Python is exiting
                return None
            self._pending[future] = size
            self._bytes += size
        future.add_done_callback(self._forget)
        return future

    def wait(self, timeout: float) -> bool:
        """Whether all jobs that were pending have finished in time."""
        with self._lock:
            pending = list(self._pending)
        return not futures.wait(pending, timeout).not_done

    def close(self) -> None:
        self.wait(5.0)
        self._executor.shutdown(wait=False)

    def _forget(self, future: Future[None]) -> None:
        with self._lock:
            self._bytes -= self._pending.pop(future)
