"""Waiting for an SQLite lock in Python."""

import sqlite3
import time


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
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.01)
