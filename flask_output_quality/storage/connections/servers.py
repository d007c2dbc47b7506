"""Engines and transactions for PostgreSQL, MySQL and MariaDB.

The drivers' own timeouts bound connecting, and the servers' own end what we have left behind.
Neither ends our wait on a server that falls silent: psycopg has no read timeout, and PyMySQL one
for a connection's whole life. So the watchdog is given each connection's socket.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc

from flask_output_quality._util.background import Lazy
from flask_output_quality.storage.schema import chain_head

from .watchdog import CONNECT_SECONDS, Watch, current_watch

_TAKE_CONNECT_TIMEOUT = ("psycopg", "psycopg2", "pymysql", "mysqldb")
#: gevent can pause these, since they wait in Python's own sockets.
_PURE_PYTHON = ("pymysql", "pg8000")
_WAITING_METHODS = (
    "do_execute",
    "do_executemany",
    "do_execute_no_params",
    "do_commit",
    "do_rollback",
    "do_ping",
)
_NATIVE_THREADS = 20
#: How long a server keeps a transaction, and its locks, once its client has fallen silent.
IDLE_SECONDS = 60
_POSTGRESQL_LIMITS = sa.text(
    "SELECT set_config('statement_timeout', :statement, true),"
    " set_config('idle_in_transaction_session_timeout', :idle, true)"
)
STRANDED_AFTER = timedelta(seconds=60)
# Neither limit ends a session whose client vanished in the middle of sending a statement.
_END_STRANDED_WRITERS = sa.text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    " WHERE usename = current_user AND datname = current_database()"
    " AND state = 'active' AND wait_event = 'ClientRead'"
    " AND query_start < now() - :age"
    " AND pid IN (SELECT pid FROM pg_locks WHERE granted AND mode = 'RowExclusiveLock'"
    f" AND relation = to_regclass('{chain_head.name}'))"
)
#: For a query that reads much. psycopg otherwise fetches text, and bytes in hexadecimal.
IN_BINARY = {"output_quality_in_binary": True}


def own_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, pool_pre_ping=True, hide_parameters=True)
    sa.event.listen(engine, "do_connect", _connect_in_time)
    return _keep_in_bounds(engine)


def engine_beside(hosts: sa.Engine) -> sa.Engine:
    """A pool of our own that connects as the host's does, with its arguments and listeners."""
    if not sa.event.contains(hosts, "do_connect", _connect_in_time):
        sa.event.listen(hosts, "do_connect", _connect_in_time)
    engine = sa.create_engine(hosts.url, pool=hosts.pool.recreate(), hide_parameters=True)
    return _keep_in_bounds(engine)


@contextmanager
def transaction(connection: sa.Connection, watch: Watch, schema: str | None) -> Iterator[None]:
    """With the server's own timeouts. A query that we have left must not go on holding locks, nor
    a host that freezes while it holds the chain's head stop the others."""
    _watch_socket(connection.connection.driver_connection)
    level = "READ COMMITTED" if watch.writes else "REPEATABLE READ"
    connection.execution_options(isolation_level=level)
    is_postgresql = connection.dialect.name == "postgresql"
    try:
        with connection.begin():
            if is_postgresql:
                limits = {"statement": f"{watch.timeout + 1:.0f}s", "idle": f"{IDLE_SECONDS}s"}
                connection.execute(_POSTGRESQL_LIMITS, limits)
            elif watch.writes:
                connection.exec_driver_sql(f"SET SESSION wait_timeout = {IDLE_SECONDS}")
            if schema:
                choose = "SET LOCAL search_path =" if is_postgresql else "USE"
                quoted = connection.dialect.identifier_preparer.quote_identifier(schema)
                connection.exec_driver_sql(f"{choose} {quoted}")
            yield
    finally:
        # MySQL's limit outlasts the transaction, and would close the pool's connections too.
        if watch.writes and not is_postgresql and not connection.invalidated:
            with suppress(exc.DBAPIError):
                connection.exec_driver_sql("SET SESSION wait_timeout = DEFAULT")


def end_stranded_writers(connection: sa.Connection) -> None:
    connection.execute(_END_STRANDED_WRITERS, {"age": STRANDED_AFTER})


def _watch_socket(connection: Any) -> None:
    """Lets the watchdog cut this connection of the driver's."""
    if watch := current_watch():
        # PyMySQL and pg8000 have no public way to their sockets.
        holder = getattr(connection, "_sock", getattr(connection, "_usock", connection))
        watch.attach(holder.fileno() if hasattr(holder, "fileno") else None)


def _keep_in_bounds(engine: sa.Engine) -> sa.Engine:
    dialect = engine.dialect
    if dialect.driver not in _PURE_PYTHON:
        for name in _WAITING_METHODS:
            setattr(dialect, name, partial(_without_blocking_gevent, getattr(dialect, name)))
    ping = dialect.do_ping

    def watched_ping(dbapi_connection: Any) -> bool:
        _watch_socket(dbapi_connection)
        return ping(dbapi_connection)

    dialect.do_ping = watched_ping  # type: ignore[method-assign]
    if dialect.driver == "psycopg":
        sa.event.listen(engine, "before_cursor_execute", _choose_format)
    sa.event.listen(engine.pool, "connect", _prepare, insert=True)
    return engine


def _choose_format(
    connection: object, cursor: Any, statement: str, values: object, context: Any, many: bool
) -> None:
    if IN_BINARY.items() <= context.execution_options.items():
        cursor.format = type(cursor.format).BINARY


def _connect_in_time(
    dialect: Any, record: object, arguments: list[Any], options: dict[str, Any]
) -> Any:
    if current_watch() is None or dialect.driver not in _TAKE_CONNECT_TIMEOUT:
        return None  # the host's own connections are made as ever
    options = {"connect_timeout": CONNECT_SECONDS} | options
    if dialect.driver != "pymysql":
        return _without_blocking_gevent(dialect.connect, *arguments, **options)
    # Its `connect_timeout` leaves out the handshake. After that, the watchdog takes over.
    connection = dialect.connect(*arguments, **options | {"read_timeout": CONNECT_SECONDS})
    connection._read_timeout = options.get("read_timeout")
    return connection


def _prepare(connection: Any, record: object) -> None:
    _watch_socket(connection)
    if hasattr(connection, "prepare_threshold"):
        # psycopg's prepared statements do not survive PgBouncer's transaction mode.
        connection.prepare_threshold = None
    if hasattr(connection, "set_character_set"):
        # MySQL's `utf8` has no room for an emoji in a name.
        connection.set_character_set("utf8mb4")


def _new_native_pool() -> Any:
    from gevent.threadpool import ThreadPool

    # Not the hub's pool, which the host needs for looking up names.
    return ThreadPool(_NATIVE_THREADS)


_native_pool = Lazy(_new_native_pool, per_process=True)


def _without_blocking_gevent(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """A driver that waits in C would stop every greenlet, the watchdog among them."""
    monkey = sys.modules.get("gevent.monkey")
    if not (monkey and monkey.is_module_patched("threading")):
        return call(*arguments, **options)

    def outcome() -> tuple[Any, Exception | None]:
        try:
            return call(*arguments, **options), None
        except Exception as error:  # gevent would print it, and it may quote a row
            return None, error

    result, error = _native_pool.get().apply(outcome)
    if error:
        raise error
    return result
