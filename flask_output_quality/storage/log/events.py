"""Single entries: the latest, the worst, one by its id, and all of them for an export."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from flask_output_quality.audit.entry import CALLS, FAILED, UNKNOWN, Entry
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import audit_log, content

from .filters import Filters, Thresholds, Window, has_failed, is_judged
from .log_store import ENTRY_COLUMNS, after, in_pages

_log = audit_log.c
_TOO_MANY_TO_SORT = 20_000


@dataclass(frozen=True)
class EventQuery:
    window: Window | None
    filters: Filters
    limit: int
    #: A metric or "lowest", for the worst first; None for the latest first.
    worst_by: str | None = None
    event_types: Sequence[str] = CALLS
    request_id: str | None = None
    #: An event's, a request's or a response's.
    any_id: str | None = None
    skipped: bool | None = None
    outcome: str | None = None
    failed_check: str | None = None
    conversation_id: str | None = None
    user_digests: Sequence[str] = ()
    route: str | None = None
    last_tool: str | None = None
    #: Only replies with a judged score under one of these thresholds.
    flagged_by: Thresholds | None = None
    #: Where the page before ended.
    position: Sequence[Any] | None = None
    #: About how many entries match, which decides how SQLite should find the worst.
    matches: int = 0

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        conditions = [_log.event_type.in_(self.event_types), *self.filters.on_entries()]
        if self.window:
            conditions.append(self.window.on_log())
        if self.request_id is not None:
            conditions.append(_log.request_id == self.request_id)
        if self.any_id is not None:
            ids = (_log.event_id, _log.request_id, _log.response_id)
            conditions.append(sa.or_(*(column == self.any_id for column in ids)))
        if self.skipped is not None:
            was_skipped = _log.skipped.is_not(None) & (_log.event_type != FAILED)
            conditions.append(was_skipped if self.skipped else _log.skipped.is_(None))
        names = {"conversation_id": self.conversation_id, "route": self.route}
        names["last_tool"] = self.last_tool
        conditions += [_log[name] == value for name, value in names.items() if value]
        if self.user_digests:
            conditions += [_log.user_digest.is_not(None), _log.user_digest.in_(self.user_digests)]
        return conditions + self.faults()

    def faults(self) -> list[sa.ColumnElement[bool]]:
        conditions = []
        if self.outcome:
            conditions.append(_log.outcome == (None if self.outcome == UNKNOWN else self.outcome))
        if self.failed_check:
            conditions.append(has_failed(self.failed_check))
        if self.flagged_by:
            conditions.append(self.flagged_by.flags())
        return conditions

    def order(self) -> list[sa.Column[Any]]:
        return [*([_log[self.worst_by]] if self.worst_by else ()), _log.timestamp, _log.sequence]

    def select(self, database: Database, *columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
        """Of the entries from the position on, in their order."""
        conditions, order, descending = self.conditions(), self.order(), not self.worst_by
        if self.worst_by and self.matches > _TOO_MANY_TO_SORT and database.kind == "sqlite":
            # It would sort them all. In a function these use no index, which leaves the score's.
            conditions = [sa.func.coalesce(condition, 0) == 1 for condition in conditions]
        if self.position:
            conditions.append(after(order, self.position, descending))
        statement = sa.select(*columns).where(*conditions, *self.can_be_ranked())
        return statement.order_by(*(column.desc() if descending else column for column in order))

    def can_be_ranked(self) -> list[sa.ColumnElement[bool]]:
        if not self.worst_by:
            return []
        has_score = _log[self.worst_by] >= 0
        return [has_score] if self.worst_by == "lowest" else [has_score, is_judged(self.worst_by)]


def list_events(database: Database, query: EventQuery) -> tuple[list[Entry], list[Any] | None]:
    """A page, and the position after it if there is more."""
    places = (column.label(None) for column in query.order())
    statement = query.select(database, *ENTRY_COLUMNS, *places).limit(query.limit + 1)
    with database.read() as connection:
        rows = connection.execute(statement).all()
    width = len(ENTRY_COLUMNS)
    position = list(rows[query.limit - 1][width:]) if len(rows) > query.limit else None
    return [Entry(*row[:width]) for row in rows[: query.limit]], position


def count_events(database: Database, query: EventQuery) -> int:
    """This reads the log. Where the rollups can tell, they are far quicker."""
    counted = sa.select(sa.func.count()).where(*query.conditions(), *query.can_be_ranked())
    with database.read() as connection:
        return connection.scalar(counted) or 0


def find_event(
    database: Database, event_id: str, filters: Filters
) -> tuple[Entry, str | None] | None:
    """The entry, and the JSON of its text if that is kept."""
    statement = (
        sa.select(*ENTRY_COLUMNS, content.c.body)
        .outerjoin_from(audit_log, content, content.c.sequence == _log.sequence)
        .where(_log.event_id == event_id, *filters.on_entries())
    )
    with database.read() as connection:
        row = connection.execute(statement).first()
    return (Entry(*row[:-1]), row[-1]) if row else None


def export_entries(database: Database, window: Window | None, filters: Filters) -> Iterator[Entry]:
    """In chain order, up to the head as it is now. An unreachable database raises at once."""
    conditions = filters.on_entries()
    if window:
        conditions.append(window.on_log())
    with database.read() as connection:
        first, last = 1, connection.scalar(sa.select(sa.func.max(_log.sequence)))
        if window:
            bounds = sa.select(sa.func.min(_log.sequence + 0), sa.func.max(_log.sequence + 0))
            first, last = connection.execute(bounds.where(window.on_log())).one()
    query = sa.select(*ENTRY_COLUMNS).where(_log.sequence.between(first, last), *conditions)
    return (Entry._make(row) for row in in_pages(database, query, _log.sequence))
