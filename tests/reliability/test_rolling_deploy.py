"""A running worker meets tables that another version has migrated."""

import threading

import pytest
import sqlalchemy as sa

from flask_output_quality import FlushTimeout
from flask_output_quality.storage import migrate
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.schema import VERSION_TABLE
from tests.support import format_2
from tests.support.waiting import wait_until

LOG = "output_quality_audit_log"


@pytest.fixture
def newer_version(database_url):
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)

    def run(*statements):
        with engine.begin() as connection:
            results = [connection.exec_driver_sql(statement) for statement in statements]
            return results[-1].all() if results[-1].returns_rows else None

    return run


def test_a_running_writer_waits_and_signs_no_loss(on_each_database, newer_version):
    gateway = on_each_database()
    gateway.log()
    gateway.flush()
    ((revision,),) = newer_version(f"SELECT version_num FROM {VERSION_TABLE}")
    # Calls would now be refused, while a note of their loss would be taken.
    newer_version(
        "ALTER TABLE output_quality_rollups RENAME TO moved",
        f"UPDATE {VERSION_TABLE} SET version_num = 'newer'",
    )
    assert {gateway.chat().status_code for _ in range(3)} == {200}
    with pytest.raises(FlushTimeout, match="upgrade the package on this host"):
        gateway.flush(timeout=2)
    assert newer_version(f"SELECT count(*) FROM {LOG}") == [(1,)]
    assert gateway.runtime.services.spool.status()[:2] == (3, 0)
    assert "upgrade the package" in gateway.cli("doctor").output

    newer_version(
        "ALTER TABLE moved RENAME TO output_quality_rollups",
        f"UPDATE {VERSION_TABLE} SET version_num = '{revision}'",
    )
    assert [entry["event_type"] for entry in gateway.entries(None)] == ["llm.response"] * 4
    assert gateway.verify()["valid"]


def test_it_waits_though_the_newer_tables_would_take_its_entries(on_each_database, newer_version):
    gateway = on_each_database()
    gateway.log()
    gateway.flush()
    newer_version(f"UPDATE {VERSION_TABLE} SET version_num = 'newer'")
    gateway.log()
    wait_until(lambda: gateway.runtime.services.writer.failure)
    assert newer_version(f"SELECT count(*) FROM {LOG}") == [(1,)]


def test_no_entry_is_written_in_the_middle_of_a_migration(on_each_database, monkeypatch):
    old, new = on_each_database(), on_each_database()
    old.log()
    old.flush()

    def slow_migration(config, revision):
        connection = config.attributes["connection"]
        connection.exec_driver_sql("CREATE TABLE step_one (id INTEGER)")  # MySQL commits here
        old.log()
        threading.Event().wait(1)
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = 'newer'")
        heads.append(log_store.read_head(connection).sequence)

    heads = []
    monkeypatch.setattr("alembic.command.upgrade", slow_migration)
    with new.runtime.database.write() as connection:
        migrate.upgrade(connection)
    wait_until(lambda: "upgrade the package" in (old.runtime.services.writer.failure or "  ")[1])
    assert heads == [1]
    assert old.runtime.services.spool.status().waiting == 1


def test_a_writer_of_0_2_cannot_read_the_head_and_so_waits_too(
    database_url, on_each_database, newer_version, tmp_path
):
    settings = format_2.restore(database_url, tmp_path)
    as_it_begins_each_batch = "SELECT sequence, hmac FROM output_quality_chain_head"
    assert newer_version(as_it_begins_each_batch)
    assert on_each_database(**settings).cli("upgrade").exit_code == 0
    with pytest.raises(sa.exc.DBAPIError, match="hmac"):
        newer_version(as_it_begins_each_batch)
