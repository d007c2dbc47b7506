"""Joins one app's monitor to its receivers, its signals and its schedule."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING

from flask import Flask

from flask_output_quality import signals
from flask_output_quality._util.background import Worker
from flask_output_quality._util.shield import Shield
from flask_output_quality.alerts.monitor import Monitor
from flask_output_quality.alerts.routing import Destination
from flask_output_quality.alerts.rules import THRESHOLD_BREACHED
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.stores.alert_store import Alert, Delivery
from flask_output_quality.workers.scheduler import ScheduledJob

if TYPE_CHECKING:
    from flask_output_quality.alerts.outbox import Outbox

POLL_INTERVAL = 1.0


class Alerting:
    """`catch_up` brings the log and the settings up to date before a scheduled run."""

    def __init__(
        self,
        app: Flask,
        database: Database,
        keys: KeyRing,
        options: Options,
        settings: LiveSettings,
        shield: Shield,
        catch_up: Callable[[], None],
    ) -> None:
        self._app = app
        self._options = options
        self._shield = shield
        self._catch_up = catch_up
        self.monitor = Monitor(database, keys, settings, options, self._announce)
        self.outbox = _outbox(database, self.monitor.router.routes, shield)
        self._sender = Worker("outbox", POLL_INTERVAL, self._send, shield)

    def jobs(self) -> list[ScheduledJob]:
        cron, minutes = self._options.alert_cron, self._options.alert_interval_minutes
        if not cron:
            return []
        jobs = [ScheduledJob("alerts", cron, self._run_daily)]
        if minutes:
            interval = timedelta(minutes=minutes)
            jobs.append(ScheduledJob("frequent_alerts", interval, self._run_frequent))
        return jobs

    def start(self) -> None:
        if self.outbox:
            self._sender.start()

    def stop(self) -> None:
        self._sender.stop()

    def setting_changed(self, key: str, org_id: str) -> None:
        """Called once this process has the new value."""
        # The value is stored by now, and the next evaluation would make up for a failure here.
        with self._shield("evaluating alerts after a change of setting"):
            self.monitor.run_for_setting(key, org_id or None)

    def _send(self) -> None:
        if self.outbox:
            with suppress(DatabaseUnavailable):  # the writer and health report an outage
                self.outbox.send_due(wait=False)

    def _run_daily(self) -> None:
        self._catch_up()
        self.monitor.run_daily()

    def _run_frequent(self) -> None:
        self._catch_up()
        self.monitor.run_frequent()

    def _announce(self, alert: Alert) -> None:
        event, is_to_be_sent = alert.event, alert.delivery == Delivery.PENDING
        if is_to_be_sent:
            self._sender.wake()
        if alert.receiver:  # the signals hear what the main receiver does
            return
        is_overall = event["type"] == THRESHOLD_BREACHED and "incident_id" not in event["data"]
        if is_overall and is_to_be_sent:
            signals.send_shielded(signals.threshold_breached, self._app, self._shield, event=event)
        signals.send_shielded(signals.alert_raised, self._app, self._shield, event=event)


def _outbox(database: Database, routes: list[Destination], shield: Shield) -> "Outbox | None":
    if not any(route.receiver for route in routes):
        return None
    from flask_output_quality.alerts.outbox import Outbox

    return Outbox(database, routes, shield)
