"""What this host has committed, so that it can tell when the database has forgotten some of it.

There is one receipt for each batch. A recent one also has the batch's entries, without any text.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from filelock import FileLock

from flask_output_quality.audit.chain import Head
from flask_output_quality.audit.entry import Draft, canonical_json
from flask_output_quality.storage.log.log_store import read_head
from flask_output_quality.storage.schema import audit_log

from .file import LOCK_TIMEOUT, is_damage

COPIES_KEPT_SECONDS = 3600
COPIES_KEPT_BYTES = 64 * 1024 * 1024
MOST_RECEIPTS = 100_000
_PAGE_SIZE = 500
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS receipts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, sequence INTEGER, event_id TEXT, entries INTEGER,
    is_confirmed INTEGER DEFAULT 0);
CREATE INDEX IF NOT EXISTS by_sequence ON receipts (is_confirmed, sequence);
CREATE TABLE IF NOT EXISTS copies (
    id INTEGER PRIMARY KEY, written_at REAL, bytes_so_far INTEGER, drafts BLOB);
"""
_SELECT = "SELECT id, sequence, event_id, entries, is_confirmed FROM receipts"
_GIVEN = "id IN (SELECT value FROM json_each(?))"


class Receipt(NamedTuple):
    id: int
    #: Of the batch's last entry. A batch is one transaction, so it is there whole or not at all.
    sequence: int
    event_id: str
    entries: int
    #: Whether the log has been seen to have it since.
    is_confirmed: bool


class Receipts:
    """An SQLite file that a host's processes share. Each method raises what a failing disk does."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, last_sequence: int, drafts: Sequence[Draft]) -> None:
        copy = zlib.compress(canonical_json(drafts).encode(), 1)
        with self._opened() as file:
            id = file.execute(
                "INSERT INTO receipts (sequence, event_id, entries) VALUES (?, ?, ?)",
                (last_sequence, drafts[-1].event_id, len(drafts)),
            ).lastrowid
            file.execute(
                "INSERT INTO copies VALUES (?, ?, ? + coalesce("
                " (SELECT bytes_so_far FROM copies ORDER BY id DESC LIMIT 1), 0), ?)",
                (id, time.time(), len(copy), copy),
            )

    def latest(self) -> list[Receipt]:
        """Those not yet confirmed, and the furthest that is: a log with that has all before it."""
        if not self.path.exists():
            return []
        with self._opened() as file:
            rows = file.execute(f"{_SELECT} WHERE is_confirmed = 0").fetchall()
            rows += file.execute(f"{_SELECT} WHERE is_confirmed = 1 ORDER BY sequence DESC LIMIT 1")
        return list(map(Receipt._make, rows))

    def all(self) -> list[Receipt]:
        with self._opened() as file:
            return list(map(Receipt._make, file.execute(f"{_SELECT} ORDER BY id")))

    def copy_of(self, receipt: Receipt) -> list[Draft]:
        """Empty once it has expired."""
        with self._opened() as file:
            row = file.execute("SELECT drafts FROM copies WHERE id = ?", [receipt.id]).fetchone()
        try:
            return list(map(Draft._make, json.loads(zlib.decompress(row[0])))) if row else []
        except (zlib.error, TypeError):  # the disk has garbled it
            return []

    def confirm(self, receipts: Sequence[Receipt]) -> None:
        """Also drops what is old. Only then, so that no outage outlasts the copies."""
        with self._opened() as file:
            file.execute(f"UPDATE receipts SET is_confirmed = 1 WHERE {_GIVEN}", _ids(receipts))
            file.execute(
                "DELETE FROM receipts WHERE id <= (SELECT max(id) FROM receipts) - ?",
                [MOST_RECEIPTS],
            )
            file.execute(
                "DELETE FROM copies WHERE id < coalesce((SELECT id FROM copies"
                " WHERE abs(written_at - ?) < ? AND bytes_so_far >"
                " (SELECT bytes_so_far FROM copies ORDER BY id DESC LIMIT 1) - ?"
                " ORDER BY id LIMIT 1), 1e18)",
                (time.time(), COPIES_KEPT_SECONDS, COPIES_KEPT_BYTES),
            )

    def forget(self, receipts: Sequence[Receipt]) -> None:
        with self._opened() as file:
            for table in ("receipts", "copies"):
                file.execute(f"DELETE FROM {table} WHERE {_GIVEN}", _ids(receipts))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        # Not SQLite's own locks: they stop a gevent worker, and a fork can inherit one for good.
        with FileLock(self.path.with_suffix(".lock")).acquire(LOCK_TIMEOUT, poll_interval=0.002):
            self.path.touch(mode=0o600)
            try:
                address = f"{self.path.as_uri()}?nolock=1"
                with closing(sqlite3.connect(address, uri=True)) as file, file:
                    file.executescript(_SCHEMA)
                    yield file
            except sqlite3.Error as error:
                if is_damage(error):
                    self.path.unlink()
                raise


def missing(connection: sa.Connection, receipts: Sequence[Receipt]) -> list[Receipt]:
    """Those whose batch the log does not have, since it ends before it or went another way.

    A mere gap is not that: it was pruned, or else it is for `verify` to find.
    """
    head, columns, found = read_head(connection) or Head(), audit_log.c, []
    for start in range(0, len(receipts), _PAGE_SIZE):
        page = receipts[start : start + _PAGE_SIZE]
        wanted = columns.event_id.in_([receipt.event_id for receipt in page])
        present = set(connection.scalars(sa.select(columns.event_id).where(wanted)))
        if absent := [receipt for receipt in page if receipt.event_id not in present]:
            places = columns.sequence.in_([receipt.sequence for receipt in absent])
            taken = set(connection.scalars(sa.select(columns.sequence).where(places)))
            found += [r for r in absent if r.sequence > head.sequence or r.sequence in taken]
    return found


def _ids(receipts: Sequence[Receipt]) -> list[str]:
    return [json.dumps([receipt.id for receipt in receipts])]
