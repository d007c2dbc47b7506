"""All that incidents need to know of the log."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from flask_output_quality._util.times import DAY, HOUR, ceil_to, floor_to, to_hour
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.summary import TAG_PREFIX
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.storage.rollups import fine_totals
from flask_output_quality.storage.rollups.tallies import TallyQuery, widen_over_pruned_day
from flask_output_quality.storage.schema import NAMES
from flask_output_quality.storage.stores.incident_store import Group

from .cube import Cube, Totals
from .rules import BASELINE_DAYS, Rule, filters_of

#: Beyond this many rows of a rollup, the earlier days are read whole.
_MOST_HOURLY_ROWS = 30_000
_CALLS_IN_A_SAMPLE = 1000


@dataclass(frozen=True)
class Traffic:
    database: Database
    settings: LiveSettings
    tag_keys: Sequence[str]

    def cubes(self, window: Window, hourly_from: datetime) -> tuple[Cube, Cube]:
        """By model, provider and tags, and by organisation: no hourly rollup has all four."""
        services = ("model_id", "provider", *(["tags"] if self.tag_keys else []))
        return self._cube(services, window, hourly_from), self._cube(
            ("org_id",), window, hourly_from
        )

    def calls_by_hour(self, window: Window) -> Cube:
        query = TallyQuery(window, bucket=HOUR)
        hours = range(to_hour(window.start), to_hour(ceil_to(window.end, HOUR)) + 1)
        return Cube.of([self._totals(query, ("model_id", "provider"))], hours)

    def sample(self, group: Group, window: Window) -> Cube:
        """The group's last calls before the window and within it, by all four names."""
        filters, pieces = filters_of(group), []
        past = Window(window.start - BASELINE_DAYS * DAY, window.start)
        for part in (past, window):
            part = fine_totals.last_calls(self.database, filters, part, _CALLS_IN_A_SAMPLE)
            pieces.append(self._totals(self._query(part, filters, HOUR), NAMES))
        return Cube.of(pieces, range(to_hour(past.start), to_hour(ceil_to(window.end, HOUR)) + 1))

    def calls_by_minute(self, group: Group, window: Window) -> list[tuple[Window, int, int]]:
        return fine_totals.calls_by_minute(self.database, filters_of(group), window)

    def figures(
        self, rule: Rule, filters: Filters, *windows: Window
    ) -> list[tuple[int, float | None]]:
        """For each window, a count and the figure. Scores are by the first one's scorers alone."""
        found: list[tuple[int, float | None]] = []
        scorers = None
        for window in windows:
            window = widen_over_pruned_day(self.database, window)
            reports = Reports(self.database, self.settings, window, filters)
            tallies = reports.summarise(count_below=True, with_calls=True).tallies
            if scorers and rule.sign < 0:
                tallies = [tally for tally in tallies if (tally.profile, tally.version) in scorers]
            scorers = scorers or {(tally.profile, tally.version) for tally in tallies}
            size, total, _ = Cube.of([(tallies, {None: {}})], (0, 1)).counts(rule).sum(axis=1)
            found.append((int(size), round(float(total / size), 4) if size else None))
        return found

    def _cube(self, names: tuple[str, ...], window: Window, hourly_from: datetime) -> Cube:
        start, today = floor_to(window.start, DAY), floor_to(window.end, DAY)
        too_early = fine_totals.start_of_last_rows(self.database, names, _MOST_HOURLY_ROWS)
        switch = min(today, max(floor_to(hourly_from, DAY), ceil_to(too_early or start, DAY)))
        days = range(to_hour(start), to_hour(switch), 24)
        hours = range(to_hour(switch), to_hour(window.end) + 2)
        pieces = self._pieces(names, Window(start, switch), Window(switch, window.end))
        return Cube.of(pieces, [*days, *hours])

    def _pieces(self, names: tuple[str, ...], by_day: Window, by_hour: Window) -> Iterator[Totals]:
        """A few days at a time, which bounds the memory."""
        special = self.settings.orgs_with_own_thresholds() if "org_id" in names else []
        for window, bucket, length in ((by_day, DAY, 7 * DAY), (by_hour, HOUR, 3 * DAY)):
            for step in range(-((window.start - window.end) // length)):
                start = window.start + step * length
                query = self._query(
                    Window(start, min(start + length, window.end)), Filters(), bucket
                )
                tallies, groups = self._totals(query, names)
                yield [tally for tally in tallies if tally.group not in special], groups
            for org_id in special:
                yield self._totals(self._query(window, Filters(org_id), bucket), names)

    def _query(self, window: Window, filters: Filters, bucket: timedelta) -> TallyQuery:
        thresholds = self.settings.for_org(filters.org_id).thresholds()
        query = TallyQuery(window, filters, bucket=bucket, thresholds=thresholds)
        return replace(query, with_calls=True, with_squares=True)

    def _totals(self, query: TallyQuery, names: tuple[str, ...]) -> Totals:
        tallies, groups = fine_totals.tally_by(self.database, query, names)
        kept = {*names, *(TAG_PREFIX + key for key in self.tag_keys)}
        return tallies, {key: {n: its[n] for n in kept & its.keys()} for key, its in groups.items()}
