"""The receivers' queues: what waits, how each attempt went, and what a receiver has asked."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.log_store import lock_head
from flask_output_quality.storage.schema import alerts, deliveries, webhook_pauses

from . import alert_store
from .alert_store import Alert, Delivery

_WAITS = alerts.c.next_attempt.is_not(None)


class Attempt(NamedTuple):
    timestamp: str
    status_code: int | None
    error: str | None


class Pause(NamedTuple):
    #: None if the receiver has gone for good.
    resume_at: datetime | None


def receivers_with_a_queue(database: Database) -> list[str | None]:
    with database.read() as connection:
        return list(connection.scalars(sa.select(alerts.c.receiver).where(_WAITS).distinct()))


def queue(database: Database, receiver: str | None) -> list[Alert]:
    """Oldest first."""
    query = alerts.select().where(_WAITS, alerts.c.receiver == receiver)
    return alert_store.read(database, query.order_by(alerts.c.id))


def claim(database: Database, alert: Alert, until: datetime) -> bool:
    """False if another sender was first. If this one dies, the alert is due again at `until`."""
    unchanged = alerts.c.id == alert.id, alerts.c.attempts == alert.attempts, _WAITS
    taken = {"attempts": alert.attempts + 1, "next_attempt": to_text(until)}
    with database.write() as connection:
        return bool(connection.execute(alerts.update().where(*unchanged), taken).rowcount)


def record(
    database: Database,
    alert: Alert,
    delivery: Delivery,
    next_attempt: datetime | None = None,
    attempt: Attempt | None = None,
) -> None:
    state = {"delivery": delivery.value, "next_attempt": next_attempt and to_text(next_attempt)}
    with database.write() as connection:
        connection.execute(alerts.update().where(alerts.c.id == alert.id), state)
        if attempt:
            number = {"alert_id": alert.id, "attempt": alert.attempts + 1}
            connection.execute(deliveries.insert(), number | attempt._asdict())


def release(database: Database, receiver: str | None, now: datetime) -> None:
    """Makes all of a queue due."""
    waiting = alerts.update().where(_WAITS, alerts.c.receiver == receiver)
    with database.write() as connection:
        connection.execute(waiting, {"next_attempt": to_text(now)})


def read_pause(database: Database, address: str) -> Pause | None:
    query = webhook_pauses.select().where(webhook_pauses.c.receiver == address)
    with database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    return Pause(datetime.fromisoformat(row.resume_at) if row.resume_at else None)


def set_pause(database: Database, address: str, pause: Pause | None) -> None:
    with database.write() as connection:
        lock_head(connection)
        connection.execute(webhook_pauses.delete().where(webhook_pauses.c.receiver == address))
        if pause:
            resume_at = to_text(pause.resume_at) if pause.resume_at else None
            connection.execute(
                webhook_pauses.insert(), {"receiver": address, "resume_at": resume_at}
            )
