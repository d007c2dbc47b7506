"""Connections to the audit database. They are ours alone, even where the database is the host's."""

import functools
import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import exc

from flask_output_quality._util.background import disconnect_before_fork
from flask_output_quality.audit.entry import Draft
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage import migrate
from flask_output_quality.storage.schema import VERSION_TABLE, audit_log

from . import servers, sqlite
from .urls import is_sqlite
from .watchdog import BATCH, LONG_READ, MIGRATION, Purpose, Watch, Watchdog, current_purpose

DATABASE_FAILURES = (DatabaseUnavailable, exc.SQLAlchemyError)
# These are about one row. All other errors are about the database.
_REFUSALS = (exc.IntegrityError, exc.DataError)
_APPENDED = "output_quality_appended"


class LogSpan(NamedTuple):
    """Enough to tell one log from another, and to say how much it held."""

    entries: int
    first_event_id: str | None


def describe(error: BaseException) -> str:
    """The driver's first line; later ones may quote a row."""
    cause = getattr(error, "orig", None) or error
    return str(cause).strip().partition("\n")[0][:300] or type(cause).__name__


def note_appended(connection: sa.Connection, last_sequence: int, drafts: Sequence[Draft]) -> None:
    """`Database.on_appended` is told, if the transaction commits."""
    connection.get_execution_options()[_APPENDED].append((last_sequence, drafts))


class Database:
    def __init__(self, engine: sa.Engine, auto_migrate: bool, schema: str | None = None) -> None:
        self.engine = engine
        self.watchdog = Watchdog()
        #: What the log held when its SQLite file was deleted under us, until the writer notes it.
        self.vanished_log: LogSpan | None = None
        self.on_appended: Callable[[int, Sequence[Draft]], None] = lambda sequence, drafts: None
        self._auto_migrate = auto_migrate
        self._hosts_schema = schema
        self._schema: str | None = None
        self._has_tables = False
        self._file: int | None = None
        sa.event.listen(engine, "after_cursor_execute", self._answered)
        disconnect_before_fork(self)

    @classmethod
    def at(cls, url: str | sa.URL, auto_migrate: bool = True, wal: bool = True) -> "Database":
        url = sa.make_url(url)
        engine = sqlite.sqlite_engine(url, wal) if is_sqlite(url) else servers.own_engine(url)
        return cls(engine, auto_migrate)

    @classmethod
    def beside(cls, hosts: sa.Engine, auto_migrate: bool) -> "Database":
        """The host's database, in the schema where its own tables are."""
        if is_sqlite(hosts.url):
            return cls.at(hosts.url, auto_migrate, wal=False)  # the journal mode is the host's
        translations = hosts.get_execution_options().get("schema_translate_map") or {}
        return cls(servers.engine_beside(hosts), auto_migrate, translations.get(None))

    @property
    def kind(self) -> str:
        return self.engine.dialect.name

    @property
    def address(self) -> str:
        """Tells databases apart, and stays the same when a password or a driver changes."""
        url = self.engine.url
        place = [url.query.get(name) for name in ("host", "port", "unix_socket", "options")]
        return _short_digest((url.get_backend_name(), url.host, url.port, url.database, place))

    @property
    def identity(self) -> str:
        """Also tells apart the logs in two schemas of one database."""
        schema = self._hosts_schema
        return _short_digest((self.address, schema)) if schema else self.address

    def read(self) -> AbstractContextManager[sa.Connection]:
        """One consistent view. Keep it short: on the host's SQLite it holds up writers."""
        self._require_tables()
        return self._transaction(writes=False)

    def write(self) -> AbstractContextManager[sa.Connection]:
        """Open no other transaction inside it: on the host's SQLite that would wait for ever."""
        self._require_tables()
        return self._transaction(writes=True)

    def session_engine(self) -> sa.Engine:
        """For the host's own queries on our tables, which we put no deadline on."""
        self._require_tables()
        if self._schema:
            return self.engine.execution_options(schema_translate_map={None: self._schema})
        return self.engine

    def upgrade(self) -> bool:
        """Returns whether there was anything to do."""
        if self._is_current():
            return False
        with self._transaction(writes=True, purpose=MIGRATION) as connection:
            migrate.upgrade(connection)
        return True

    def end_stranded_writers(self) -> None:
        """One of ours that lost its connection would hold the chain's head for hours."""
        if self.kind == "postgresql":
            with self.read() as connection:
                servers.end_stranded_writers(connection)

    def scrub(self) -> None:
        """Leaves no deleted text behind in SQLite's write-ahead log."""
        if self.kind == "sqlite":
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def disconnect(self) -> None:
        self.engine.dispose()
        self._file = None

    def close(self) -> None:
        self.disconnect()
        self.watchdog.stop()

    def _answered(self, *_: Any) -> None:
        self.watchdog.answered()

    def _is_current(self) -> bool:
        if self._hosts_schema and not self._schema:
            with self._transaction(writes=False) as connection:
                # Version 0.1.0 kept the log in the default schema, and there it stays.
                if not sa.inspect(connection).has_table(VERSION_TABLE):
                    self._schema = connection.dialect.default_schema_name = self._hosts_schema
        with self._transaction(writes=False) as connection:
            return migrate.is_current(connection)

    def _require_tables(self) -> None:
        if self._has_lost_its_file():
            with suppress(exc.DBAPIError, sqlite3.Error), self.engine.connect() as connection:
                self.vanished_log = log_span(connection)
            self.disconnect()
            self._has_tables = False
        if self._has_tables:
            return
        if self._auto_migrate:
            self.upgrade()
        elif not self._is_current():
            raise DatabaseUnavailable(
                "the audit tables are missing or out of date, and OUTPUT_QUALITY_AUTO_MIGRATE"
                " is false: run `flask output-quality upgrade`"
            )
        self._has_tables = True

    def _has_lost_its_file(self) -> bool:
        return self._file is not None and self._file != sqlite.file_identity(self.engine.url)

    @contextmanager
    def _transaction(self, writes: bool, purpose: Purpose | None = None) -> Iterator[sa.Connection]:
        purpose = purpose or current_purpose() or (BATCH if writes else LONG_READ)
        appended: list[tuple[int, Sequence[Draft]]] = []
        with self.watchdog.watching(purpose, writes) as watch:
            try:
                with self._begin(watch) as connection:
                    yield connection.execution_options(**{_APPENDED: appended})
            except _REFUSALS:
                raise
            except migrate.OtherTables:
                self._has_tables = False
                raise
            except (exc.DBAPIError, exc.TimeoutError, self._driver_error) as error:
                self._has_tables = False  # they may be gone, or belong to a newer version
                raise watch.error or DatabaseUnavailable(describe(error)) from error
        if writes and self._has_lost_its_file():
            raise DatabaseUnavailable("the database's file has been deleted or replaced")
        for last_sequence, drafts in appended:
            self.on_appended(last_sequence, drafts)

    @property
    def _driver_error(self) -> type[Exception]:
        return self.engine.dialect.loaded_dbapi.Error

    @contextmanager
    def _begin(self, watch: Watch) -> Iterator[sa.Connection]:
        watch.is_connected = self.kind == "sqlite"
        with self.engine.connect() as connection:
            watch.is_connected = True
            if self.kind == "sqlite":
                self._file = self._file or sqlite.file_identity(self.engine.url)
                with sqlite.transaction(connection, watch):
                    yield connection
            else:
                with servers.transaction(connection, watch, self._schema):
                    yield connection


