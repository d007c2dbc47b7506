"""Background work that starts lazily in each process, so that it survives a server's fork."""

import os
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from .shield import Shield

T = TypeVar("T")


class Lazy(Generic[T]):
    """A value made on first use. With `per_process`, a forked child makes its own."""

    def __init__(self, make: Callable[[], T], *, per_process: bool = False) -> None:
        self._make = make
        self._per_process = per_process
        self._value: T | None = None
        # Made on first use: gevent may patch `threading` after the app has been imported.
        self._locks: dict[None, threading.Lock] = {}
        _lazy_values.add(self)

    def get(self) -> T:
        if self._value is None:
            with self._locks.setdefault(None, threading.Lock()):
                if self._value is None:
                    self._value = self._make()
        return self._value

    def peek(self) -> T | None:
        """The value, if it has been made."""
        return self._value

    def take(self) -> T | None:
        """The value, if it has been made; the next `get` makes a new one."""
        value, self._value = self._value, None
        return value

    def _reset_in_child(self) -> None:
        self._locks = {}
        if self._per_process:
            self._value = None


class Ticker:
    """Calls `work` on a daemon thread: at once, then at intervals, and when woken."""

    def __init__(
        self, name: str, interval: float, work: Callable[[], None], shield: Shield
    ) -> None:
        self._name = name
        self._interval = interval
        self._work = work
        self._shield = shield
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=f"output-quality-{name}")
        self._thread.daemon = True
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, timeout: float = 0.5) -> None:
        self._stopping = True
        self._woken.set()
        self._thread.join(timeout)

    def _run(self) -> None:
        while not self._stopping:
            with self._shield(f"the {self._name} thread"):
                self._work()
            self._woken.wait(self._interval)
            self._woken.clear()


class Worker:
    """Has a `Ticker` in each process that starts it."""

    def __init__(
        self, name: str, interval: float, work: Callable[[], None], shield: Shield
    ) -> None:
        self._shield = shield
        self._new_thread = partial(Ticker, name, interval, work, shield)
        self._thread = Lazy(self._start_thread, per_process=True)

    def start(self) -> None:
        self._thread.get()

    def wake(self) -> None:
        if thread := self._thread.peek():
            thread.wake()

    def stop(self, timeout: float = 0.5) -> None:
        if thread := self._thread.take():
            thread.stop(timeout)
            self._stopped()

    def _start_thread(self) -> Ticker:
        return self._new_thread()

    def _stopped(self) -> None:
        pass


class HoldsConnections(Protocol):
    def disconnect(self) -> None: ...


def disconnect_before_fork(holder: HoldsConnections) -> None:
    """Neither a socket nor an SQLite handle may be shared with a child."""
    _connection_holders.add(holder)


_lazy_values: "weakref.WeakSet[Lazy[Any]]" = weakref.WeakSet()
_connection_holders: "weakref.WeakSet[HoldsConnections]" = weakref.WeakSet()


def _before_fork() -> None:
    for holder in list(_connection_holders):
        holder.disconnect()


def _after_fork_in_child() -> None:
    for lazy in list(_lazy_values):
        lazy._reset_in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork_in_child)
