"""Prometheus metrics. They are read from the rollups, so every worker and host gives the same."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from flask_output_quality._util.times import DAY, EPOCH, HOUR, ceil_to, utc_now
from flask_output_quality.alerts.rules import INCIDENT_TYPES
from flask_output_quality.audit.entry import SKIP_REASONS
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.calls import call_figures
from flask_output_quality.reports.summary import Summary
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.storage.spool.queue import SpoolStatus
from flask_output_quality.storage.stores import alert_store, incident_store

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
#: The busiest models have series of their own, and the rest share one.
MAX_MODELS = 25
OTHER_MODELS = "(other)"
_WINDOWS = {"1h": HOUR, "24h": DAY}


def _gauge(name: str, meaning: str, *labels: str, value: float | None = None) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"output_quality_{name}", meaning, value, labels or None)


class _CallGauges:
    def __init__(self) -> None:
        labels = ("model", "window")
        self.good = _gauge("good_ratio", "The share of calls that were good.", *labels)
        self.outcomes = _gauge(
            "outcome_ratio", "The share of calls with each outcome.", "outcome", *labels
        )
        self.checks = _gauge(
            "check_failed_ratio", "The share of checked replies that failed.", "check", *labels
        )
        self.latency = _gauge(
            "latency_seconds",
            "The app's own time for a call, as p50 and p95.",
            "percentile",
            *labels,
        )
        self.cost = _gauge("cost", "What the priced calls cost.", *labels)

    def add(self, figures: dict[str, Any], labels: list[str]) -> None:
        for gauge, value in ((self.good, figures["good_share"]), (self.cost, figures["cost"])):
            if value is not None:
                gauge.add_metric(labels, value)
        for outcome, count in figures["outcomes"].items():
            self.outcomes.add_metric([outcome, *labels], count / figures["calls"])
        for name, counts in figures["checks"].items():
            self.checks.add_metric([name, *labels], counts["failed"] / counts["checked"])
        for percentile, milliseconds in figures["latency_ms"].items():
            if milliseconds is not None:
                self.latency.add_metric([percentile, *labels], milliseconds / 1000)


@dataclass
class Scrape:
    """An organisation's scrape has its own figures, and nothing about the host."""

    database: Database
    settings: LiveSettings
    filters: Filters
    is_on: bool
    spool: SpoolStatus | None

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterable[Metric]:
        stored: list[Metric] = []
        with suppress(DatabaseUnavailable):
            stored = [*self._calls(), *self._scores(), *self._alerts()]
        yield from stored
        yield _gauge("database_up", "Whether the audit database answers.", value=bool(stored))
        yield _gauge("scoring_enabled", "Whether scoring is on.", value=self.is_on)
        if spool := self.spool:
            waiting = spool.waiting + spool.refused
            yield _gauge("spool_entries", "The entries that wait on this host.", value=waiting)
            yield CounterMetricFamily(
                "output_quality_lost_entries", "The entries that this host lost.", spool.lost
            )
            yield CounterMetricFamily(
                "output_quality_internal_errors",
                "The extension's errors on this host.",
                spool.errors,
            )

    def _reports(self, window: Window) -> Reports:
        return Reports(self.database, self.settings, window, self.filters)

    def _calls(self) -> Iterator[Metric]:
        ever = self._reports(Window(EPOCH, ceil_to(utc_now(), DAY))).summarise(with_calls=True)
        calls = CounterMetricFamily(
            "output_quality_replies",
            "The replies that were scored, or skipped for each reason.",
            labels=["outcome"],
        )
        calls.add_metric(["scored"], ever.scored)
        for reason in SKIP_REASONS:
            calls.add_metric([reason], ever.total(f"skipped_{reason}"))
        yield calls
        outcomes = CounterMetricFamily(
            "output_quality_calls", "The calls that were logged.", labels=["outcome"]
        )
        for outcome, count in ever.outcomes().items():
            outcomes.add_metric([outcome], count)
        yield outcomes

    def _scores(self) -> Iterator[Metric]:
        labels = ("metric", "model", "window")
        averages = _gauge("average_score", "The average of the judged scores.", *labels)
        shares = _gauge(
            "below_threshold_ratio", "The share of judged scores below the threshold.", *labels
        )
        counts = _gauge("judged_replies", "The number of judged scores.", *labels)
        now, of_calls = utc_now(), _CallGauges()
        for window, length in _WINDOWS.items():
            reports = self._reports(Window(now - length, now))
            summary = reports.summarise("model", count_below=True, with_calls=True)
            for model, group in _busiest(summary).items():
                of_calls.add(call_figures(group), [model, window])
                for metric in DIMENSIONS:
                    if (judged := group.judged(metric)).scored:
                        series = [metric, model, window]
                        averages.add_metric(series, judged.average(metric) or 0)
                        shares.add_metric(series, judged.share_below(metric) or 0)
                        counts.add_metric(series, judged.scored)
        thresholds = _gauge("threshold", "The alert threshold.", "metric")
        for metric, threshold in self.settings.for_org(self.filters.org_id).thresholds().items():
            thresholds.add_metric([metric], threshold)
        yield from (averages, shares, counts, thresholds, *vars(of_calls).values())

    def _alerts(self) -> Iterator[Metric]:
        orgs = self.filters.orgs
        by_type = Counter(
            incident.symptoms[0].type
            for incident in incident_store.list_open(self.database)
            if orgs is None or (incident.cause.by == "org" and incident.cause.value in orgs)
        )
        gauge = _gauge("open_alerts", "The incidents that are open.", "type")
        for kind in INCIDENT_TYPES:
            gauge.add_metric([kind], by_type[kind])
        yield gauge
        if orgs is None:
            failing = alert_store.undelivered(self.database, utc_now() - DAY)
            yield _gauge(
                "undelivered_webhooks", "The alerts whose delivery is failing.", value=failing
            )


def _busiest(summary: Summary) -> dict[str, Summary]:
    named = set(list(summary.groups())[:MAX_MODELS])
    return summary.split(lambda tally: str(tally.group) if tally.group in named else OTHER_MODELS)
