"""Settings stored through the config API. Each change is an audit entry in the same transaction."""

import json
from typing import Any

import sqlalchemy as sa

from flask_output_quality.audit.entry import CONFIG_CHANGED, Draft, canonical_json
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.storage.append import append_note
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.schema import settings


def read_settings(connection: sa.Connection) -> dict[str, dict[str, Any]]:
    stored: dict[str, dict[str, Any]] = {}
    for org_id, name, value in connection.execute(settings.select()):
        stored.setdefault(str(org_id), {})[str(name)] = _read_value(value)
    return stored


def change_setting(
    database: Database, keys: KeyRing, name: str, value: Any, org_id: str, actor: str
) -> None:
    """A value of None removes the stored one."""
    this_one = (settings.c.org_id == org_id) & (settings.c.name == name)
    with database.write() as connection:
        log_store.lock_head(connection)
        stored = connection.scalar(sa.select(settings.c.value).where(this_one))
        if value is None and stored is None:
            return
        previous = _read_value(stored)
        connection.execute(settings.delete().where(this_one))
        if value is not None:
            row = {"org_id": org_id, "name": name, "value": canonical_json(value)}
            connection.execute(settings.insert().values(row))
        details = {"key": name, "value": value, "previous": previous, "actor": actor}
        append_note(connection, keys, Draft.note(CONFIG_CHANGED, details, org_id or None))


def _read_value(text: Any) -> Any:
    """None, which no setting takes, for a row that has been damaged."""
    try:
        value = json.loads(text)
        canonical_json(value)
    except (ValueError, TypeError, RecursionError):
        return None
    return value
