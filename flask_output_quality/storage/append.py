"""Signs a batch into the chain and adds it to the rollups, in one transaction."""

from collections.abc import Sequence

import sqlalchemy as sa

from flask_output_quality.audit.chain import Head, link
from flask_output_quality.audit.entry import CALLS, Draft
from flask_output_quality.audit.keys import KeyRing

from .connections.database import insert_rows, note_appended
from .log.conversation_links import LINKS, Linker, Links
from .log.derived_columns import LOG_FORMAT, facts_of
from .log.erasure import erased_among
from .log.log_store import Pending, key_ids, lock_head, set_head
from .rollups.aggregation import Totals
from .rollups.cardinality import NameLimits
from .schema import audit_log, content

_WRITTEN = sa.select(audit_log.c.event_id).where(
    audit_log.c.event_id.in_(sa.bindparam("ids", expanding=True))
)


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
    set_head(connection, head, signers)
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