def _short_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def insert_rows(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[tuple[Any, ...]],
    overwrite: tuple[str, ...] = (),
) -> None:
    """Rows are in the table's column order. One whose key exists sets the `overwrite` columns."""
    if rows:
        connection.exec_driver_sql(_statement(connection.dialect, table, overwrite), list(rows))


@functools.lru_cache(maxsize=64)
def _statement(dialect: sa.Dialect, table: sa.Table, overwrite: tuple[str, ...]) -> str:
    quote = dialect.identifier_preparer.quote
    columns = [quote(column.name) for column in table.columns]
    marks = ",".join(["?" if dialect.paramstyle == "qmark" else "%s"] * len(columns))
    statement = f"INSERT INTO {table.name} ({','.join(columns)}) VALUES ({marks})"
    if not overwrite:
        return statement
    if dialect.name in ("mysql", "mariadb"):
        changes = ",".join(f"{column}=VALUES({column})" for column in map(quote, overwrite))
        return f"{statement} ON DUPLICATE KEY UPDATE {changes}"
    keys = ",".join(quote(column.name) for column in table.primary_key)
    changes = ",".join(f"{column}=excluded.{column}" for column in map(quote, overwrite))
    return f"{statement} ON CONFLICT ({keys}) DO UPDATE SET {changes}"


def log_span(connection: sa.Connection) -> LogSpan:
    columns = audit_log.c
    return LogSpan(
        connection.scalar(sa.select(sa.func.count()).select_from(audit_log)) or 0,
        connection.scalar(sa.select(columns.event_id).order_by(columns.sequence).limit(1)),
    )
