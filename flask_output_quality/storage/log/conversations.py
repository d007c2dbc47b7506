"""The calls of a conversation, and its totals."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from flask_output_quality.audit.entry import Entry
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import COST_SCALE, SCALE, audit_log

from .derived_columns import mapping_in
from .events import EventQuery
from .filters import is_judged
from .log_store import ENTRY_COLUMNS, after

_log = audit_log.c
_SUMS = ("input_tokens", "output_tokens", "cost")
# The cast is for SQLite, which lets a column be overwritten with a value of any type.
_SCORES = {m: sa.case((is_judged(m), sa.cast(_log[m], sa.Integer))) for m in DIMENSIONS}
_TOTALS = sa.select(
    *(_log.org_id, _log.conversation_id, _log.checks),
    sa.func.count().label("calls"),
    sa.func.min(_log.timestamp).label("started"),
    sa.func.max(_log.timestamp).label("ended"),
    *(sa.func.min(score).label(name) for name, score in _SCORES.items()),
    *(sa.func.sum(_log[name]).label(name) for name in _SUMS),
).group_by(_log.conversation_id, _log.org_id, _log.checks)

#: An organisation and an id. Two organisations may use the same id.
Key = tuple[str, str]


def first_conversations(database: Database, query: EventQuery) -> list[Key]:
    """Those of the calls that the query lists first."""
    found: dict[Key, None] = {}
    key = sa.tuple_(_log.org_id, _log.conversation_id)
    calls = query.select(database, _log.org_id, _log.conversation_id)
    calls = calls.where(sa.func.length(_log.conversation_id) > 0).limit(5 * query.limit)
    with database.read() as connection:
        while len(found) < query.limit:
            rows = connection.execute(calls.where(key.not_in(found)) if found else calls).all()
            found |= dict.fromkeys((row.org_id, row.conversation_id) for row in rows)
            if len(rows) < 5 * query.limit:
                break
    return list(found)[: query.limit]


def totals_of(
    database: Database, ids: Collection[str], orgs: Collection[str] | None
) -> dict[Key, dict[str, Any]]:
    query = _TOTALS.where(_log.conversation_id.in_(ids))
    parts: dict[Key, list[Any]] = {}
    with database.read() as connection:
        for row in connection.execute(query.where(_log.org_id.in_(orgs)) if orgs else query):
            parts.setdefault((row.org_id, row.conversation_id), []).append(row)
    return {key: {"id": key[1], "org_id": key[0], **_joined(rows)} for key, rows in parts.items()}


def calls_of(
    database: Database, key: Key, limit: int, position: Sequence[Any] | None
) -> list[Entry]:
    order = (_log.timestamp, _log.sequence)
    query = sa.select(*ENTRY_COLUMNS).where(_log.org_id == key[0], _log.conversation_id == key[1])
    if position:
        query = query.where(after(order, position))
    with database.read() as connection:
        return list(map(Entry._make, connection.execute(query.order_by(*order).limit(limit))))


def _joined(rows: list[Any]) -> dict[str, Any]:
    def known(name: str) -> list[int]:
        return [int(value) for row in rows if (value := getattr(row, name)) is not None]

    failed: Counter[str] = Counter()
    for row in rows:
        failed.update({name: row.calls for name, ok in mapping_in(row.checks).items() if not ok})
    sums: dict[str, Any] = {name: sum(known(name)) if known(name) else None for name in _SUMS}
    return {
        "calls": sum(row.calls for row in rows),
        "started": min(row.started for row in rows),
        "ended": max(row.ended for row in rows),
        "lowest_scores": {m: min(known(m)) / SCALE if known(m) else None for m in DIMENSIONS},
        "failed_checks": dict(failed),
        **sums | {"cost": sums["cost"] and sums["cost"] / COST_SCALE},
    }
