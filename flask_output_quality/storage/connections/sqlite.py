"""The engine for a log in SQLite, and how its transactions begin."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import cast

import sqlalchemy as sa

from .watchdog import DatabaseSilent, Watch, current_watch


def is_busy(error: sqlite3.OperationalError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def execute_when_free(connection: sqlite3.Connection, statement: str, timeout: float) -> None:
    """Retries while the file is locked.

    SQLite's own wait would stall every greenlet of a gevent worker, the lock's holder among
    them, and a switch to WAL does not wait at all.
    """
    give_up = time.monotonic() + timeout
    pause = 0.0002
    while True:
        try:
            connection.execute(statement).close()
            return
        except sqlite3.OperationalError as error:
            watch = current_watch()
            if not is_busy(error) or time.monotonic() >= give_up or (watch and watch.error):
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.01)


_LOCK_TIMEOUT = 20.0
# While a writer waits inside SQLite no new reader gets in, so it is not starved. But that stops
# the host's readers and a gevent worker too, so it is done in brief tries.
_BRIEF_WAIT_MS = 10
_PAUSE_BETWEEN_TRIES = 0.05
# For those who use the engine without `transaction`: the host's own sessions, and `erase`.
_USUAL_WAIT = "PRAGMA busy_timeout = 5000"


def sqlite_engine(url: sa.URL, wal: bool) -> sa.Engine:
    engine = sa.create_engine(url, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def tune(connection: sqlite3.Connection, _: object) -> None:
        # Text that is not UTF-8 is for `verify` to report, not for the driver to refuse.
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA busy_timeout = 0")
        settings = ["secure_delete = ON", "cache_size = -32000"]
        for setting in (*settings, "journal_mode = WAL") if wal else settings:
            execute_when_free(connection, f"PRAGMA {setting}", _LOCK_TIMEOUT)
        connection.execute(_USUAL_WAIT)

    return engine


@contextmanager
def transaction(connection: sa.Connection, watch: Watch) -> Iterator[None]:
    with connection.begin():
        _begin(cast(sqlite3.Connection, connection.connection.driver_connection), watch)
        yield


def _begin(connection: sqlite3.Connection, watch: Watch) -> None:
    """Takes every lock now, so that no later statement, and no commit, has to wait."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        if watch.writes:
            _when_free(lambda: _begin_writing(connection), watch)
        else:
            connection.execute("BEGIN")
            _when_free(lambda: connection.execute("PRAGMA schema_version").close(), watch)
    finally:
        connection.execute(_USUAL_WAIT)


def file_identity(url: sa.URL) -> int | None:
    """Changes when the file is deleted or replaced, which an open connection never notices."""
    with suppress(OSError):
        return os.stat(url.database or "").st_ino
    return None


def _begin_writing(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA busy_timeout = {_BRIEF_WAIT_MS}")
    connection.execute("BEGIN EXCLUSIVE")


def _when_free(attempt: Callable[[], None], watch: Watch) -> None:
    pause = 0.001
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if not is_busy(error):
                raise
        if watch.error or watch.waited > _LOCK_TIMEOUT:
            raise type(watch.error or DatabaseSilent())("another connection keeps it locked")
        time.sleep(pause)
        pause = min(2 * pause, _PAUSE_BETWEEN_TRIES)
