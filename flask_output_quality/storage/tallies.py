"""Exact totals for any window: weeks, days and hours from the rollups, the edges from the log."""

from collections import defaultdict, namedtuple
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from types import MappingProxyType
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, HOUR, ceil_to, floor_to, to_hour, utc_now
from flask_output_quality.errors import DatabaseUnavailable

from . import tag_sets
from .cells import PART_COLUMNS, Terms
from .database import Database
from .facts import mapping_in
from .log import after
from .schema.log import audit_log, pruned_days
from .schema.rollups import FAMILIES, HOURS_IN_A_WEEK, NAMES, PARTS, Rollup, rollups
from .selection import NO_VALUE, Filters, Window
from .server_engines import IN_BINARY
from .spans import Span, spans_of
from .threshold_counts import ThresholdCounts
from .values import COUNTED, Method, Values, count_call

_log = audit_log.c
_ENTRIES_AT_ONCE = 5000
_CountedFacts: Any = namedtuple("_CountedFacts", COUNTED)  # type: ignore[misc]

#: A group as it is stored, and the first hour of a bucket of time.
_Slot = tuple[str | None, int | None]
#: A slot, and the fields of a `Method`.
_Key = tuple[_Slot, tuple[Any, ...]]


class Tally(NamedTuple):
    """The totals of one group, bucket of time and scoring method."""

    group: str | None
    hour: int | None
    profile: str
    has_context: int
    nli: int
    #: By the names of `values.py`. Those that are 0 may be absent.
    values: Mapping[str, int]
    not_judged: Mapping[str, str] = MappingProxyType({})
    #: The profile's. It is None for calls that were not scored, or logged before format 3.
    version: str | None = None


@dataclass(frozen=True)
class TallyQuery:
    """The counts of calls and the sums of scores are always read."""

    window: Window
    filters: Filters = field(default_factory=Filters)
    group_column: str | None = None
    #: Where the group's column is `tags`, the key whose values are the groups.
    group_tag: str | None = None
    bucket: timedelta | None = None
    #: Adds the values that `ThresholdCounts` describes.
    thresholds: Mapping[str, float] = field(default_factory=dict)
    #: Adds outcomes, checks, latency, tokens, cost and the clean calls.
    with_calls: bool = False
    with_histograms: bool = False
    #: Adds the sums of squares, which variances need.
    with_squares: bool = False


def tally(database: Database, query: TallyQuery) -> list[Tally]:
    try:
        with database.read() as connection:
            return _Reading(connection, query).tallies()
    except (TypeError, ValueError, LookupError) as error:
        raise DatabaseUnavailable("a stored total is damaged: run `verify`") from error


def widen_over_pruned_day(database: Database, window: Window) -> Window:
    """A pruned day has only its rollups left, so it counts whole or not at all."""
    start, end = floor_to(window.start, DAY), ceil_to(window.end, DAY)
    if (start, end) == (window.start, window.end):
        return window
    first, last = to_hour(start), to_hour(end - DAY)
    with database.read() as connection:
        query = sa.select(pruned_days.c.hour).where(pruned_days.c.hour.in_((first, last)))
        pruned = set(connection.scalars(query))
    return Window(start if first in pruned else window.start, end if last in pruned else window.end)


def has_pruned_day(database: Database, window: Window) -> bool:
    during = pruned_days.c.hour.between(to_hour(window.start) - 23, to_hour(window.end) - 1)
    with database.read() as connection:
        return connection.execute(sa.select(pruned_days.c.hour).where(during)).first() is not None


