"""The thread that runs the writer, and waiting for it."""

import logging
import time

from flask_output_quality._util.background import Worker
from flask_output_quality._util.plural import entries
from flask_output_quality._util.shield import Shield, log
from flask_output_quality.errors import FlushTimeout
from flask_output_quality.storage.spool.queue import Spool

from .writer import Writer

WRITE_INTERVAL = 0.25


class WriterThread(Worker):
    def __init__(self, writer: Writer, spool: Spool, shield: Shield) -> None:
        self._writer = writer
        self._spool = spool
        super().__init__("writer", WRITE_INTERVAL, writer.drain, shield)

    def flush(self, timeout: float, stop_on_failure: bool = False) -> None:
        """Waits until all that this host has spooled so far is in the database."""
        began = time.monotonic()
        thread = self._thread.get()
        # The second round is for a note of lost entries, which may only fit after the first.
        for _ in range(2):
            newest = self._spool.newest_id()
            while self._spool.holds_up_to(newest) or self._writer.has_a_note_to_write():
                failed_at, why = self._why_waiting()
                if time.monotonic() - began > timeout or (stop_on_failure and failed_at > began):
                    raise FlushTimeout(f"entries are still in the spool: {why}")
                if failed_at < time.monotonic() - WRITE_INTERVAL or failed_at < began:
                    thread.wake()
                time.sleep(0.003)
            if not self._spool.note_losses():
                return

    def finish(self, timeout: float, while_it_advances: bool = False) -> None:
        """Before the process ends: writes what it can, and says how much it leaves."""
        if not self._thread.peek():
            return
        while True:
            waiting = self._spool.status().waiting
            try:
                self.flush(timeout, stop_on_failure=True)
                return
            except FlushTimeout:
                left = self._spool.status().waiting
            if not (while_it_advances and left < waiting):
                break
        if left:
            self._shield.log_rarely(
                "left in the spool",
                logging.WARNING,
                "This process leaves %s in the spool (%s). The next process that uses %s"
                " writes them, so keep that folder.",
                *(entries(left), self._why_waiting()[1], self._spool.path.parent),
            )

    def _stopped(self) -> None:
        self._spool.tidy()
        if held := self._spool.in_memory()[0]:
            log.error("Neither the spool nor the database works. Audit entries lost: %d.", held)

    def _why_waiting(self) -> tuple[float, str]:
        return self._writer.failure or (0.0, "the writer is behind")
