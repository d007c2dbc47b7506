"""Evaluates the rules, and raises each alert once for all workers and hosts.

The work is done with no lock held, because the lock may be that of the host's own database.
"""

import threading
from collections.abc import Callable, Iterable
from copy import deepcopy
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.times import DAY, to_text, utc_now
from flask_output_quality.audit.entry import Draft, new_event_id
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.windows import PERIODS, rolling
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import TUNABLES, Options
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.rollups import fine_totals
from flask_output_quality.storage.rollups.tallies import widen_over_pruned_day
from flask_output_quality.storage.stores import incident_store
from flask_output_quality.storage.stores.alert_store import Alert
from flask_output_quality.storage.stores.incident_store import Incident, LastEvaluation

from . import rules
from .routing import Router
from .thresholds import PerReplyAlerts, Trigger, check_averages

if TYPE_CHECKING:
    from .traffic import Traffic

_LOOK_BACK = 30 * DAY
#: Past this many entries, a reader does not wait for an evaluation if there is a recent one.
_LARGE_LOG = 100_000
_RECENT = timedelta(minutes=10)


class Monitor:
    """Each way to evaluate returns the alerts that were new."""

    def __init__(
        self,
        database: Database,
        keys: KeyRing,
        settings: LiveSettings,
        options: Options,
        announce: Callable[[Alert], None],
    ) -> None:
        self._database = database
        self._keys = keys
        self._settings = settings
        self._tag_keys = options.tags
        self._evaluating = Lazy(lambda: threading.Lock(), per_process=True)
        self.router = Router(database, options, announce)
        self.check_responses = PerReplyAlerts(settings, self.router).check

    @cached_property
    def traffic(self) -> "Traffic":
        from .traffic import Traffic

        return Traffic(self._database, self._settings, self._tag_keys)

    def run_daily(
        self, periods: Iterable[str] = PERIODS, now: datetime | None = None
    ) -> list[Alert]:
        now = now or utc_now()
        return self.check_averages(periods, "daily", now) + self.evaluate(now, is_full=True)

    def run_frequent(self, now: datetime | None = None) -> list[Alert]:
        """It raises only what is beyond doubt, and leaves reminders to the daily run."""
        now = now or utc_now()
        return self.check_averages(["day"], "frequent", now) + self.evaluate(now, is_full=False)

    def run_for_reader(self) -> list[Alert]:
        """Unless nothing can have changed since the last evaluation."""
        return [] if self._still_holds() else self.evaluate(None, is_full=True)

    def run_for_setting(self, key: str, org_id: str | None) -> None:
        now, setting = utc_now(), TUNABLES[key].attribute
        if setting in DIMENSIONS and not org_id:
            self.check_averages(PERIODS, "request", now, only=setting)
        if key.startswith("quality_alert_") or setting == "checks_off":
            self.evaluate(now, is_full=True)

    def check_averages(
        self, periods: Iterable[str], trigger: Trigger, now: datetime, only: str | None = None
    ) -> list[Alert]:
        raised: list[Alert] = []
        for period in periods:
            window = widen_over_pruned_day(self._database, rolling(period, now))
            reports = Reports(self._database, self._settings, window, Filters())
            raised += check_averages(reports, self.router, period, trigger, only)
        return raised

    def evaluate(self, now: datetime | None, is_full: bool) -> list[Alert]:
        from .detection import evaluate

        database = self._database
        with self._evaluating.get():
            while True:
                last, sequence = incident_store.last_evaluation(database)
                moment = now or utc_now()
                if not now and self._still_holds():  # another reader was first
                    return []
                new_from = moment - _LOOK_BACK
                if last:
                    late = fine_totals.earliest_call_after(database, last.sequence) or moment
                    new_from = max(
                        new_from, min(datetime.fromisoformat(last.timestamp), late, moment)
                    )
                incidents = incident_store.lasting_past(database, new_from - 35 * DAY)
                before = {incident.id: deepcopy(incident) for incident in incidents}
                evaluate(self.traffic, incidents, new_from, moment, is_full)
                this = LastEvaluation(
                    last.number + 1 if last else 1, to_text(moment), sequence, int(is_full)
                )
                changed = [
                    incident for incident in incidents if incident != before.get(incident.id)
                ]
                if incident_store.save(database, this, changed):
                    return list(self.router.notify(self.traffic, moment, reminds=is_full))

    def _still_holds(self) -> bool:
        last, sequence = incident_store.last_evaluation(self._database)
        if last is None:
            return False
        then, now = datetime.fromisoformat(last.timestamp), utc_now()
        is_same = sequence > _LARGE_LOG or (last.was_full and last.sequence == sequence)
        if not (is_same and then <= now < then + _RECENT):
            return False
        return incident_store.mutes(self._database, then) == incident_store.mutes(
            self._database, now
        )

    def raise_tests(self) -> list[Alert]:
        """One for each receiver."""
        identity = new_event_id()
        event = {"type": rules.TEST, "timestamp": to_text(utc_now()), "data": {}}
        routes = (route for route in self.router.routes if route.receiver)
        return [
            a
            for route in routes
            for a in self.router.queue(route, Alert(identity, identity, event))
        ]

    def acknowledge(
        self, incident: Incident, is_seen: bool, actor: str, org_id: str | None
    ) -> None:
        """With `org_id`, only for what goes to that organisation."""
        kind = "quality.alert_acknowledged" if is_seen else "quality.alert_unacknowledged"
        note = Draft.note(kind, _about(incident, actor), org_id)
        incident_store.set_acknowledged(self._database, self._keys, incident.id, is_seen, note)

    def mute(
        self,
        incident: Incident,
        until: datetime | None,
        actor: str,
        org_id: str | None,
        now: datetime,
    ) -> None:
        """With no `until`, the mute ends, and what it has held back is sent."""
        details = _about(incident, actor) | ({"until": to_text(until)} if until else {})
        note = Draft.note(
            "quality.alert_muted" if until else "quality.alert_unmuted", details, org_id
        )
        subjects = {rules.mute_subject(incident.cause, s.metric, org_id) for s in incident.symptoms}
        incident_store.set_mute(self._database, self._keys, subjects, note)
        list(self.router.notify(self.traffic, now, reminds=False))


def _about(incident: Incident, actor: str) -> dict[str, object]:
    cause, metric = incident.cause, incident.symptoms[0].metric
    names = {"metric": metric, "group_by": cause.by, "group_value": cause.value}
    return {"actor": actor, **names, "alert_ids": [incident.id]}
