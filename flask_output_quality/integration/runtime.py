"""All that the extension keeps for one app, in `app.extensions["output_quality"]`."""

import atexit
import math
import time
from contextlib import suppress
from pathlib import Path

from flask import Flask, current_app

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.shield import Shield
from flask_output_quality.errors import FlushTimeout, OutputQualityError
from flask_output_quality.formats import FormatRegistry, Limits
from flask_output_quality.pipeline.entries import EntryMaker
from flask_output_quality.pipeline.recorder import Recorder
from flask_output_quality.pipeline.scorers import Scorers
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import read_options
from flask_output_quality.storage import retention
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.watchdog import DatabaseBusy
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.spool.state_folder import StateFolder
from flask_output_quality.workers.pool import ScoringPool

from . import host
from .admission import CATCH_UP_SECONDS, Admission
from .hooks import Hooks
from .second_opinions import SecondOpinions
from .service_probe import ServiceProbe
from .services import Services
from .start_up import log_start_up_warnings, warm_up

EXTENSION_NAME = "output_quality"


class Runtime:
    """Builds the parts and hands each what it needs. Only the entry points see it whole."""

    def __init__(self, app: Flask, hooks: Hooks) -> None:
        self.app = app
        self.hooks = hooks
        self.shield = Shield()
        self.options = options = read_options(app.config)
        self.settings = LiveSettings(app.config)
        self.folder = StateFolder(options.state_dir or Path(app.instance_path, EXTENSION_NAME))
        self.keys = host.audit_keys(app, options, self.folder)
        self.formats = FormatRegistry(on_error=lambda error: self.shield.report("a format", error))
        for wire_format in hooks.formats:
            self.formats.register(wire_format)
        self.limits = Limits(options.max_request_bytes, options.max_reply_bytes)
        self.scorers = Scorers(options, hooks.scorers, hooks.checks, self.shield)
        self.entry_maker = EntryMaker(
            options, self.settings, self.keys, self.shield, lambda: hooks.redactor
        )
        self.recorder = Recorder(
            app, options.otel, self.shield, lambda batch: self.services.put(batch)
        )
        self.second_opinions = SecondOpinions(
            app, options, self.settings, hooks, self.shield, lambda: self.services
        )
        self.recorder.listeners.append(self.second_opinions.offer)
        self.admission = Admission()
        self.service_probe = ServiceProbe(nli) if (nli := self.scorers.nli) else None
        #: Descriptions of our routes that had to give way to the host's.
        self.route_collisions: list[str] = []
        self._pool = Lazy(self._new_pool, per_process=True)
        # Made on first use, since the host may set up Flask-SQLAlchemy after us.
        self._services = Lazy(self._new_services)
        if options.database_uri:
            self._services.get()
        warm_up(options, self.scorers, self.settings.current.profile)
        log_start_up_warnings(app, options, self.folder.saved_settings())

    @property
    def services(self) -> Services:
        return self._services.get()

    @property
    def database(self) -> Database:
        return self.services.database

    @property
    def pool(self) -> ScoringPool:
        return self._pool.get()

    @property
    def scorer(self) -> OutputScorer:
        return self.scorers.get(self.settings.current.profile)

    @property
    def is_on(self) -> bool:
        return self.settings.current.enabled and not self.options.force_off

    def flush(self, timeout: float, stop_on_failure: bool = False) -> None:
        give_up = time.monotonic() + timeout
        if (pool := self._pool.peek()) and not pool.wait(timeout):
            raise FlushTimeout("replies are still being scored")
        self.services.flush(give_up - time.monotonic(), stop_on_failure)

    def catch_up(self) -> None:
        """Before a command's read, so that it sees this host's earlier calls and any setting."""
        self.services.start()
        self.services.settings_reader.refresh()
        self._try_flush(CATCH_UP_SECONDS)

    def admit(self, brief: bool = False) -> None:
        """`catch_up` for a request. Raises `DatabaseUnavailable` rather than hold its thread."""
        services = self.services
        services.start()
        services.settings_reader.refresh(fail_fast=True)
        if self.database.watchdog.is_congested():
            raise DatabaseBusy("another admin's query is waiting for the database")
        self.admission.wait_for_entries(self._try_flush, lambda: not brief and services.keeps_up())

    def erase(self, erasure: Erasure, actor: str) -> int:
        """Erases kept text, and counts it. Other hosts drop their spooled text as they write."""
        spooled = self.services.writer.erase_spooled_text(erasure)
        return retention.erase_content(self.database, self.keys, erasure, actor, spooled)

    def close(self) -> None:
        atexit.unregister(self._finish_scoring)
        for part in (self._pool.take(), self.second_opinions, self._services.peek(), self.scorers):
            if part:
                part.close()

    def _try_flush(self, timeout: float) -> bool:
        """False if the time ran out. A writer that fails is not waited for."""
        give_up = time.monotonic() + timeout
        with suppress(FlushTimeout):
            self.flush(timeout, stop_on_failure=True)
            return True
        return time.monotonic() < give_up

    def _new_pool(self) -> ScoringPool:
        # Exit handlers run last to first, so the writer is still there for what this logs.
        atexit.register(self._finish_scoring)
        options = self.options
        return ScoringPool(options.scoring_threads, options.max_pending, options.max_pending_bytes)

    def _finish_scoring(self) -> None:
        if pool := self._pool.peek():
            pool.wait(math.inf)

    def _new_services(self) -> Services:
        database = host.open_database(self.app, self.options, self.folder)
        return Services(
            self.app,
            database,
            self.keys,
            self.folder,
            self.options,
            self.settings,
            self.shield,
            self.hooks.checks,
            self._scoring_backlog,
        )

    def _scoring_backlog(self) -> tuple[int, float]:
        pool = self._pool.peek()
        return pool.scoring.backlog() if pool else (0, 0.0)


def current_runtime() -> Runtime:
    runtime: Runtime | None = current_app.extensions.get(EXTENSION_NAME)
    if runtime is None:
        raise OutputQualityError("this app has no OutputQuality: call `init_app(app)` first")
    return runtime
