"""When each scheduled job last ran, so that one worker of all runs it and none is missed."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.log_store import lock_head
from flask_output_quality.storage.schema import job_runs


class JobRun(NamedTuple):
    """A job's last start, its last success, and why it has failed since, if it has."""

    started: datetime | None = None
    finished: datetime | None = None
    error: str | None = None


def last_run(database: Database, name: str) -> JobRun:
    with database.read() as connection:
        return _read(connection, name)


def claim(database: Database, name: str, seen: JobRun, new: JobRun) -> bool:
    """True for the one caller who may run the job, of all who have `seen` this as its last run."""
    with database.write() as connection:
        lock_head(connection)
        if is_ours := _read(connection, name) == seen:
            _write(connection, name, new)
        return is_ours


def save(database: Database, name: str, run: JobRun) -> None:
    with database.write() as connection:
        lock_head(connection)
        _write(connection, name, run)


def _read(connection: sa.Connection, name: str) -> JobRun:
    row = connection.execute(job_runs.select().where(job_runs.c.name == name)).first()
    if row is None:
        return JobRun()
    finished = datetime.fromisoformat(row.finished) if row.finished else None
    return JobRun(datetime.fromisoformat(row.started), finished, row.error)


def _write(connection: sa.Connection, name: str, run: JobRun) -> None:
    started, finished = (moment and to_text(moment) for moment in run[:2])
    connection.execute(job_runs.delete().where(job_runs.c.name == name))
    connection.execute(
        job_runs.insert().values(name=name, started=started, finished=finished, error=run.error)
    )
