"""What can be told from a database's URL."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

__all__ = ["URL", "is_in_memory", "is_sqlite", "parse_url", "sqlite_url", "within"]


def parse_url(url: str | URL) -> URL:
    try:
        parsed = make_url(url)
        parsed.get_dialect()
    except (ArgumentError, ValueError):
        parsed = None
    if not parsed or parsed.get_backend_name() not in ("sqlite", "postgresql", "mysql", "mariadb"):
        raise ValueError("must be an SQLAlchemy URL for SQLite, PostgreSQL, MySQL or MariaDB")
    return parsed


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def is_sqlite(url: URL) -> bool:
    return url.get_backend_name() == "sqlite"


def is_in_memory(url: URL) -> bool:
    in_memory = url.database in (None, "", ":memory:", "file::memory:")
    return is_sqlite(url) and (in_memory or url.query.get("mode") == "memory")


def within(folder: Path, url: URL) -> URL:
    """A relative SQLite path means what it does to Flask-SQLAlchemy, whatever the directory."""
    path = Path(url.database or "")
    if not is_sqlite(url) or url.query.get("uri") or path.is_absolute():
        return url
    with suppress(OSError):  # connecting then fails, and says so
        folder.mkdir(parents=True, exist_ok=True)
    return url.set(database=str(folder / path))
