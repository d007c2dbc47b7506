"""Totals that are finer than any report's, for finding incidents."""

import secrets
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from flask_output_quality._util.times import from_hour
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import tag_sets
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.storage.schema import FAILED_CALL, FAMILIES, Rollup, audit_log, rollups

from .tallies import Tally, TallyQuery, _Reading

_log = audit_log.c
#: Joins the names of one group, so no name may be able to hold it.
_SEPARATOR = secrets.token_hex(8)


class _ByNames(_Reading):
    def __init__(
        self, connection: sa.Connection, query: TallyQuery, names: tuple[str, ...]
    ) -> None:
        super().__init__(connection, query)
        self._names = names

    def _usable_rollups(self) -> list[Rollup]:
        return _rollups_with(self._names, self._bucket_hours or 24)

    def _slot_columns(self, table: sa.Table) -> list[sa.ColumnElement[Any]]:
        group: sa.ColumnElement[str]
        group, *others = (sa.func.coalesce(table.c[n], tag_sets.EMPTY) for n in self._names)
        for other in others:
            group = group.concat(_SEPARATOR).concat(other)
        return [group.label("g"), super()._slot_columns(table)[1]]


def _rollups_with(names: tuple[str, ...], most_hours: int) -> list[Rollup]:
    family = next(family for family in FAMILIES if set(names) <= set(family[0].names))
    return [rollup for rollup in family if rollup.hours <= most_hours]


def tally_by(
    database: Database, query: TallyQuery, names: tuple[str, ...]
) -> tuple[list[Tally], dict[str | None, dict[str, str]]]:
    """Apart by all of these names. It also gives each group's names, a tag's as `tag:KEY`."""
    with database.read() as connection:
        tallies = _ByNames(connection, query, names).tallies()
        groups = {
            group: dict(zip(names, str(group).split(_SEPARATOR), strict=True))
            for group in {tally.group for tally in tallies}
        }
        tags = tag_sets.read(connection, {group.get("tags", "") for group in groups.values()})
    for group in groups.values():
        group |= {f"tag:{key}": value for key, value in tags[group.pop("tags", "")].items()}
    return tallies, groups


def start_of_last_rows(database: Database, names: tuple[str, ...], count: int) -> datetime | None:
    """The hour from which the hourly rollup has about this many rows, if it has more."""
    query = sa.select(rollups.c.hour).where(rollups.c.rollup == _rollups_with(names, 1)[0].name)
    with database.read() as connection:
        hour = connection.scalar(query.order_by(rollups.c.hour.desc()).offset(count).limit(1))
    return None if hour is None else from_hour(hour)


def last_calls(database: Database, filters: Filters, window: Window, count: int) -> Window:
    """The end of the window that holds about this many calls."""
    query = sa.select(_log.timestamp).where(window.on_log(), *filters.on(audit_log))
    with database.read() as connection:
        start = connection.scalar(query.order_by(_log.timestamp.desc()).offset(count).limit(1))
    return Window(datetime.fromisoformat(start), window.end) if start else window


def earliest_call_after(database: Database, sequence: int) -> datetime | None:
    """Its hour. A call can be logged long after it was made."""
    with database.read() as connection:
        hours = sa.select(_log.hour).where(_log.sequence > sequence).subquery()
        hour = connection.scalar(sa.select(sa.func.min(hours.c.hour)))
    return None if hour is None else from_hour(hour)


def calls_by_minute(
    database: Database, filters: Filters, window: Window
) -> list[tuple[Window, int, int]]:
    """The minutes that had calls, in order, each with how many and how many of those failed."""
    minute = sa.func.substr(_log.timestamp, 1, 16).label("minute")
    calls = sa.select(minute, sa.case((_log.skipped == FAILED_CALL, 1), else_=0).label("failed"))
    each = calls.where(window.on_log(), _log.hour.is_not(None), *filters.on(audit_log)).subquery().c
    query = sa.select(each.minute, sa.func.count(), sa.func.sum(each.failed)).group_by(each.minute)
    with database.read() as connection:
        rows = connection.execute(query.order_by(each.minute)).all()
    return [
        (Window(start, start + timedelta(minutes=1)), count, int(failed))
        for text, count, failed in rows
        for start in [datetime.fromisoformat(f"{text}Z")]
    ]
