"""Applies our migrations under a lock."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from flask_output_quality.errors import DatabaseUnavailable

from .schema import PREFIX, VERSION_TABLE, chain_head

_READ_REVISION = sa.text(f"SELECT version_num FROM {VERSION_TABLE}")
_SCRIPTS = str(Path(__file__).with_name("migrations"))
_LOCK_NAME = f"{PREFIX}migrate"
_MYSQL = ("mysql", "mariadb")
# Its locks are the whole server's, with names of up to 64 characters.
_MYSQL_LOCK = sa.func.left(sa.func.concat(_LOCK_NAME, sa.func.database()), 64)
_IS_BEING_MIGRATED = sa.select(sa.func.is_used_lock(_MYSQL_LOCK))
# Alembic keeps the migration in progress in module globals.
_one_at_a_time = threading.Lock()


class OtherTables(DatabaseUnavailable):
    """The tables are not at this version's revision."""


@functools.cache
def _revisions() -> list[str]:
    """Newest first. From names such as `v0001_initial.py`, since Alembic is slow to import."""
    scripts = Path(_SCRIPTS, "versions").glob("v*.py")
    return sorted((script.name[1:].partition("_")[0] for script in scripts), reverse=True)


def is_current(connection: sa.Connection) -> bool:
    """Raises `OtherTables` if they are newer."""
    return sa.inspect(connection).has_table(VERSION_TABLE) and _is_at_head(connection)


def require_current(connection: sa.Connection) -> None:
    # MySQL commits each step of a migration, and the revision only after the last.
    if connection.dialect.name in _MYSQL and connection.scalar(_IS_BEING_MIGRATED):
        raise OtherTables("the audit tables are being migrated")
    if not _is_at_head(connection):
        raise OtherTables("the audit tables have gone back to an earlier revision")


def _is_at_head(connection: sa.Connection) -> bool:
    revision = connection.scalar(_READ_REVISION)
    if revision is not None and revision not in _revisions():
        raise OtherTables(
            f"the audit tables are at revision {revision!r}, from a newer flask-output-quality:"
            " upgrade the package on this host"
        )
    return bool(revision == _revisions()[0])


def upgrade(connection: sa.Connection) -> None:
    """Takes a connection in a write transaction, which on SQLite is the lock already."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", _SCRIPTS.replace("%", "%%"))
    with _database_wide_lock(connection), _one_at_a_time:
        _wait_for_writers(connection)
        command.upgrade(config, "head")


def _wait_for_writers(connection: sa.Connection) -> None:
    """For those that are under way. Later ones find the new revision."""
    if not sa.inspect(connection).has_table(chain_head.name):
        return
    if connection.dialect.name == "postgresql":
        # Holding just the row, a migration that alters the table would deadlock with a writer.
        connection.exec_driver_sql(f"LOCK TABLE {chain_head.name}")
    else:
        connection.execute(chain_head.update().values(sequence=chain_head.c.sequence))


@contextmanager
def _database_wide_lock(connection: sa.Connection) -> Iterator[None]:
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(_LOCK_NAME))))
    if connection.dialect.name not in _MYSQL:
        yield
        return
    if not connection.scalar(sa.select(sa.func.get_lock(_MYSQL_LOCK, 600))):
        raise DatabaseUnavailable("another process has been migrating for ten minutes")
    try:
        yield
        connection.exec_driver_sql("COMMIT")
    finally:
        connection.execute(sa.select(sa.func.release_lock(_MYSQL_LOCK)))