class _Reading:
    def __init__(self, connection: sa.Connection, query: TallyQuery) -> None:
        self._connection = connection
        self._query = query
        self._under = ThresholdCounts(query.thresholds, query.with_calls)
        is_wanted = {
            "scores": True,
            "squares": query.with_squares,
            "high_bins": query.with_histograms or self._under.needs_high_bins,
            "calls": query.with_calls,
        }
        self._parts = [part for part in PARTS if is_wanted[part]]
        self._bucket_hours = query.bucket // HOUR if query.bucket else None
        self._totals: dict[_Key, Values] = defaultdict(lambda: defaultdict(int))

    def tallies(self) -> list[Tally]:
        spans = list(spans_of(self._query.window, self._usable_rollups(), utc_now()))
        self._read_rollups(spans)
        for span in spans:
            if span.rollup is None:
                self._read_log(span)
        self._count_under_thresholds()
        names, totals = self._group_names(), self._totals.items()
        return [
            Tally(
                names[group], hour, profile, has_context, nli, values, mapping_in(unjudged), version
            )
            for ((group, hour), (profile, has_context, nli, unjudged, version)), values in totals
            if any(values.values())
        ]

    def _usable_rollups(self) -> list[Rollup]:
        wanted = {self._query.group_column, *self._query.filters.given()} & set(NAMES)
        if self._query.filters.org_ids:
            wanted.add("org_id")
        family = next(family for family in FAMILIES if wanted <= set(family[0].names))
        return [r for r in family if r.hours <= (self._bucket_hours or HOURS_IN_A_WEEK)]

    def _slot_columns(self, table: sa.Table) -> list[sa.ColumnElement[Any]]:
        group, hour, hours = self._query.group_column, table.c.hour, self._bucket_hours
        names = [table.c[group]] if group else []
        if group == "model_id" and table is audit_log:
            names.insert(0, _log.reported_model)
        return [
            (sa.func.coalesce(*names, tag_sets.EMPTY) if names else sa.null()).label("g"),
            (hour - hour % hours if hours else sa.null()).label("bucket"),
        ]

    def _read_rollups(self, spans: list[Span]) -> None:
        from .sums import Sums

        query, sums = self._query, Sums[_Slot]()
        parts = (PART_COLUMNS[part] for part in self._parts)
        chosen = sa.select(*self._slot_columns(rollups), *parts).execution_options(**IN_BINARY)
        chosen = chosen.where(*query.filters.on_names(rollups))
        for span in spans:
            for during in self._pieces(span):
                for group, hour, *cells in self._connection.execute(chosen.where(during)).all():
                    sums.add((group, hour), b"".join(cells), span.sign)
        for slot, method, values in sums.unpacked(Terms(self._connection)):
            if query.filters.takes_method(method):
                self._totals[slot, method] = values

    def _pieces(self, span: Span) -> Iterator[sa.ColumnElement[bool]]:
        """A long span is read a piece at a time, which bounds the memory. Gaps are skipped."""
        if span.rollup is None:
            return
        hour, is_its_row = rollups.c.hour, rollups.c.rollup == span.rollup.name
        start, end = to_hour(span.start), to_hour(span.end)
        length = max(HOURS_IN_A_WEEK, 6 * span.rollup.hours)
        while end - start > length:
            yield is_its_row & (hour >= start) & (hour < start + length)
            later = sa.select(sa.func.min(hour)).where(is_its_row, hour >= start + length)
            start = self._connection.scalar(later) or end
        yield is_its_row & (hour >= start) & (hour < end)

    def _read_log(self, span: Span) -> None:
        keys, order = self._keys_in_log(), (_log.timestamp, _log.sequence)
        query = sa.select(*keys, *(_log[name] for name in COUNTED), *order)
        query = query.where(Window(span.start, span.end).on_log(), _log.hour.is_not(None))
        query = query.where(*self._query.filters.on(audit_log))
        query = page = query.order_by(*order).limit(_ENTRIES_AT_ONCE).execution_options(**IN_BINARY)
        while True:
            rows = self._connection.execute(page).all()
            for row in rows:
                values = self._totals[row[:2], row[2 : len(keys)]]
                facts = _CountedFacts._make(row[len(keys) : -len(order)])
                count_call(values, facts, span.sign, self._parts)
            if len(rows) < _ENTRIES_AT_ONCE:
                return
            page = query.where(after(order, rows[-1][-len(order) :]))

    def _keys_in_log(self) -> list[sa.ColumnElement[Any]]:
        return [*self._slot_columns(audit_log), *(_log[name] for name in Method._fields)]

    def _count_under_thresholds(self) -> None:
        for values in self._totals.values():
            self._under.add_whole_bins(values)
        query = self._query
        for name, condition in self._under.rest_in_log().items():
            chosen = sa.select(*self._keys_in_log()).where(condition, query.window.on_log())
            keys = chosen.where(*query.filters.on(audit_log)).subquery().c
            counts = self._connection.execute(sa.select(*keys, sa.func.count()).group_by(*keys))
            for group, hour, *method, count in counts:
                self._totals[(group, hour), tuple(method)][name] += count

    def _group_names(self) -> Mapping[str | None, str | None]:
        groups = {group for (group, _), _ in self._totals}
        if not (key := self._query.group_tag):
            return {group: group for group in groups}
        tags = tag_sets.read(self._connection, filter(None, groups))
        return {group: tags[str(group)].get(key, NO_VALUE) for group in groups}
