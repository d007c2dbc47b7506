"""Builds the parts that need the audit database, and starts and stops their threads."""

import atexit
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from flask import Flask

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.shield import Shield
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import FlushTimeout
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import Options
from flask_output_quality.storage import retention
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.watchdog import STALLED_AFTER
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.storage.spool.queue import Spool
from flask_output_quality.storage.spool.receipts import Receipts
from flask_output_quality.storage.spool.state_folder import StateFolder
from flask_output_quality.workers.heartbeat import Heartbeat, ScoringBacklog
from flask_output_quality.workers.rollbacks import RollbackDetector
from flask_output_quality.workers.scheduler import ScheduledJob, Scheduler
from flask_output_quality.workers.settings_reader import SettingsReader
from flask_output_quality.workers.writer import Writer
from flask_output_quality.workers.writer_thread import WriterThread

from . import child_processes
from .admission import CATCH_UP_SECONDS
from .alerting import Alerting
from .settings_editor import SettingsEditor

_JOB_TIMEOUT = 60.0
_ROLLBACK_CHECK_TIMEOUT = 0.5
# A server's worker must be gone soon, and another follows it. Any other process may be the last.
_SERVERS_EXIT_TIMEOUT = 3.0
_EXIT_TIMEOUT = 10.0


class Services:
    def __init__(
        self,
        app: Flask,
        database: Database,
        keys: KeyRing,
        folder: StateFolder,
        options: Options,
        settings: LiveSettings,
        shield: Shield,
        own_checks: Collection[str],
        scoring_backlog: ScoringBacklog,
    ) -> None:
        self.database = database
        # Version 0.1.0 named a spool after the address alone.
        spool_path = folder.spool(database.address)
        if not os.path.exists(spool_path):
            spool_path = folder.spool(database.identity)
        self.spool = Spool(spool_path, options.spool_max_bytes, folder.restore, shield)
        self.settings_reader = SettingsReader(database, settings, folder, shield)
        self.settings_editor = SettingsEditor(database, keys, own_checks, self._setting_changed)
        self.alerting = Alerting(app, database, keys, options, settings, shield, self._catch_up)
        receipts = Receipts(folder.receipts(database.identity))
        self.rollbacks = RollbackDetector(receipts, self.spool, database, keys, shield)
        check_responses = self.alerting.monitor.check_responses
        self.writer = Writer(
            self.spool, database, keys, shield, check_responses, self.rollbacks.forget_all
        )
        self.writer_thread = WriterThread(self.writer, self.spool, shield)
        self.heartbeat = Heartbeat(folder, self.spool, self.writer, scoring_backlog, shield)
        jobs = self.alerting.jobs()
        if options.prune_cron:
            jobs.append(
                ScheduledJob(
                    "prune",
                    options.prune_cron,
                    lambda: retention.apply(
                        database, keys, options, now=self.scheduler.clock.now()
                    ),
                )
            )
        self.scheduler = Scheduler(jobs, database, shield)
        self._shield = shield
        self._started = Lazy(self._start_threads, per_process=True)
        self._serves = Lazy(lambda: True, per_process=True)
        self._has_logged = False
        self._tasks = child_processes.Tasks(app, self._wait_for_task)

    def start(self, serving: bool = False) -> None:
        """Starts this process's threads, if need be. Only a process that serves runs jobs."""
        self._started.get()
        if serving:
            self._serves.get()
            self.scheduler.start()

    def put(self, batch: Sequence[Pending]) -> bool:
        if not self._serves.peek():
            self._has_logged = True
            self._tasks.logged()
        return self.spool.put(batch)

    def flush(self, timeout: float, stop_on_failure: bool = False) -> None:
        self.start()
        give_up = time.monotonic() + timeout
        self.rollbacks.check_now(min(timeout / 2, _ROLLBACK_CHECK_TIMEOUT))
        self.writer_thread.flush(give_up - time.monotonic(), stop_on_failure)

    def keeps_up(self) -> bool:
        """Whether what is spooled now will soon be in the database."""
        is_stalled = self.writer.longest_wait() >= STALLED_AFTER
        return not is_stalled and self.spool.status().oldest_age < CATCH_UP_SECONDS

    def close(self) -> None:
        self.scheduler.stop(1.0)  # the lease covers a job that is cut short
        self._finish_writing()
        self.rollbacks.stop()
        self.writer_thread.stop()
        self.settings_reader.stop()
        self.alerting.stop()
        self.heartbeat.stop()
        if self._started.take():
            atexit.unregister(self.close)
        self.spool.disconnect()
        self.database.close()

    def _start_threads(self) -> bool:
        self.settings_reader.start()
        self.writer_thread.start()
        self.rollbacks.start()
        self.alerting.start()
        self.heartbeat.start()
        atexit.register(self.close)
        child_processes.when_child_ends(self._finish_writing)
        return True

    def _finish_writing(self, **_: object) -> None:
        may_be_the_last = self._has_logged and not self._serves.peek()
        with self._shield("closing"):
            self.rollbacks.check_now(_ROLLBACK_CHECK_TIMEOUT)
            timeout = _EXIT_TIMEOUT if may_be_the_last else _SERVERS_EXIT_TIMEOUT
            self.writer_thread.finish(timeout, while_it_advances=may_be_the_last)

    def _wait_for_task(self) -> None:
        """A database that is known to be in trouble slows no task."""
        if self.writer.longest_wait() < STALLED_AFTER:
            with self._shield("ending a task"):
                self.writer_thread.finish(0 if self.writer.failure else _EXIT_TIMEOUT)

    def _catch_up(self) -> None:
        self.start()
        self.settings_reader.refresh()
        with suppress(FlushTimeout):
            self.flush(_JOB_TIMEOUT, stop_on_failure=True)

    def _setting_changed(self, key: str, org_id: str) -> None:
        self.start()
        self.settings_reader.refresh()
        self.alerting.setting_changed(key, org_id)
