"""One open spool: an SQLite file that a host's workers share. `Spool` copes when it fails."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from flask_output_quality.audit.entry import ENTRIES_LOST, Draft, canonical_json
from flask_output_quality.storage.connections.sqlite import execute_when_free, is_busy

BATCH_ENTRIES = 1000
BATCH_BYTES = 4 * 1024 * 1024
RETRY_REFUSED_SECONDS = 3600
LOCK_TIMEOUT = 2.0
#: An SQLite database in WAL mode is three files.
SUFFIXES = ("", "-wal", "-shm")
_PAGE_SIZE = 4096
_SMALLEST_SHARED_MEMORY = 32 * 1024
_COUNTERS = ("lost", "lost_unreported", "errors")
_SCHEMA = (
    # AUTOINCREMENT never reuses an id, so "everything up to this id" stays meaningful.
    "CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " retry_at REAL, org_id TEXT, draft TEXT NOT NULL, content TEXT)",
    "CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)",
    # Made beforehand, since a full spool has no room for a new row.
    *(f"INSERT OR IGNORE INTO counters VALUES ('{name}', 0)" for name in _COUNTERS),
)
_INSERT = "INSERT INTO entries (org_id, draft, content) VALUES (?, ?, ?)"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class SpoolRow(NamedTuple):
    org_id: str | None
    draft: str
    content: str | None


class SpoolAtLimit(Exception):
    """The spool has the size that the operator allows it."""


def is_damage(error: Exception) -> bool:
    """As opposed to a disk that is full, busy or read-only, which passes."""
    code = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ


def is_read_only(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY


def loss_note(count: int, reason: str, **details: object) -> SpoolRow:
    note = Draft.note(ENTRIES_LOST, {"count": count, "reason": reason, **details})
    return SpoolRow(None, canonical_json(note), None)


class SpoolFile:
    """A commit here reaches the operating system, so it outlives any process."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._names = [f"{path}{suffix}" for suffix in SUFFIXES]
        self._max_bytes = max_bytes
        if not path.exists():
            for left_over in self._names[1:]:
                Path(left_over).unlink(missing_ok=True)
            # Closing a descriptor of an existing file would drop this process's locks on it.
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        self.inode = path.stat().st_ino
        self._connection = sqlite3.connect(
            path, timeout=0, isolation_level=None, check_same_thread=False
        )
        self._connection.text_factory = lambda raw: raw.decode(errors="replace")
        try:
            self._set_up()
            self._inodes = [self.inode, *(os.stat(name).st_ino for name in self._names[1:])]
        except BaseException:
            self.close()
            raise

    def is_in_place(self) -> bool:
        """False once a file has been deleted or replaced, which SQLite itself does not notice."""
        try:
            found = [os.stat(name) for name in self._names]
        except (FileNotFoundError, NotADirectoryError):
            return False
        is_whole = found[2].st_size >= _SMALLEST_SHARED_MEMORY
        return is_whole and [file.st_ino for file in found] == self._inodes

    def is_safe_to_read(self) -> bool:
        """To read a mapped file that someone has cut short would kill the process."""
        with suppress(OSError):
            shared = os.stat(self._names[2])
            return shared.st_ino != self._inodes[2] or shared.st_size >= _SMALLEST_SHARED_MEMORY
        return True

    def insert(self, rows: Sequence[SpoolRow]) -> range:
        """Returns the rows' ids."""
        try:
            last = self._insert_at_once(rows) or self._insert_when_free(rows)
        except sqlite3.OperationalError as error:
            # SQLite has one error for our limit and for a full disk.
            needed = sum(len(row.draft) + len(row.content or "") for row in rows)
            is_full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
            if is_full and self.bytes_used() + 2 * needed + 4 * _PAGE_SIZE > self._max_bytes:
                raise SpoolAtLimit from None
            raise
        return range(last - len(rows) + 1, last + 1)

    def rows(self, due_by: float, after_id: int = 0) -> dict[int, SpoolRow]:
        """A batch, by id. A refused entry is left out until its retry is due.

        One that is put off for longer than we ever do was dated by a wrong clock.
        """
        found, size = {}, 0
        with self._reading() as connection:
            cursor = connection.execute(
                "SELECT id, org_id, CAST(draft AS TEXT), CAST(content AS TEXT) FROM entries"
                " WHERE id > ? AND (coalesce(retry_at, 0) <= ? OR retry_at > ?)"
                " ORDER BY id LIMIT ?",
                (after_id, due_by, due_by + 2 * RETRY_REFUSED_SECONDS, BATCH_ENTRIES),
            )
            for id, org_id, draft, content in cursor:
                found[id] = SpoolRow(org_id, draft or "", content)
                size += len(draft or "") + len(content or "")
                if size > BATCH_BYTES:
                    break
            cursor.close()
        return found

    def remove(self, ids: Sequence[int]) -> None:
        with self._transaction() as connection:
            connection.execute(
                "DELETE FROM entries WHERE id IN (SELECT value FROM json_each(?))",
                (json.dumps(ids),),
            )

    def postpone(self, id: int, retry_at: float) -> None:
        with self._transaction() as connection:
            connection.execute("UPDATE entries SET retry_at = ? WHERE id = ?", (retry_at, id))

    def oldest(self) -> tuple[int, str] | None:
        """The id and the event id of the entry that has waited longest, refused ones aside."""
        query = "SELECT id, substr(draft, 3, 30) FROM entries WHERE retry_at IS NULL ORDER BY id"
        return next(iter(self._query(f"{query} LIMIT 1")), None)

    def newest_id(self) -> int:
        return int(self._query("SELECT max(id) FROM entries")[0][0] or 0)

    def sizes(self) -> tuple[int, int]:
        """How many entries wait, and how many were refused."""
        total, refused = self._query("SELECT count(*), count(retry_at) FROM entries")[0]
        return total - refused, refused

    def bytes_used(self) -> int:
        pages, free = (self._query(f"PRAGMA {of}_count")[0][0] for of in ("page", "freelist"))
        return int(pages - free) * _PAGE_SIZE

    def counters(self) -> dict[str, int]:
        return dict(self._query("SELECT name, CAST(value AS INTEGER) FROM counters"))

    def add_to_counters(self, amounts: Mapping[str, int]) -> None:
        with self._transaction() as connection:
            connection.executemany(
                "UPDATE counters SET value = value + ? WHERE name = ?",
                [(amount, name) for name, amount in amounts.items()],
            )

    def try_a_write(self) -> None:
        with self._transaction() as connection:
            connection.execute("PRAGMA user_version = 0")

    def note_losses(self) -> int:
        """Turns the count of entries lost since the last note into an entry. Returns it."""
        if not self.counters().get("lost_unreported"):
            return 0
        with self._transaction() as connection:
            query = "SELECT value FROM counters WHERE name = 'lost_unreported'"
            lost: int = connection.execute(query).fetchone()[0]
            if lost:
                connection.execute(_INSERT, loss_note(lost, "spool_full"))
                connection.execute("UPDATE counters SET value = 0 WHERE name = 'lost_unreported'")
            return lost

    def erase_content(self, org_id: str, pieces: Sequence[str]) -> int:
        """Of that organisation's drafts that hold one of the pieces."""
        with self._transaction() as connection:
            erased = connection.executemany(
                "UPDATE entries SET content = NULL"
                " WHERE org_id = ? AND content IS NOT NULL AND instr(draft, ?)",
                [(org_id, piece) for piece in pieces],
            ).rowcount
        # Earlier versions of the pages are still in the write-ahead log.
        connection.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT * 1000:.0f}")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").close()
        connection.execute("PRAGMA busy_timeout = 0")
        return erased

    def close(self) -> None:
        self._connection.close()

    def _insert_at_once(self, rows: Sequence[SpoolRow]) -> int | None:
        """The usual case: one row, and no other worker writing.

        In one statement, the file is never locked while this thread waits for the interpreter.
        """
        if len(rows) != 1:
            return None
        try:
            return self._connection.execute(_INSERT, rows[0]).lastrowid
        except sqlite3.OperationalError as error:
            if is_busy(error):
                return None
            raise

    def _insert_when_free(self, rows: Sequence[SpoolRow]) -> int:
        with self._transaction() as connection:
            connection.executemany(_INSERT, rows)
            return int(connection.execute("SELECT last_insert_rowid()").fetchone()[0])

    def _set_up(self) -> None:
        for statement in (
            f"PRAGMA page_size = {_PAGE_SIZE}",
            "PRAGMA journal_mode = WAL",
            "PRAGMA synchronous = NORMAL",
            "PRAGMA secure_delete = ON",
            f"PRAGMA journal_size_limit = {2 * BATCH_BYTES}",
            f"PRAGMA max_page_count = {min(self._max_bytes // _PAGE_SIZE, 2**30)}",
            *_SCHEMA,
            # Ids start at the present, so that none means anything in an earlier spool too.
            f"INSERT INTO sqlite_sequence SELECT 'entries', {time.time_ns() // 1000}"
            " WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence)",
        ):
            execute_when_free(self._connection, statement, LOCK_TIMEOUT)

    def _query(self, query: str) -> list[Any]:
        with self._reading() as connection:
            return connection.execute(query).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        self._connection.execute("BEGIN")
        try:
            execute_when_free(self._connection, "PRAGMA schema_version", LOCK_TIMEOUT)
            yield self._connection
        finally:
            self._connection.rollback()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection:
            execute_when_free(self._connection, "BEGIN IMMEDIATE", LOCK_TIMEOUT)
            yield self._connection
