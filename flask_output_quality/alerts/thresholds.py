"""The alerts that are no incidents: overall averages and single replies, against the thresholds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate
from typing import Any, Literal
from urllib.parse import urlencode

from flask_output_quality._util.times import HOUR, from_hour, to_text, utc_now
from flask_output_quality.audit.entry import Draft
from flask_output_quality.reports.aggregates import OVERALL, Reports
from flask_output_quality.reports.estimates import Moments
from flask_output_quality.reports.windows import rolling
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.storage.log.derived_columns import not_judged_in, scores_in
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores import alert_store
from flask_output_quality.storage.stores.alert_store import Alert, Event

from .presentation import replies_query
from .routing import Router
from .rules import RECOVERED, RECOVERY_MARGIN, RELAPSED, THRESHOLD_BREACHED, digest

Trigger = Literal["request", "daily", "frequent"]
_MOST_REMEMBERED = 10_000


def threshold_status(reports: Reports, lowest_scores: Mapping[str, float]) -> dict[str, Any]:
    summary = reports.summarise(count_below=True)
    rows = []
    for metric, threshold in reports.thresholds().items():
        judged = summary.judged(metric)
        average = judged.average(metric)
        rows.append(
            {
                "metric": metric,
                "threshold": threshold,
                "current_value": average,
                "group_value": reports.filters.org_id or OVERALL,
                "breached": average is not None and average < threshold,
                "event_count": judged.scored,
                "share_below": judged.share_below(metric),
                "can_breach": threshold > lowest_scores[metric],
            }
        )
    return {"alerts": rows, "coverage": summary.coverage()}


def check_averages(
    reports: Reports, router: Router, period: str, trigger: Trigger, only: str | None = None
) -> Iterator[Alert]:
    """The reports' window is the period. The latest alert on each says whether it is open."""
    summary, now = reports.summarise(with_squares=True), reports.window.end
    for metric, threshold in reports.thresholds().items():
        average, topic = summary.average(metric), digest(OVERALL, metric, period)
        if average is None or only not in (None, metric):
            continue
        last = alert_store.latest(reports.database, topic)
        earlier = last.event["data"] if last else {}
        is_open = last is not None and last.event["type"] != RECOVERED
        date = now.date().isoformat()
        data = {"metric": metric, "threshold": threshold, "current_value": average}
        data |= {"period": period, "group_value": OVERALL, "since": earlier.get("since")}
        if average >= threshold:
            is_clear = average - threshold >= min(RECOVERY_MARGIN, (1 - threshold) / 2)
            if not (is_open and (is_clear or threshold != earlier["threshold"])):
                continue
            kind, data["recovered_from"] = RECOVERED, THRESHOLD_BREACHED
        elif (
            is_open and (earlier["date"] == date or trigger == "frequent")
        ) or not _is_worth_telling(
            reports, Moments.of(summary.judged(metric), metric), data, trigger
        ):
            continue
        elif earlier.get("date") == date and _has_breached_on(reports, topic, date):
            kind, data["relapsed_into"] = RELAPSED, THRESHOLD_BREACHED
        else:
            kind = THRESHOLD_BREACHED
        if not (is_open and data["since"]):
            data["since"] = to_text(_onset(reports, metric, threshold))
        data["link"] = replies_query(kind, data, [], datetime.fromisoformat(str(data["since"])))
        alert = Alert(digest(topic, last and last.id), topic, router.event(kind, data, now))
        for route in router.routes:
            if route.choice.filters == Filters() and route.choice.metric in (None, metric):
                yield from router.queue(route, alert)


def _has_breached_on(reports: Reports, topic: str, date: str) -> bool:
    events = (alert.event for alert in alert_store.on_topic(reports.database, topic))
    return any((e["type"], e["data"]["date"]) == (THRESHOLD_BREACHED, date) for e in events)


def _is_worth_telling(reports: Reports, scores: Moments, data: Event, trigger: Trigger) -> bool:
    """A request is told of any breach. Nobody is woken for one that is uncertain, or over."""
    if trigger == "frequent":
        is_sure = data["threshold"] - scores.mean > 3 * math.sqrt(scores.variance / scores.size)
        return bool(is_sure and scores.size >= reports.settings.current.alert_min_count)
    if trigger == "request":
        return True
    last_day = replace(reports, window=rolling("day", reports.window.end)).summarise()
    average = last_day.average(data["metric"])
    return average is None or average < data["threshold"]


def _onset(reports: Reports, metric: str, threshold: float) -> datetime:
    """The hour from which the replies up to now are, all added up, furthest under the threshold."""
    month = replace(reports, window=rolling("month", reports.window.end))
    by_hour = month.summarise(bucket=HOUR).judged(metric).split(lambda tally: tally.hour or 0)
    hours = sorted((hour for hour in by_hour if by_hour[hour].scored), reverse=True)
    harm = (by_hour[h].scored * (threshold - (by_hour[h].average(metric) or 0)) for h in hours)
    sums = dict(zip(hours, accumulate(harm), strict=True))
    return from_hour(max(sums, key=sums.__getitem__)) if sums else reports.window.start


class PerReplyAlerts:
    """Raises each organisation's first reply of the day that is under each threshold.

    A receiver gets one such webhook a day for each score: that of the first organisation.
    """

    def __init__(self, settings: LiveSettings, router: Router) -> None:
        self._settings = settings
        self._router = router
        # Spares the database a look-up for each bad reply after the day's first.
        self._raised: set[tuple[str | None, str]] = set()

    def check(self, entries: Sequence[Draft]) -> None:
        if not self._settings.current.alert_on_single_response:
            return
        if len(self._raised) > _MOST_REMEMBERED:
            self._raised.clear()
        for entry in entries:
            for data in self._breaches(entry):
                self._raise(entry, data)

    def _breaches(self, entry: Draft) -> Iterator[Event]:
        if not entry.extra_metadata.get("output_scores"):
            return
        tunables = self._settings.for_org(entry.org_id)
        for metric, score in scores_in(entry.extra_metadata).items():
            threshold = getattr(tunables, metric)
            if score < threshold and metric not in not_judged_in(entry.extra_metadata):
                data = {"metric": metric, "threshold": threshold, "current_value": score}
                data |= {"period": "request", "date": entry.timestamp[:10], "group_value": OVERALL}
                if threshold != getattr(self._settings.current, metric):
                    data |= {"group_by": "org", "group_value": entry.org_id}
                yield data | {n: getattr(entry, n) for n in ("event_id", "model_id", "org_id")}

    def _raise(self, entry: Draft, data: Event) -> None:
        topic = digest(data["metric"], "request")
        tags = entry.extra_metadata["quality"].get("reported_tags", {})
        its_own = Filters(entry.org_id, entry.model_id, tags=tuple(tags.items()))
        for route in self._router.routes:
            identity = digest(topic, data["date"], None if route.id else entry.org_id)
            if (route.id, identity) in self._raised:
                continue
            choice = route.choice
            if choice.filters.takes_in(its_own) and choice.metric in (None, data["metric"]):
                link = {"link": "?" + urlencode({"view": "reply", "id": entry.event_id})}
                event = self._router.event(THRESHOLD_BREACHED, data | link, utc_now())
                alert = Alert(identity, topic, event, org_id=entry.org_id)
                self._router.queue(route, alert, first_of_the_day=True)
                self._raised.add((route.id, identity))
