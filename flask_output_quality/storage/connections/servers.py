"""Engines for PostgreSQL, MySQL and MariaDB, with what each driver needs to be kept in bounds."""

import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import sqlalchemy as sa

from flask_output_quality._util.background import Lazy

from .watchdog import CONNECT_SECONDS, current_watch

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
#: How long MySQL keeps a writer's session, and its locks, once its client has fallen silent.
MYSQL_IDLE_SECONDS = 60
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


def watch_socket(connection: Any) -> None:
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
        watch_socket(dbapi_connection)
        return ping(dbapi_connection)

    dialect.do_ping = watched_ping  # type: ignore[method-assign]
    if dialect.driver == "psycopg":
        sa.event.listen(engine, "before_cursor_execute", _choose_format)
    if dialect.name in ("mysql", "mariadb"):
        _end_stranded_mysql_writers(engine)
    sa.event.listen(engine.pool, "connect", _prepare, insert=True)
    return engine


def _end_stranded_mysql_writers(engine: sa.Engine) -> None:
    """One that lost its connection would otherwise hold the chain's head for eight hours.

    The limit is lifted after each write, or the server would also close the pool's connections.
    """
    dialect = engine.dialect

    def set_limit(connection: Any, seconds: object) -> None:
        with closing(connection.cursor()) as cursor:
            dialect.do_execute_no_params(cursor, f"SET SESSION wait_timeout = {seconds}")

    @sa.event.listens_for(engine.pool, "checkout")
    def limit(connection: Any, record: Any, proxy: object) -> None:
        if (watch := current_watch()) and watch.writes:
            watch_socket(connection)
            set_limit(connection, MYSQL_IDLE_SECONDS)
            record.info["is_limited"] = True

    @sa.event.listens_for(engine.pool, "checkin")
    def lift(connection: Any, record: Any) -> None:
        if record.info.pop("is_limited", False) and connection is not None:
            try:
                set_limit(connection, "DEFAULT")
            except dialect.loaded_dbapi.Error as error:
                record.invalidate(error)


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
    watch_socket(connection)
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
