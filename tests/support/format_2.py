"""A log that version 0.2.0 wrote, with its alerts and its spool. The files are never made anew.

It has calls from 22 November 2026 on, of which two days are pruned.
"""

import hashlib
import json
import shutil
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from flask_output_quality.storage.schema import VERSION_TABLE

FOLDER = Path(__file__).parents[1] / "storage/fixtures/format-2"
ARCHIVE = FOLDER / "audit.sqlite3.tar.gz"
WRITTEN_AT = datetime(2027, 1, 1, 10, 27, tzinfo=UTC)
ALL_DAYS = {"date_from": "2026-11-17", "date_to": "2027-01-01"}


def answers():
    """What 0.2.0 answered: `metrics` by `model`, `org` and `tag:prompt`, `alerts` and `history`."""
    with tarfile.open(ARCHIVE) as archive:
        return json.load(archive.extractfile("reports.json"))


def restore(database_url, folder, spool=False):
    """Puts the log in an empty database of any kind. Returns the settings that go with it."""
    state = folder / "format-2"
    shutil.unpack_archive(ARCHIVE, state, filter="data")
    url = sa.make_url(database_url)
    if url.get_backend_name() == "sqlite":
        shutil.move(state / "audit.sqlite3", url.database)
    else:
        _copy_tables(f"sqlite:///{state}/audit.sqlite3", url)
    if spool:
        place = [url.query.get(name) for name in ("host", "port", "unix_socket", "options")]
        address = repr((url.get_backend_name(), url.host, url.port, url.database, place))
        name = f"spool-{hashlib.sha256(address.encode()).hexdigest()[:16]}.sqlite3"
        (state / "spool.sqlite3").rename(state / name)
    return {
        "OUTPUT_QUALITY_STATE_DIR": str(state),
        "OUTPUT_QUALITY_AUDIT_KEYS": "second fixture key,first fixture key",
        "OUTPUT_QUALITY_TAGS": "prompt,feature",
        "OUTPUT_QUALITY_CONTENT_RETENTION_DAYS": 3650,
    }


def _copy_tables(source_url, url):
    source, target = (sa.create_engine(at, poolclass=sa.NullPool) for at in (source_url, url))
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", "flask_output_quality:storage/migrations")
        command.upgrade(config, "0002")
        tables = sa.MetaData()
        tables.reflect(new)
        for table in tables.sorted_tables:
            rows = [row._asdict() for row in old.exec_driver_sql(f"SELECT * FROM {table.name}")]
            if table.name.endswith("review_draws"):  # the server numbers these itself
                rows = [{key: row[key] for key in row if key != "id"} for row in rows]
            new.execute(table.delete())
            if rows:
                new.execute(table.insert(), rows)
