"""A deadline for every wait on the database, also where it falls silent without hanging up.

Neither the server's timeouts nor TCP's notice that, so a thread here cuts the connection.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from flask_output_quality._util.background import Lazy, Worker
from flask_output_quality._util.shield import Shield
from flask_output_quality.errors import DatabaseUnavailable

#: A healthy database answers a probe long before this.
STALLED_AFTER = 0.7
#: Admins' queries that have all been waiting this long are holding threads that the host needs.
CONGESTED_AFTER = 2.0
CONNECT_SECONDS = 5
_TICK = 0.05


class Purpose(NamedTuple):
    """What a transaction is for, and how many seconds each of its statements may take."""

    name: str
    timeout: float


PROBE = Purpose("probe", 5)
ADMIN = Purpose("admin", 20)
BATCH = Purpose("batch", 30)
LONG_READ = Purpose("long read", 600)
MIGRATION = Purpose("migration", 24 * 3600)


class DatabaseSilent(DatabaseUnavailable):
    """We gave up waiting."""


class DatabaseBusy(DatabaseSilent):
    """An admin's request was turned away so that the host keeps its threads."""


_purpose: ContextVar[Purpose | None] = ContextVar("output_quality_purpose", default=None)
_watch: "ContextVar[Watch | None]" = ContextVar("output_quality_watch", default=None)
_outage: ContextVar[DatabaseUnavailable | None] = ContextVar("output_quality_outage", default=None)


@contextmanager
def failing_with(outage: DatabaseUnavailable | None) -> Iterator[None]:
    """Given an outage that is already known, transactions fail at once instead of finding it."""
    token = _outage.set(outage)
    try:
        yield
    finally:
        _outage.reset(token)


@contextmanager
def working_for(purpose: Purpose) -> Iterator[None]:
    token = _purpose.set(purpose)
    try:
        yield
    finally:
        _purpose.reset(token)


def current_purpose() -> Purpose | None:
    return _purpose.get()


def current_watch() -> "Watch | None":
    return _watch.get()


class Watch:
    """One transaction, from asking for a connection to giving it back."""

    def __init__(self, purpose: Purpose, writes: bool) -> None:
        self.purpose = purpose
        self.writes = writes
        self.is_connected = False
        #: Seconds since the database last answered this transaction.
        self.waited = 0.0
        #: Set once it has been cut.
        self.error: DatabaseSilent | None = None
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    @property
    def timeout(self) -> float:
        return self.purpose.timeout if self.is_connected else CONNECT_SECONDS

    def attach(self, descriptor: int | None) -> None:
        # A copy, since the driver may close its own and the number then go to one of the host's.
        copy = None if descriptor is None else socket.socket(fileno=os.dup(descriptor))
        with self._lock:
            earlier, self._socket = self._socket, copy
        if earlier:
            earlier.close()

    def cut(self, error: DatabaseSilent) -> None:
        self.error = self.error or error
        with self._lock, suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)


class Watchdog(Worker):
    """Time is counted in its own ticks, so a paused or starved process blames no database."""

    def __init__(self) -> None:
        self._watches = Lazy[dict[Watch, None]](dict, per_process=True)
        super().__init__("watchdog", _TICK, self._tick, Shield())
        self._last_tick = 0.0
        self._has_probed = False
        self._since_any_answer = 0.0
        self._since_an_admin_finished = 0.0

    @contextmanager
    def watching(self, purpose: Purpose, writes: bool) -> Iterator[Watch]:
        if outage := _outage.get():
            raise outage
        if purpose is ADMIN and writes and self.longest_write_wait() >= CONGESTED_AFTER:
            raise DatabaseBusy("the database takes no writes at the moment")
        with suppress(RuntimeError):  # no thread may start while Python exits
            self.start()
        watch, watches = Watch(purpose, writes), self._watches.get()
        watches[watch] = None
        token = _watch.set(watch)
        try:
            yield watch
            self._has_probed |= purpose is PROBE
            if purpose is ADMIN:
                self._since_an_admin_finished = 0.0
        finally:
            _watch.reset(token)
            del watches[watch]
            watch.attach(None)

    def answered(self) -> None:
        if watch := current_watch():
            watch.waited = self._since_any_answer = 0.0

    def is_stalled(self) -> bool:
        """Whether a probe goes unanswered, and so does everything else."""
        return self._since_any_answer >= STALLED_AFTER and any(
            watch.waited >= self._fair_time_for(watch) for watch in self._watches_for(PROBE)
        )

    def is_congested(self) -> bool:
        """Whether the database answers, but admins' queries are stuck, as behind a lock."""
        return self._since_an_admin_finished >= CONGESTED_AFTER and any(
            watch.waited >= CONGESTED_AFTER for watch in self._watches_for(ADMIN)
        )

    def longest_write_wait(self) -> float:
        writes = [w for w in list(self._watches.get()) if w.writes and w.purpose is not MIGRATION]
        return max((watch.waited for watch in writes), default=0.0)

    def _fair_time_for(self, probe: Watch) -> float:
        # A process's first probe loads the migrations, and may find another worker running them.
        is_starting_up = probe.is_connected and not self._has_probed
        return 4 * STALLED_AFTER if is_starting_up else STALLED_AFTER

    def _watches_for(self, purpose: Purpose) -> list[Watch]:
        """The oldest first."""
        return [watch for watch in list(self._watches.get()) if watch.purpose is purpose]

    def _tick(self) -> None:
        now = time.monotonic()
        if now - self._last_tick < 1.5 * _TICK:  # a late tick means that we are the slow side
            self._since_any_answer += _TICK
            self._since_an_admin_finished += _TICK
        self._last_tick = now
        for watch in list(self._watches.get()):
            watch.waited += _TICK
            if watch.waited > watch.timeout:
                watch.cut(DatabaseSilent(f"no answer came within {watch.timeout:g} seconds"))
        if self.is_stalled():
            for watch in self._watches_for(ADMIN):
                watch.cut(DatabaseSilent("it has stopped answering"))
        elif self.is_congested():
            # One read may simply be slow. A write is short, so it can only be behind a lock.
            for place, watch in enumerate(self._watches_for(ADMIN)):
                if place > 0 or watch.writes:
                    watch.cut(DatabaseBusy("the database keeps admins' queries waiting"))
