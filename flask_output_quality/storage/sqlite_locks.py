"""SQLite's locks, waited for in Python."""

import sqlite3
import time

from .watchdog import current_watch


def is_busy(error: sqlite3.OperationalError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def execute_when_free(connection: sqlite3.Connection, statement: str, patience: float) -> None:
    """Retries while the file is locked.

    SQLite's own wait would stall every greenlet of a gevent worker, the lock's holder among
    them, and a switch to WAL does not wait at all.
    """
    give_up = time.monotonic() + patience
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
