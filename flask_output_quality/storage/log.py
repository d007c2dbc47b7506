"""Appending to the chain, and reading it in pages."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality.audit.chain import Head, link
from flask_output_quality.audit.entry import CALLS, Draft, Entry
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import DatabaseUnavailable

from . import migrate
from .bulk import insert_rows
from .database import Database, note_appended
from .erasure import erased_among
from .facts import LOG_FORMAT, facts_of
from .rollups import Totals
from .schema.log import FACT_NAMES, audit_log, chain_head, content
from .tag_limits import NameLimits
from .turn_ends import LINKS, Linker, Links

PAGE_SIZE = 1000
ENTRY_COLUMNS = [audit_log.c[name] for name in Entry._fields]
FACT_COLUMNS = [audit_log.c[name] for name in FACT_NAMES]

# Every batch runs these, and building a statement takes longer than running it.
_READ_HEAD = sa.select(chain_head.c.sequence, chain_head.c.hmac)
_READ_KEY_IDS = sa.select(chain_head.c.key_ids)
_LOCK_HEAD = chain_head.update().values(sequence=chain_head.c.sequence)
_SET_HEAD = chain_head.update()
_WRITTEN = sa.select(audit_log.c.event_id).where(
    audit_log.c.event_id.in_(sa.bindparam("ids", expanding=True))
)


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


def append(connection: sa.Connection, keys: KeyRing, batch: Sequence[Pending]) -> None:
    """Signs, stores and rolls up those of the batch that are not in the log already."""
    head = lock_head(connection)
    ids = [pending.draft.event_id for pending in batch]
    written = set(connection.scalars(_WRITTEN, {"ids": ids}))
    rows, texts, drafts, totals = [], [], [], Totals()
    calls = [draft for draft, _ in batch if draft.event_type in CALLS]
    limits, linker = NameLimits(connection, calls), Linker(connection, calls)
    erased = erased_among(connection, [draft for draft, text in batch if text is not None])
    for draft, text in batch:
        if draft.event_id in written:
            continue
        written.add(draft.event_id)
        drafts.append(draft)
        if draft.event_type in CALLS:
            text = None if draft.event_id in erased else text
            draft = _completed(draft, text, keys, limits, linker)
        entry = link(draft, head, keys)
        head = Head(entry.sequence, entry.hmac)
        facts = facts_of(draft.event_type, draft.timestamp, draft.extra_metadata)
        rows.append((*entry[:9], *facts, *entry[9:]))
        totals.add(draft.org_id, draft.model_id, draft.provider, facts)
        if text is not None:
            texts.append((entry.sequence, text))
    insert_rows(connection, audit_log, rows)
    insert_rows(connection, content, texts)
    limits.store_new_sets()
    linker.store()
    totals.add_to_database(connection)
    signers = key_ids(connection) | {keys.signing_id} if rows else key_ids(connection)
    connection.execute(_SET_HEAD, head._asdict() | {"key_ids": " ".join(sorted(signers))})
    if drafts:
        note_appended(connection, head.sequence, drafts)


def _completed(
    draft: Draft, text: str | None, keys: KeyRing, limits: NameLimits, linker: Linker
) -> Draft:
    """With what only the writer can know, so that it is signed too."""
    quality = draft.extra_metadata["quality"] | limits.admit(draft) | {"log_format": LOG_FORMAT}
    if links := quality.pop(LINKS, None):
        quality["conversation_id"] = linker.conversation_of(Links(*links), draft.timestamp)
    if text is not None:
        quality["content_digest"] = keys.content_digest(text)
    return draft._replace(extra_metadata=draft.extra_metadata | {"quality": quality})


def append_note(connection: sa.Connection, keys: KeyRing, note: Draft) -> None:
    append(connection, keys, [Pending(note)])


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
