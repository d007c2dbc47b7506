"""What we take from the host's app: its database and its secret."""

from pathlib import Path

import sqlalchemy as sa
from flask import Flask

from .audit.keys import KeyRing
from .errors import SettingError
from .guard import log
from .settings.table import Options
from .state_folder import StateFolder
from .storage.database import Database, is_in_memory, is_sqlite


def configured_url(app: Flask, options: Options) -> str | sa.URL | None:
    """The audit database's URL as far as settings tell: Flask-SQLAlchemy may be set up later."""
    if options.database_uri:
        return options.database_uri
    if options.bind_key is None:
        return app.config.get("SQLALCHEMY_DATABASE_URI")
    bind = app.config.get("SQLALCHEMY_BINDS", {}).get(options.bind_key)
    if bind is None:
        raise SettingError("OUTPUT_QUALITY_BIND_KEY must be a key of SQLALCHEMY_BINDS")
    return bind["url"] if isinstance(bind, dict) else bind  # type: ignore[no-any-return]


def open_database(app: Flask, options: Options, folder: StateFolder) -> Database:
    """Connects to nothing yet."""
    engine = None
    if not options.database_uri and "sqlalchemy" in app.extensions:
        with app.app_context():
            engine = app.extensions["sqlalchemy"].engines.get(options.bind_key)
    url = options.database_uri or (engine and engine.url)
    if url and is_in_memory(url):
        log.warning("An in-memory database cannot hold the audit log; it is in %s", folder.path)
        url = None
    if not url:
        url = sa.URL.create("sqlite", database=str(folder.embedded_database))
    elif engine:
        return Database.beside(engine, options.auto_migrate)
    try:
        return Database.at(_in_instance_folder(sa.make_url(url), app), options.auto_migrate)
    except ImportError as error:
        raise SettingError(
            f"OUTPUT_QUALITY_DATABASE_URI needs the driver {error.name}: install it, or install"
            " the `postgresql` or `mysql` extra and use postgresql+psycopg:// or mysql+pymysql://"
        ) from None


def _in_instance_folder(url: sa.URL, app: Flask) -> sa.URL:
    """A relative SQLite path means what it does to Flask-SQLAlchemy, whatever the directory."""
    if not is_sqlite(url) or url.query.get("uri") or Path(url.database or "").is_absolute():
        return url
    Path(app.instance_path).mkdir(parents=True, exist_ok=True)
    return url.set(database=str(Path(app.instance_path, url.database or "")))


def audit_keys(app: Flask, options: Options, folder: StateFolder) -> KeyRing:
    url = configured_url(app, options)
    secrets: list[str | bytes] = list(options.audit_keys)
    if not secrets and app.secret_key:
        secrets = [app.secret_key, *(app.config.get("SECRET_KEY_FALLBACKS") or ())]
    if not secrets:
        if url and not is_sqlite(url):
            raise SettingError(
                "the audit log needs a key that all hosts share:"
                " set OUTPUT_QUALITY_AUDIT_KEYS or SECRET_KEY"
            )
        folder.make_key()
        log.warning(
            "Neither OUTPUT_QUALITY_AUDIT_KEYS nor SECRET_KEY is set, so the audit log is signed"
            " with %s. Whoever can read that file can rewrite the log.",
            folder.key_file,
        )
    if folder.key_file.exists():
        secrets.append(folder.key_file.read_text().strip())
    return KeyRing(secrets)
