"""Moves entries from the spool to the database, in batches and exactly once."""

import logging
import time
from collections.abc import Callable, Sequence

from filelock import BaseFileLock, FileLock, Timeout

from flask_output_quality._util.shield import Shield
from flask_output_quality.audit.entry import Draft, note_of_loss
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage.append import append, append_note
from flask_output_quality.storage.connections.database import (
    DATABASE_FAILURES,
    Database,
    describe,
    log_span,
)
from flask_output_quality.storage.connections.watchdog import BATCH, DatabaseSilent, working_for
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.storage.spool.file import BATCH_ENTRIES
from flask_output_quality.storage.spool.queue import ENTRIES_LOST_EVENT, Spool, Spooled
from flask_output_quality.storage.spool.recovery import SPOOL_FAILURES

# Nothing in SQLite gives way to gevent, so a long backlog would otherwise freeze the worker.
_REST_BETWEEN_BATCHES = 0.01


class Writer:
    """An entry leaves the spool only after its commit, and the log ignores one that it has."""

    def __init__(
        self,
        spool: Spool,
        database: Database,
        keys: KeyRing,
        shield: Shield,
        on_written: Callable[[Sequence[Draft]], None] = lambda drafts: None,
        on_new_log: Callable[[], None] = lambda: None,
    ) -> None:
        self._spool = spool
        self._database = database
        self._keys = keys
        self._shield = shield
        self._on_written = on_written
        self._on_new_log = on_new_log
        #: When and why this process last failed to write; None after a success.
        self.failure: tuple[float, str] | None = None

    # Also its reads: one on a silent connection would hold this host's turn for ten minutes.
    @working_for(BATCH)
    def drain(self) -> None:
        """Does nothing while another of the host's workers is at it."""
        try:
            if self.failure:
                self._database.end_stranded_writers()
            self._note_vanished_log()
            self._spool.tidy()
            while batch := self._spool.batch_in_memory():
                self._write_or_split(batch)
                self.failure = None
                time.sleep(_REST_BETWEEN_BATCHES)
            while self._write_next_batch():
                self._spool.tidy()
                time.sleep(_REST_BETWEEN_BATCHES)
        except (*DATABASE_FAILURES, *SPOOL_FAILURES) as error:
            self.failure = (time.monotonic(), describe(error))
            self._shield.log_rarely(
                "database",
                logging.WARNING,
                "Audit entries cannot be written (%s); they wait in the spool",
                describe(error),
            )

    def longest_wait(self) -> float:
        """For how many seconds a write of this process has been waiting for the database."""
        return self._database.watchdog.longest_write_wait()

    def has_a_note_to_write(self) -> bool:
        return self._database.vanished_log is not None

    def erase_spooled_text(self, erasure: Erasure) -> int:
        try:
            with self._turn(timeout=60):
                return self._spool.erase_content(erasure)
        except Timeout:
            message = "a worker is stuck writing a batch; nothing was erased"
            raise DatabaseUnavailable(message) from None

    def _turn(self, timeout: float) -> BaseFileLock:
        """While it is held, no other worker of this host has a batch on its way."""
        return FileLock(self._spool.path.with_suffix(".turn"), timeout)

    def _note_vanished_log(self) -> None:
        old = self._database.vanished_log
        if old and old.first_event_id:
            with self._database.write() as connection:
                is_another_log = log_span(connection).first_event_id != old.first_event_id
                if is_another_log:
                    details = {"count": old.entries, "reason": "log_deleted"}
                    append_note(connection, self._keys, note_of_loss(old.first_event_id, details))
            if is_another_log:
                self._on_new_log()
                self._shield.count(ENTRIES_LOST_EVENT, old.entries)
                message = "The audit log's file was deleted, and a new log begun. Entries lost: %d."
                self._shield.log_rarely("log deleted", logging.ERROR, message, old.entries)
        self._database.vanished_log = None

    def _write_next_batch(self) -> bool:
        """Returns whether more may be waiting."""
        if not self._spool.newest_id():
            self.failure = None  # another worker may have written what this one could not
            return bool(self._spool.note_losses())
        try:
            with self._turn(timeout=0):
                if batch := self._spool.next_batch():
                    self._write_or_split(batch)
                    self.failure = None
        except Timeout:
            return False
        # A short batch means that the spool was empty: waiting lets the next one fill up.
        was_full = len(batch) == BATCH_ENTRIES or any(item.pending.content for item in batch)
        return was_full or bool(self._spool.note_losses())

    def _write_or_split(self, batch: Sequence[Spooled]) -> None:
        try:
            self._append([item.pending for item in batch])
        except DatabaseSilent:
            raise
        except Exception:
            # If even an empty batch fails, the fault is the database's and not an entry's.
            self._append([])
            if len(batch) > 1:
                self._write_or_split(batch[: len(batch) // 2])
                self._write_or_split(batch[len(batch) // 2 :])
                return
            if not self._write_or_set_aside(batch[0]):
                return
        try:
            self._on_written([item.pending.draft for item in batch])
        except DATABASE_FAILURES:
            raise  # the batch stays, and its alerts are raised on the next try
        except Exception as error:
            self._shield.report("alerting on new entries", error)
        self._spool.remove(batch)

    def _write_or_set_aside(self, item: Spooled) -> bool:
        try:
            self._append([item.pending])
        except DatabaseSilent:
            raise
        except Exception as error:
            # Only a database that takes the note has refused this entry in particular.
            event_id = item.pending.draft.event_id
            details = {"count": 1, "reason": "refused", "refused_event_id": event_id}
            self._append([Pending(note_of_loss(event_id, details))])
            self._spool.set_aside(item)
            self._shield.log_rarely(
                "refused",
                logging.ERROR,
                "The audit database refused entry %s (%s); it stays in the spool for a retry",
                *(event_id, type(error.__cause__ or error).__name__),
            )
            return False
        return True

    def _append(self, batch: Sequence[Pending]) -> None:
        with self._database.write() as connection:
            append(connection, self._keys, batch)
