"""Builds the parts that need the audit database, and starts and stops their threads."""

import atexit
import os
from collections.abc import Collection
from contextlib import suppress

from flask import Flask

from .._util.background import Lazy
from .._util.shield import Shield
from ..audit.keys import KeyRing
from ..errors import FlushTimeout
from ..settings.live import LiveSettings
from ..settings.table import Options
from ..storage import retention
from ..storage.database import Database
from ..storage.spool import Spool
from ..storage.state_folder import StateFolder
from ..workers.reporter import Reporter, ScoringBacklog
from ..workers.scheduler import ScheduledJob, Scheduler
from ..workers.settings_reader import SettingsReader
from ..workers.writer import Writer
from ..workers.writer_thread import WriterThread
from .alerting import Alerting
from .settings_editor import SettingsEditor

_JOB_PATIENCE = 60.0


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
        self.writer = Writer(
            self.spool, database, keys, shield, self.alerting.monitor.check_responses
        )
        self.writer_thread = WriterThread(self.writer, self.spool, shield)
        self.reporter = Reporter(folder, self.spool, self.writer, scoring_backlog, shield)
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
        self._started = Lazy(self._start_threads, per_process=True)

    def start(self, serving: bool = False) -> None:
        """Starts this process's threads, if need be. Only a process that serves runs jobs."""
        self._started.get()
        if serving:
            self.scheduler.start()

    def flush(self, timeout: float, stop_on_failure: bool = False) -> None:
        self.start()
        self.writer_thread.flush(timeout, stop_on_failure)

    def close(self) -> None:
        self.scheduler.stop()
        self.writer_thread.stop()
        self.settings_reader.stop()
        self.alerting.stop()
        self.reporter.stop()
        if self._started.take():
            atexit.unregister(self.close)
        self.spool.disconnect()
        self.database.close()

    def _start_threads(self) -> bool:
        self.settings_reader.start()
        self.writer_thread.start()
        self.alerting.start()
        self.reporter.start()
        atexit.register(self.close)
        return True

    def _catch_up(self) -> None:
        self.start()
        self.settings_reader.refresh()
        with suppress(FlushTimeout):
            self.flush(_JOB_PATIENCE, stop_on_failure=True)

    def _setting_changed(self, key: str, org_id: str) -> None:
        self.start()
        self.settings_reader.refresh()
        self.alerting.setting_changed(key, org_id)
