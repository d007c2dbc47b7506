"""Compares the rollups with the log: each day with its entries, and then with one another."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, from_hour
from flask_output_quality.audit.chain import Head
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.derived_columns import Facts
from flask_output_quality.storage.log.filters import Method, Window
from flask_output_quality.storage.log.log_store import FACT_COLUMNS, in_pages, read_head
from flask_output_quality.storage.schema import (
    NAMES,
    PARTS,
    SEALED,
    SOURCES,
    Rollup,
    audit_log,
    rollups,
)

from . import seals
from .aggregation import Place, Totals, place_in
from .cells import PART_COLUMNS, TermIds
from .counters import part_of
from .seals import Rows, Seal

_log = audit_log.c


def replies_of_day(day: int) -> sa.ColumnElement[bool]:
    return Window(from_hour(day), from_hour(day) + DAY).on_log() & _log.hour.is_not(None)


def days_with_rollups(connection: sa.Connection) -> set[int]:
    query = sa.select(rollups.c.hour).distinct()
    return {hour - hour % 24 for hour in connection.scalars(query)}


def check_day(database: Database, day: int, seal: Seal) -> tuple[bool, Seal]:
    """Whether the rollups are what was sealed plus what the log has since; and a seal of all."""
    with database.read() as connection:
        head = read_head(connection) or Head()
        stored = {r.name: _stored(connection, r, day, day + 24) for r in SEALED}
    whole_day = Seal(head.sequence, seals.digest(stored))
    logged = _logged_between(database, day, seal.through_sequence + 1, head.sequence)
    for rollup in SEALED:
        for place, method, values in logged:
            _add(stored[rollup.name], (place_in(rollup, place), method), values, sign=-1)
    return seals.digest(stored, seal.seal_version) == seal.rollup_digest, whole_day


def first_day_unlike_its_source(database: Database, days: Collection[int]) -> int | None:
    """Checks the rollups that are sums of finer ones, around these days."""
    for rollup, source in SOURCES.items():
        hours = max(24, rollup.hours)
        for start in sorted({day - day % hours for day in days}):
            with database.read() as connection:
                rows, finer = (
                    _stored(connection, r, start, start + hours) for r in (rollup, source)
                )
            for (place, method), values in finer.items():
                _add(rows, (place_in(rollup, place), method), values, sign=-1)
            if any(rows.values()):
                return start
    return None


def _stored(connection: sa.Connection, rollup: Rollup, start: int, end: int) -> Rows:
    """Raises ValueError or LookupError on what the writer cannot have stored."""
    from .sums import Sums

    columns = rollups.c
    query = sa.select(columns.hour, *(columns[name] for name in NAMES), *PART_COLUMNS.values())
    query = query.where(columns.rollup == rollup.name, columns.hour >= start, columns.hour < end)
    sums = Sums[tuple[Place, str]]()
    for row in connection.execute(query):
        for part, cells in zip(PARTS, row[-len(PARTS) :], strict=True):
            sums.add((row[: -len(PARTS)], part), cells)
    rows: Rows = {}
    terms = TermIds(connection)
    for (place, part), method, values in sums.unpacked(terms):
        if set(map(part_of, values)) != {part} or not terms.are_distinct():
            raise ValueError("reports would not read these values as they are read here")
        _add(rows, (place, method), values)
    return rows


def _logged_between(database: Database, day: int, first: int, last: int) -> Totals:
    order = (_log.timestamp, _log.sequence)
    query = sa.select(_log.org_id, _log.model_id, _log.provider, *order, *FACT_COLUMNS)
    # Adding 0 keeps the planner on the time index: this range may be the whole log.
    query = query.where(replies_of_day(day), (_log.sequence + 0).between(first, last))
    totals = Totals()
    for row in in_pages(database, query, *order):
        totals.add(row.org_id, row.model_id, row.provider, Facts(*row[-len(FACT_COLUMNS) :]))
    return totals


def _add(rows: Rows, key: tuple[Place, Method], values: Mapping[str, int], sign: int = 1) -> None:
    """Leaves no value that is 0."""
    row = rows.setdefault(key, {})
    for name, amount in values.items():
        row[name] = row.get(name, 0) + sign * amount
        if row[name] == 0:
            del row[name]
