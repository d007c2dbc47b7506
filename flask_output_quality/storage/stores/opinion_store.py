"""The day's count of calls to the judge. The verdicts themselves are in the chain."""

from datetime import datetime

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, floor_to, to_text
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.schema import audit_log, judge_calls


def take_call(database: Database, now: datetime, limit: int) -> bool:
    """Counts a call before it is made, since one that fails may cost as much."""
    day = to_text(floor_to(now, DAY))
    with database.write() as connection:
        log_store.lock_head(connection)
        calls = _calls(connection, day)
        if calls < limit:
            connection.execute(judge_calls.delete().where(judge_calls.c.day == day))
            connection.execute(judge_calls.insert().values(day=day, calls=calls + 1))
    return calls < limit


def usage(database: Database, now: datetime) -> tuple[int, int, float | None]:
    """Today's calls, about how many entries the last 24 hours had, and the first one's time."""
    entry = audit_log.c
    recent = sa.select(entry.sequence, entry.timestamp).where(entry.timestamp >= to_text(now - DAY))
    with database.read() as connection:
        calls, head = (
            _calls(connection, to_text(floor_to(now, DAY))),
            log_store.read_head(connection),
        )
        first = connection.execute(recent.order_by(entry.timestamp).limit(1)).first()
    if first is None or head is None:
        return calls, 0, None
    return (
        calls,
        head.sequence - first.sequence,
        datetime.fromisoformat(first.timestamp).timestamp(),
    )


def _calls(connection: sa.Connection, day: str) -> int:
    return connection.scalar(sa.select(judge_calls.c.calls).where(judge_calls.c.day == day)) or 0
