"""The reports over many replies: metrics, model comparison, time series and distributions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from flask_output_quality._util.times import HOUR, floor_to, from_hour, to_hour, to_text, utc_now
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import OTHER_VALUE, Filters, Thresholds, Window
from flask_output_quality.storage.rollups.counters import BIN_VALUES, BINS
from flask_output_quality.storage.rollups.tallies import TallyQuery, tally

from .calls import call_figures
from .ranking import ranked_models, ranking_warnings
from .summary import GROUP_COLUMNS, TAG_PREFIX, Summary

OVERALL = "overall"
#: Of the names that clients can choose, a report lists so many, and the rest as one.
MAX_GROUPS = 200


class Groups(NamedTuple):
    """Which groups a report shows: those that are named, or else the busiest."""

    group_by: str | None
    limit: int
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Reports:
    """Reports on the replies of one window that pass the filters."""

    database: Database
    settings: LiveSettings
    window: Window
    filters: Filters

    def summarise(
        self,
        group_by: str | None = None,
        bucket: timedelta | None = None,
        count_below: bool = False,
        with_calls: bool = False,
        with_histograms: bool = False,
        with_squares: bool = False,
    ) -> Summary:
        """With `count_below`, each organisation that is a group is held to its own thresholds."""
        tag = None
        if group_by and group_by.startswith(TAG_PREFIX):
            tag = group_by.removeprefix(TAG_PREFIX)
        query = TallyQuery(
            self.window,
            self.filters,
            "tags" if tag else GROUP_COLUMNS[group_by] if group_by else None,
            tag,
            bucket,
            self.thresholds() if count_below else {},
            with_calls,
            with_histograms,
            with_squares,
        )
        tallies = tally(self.database, query)
        if count_below and group_by == "org" and self.filters.org_id is None:
            special = set(self.settings.orgs_with_own_thresholds()) & {t.group for t in tallies}
            tallies = [t for t in tallies if t.group not in special]
            for org_id in special:
                alone = replace(self.filters, org_id=org_id)
                its_own = self.thresholds("org", org_id)
                tallies += tally(self.database, replace(query, filters=alone, thresholds=its_own))
        return Summary(tallies)

    def thresholds(self, group_by: str | None = None, group: str = "") -> dict[str, float]:
        org_id = group if group_by == "org" else self.filters.org_id
        return self.settings.for_org(org_id).thresholds()

    def own_thresholds(self, metric: str | None = None) -> Thresholds:
        """Those that hold for each organisation, on one score or on all."""

        def of(org_id: str | None) -> dict[str, float]:
            thresholds = self.settings.for_org(org_id).thresholds()
            return {metric: thresholds[metric]} if metric else thresholds

        usual, orgs = (
            of(self.filters.org_id),
            self.filters.orgs or self.settings.orgs_with_own_thresholds(),
        )
        return Thresholds(usual, {org_id: of(org_id) for org_id in orgs if of(org_id) != usual})

    def metrics(self, group_by: str) -> dict[str, Any]:
        summary = self.summarise(group_by, count_below=True, with_calls=True)

        def row(name: str, group: Summary) -> dict[str, Any]:
            figures = group.averages() | call_figures(group)
            return {"group_value": name, **figures, "thresholds": self.thresholds(group_by, name)}

        groups = summary.groups() if group_by == "org" else summary.busiest(MAX_GROUPS)
        rows = [row(name, group) for name, group in groups.items() if group.calls]
        overall = summary.overall()
        return {
            # Programs count on `entries` to have averages, so groups that have none stand apart.
            "entries": [row for row in rows if row["event_count"]],
            "unscored_entries": [row for row in rows if not row["event_count"]],
            "group_by": group_by,
            "overall": overall.averages() | call_figures(overall),
            "coverage": overall.coverage(),
        }

    def model_comparison(self, rank_by: str) -> dict[str, Any]:
        summary = self.summarise("model", count_below=True, with_calls=True, with_squares=True)
        groups = summary.busiest(MAX_GROUPS)
        others = groups.pop(OTHER_VALUE, None)  # which are no model
        models = ranked_models(groups, rank_by)
        warnings = ranking_warnings(models)
        if others:
            warnings.append(
                f"There are too many model names: {others.calls:,} calls are not ranked."
            )
        return {
            "models": models,
            "rank_by": rank_by,
            "warnings": warnings,
            "coverage": summary.coverage(),
        }

    def timeseries(
        self, step: timedelta, groups: Groups, with_calls: bool = False
    ) -> dict[str, Any]:
        summary = self.summarise(groups.group_by, step, count_below=True, with_calls=with_calls)
        first = to_hour(floor_to(self.window.start, step))
        last = to_hour(self.window.end - timedelta(microseconds=1))
        spans = {h: self._span(from_hour(h), step) for h in range(first, last + 1, step // HOUR)}

        def figures(part: Summary) -> dict[str, Any]:
            return _figures(part) | call_figures(part) if with_calls else _figures(part)

        def series(group: Summary) -> dict[str, Any]:
            by_hour, empty = group.split(lambda part: part.hour), figures(Summary())
            points = [
                span | (figures(by_hour[hour]) if hour in by_hour else empty)
                for hour, span in spans.items()
            ]
            return {"points": points}

        return self._by_group("series", summary, groups, series)

    def _span(self, start: datetime, step: timedelta) -> dict[str, Any]:
        """A point's hour or day, and the part of it that lies in the window."""
        end = start + step
        since, until = max(start, self.window.start), min(end, self.window.end)
        moments = {"start": start, "end": end, "from": since, "to": until}
        is_partial = since > start or min(until, utc_now()) < end
        return {name: to_text(moment) for name, moment in moments.items()} | {"partial": is_partial}

    def distribution(self, groups: Groups) -> dict[str, Any]:
        summary = self.summarise(groups.group_by, count_below=True, with_histograms=True)

        def histograms(group: Summary) -> dict[str, Any]:
            counts = {
                metric: [judged.total(name) for name in BIN_VALUES[metric]]
                for metric in DIMENSIONS
                for judged in [group.judged(metric)]
            }
            return {**_figures(group), "histograms": counts}

        report = self._by_group("groups", summary, groups, histograms)
        return report | {"bin_edges": [edge / BINS for edge in range(BINS + 1)]}

    def _by_group(
        self,
        key: str,
        summary: Summary,
        groups: Groups,
        describe: Callable[[Summary], dict[str, Any]],
    ) -> dict[str, Any]:
        group_by = groups.group_by
        found = summary.groups() if group_by else {OVERALL: summary}
        names = [name for name in found if not groups.names or name in groups.names]
        shown = [
            {
                "group_value": name,
                "thresholds": self.thresholds(group_by, name),
                **describe(found[name]),
            }
            for name in names[: len(groups.names) or groups.limit]
        ]
        return {
            key: shown,
            "group_by": group_by,
            "groups_left_out": len(found) - len(shown),
            "coverage": summary.coverage(),
        }


def _figures(summary: Summary) -> dict[str, Any]:
    return {
        **summary.averages(),
        "share_below": {metric: summary.share_below(metric) for metric in DIMENSIONS},
        "profiles": summary.profiles(),
        "nli_count": summary.with_nli,
    }
