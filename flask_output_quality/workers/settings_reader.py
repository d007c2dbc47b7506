"""The thread that keeps this process's run-time settings in step with the database.

Its reads are also the probe by which a request learns, without touching the database itself,
whether the database answers.
"""

import math
import threading
import time
from contextlib import suppress

from flask_output_quality._util.background import Lazy, Ticker, Worker
from flask_output_quality._util.shield import Shield
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.settings.live import LiveSettings, Stored
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.watchdog import PROBE, DatabaseSilent, working_for
from flask_output_quality.storage.spool.state_folder import StateFolder
from flask_output_quality.storage.stores import settings_store

POLL_INTERVAL = 1.0
_FIRST_READ_TIMEOUT = 0.2
# Only a migration makes a read take this long while the database answers.
_LONGEST_READ = 5.0


class _Reads:
    """How one process's reads are going."""

    def __init__(self) -> None:
        self.finished = threading.Condition()
        self.began = self.last_finished_began = self.last_finished_at = -math.inf
        self.error: DatabaseUnavailable | None = None


class SettingsReader(Worker):
    def __init__(
        self, database: Database, settings: LiveSettings, folder: StateFolder, shield: Shield
    ) -> None:
        self._database = database
        self._settings = settings
        self._folder = folder
        self._last_read: Stored | None = None
        self._reads = Lazy(_Reads, per_process=True)
        super().__init__("settings", POLL_INTERVAL, self._poll, shield)

    def refresh(self, fail_fast: bool = False) -> None:
        """Waits for a read that begins after this call. Raises `DatabaseUnavailable`.

        With `fail_fast`, it gives up as soon as the database has stalled.
        """
        thread, reads = self._thread.get(), self._reads.get()
        asked = time.monotonic()
        thread.wake()
        with reads.finished:
            while reads.last_finished_began < asked:
                if isinstance(reads.error, DatabaseSilent) and reads.last_finished_at >= asked:
                    break  # a second wait as long would tell no more
                if self._thread.peek() is not thread:
                    raise DatabaseUnavailable("the extension is being closed")
                if fail_fast:
                    self._give_up_if_stuck(reads)
                reads.finished.wait(0.02)
            if reads.error:
                raise DatabaseUnavailable(str(reads.error))

    def _give_up_if_stuck(self, reads: _Reads) -> None:
        if self._database.watchdog.is_stalled():
            raise DatabaseSilent("it has stopped answering, or is locked")
        is_reading = reads.began > reads.last_finished_began
        if is_reading and time.monotonic() - reads.began > _LONGEST_READ:
            raise DatabaseSilent("it is slow to answer; its tables may be being migrated")

    def _start_thread(self) -> Ticker:
        self._last_read = self._folder.saved_settings(self._database.identity)
        self._settings.adopt(self._last_read)
        reads = self._reads.get()
        with reads.finished:
            thread = self._new_thread()
            # Once for each process, and briefly: the saved copy may be old, or missing.
            reads.finished.wait(_FIRST_READ_TIMEOUT)
        return thread

    def _poll(self) -> None:
        reads = self._reads.get()
        began = reads.began = time.monotonic()
        error: DatabaseUnavailable | None = DatabaseUnavailable("its settings cannot be read")
        try:
            self._read()
            error = None
        except DatabaseUnavailable as outage:  # the writer and health report it
            error = outage
        finally:
            with reads.finished:
                reads.error, reads.last_finished_began = error, began
                reads.last_finished_at = time.monotonic()
                reads.finished.notify_all()

    def _read(self) -> None:
        with suppress(OSError):  # the log itself may lie in the folder
            self._folder.restore()
        with working_for(PROBE), self._database.read() as connection:
            stored = settings_store.read_settings(connection)
        if stored != self._last_read:
            self._settings.adopt(stored)
            self._folder.save_settings(self._database.identity, stored)
            self._last_read = stored
