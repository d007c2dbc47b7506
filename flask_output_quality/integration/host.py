"""What we take from the host's app: its database and its secret."""

from pathlib import Path

from flask import Flask

from flask_output_quality._util.shield import log
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.errors import SettingError
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.connections import urls
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.spool.state_folder import StateFolder
from flask_output_quality.tokens.decoding import earlier_secrets


def configured_url(app: Flask, options: Options) -> urls.URL | None:
    """The audit database's URL as far as settings tell: Flask-SQLAlchemy may be set up later."""
    name, url = "OUTPUT_QUALITY_DATABASE_URI", options.database_uri
    if not url and options.bind_key:
        name, bind = (
            "SQLALCHEMY_BINDS",
            app.config.get("SQLALCHEMY_BINDS", {}).get(options.bind_key),
        )
        if bind is None:
            raise SettingError("OUTPUT_QUALITY_BIND_KEY must be a key of SQLALCHEMY_BINDS")
        url = bind["url"] if isinstance(bind, dict) else bind
    if not url:
        name, url = "SQLALCHEMY_DATABASE_URI", app.config.get("SQLALCHEMY_DATABASE_URI")
    try:
        return urls.parse_url(url) if url else None
    except ValueError as error:
        way_out = "" if options.database_uri else ", or set OUTPUT_QUALITY_DATABASE_URI to one"
        raise SettingError(f"for the audit log, {name} {error}{way_out}") from None


def open_database(app: Flask, options: Options, folder: StateFolder) -> Database:
    """Connects to nothing yet."""
    engine = url = None
    if options.database_uri:
        url = configured_url(app, options)
    elif "sqlalchemy" in app.extensions:
        with app.app_context():
            engine = app.extensions["sqlalchemy"].engines.get(options.bind_key)
        url = engine and engine.url
    if url and urls.is_in_memory(url):
        log.warning("An in-memory database cannot hold the audit log; it is in %s", folder.path)
        url = None
    if not url:
        return Database.at(urls.sqlite_url(folder.embedded_database), options.auto_migrate)
    if engine:
        return Database.beside(engine, options.auto_migrate)
    try:
        return Database.at(urls.within(Path(app.instance_path), url), options.auto_migrate)
    except ImportError as error:
        raise SettingError(
            f"OUTPUT_QUALITY_DATABASE_URI needs the driver {error.name}: install it, or install"
            " the `postgresql` or `mysql` extra and use postgresql+psycopg:// or mysql+pymysql://"
        ) from None


def audit_keys(app: Flask, options: Options, folder: StateFolder) -> KeyRing:
    url = configured_url(app, options)
    secrets: list[str | bytes] = list(options.audit_keys)
    if not secrets and app.secret_key:
        secrets = [app.secret_key]
    if not secrets:
        if url and not urls.is_sqlite(url):
            raise SettingError(
                "the audit log needs a key that all hosts share:"
                " set OUTPUT_QUALITY_AUDIT_KEYS or SECRET_KEY"
            )
        log.warning(
            "Neither OUTPUT_QUALITY_AUDIT_KEYS nor SECRET_KEY is set, so the audit log is signed"
            " with %s. Whoever can read that file can rewrite the log.",
            folder.key_file,
        )
    if key_in_folder := folder.key(make=not secrets):
        secrets.append(key_in_folder)
    return KeyRing([*secrets, *earlier_secrets(app)])
