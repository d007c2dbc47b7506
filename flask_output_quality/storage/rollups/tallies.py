"""Exact totals for any window: weeks, days and hours from the rollups, the edges from the log."""

from collections import defaultdict, namedtuple
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from types import MappingProxyType
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, EPOCH, HOUR, ceil_to, floor_to, to_hour, utc_now
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.servers import IN_BINARY
from flask_output_quality.storage.log import tag_sets
from flask_output_quality.storage.log.derived_columns import mapping_in
from flask_output_quality.storage.log.filters import (
    NO_VALUE,
    Filters,
    Method,
    Window,
    is_flagged,
    stored_limit,
)
from flask_output_quality.storage.log.log_store import after
from flask_output_quality.storage.schema import (
    FAMILIES,
    HOURS_IN_A_WEEK,
    NAMES,
    PARTS,
    Rollup,
    audit_log,
    pruned_days,
    rollups,
)

from .cells import PART_COLUMNS, TermIds
from .counters import (
    BIN_VALUES,
    BIN_WIDTH,
    CLEAN_BIN_VALUES,
    COUNTED,
    FIRST_HIGH_BIN,
    Values,
    bin_of,
    count_call,
)


class Span(NamedTuple):
    #: None for the log itself.
    rollup: Rollup | None
    start: datetime
    end: datetime
    #: -1 for a stretch outside the window, which a longer span has counted.
    sign: int


def spans_of(window: Window, finest_first: Sequence[Rollup], now: datetime) -> Iterator[Span]:
    """Each end moves to the nearest edge of ever longer rollups, and finer spans make up for it."""
    start, end = max(window.start, EPOCH), max(window.end, EPOCH)
    source: Rollup | None = None
    for rollup in finest_first:
        step = rollup.hours * HOUR
        if end - start < step / 2:
            break
        new_start, new_end = _nearest(start, step, now), _nearest(end, step, now)
        yield from _between(source, start, new_start)
        yield from _between(source, new_end, end)
        source, start, end = rollup, new_start, new_end
    yield from _between(source, start, end)


def _nearest(moment: datetime, step: timedelta, now: datetime) -> datetime:
    """The future costs nothing to read, so a window that ends now takes this week whole."""
    before = floor_to(moment, step)
    if before >= min(moment, now) or moment - before <= min(before + step, now) - moment:
        return before
    return before + step


def _between(source: Rollup | None, start: datetime, end: datetime) -> Iterator[Span]:
    if start < end:
        yield Span(source, start, end, 1)
    elif end < start:
        yield Span(source, end, start, -1)


_log = audit_log.c


class ThresholdCounts:
    """Gives `below_<metric>`, the count of scores under that metric's threshold.

    With `with_calls` it also gives `clean_but_flagged`: the clean calls with any judged score
    under its threshold.
    """

    def __init__(self, thresholds: Mapping[str, float], with_calls: bool) -> None:
        self._thresholds = thresholds
        self._limits = limits = {metric: stored_limit(t) for metric, t in thresholds.items()}
        self._bins = {f"below_{m}": BIN_VALUES[m][: bin_of(limit)] for m, limit in limits.items()}
        if limits and with_calls:
            self._bins["clean_but_flagged"] = CLEAN_BIN_VALUES[: bin_of(min(limits.values()))]

    @property
    def needs_high_bins(self) -> bool:
        return any(len(bins) > FIRST_HIGH_BIN for bins in self._bins.values())

    def add_whole_bins(self, values: Values) -> None:
        for name, bins in self._bins.items():
            values[name] = sum(filter(None, map(values.get, bins)))

    def rest_in_log(self) -> dict[str, sa.ColumnElement[bool]]:
        """For each value that whole bins leave short, which further entries count."""
        rest: dict[str, sa.ColumnElement[bool]] = {}
        for metric, limit in self._limits.items():
            if (counted := bin_of(limit) * BIN_WIDTH) < limit:
                rest[f"below_{metric}"] = _log[metric].between(counted, limit - 1)
        if "clean_but_flagged" in self._bins:
            counted = len(self._bins["clean_but_flagged"]) * BIN_WIDTH
            if counted < max(self._limits.values()):
                is_uncounted = (_log.clean == 1) & (_log.lowest >= counted)
                rest["clean_but_flagged"] = is_uncounted & is_flagged(self._thresholds)
        return rest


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
        for slot, method, values in sums.unpacked(TermIds(self._connection)):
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
