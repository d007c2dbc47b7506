"""Makes up for a database that has gone back in time, as after a failover to a lagging replica."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from filelock import FileLock

from flask_output_quality._util.background import Worker
from flask_output_quality._util.shield import Shield, log
from flask_output_quality.audit.entry import (
    CALLS,
    ENTRIES_LOST,
    FEEDBACK,
    LABELLED,
    ROLLED_BACK,
    SECOND_OPINION,
    Draft,
    note_of_loss,
)
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.storage.append import append_note
from flask_output_quality.storage.connections.database import DATABASE_FAILURES, Database
from flask_output_quality.storage.connections.watchdog import BATCH, working_for
from flask_output_quality.storage.log.log_store import Pending, lock_head
from flask_output_quality.storage.spool.queue import Spool
from flask_output_quality.storage.spool.receipts import Receipt, Receipts, missing
from flask_output_quality.storage.spool.recovery import SPOOL_FAILURES

CHECK_INTERVAL = 1.0
#: For health: how many entries were written again, and how many could not be.
WRITTEN_AGAIN, NOT_WRITTEN_AGAIN = "written_again", "not_written_again"
# Any other entry records a change to another table, which has been undone with it.
_STAND_ALONE = (*CALLS, FEEDBACK, LABELLED, SECOND_OPINION, ENTRIES_LOST)
_QUICK_CHECK = 0.3
_RESTORING_TIMEOUT = 60.0


class RollbackDetector(Worker):
    """Each host answers for what it has committed itself."""

    def __init__(
        self, receipts: Receipts, spool: Spool, database: Database, keys: KeyRing, shield: Shield
    ) -> None:
        self._receipts = receipts
        self._spool = spool
        self._database = database
        self._keys = keys
        self._began = self._last_finished_began = self._tidied_at = -math.inf
        super().__init__("rollbacks", CHECK_INTERVAL, self._check, shield)
        database.on_appended = self._keep_receipt

    def check_now(self, timeout: float) -> None:
        """Waits for a check that begins after this call, unless an earlier one is stuck."""
        asked, thread = time.monotonic(), self._thread.peek()
        if thread is None or self._last_finished_began < self._began < asked - _QUICK_CHECK:
            return
        thread.wake()
        while self._last_finished_began < asked and time.monotonic() < asked + timeout:
            time.sleep(0.001)

    def forget_all(self) -> None:
        with suppress(*SPOOL_FAILURES):
            self._receipts.forget(self._receipts.all())

    def _keep_receipt(self, last_sequence: int, drafts: Sequence[Draft]) -> None:
        try:
            self._receipts.add(last_sequence, drafts)
        except SPOOL_FAILURES as error:
            message = "%s cannot be written (%s), so a failover could lose entries unseen."
            self._shield.log_rarely("receipts", logging.ERROR, message, self._receipts.path, error)

    def _check(self) -> None:
        began = self._began = time.monotonic()
        try:
            # The writer and health report an outage.
            with suppress(*DATABASE_FAILURES, *SPOOL_FAILURES), working_for(BATCH):
                if latest := self._receipts.latest():
                    self._restore_if_missing(latest)
        finally:
            self._last_finished_began = began

    def _restore_if_missing(self, latest: Sequence[Receipt]) -> None:
        with self._database.read() as connection:
            is_whole = not missing(connection, latest)
        if not is_whole:
            with FileLock(self._receipts.path.with_suffix(".restoring"), _RESTORING_TIMEOUT):
                self._restore()
        elif not latest[0].is_confirmed or time.monotonic() - self._tidied_at > 60:
            self._receipts.confirm(latest)
            self._tidied_at = time.monotonic()

    def _restore(self) -> None:
        """Each step can be repeated: the log ignores an entry, or the note, that it has."""
        receipts = self._receipts.all()
        # As a writer, since a replica that is only being read may yet catch up.
        with self._database.write() as connection:
            lock_head(connection)
            gone = missing(connection, receipts)
            if not gone or self._database.vanished_log:  # the writer notes a deleted file
                return
            details = self._account_for(gone)
            if gone[0] == receipts[0] and gone[0].id > 1:  # the older receipts have been dropped
                details["count_is_minimum"] = True
            salt = f"rolled back from {gone[-1].sequence}"
            append_note(connection, self._keys, note_of_loss(gone[-1].event_id, details, salt))
        for receipt in gone:
            drafts = self._receipts.copy_of(receipt)
            if again := [Pending(draft) for draft in drafts if draft.event_type in _STAND_ALONE]:
                self._spool.put(again)
        self._receipts.forget(gone)
        self._shield.count(WRITTEN_AGAIN, details["written_again"])
        self._shield.count(NOT_WRITTEN_AGAIN, details["count"])
        log.error(
            "The audit database has gone back to an earlier state, as after a failover. Entries of"
            " this host that are written again: %d. Lost: %d. Changes to make again: %s.",
            *(details["written_again"], details["count"], details.get("undone", "none")),
        )

    def _account_for(self, gone: Sequence[Receipt]) -> dict[str, Any]:
        types = Counter(d.event_type for receipt in gone for d in self._receipts.copy_of(receipt))
        again = sum(types.pop(event_type, 0) for event_type in _STAND_ALONE)
        lost = sum(receipt.entries for receipt in gone) - again
        details: dict[str, Any] = {"count": lost, "reason": ROLLED_BACK, "written_again": again}
        return details | ({"undone": dict(types)} if types else {})
