"""Alerts in the database. Each is one event for one receiver, and together they are the history."""

import json
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import sqlalchemy as sa
from ulid import ULID

from flask_output_quality._util.times import to_text
from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.log_store import lock_head
from flask_output_quality.storage.schema import alerts, deliveries

Event = dict[str, Any]


class Delivery(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"
    MUTED = "muted"
    #: Only for the history.
    NONE = "none"


class Alert(NamedTuple):
    #: Only the first alert with an identity is kept.
    identity: str
    #: What it is about, such as an incident. No alert overtakes an earlier one on its topic.
    topic: str
    event: Event
    delivery: str = Delivery.PENDING
    #: None for the main receiver.
    receiver: str | None = None
    #: The organisation whose admins may see it.
    org_id: str | None = None
    id: str = ""
    attempts: int = 0
    next_attempt: str | None = None


def read(database: Database, query: sa.Select[Any]) -> list[Alert]:
    with database.read() as connection:
        rows = [
            {**row, "event": json.loads(row.body)} for row in connection.execute(query).mappings()
        ]
    return [Alert(*(row[name] for name in Alert._fields)) for row in rows]


def add(
    database: Database, alert: Alert, has_receiver: bool, first_of_the_day: bool = False
) -> Alert | None:
    """None if it is there already. It comes back as pending even if there is no receiver.

    With `first_of_the_day`, it is only for the history if its topic has had one on its date.
    """
    date = alert.event["data"].get("date")
    with database.write() as connection:
        lock_head(connection)

        def exists(*conditions: sa.ColumnElement[bool]) -> bool:
            return bool(connection.scalar(sa.select(alerts.c.id).where(*conditions).limit(1)))

        if exists(alerts.c.identity == alert.identity):
            return None
        same_topic = alerts.c.topic == alert.topic, alerts.c.receiver == alert.receiver
        if first_of_the_day and exists(*same_topic, alerts.c.date == date):
            alert = alert._replace(delivery=Delivery.NONE)
        alert = alert._replace(id=f"msg_{ULID()}")
        row = alert._asdict() | {"date": date, "delivery": str(alert.delivery)}
        if alert.delivery == Delivery.PENDING:
            due = {"next_attempt": alert.event["timestamp"]}
            row |= due if has_receiver else {"delivery": Delivery.NONE.value}
        connection.execute(alerts.insert(), {"body": canonical_json(row.pop("event")), **row})
    return alert


def on_topic(database: Database, topic: str) -> list[Alert]:
    """Oldest first."""
    return read(database, alerts.select().where(alerts.c.topic == topic).order_by(alerts.c.id))


def latest(database: Database, topic: str) -> Alert | None:
    """Of the main receiver."""
    query = alerts.select().where(alerts.c.topic == topic, alerts.c.receiver.is_(None))
    return next(iter(read(database, query.order_by(alerts.c.id.desc()).limit(1))), None)


def find(database: Database, alert_id: str) -> Alert | None:
    return next(iter(read(database, alerts.select().where(alerts.c.id == alert_id))), None)


def history(
    database: Database, orgs: Sequence[str] | None, limit: int, before_id: str | None = None
) -> list[tuple[Alert, list[dict[str, Any]]]]:
    """Newest first, each with its attempts."""
    query = alerts.select().order_by(alerts.c.id.desc()).limit(limit)
    if orgs:
        query = query.where(alerts.c.org_id.in_(orgs))
    if before_id:
        query = query.where(alerts.c.id < before_id)
    found = read(database, query)
    attempts: dict[str, list[dict[str, Any]]] = {alert.id: [] for alert in found}
    tries = deliveries.select().where(deliveries.c.alert_id.in_(attempts))
    with database.read() as connection:
        for row in map(dict, connection.execute(tries.order_by(deliveries.c.attempt)).mappings()):
            attempts[row.pop("alert_id")].append(row)
    return [(alert, attempts[alert.id]) for alert in found]


def undelivered(database: Database, since: datetime) -> int:
    """How many alerts have had an attempt fail since then, and are still not delivered."""
    query = (
        sa.select(sa.func.count(alerts.c.id.distinct()))
        .join_from(alerts, deliveries, deliveries.c.alert_id == alerts.c.id)
        .where(alerts.c.delivery.in_(("pending", "failed")))
        .where(deliveries.c.timestamp >= to_text(since))
    )
    with database.read() as connection:
        return connection.scalar(query) or 0
