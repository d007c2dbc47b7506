"""The chain's head, and reading the log in pages."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality.audit.chain import Head
from flask_output_quality.audit.entry import Draft, Entry
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage import migrate
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import FACT_NAMES, audit_log, chain_head

PAGE_SIZE = 1000
ENTRY_COLUMNS = [audit_log.c[name] for name in Entry._fields]
FACT_COLUMNS = [audit_log.c[name] for name in FACT_NAMES]

# Every batch runs these, and building a statement takes longer than running it.
_READ_HEAD = sa.select(chain_head.c.sequence, chain_head.c.hmac)
_READ_KEY_IDS = sa.select(chain_head.c.key_ids)
_LOCK_HEAD = chain_head.update().values(sequence=chain_head.c.sequence)
_SET_HEAD = chain_head.update()


class Pending(NamedTuple):
    """A draft, with the JSON of its text where that is to be kept."""

    draft: Draft
    content: str | None = None


def read_head(connection: sa.Connection) -> Head | None:
    row = connection.execute(_READ_HEAD).first()
    return Head(*row) if row else None


def lock_head(connection: sa.Connection) -> Head:
    """Until the transaction ends, no other writer on any host gets past this call.

    Nor does a migration begin, so the tables stay those that this version knows.
    """
    connection.execute(_LOCK_HEAD)
    migrate.require_current(connection)
    head = read_head(connection)
    if head is None:
        raise DatabaseUnavailable(f"the one row of {chain_head.name} has been deleted")
    return head


def set_head(connection: sa.Connection, head: Head, signers: set[str]) -> None:
    connection.execute(_SET_HEAD, head._asdict() | {"key_ids": " ".join(sorted(signers))})


def in_pages(
    database: Database, query: sa.Select[Any], *order: sa.Column[Any], size: int = PAGE_SIZE
) -> Iterator[sa.Row[Any]]:
    """Each page is a short transaction of its own, so a slow reader holds nothing up."""
    query = page = query.order_by(*order).limit(size)
    while True:
        with database.read() as connection:
            rows = connection.execute(page).all()
        yield from rows
        if len(rows) < size:
            return
        page = query.where(after(order, [rows[-1]._mapping[column] for column in order]))


def after(
    order: Sequence[sa.Column[Any]], position: Sequence[Any], descending: bool = False
) -> sa.ColumnElement[bool]:
    """Rows past a position. Spelled out, since MySQL uses no index for a comparison of tuples."""
    first, value = order[0], sa.literal(position[0], order[0].type)
    beyond, reached = (
        (first < value, first <= value) if descending else (first > value, first >= value)
    )
    if len(order) == 1:
        return beyond
    return reached & (beyond | after(order[1:], position[1:], descending))


def first_timestamp(database: Database) -> str | None:
    with database.read() as connection:
        first: str | None = connection.scalar(sa.select(sa.func.min(audit_log.c.timestamp)))
    return first


def key_ids(connection: sa.Connection) -> set[str]:
    """The keys that the log's entries were signed with."""
    return set(str(connection.scalar(_READ_KEY_IDS) or "").split())


def forget_unused_keys(database: Database) -> None:
    """After pruning. A writer that still signs with one of them lists it again."""
    with database.read() as connection:
        signed = sa.select(audit_log.c.sequence).limit(1)
        unused = {
            key_id
            for key_id in key_ids(connection)
            if connection.scalar(signed.where(audit_log.c.key_id == key_id)) is None
        }
    with database.write() as connection:
        lock_head(connection)
        connection.execute(_SET_HEAD, {"key_ids": " ".join(sorted(key_ids(connection) - unused))})


def newest_event_id(connection: sa.Connection) -> str | None:
    newest_first = sa.select(audit_log.c.event_id).order_by(audit_log.c.sequence.desc())
    newest: str | None = connection.scalar(newest_first.limit(1))
    return newest
