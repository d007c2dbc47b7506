"""Incidents in the database, and what admins have done about them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text
from flask_output_quality.audit.entry import Draft, canonical_json
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.storage import schema as tables
from flask_output_quality.storage.append import append_note
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.schema import evaluations, incidents


class Group(NamedTuple):
    #: "model", "provider", "org" or "tag:KEY"; None for all traffic.
    by: str | None
    value: str


@dataclass
class Symptom:
    """One figure of a group, for as long as it is wrong."""

    type: str
    #: A score, a check, or "skipped", "failed", "refused" or "calls".
    metric: str
    since: str
    #: The limit that it is past or, in a regression, its usual value.
    level: float
    #: How far past that level it is, over how many replies or calls.
    excess: float
    size: int
    #: For a share of low scores, what counted as low.
    score_threshold: float | None = None
    until: str | None = None
    #: Why it ended.
    reason: str | None = None


@dataclass
class Incident:
    id: str
    cause: Group
    #: The first gives the incident its type and its metric.
    symptoms: list[Symptom]
    raised_at: str
    #: The other groups that it pulls down, each as `group_by`, `group_value` and `metric`.
    affects: list[dict[str, Any]] = field(default_factory=list)
    #: `by` and `at`, for each organisation whose admin has seen it. "" is the operator.
    acknowledged: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def since(self) -> str:
        return min(symptom.since for symptom in self.symptoms)

    @property
    def until(self) -> str | None:
        ends = [symptom.until for symptom in self.symptoms if symptom.until]
        return max(ends) if len(ends) == len(self.symptoms) else None


class LastEvaluation(NamedTuple):
    number: int
    timestamp: str
    sequence: int
    was_full: int


def _read(database: Database, *conditions: sa.ColumnElement[bool]) -> list[Incident]:
    found = []
    for row in log_store.in_pages(database, incidents.select().where(*conditions), incidents.c.id):
        body = json.loads(row.body)
        body["cause"] = Group(*body["cause"])
        body["symptoms"] = [Symptom(**symptom) for symptom in body["symptoms"]]
        found.append(Incident(**body, acknowledged=json.loads(row.acknowledged)))
    return found


def lasting_past(database: Database, moment: datetime) -> list[Incident]:
    return _read(database, incidents.c.until.is_(None) | (incidents.c.until > to_text(moment)))


def list_open(database: Database, incident_id: str | None = None) -> list[Incident]:
    chosen = [incidents.c.id == incident_id] if incident_id else []
    return _read(database, incidents.c.until.is_(None), *chosen)


def unsettled(database: Database) -> list[Incident]:
    """Those that are open, or whose end has yet to be queued for the receivers."""
    return _read(database, incidents.c.is_settled == 0)


def settle(database: Database, incident_id: str) -> None:
    with database.write() as connection:
        connection.execute(
            incidents.update().where(incidents.c.id == incident_id), {"is_settled": 1}
        )


def last_evaluation(database: Database) -> tuple[LastEvaluation | None, int]:
    """And how far the log reaches now."""
    with database.read() as connection:
        row, head = (
            connection.execute(evaluations.select()).first(),
            log_store.read_head(connection),
        )
    return LastEvaluation(*row) if row else None, head.sequence if head else 0


def save(database: Database, evaluation: LastEvaluation, changed: Iterable[Incident]) -> bool:
    """False, with nothing written, if another worker's evaluation has come in between."""
    with database.write() as connection:
        log_store.lock_head(connection)
        if (connection.scalar(sa.select(evaluations.c.number)) or 0) != evaluation.number - 1:
            return False
        connection.execute(evaluations.delete())
        connection.execute(evaluations.insert(), evaluation._asdict())
        for incident in changed:
            body = {key: value for key, value in asdict(incident).items() if key != "acknowledged"}
            row = {"until": incident.until, "body": canonical_json(body)}
            update = incidents.update().where(incidents.c.id == incident.id)
            if not connection.execute(update, row).rowcount:
                new = {"id": incident.id, "acknowledged": "{}", "is_settled": 0}
                connection.execute(incidents.insert(), row | new)
    return True


def set_acknowledged(
    database: Database, keys: KeyRing, incident_id: str, is_seen: bool, note: Draft
) -> None:
    """The note names the actor and the organisation, and is logged in the same transaction."""
    this = incidents.c.id == incident_id
    with database.write() as connection:
        append_note(connection, keys, note)
        marks = json.loads(
            connection.scalars(sa.select(incidents.c.acknowledged).where(this)).one()
        )
        marks[note.org_id or ""] = {"by": note.extra_metadata["actor"], "at": note.timestamp}
        if not is_seen:
            del marks[note.org_id or ""]
        connection.execute(incidents.update().where(this), {"acknowledged": canonical_json(marks)})


def mutes(database: Database, now: datetime) -> dict[str, dict[str, str]]:
    """Those in force, by subject."""
    query = tables.mutes.select().where(tables.mutes.c.muted_until > to_text(now))
    with database.read() as connection:
        return {
            row.subject: {"by": row.muted_by, "until": row.muted_until}
            for row in connection.execute(query)
        }


def set_mute(database: Database, keys: KeyRing, subjects: set[str], note: Draft) -> None:
    """The note names the actor and `until`. Without that, the mute ends."""
    with database.write() as connection:
        append_note(connection, keys, note)
        connection.execute(tables.mutes.delete().where(tables.mutes.c.subject.in_(subjects)))
        if until := note.extra_metadata.get("until"):
            row = {"muted_until": until, "muted_by": note.extra_metadata["actor"]}
            connection.execute(tables.mutes.insert(), [row | {"subject": s} for s in subjects])
