"""Learned corrections. Their weights lie with the settings, and so reach every worker.

The chain has only their ids, digests and figures, since it can forget nothing.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from flask_output_quality._util.shield import log as logger
from flask_output_quality.audit.entry import CONTENT_ERASED, LEARNED, Draft, canonical_json
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import OutputQualityError
from flask_output_quality.settings.live import CORRECTION, EVERYONE
from flask_output_quality.storage.append import append_note
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.schema import audit_log, settings

_log = audit_log.c


def last_erasure(database: Database) -> int:
    with database.read() as connection:
        return _last_erasure(connection)


def save(
    database: Database,
    keys: KeyRing,
    org_id: str,
    correction: dict[str, Any],
    details: dict[str, Any],
    erasure_seen: int,
) -> None:
    """`details` has the event ids of the replies that it was fitted on, as `sources`."""
    note = Draft.note(LEARNED, details | {"correction": correction["id"]}, org_id or None)
    value = canonical_json(correction | {"note": note.event_id})
    note.extra_metadata["digest"] = digest_of(value)
    with database.write() as connection:
        log_store.lock_head(connection)
        if _last_erasure(connection) != erasure_seen:
            raise OutputQualityError("text was erased in the meantime: learn again")
        connection.execute(settings.delete().where(_row_of(org_id)))
        connection.execute(settings.insert().values(org_id=org_id, name=CORRECTION, value=value))
        append_note(connection, keys, note)


def digest_of(stored: object) -> str:
    return hashlib.sha256(ascii(stored).encode()).hexdigest()


def undo(database: Database, keys: KeyRing, org_id: str, actor: str) -> bool:
    with database.write() as connection:
        log_store.lock_head(connection)
        return _remove(connection, keys, org_id, {"actor": actor, "reason": "undone"})


def forget(connection: sa.Connection, keys: KeyRing, erasure: Erasure, actor: str) -> None:
    """Removes each correction that may have been fitted on that text, even if it has expired."""
    log_store.lock_head(connection)
    for org_id in (erasure.org_id, EVERYONE):
        stored = connection.scalar(sa.select(settings.c.value).where(_row_of(org_id)))
        if stored and not _is_untouched(connection, _sources(connection, stored), erasure):
            _remove(connection, keys, org_id, {"actor": actor, "reason": "erased"})
            logger.warning("A correction was fitted on erased text, and is removed: learn again.")


def _is_untouched(connection: sa.Connection, sources: Sequence[str], erasure: Erasure) -> bool:
    """A reply that has been pruned may have been anybody's."""
    count = sa.select(sa.func.count()).where(_log.event_id.in_(sources))
    is_whole = 0 < len(sources) == connection.scalar(count)
    return is_whole and not connection.scalar(count.where(erasure.on_log()))


def _sources(connection: sa.Connection, stored: str) -> list[str]:
    try:
        its_note = sa.select(_log.extra_metadata).where(_log.event_id == json.loads(stored)["note"])
        return list(json.loads(connection.scalar(its_note) or "")["sources"])
    except (ValueError, TypeError, KeyError):  # a damaged row must not hold up an erasure
        return []


def _remove(connection: sa.Connection, keys: KeyRing, org_id: str, why: dict[str, str]) -> bool:
    if not connection.execute(settings.delete().where(_row_of(org_id))).rowcount:
        return False
    note = Draft.note(LEARNED, {"correction": None, **why}, org_id or None)
    append_note(connection, keys, note)
    return True


def _row_of(org_id: str) -> sa.ColumnElement[bool]:
    return (settings.c.org_id == org_id) & (settings.c.name == CORRECTION)


def _last_erasure(connection: sa.Connection) -> int:
    erasures = (_log.event_type == CONTENT_ERASED) & _log.about.is_not(None)
    return connection.scalar(sa.select(sa.func.max(_log.sequence + 0)).where(erasures)) or 0
