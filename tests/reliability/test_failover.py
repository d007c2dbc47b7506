"""The database goes back in time. What a host had committed is written again, or counted."""

import sqlite3
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

import pytest
import sqlalchemy as sa

from flask_output_quality._util.times import utc_now
from flask_output_quality.storage.schema import metadata
from flask_output_quality.storage.spool import receipts
from tests.storage.test_durability import TARGET, host, load_on, logged_ids, more_requests
from tests.support.database_servers import PostgreSQL, Replica
from tests.support.relay import Relay
from tests.support.servers import Server
from tests.support.waiting import wait_until


def notes(gateway):
    return [note["extra_metadata"] for note in gateway.entries("audit.entries_lost")]


@contextmanager
def forgotten(gateway):
    """Afterwards every table is as it was before, as when a backup is restored."""
    gateway.flush()
    with gateway.runtime.database.read() as connection:
        backup = {t: connection.execute(t.select()).all() for t in metadata.sorted_tables}
    yield
    with gateway.runtime.database.write() as connection:
        for table, rows in backup.items():
            connection.execute(table.delete())
            if rows:
                connection.execute(sa.insert(table).values(list(map(tuple, rows))))


@pytest.mark.slow
def test_a_failover_to_a_lagging_replica_loses_nothing_of_two_busy_hosts(make_gateway, tmp_path):
    with PostgreSQL() as primary, Relay(primary.new_database()) as address:
        hosts = [host(address.url, tmp_path / name) for name in ("a", "b")]
        with (
            Server(TARGET, "gunicorn", "-w", "2", "--preload", env=hosts[0]) as first,
            Server(TARGET, "gunicorn", "--threads", "3", env=hosts[1]) as second,
            ExitStack() as stack,
        ):
            auditor = make_gateway(**host(address.url, tmp_path / "c"))
            with load_on(first, second) as answered:
                more_requests(answered, 100)
                replica = stack.enter_context(Replica(primary))
                more_requests(answered, 200)
                primary.stop()
                address.point_at(replica.port)
                more_requests(answered, 100)  # it is still read-only
                replica.promote()
                more_requests(answered, 100)
            wait_until(lambda: len(auditor.entries()) == len(answered))
            assert logged_ids(auditor) == set(answered)
            assert [(n["reason"], n["count"]) for n in notes(auditor)] == [("rolled_back", 0)] * 2
            assert "has gone back to an earlier state" in second.output()
            auditor.quality.close()


def test_an_idle_host_notices_and_health_says_so(on_each_database):
    gateway = on_each_database()
    gateway.log(count=2)
    with forgotten(gateway):
        gateway.log(count=3)
        before = [entry["event_id"] for entry in gateway.entries()]
    wait_until(lambda: len(gateway.sql("SELECT 1 FROM output_quality_audit_log")) == 6)
    assert [entry["event_id"] for entry in gateway.entries()] == before
    assert notes(gateway) == [{"count": 0, "reason": "rolled_back", "written_again": 3}]
    assert gateway.get("/quality/metrics")["overall"]["event_count"] == 5
    assert gateway.verify()["valid"]
    assert "3 were written again and 0 are lost" in gateway.cli("doctor").output


def test_it_shows_after_a_restart_though_another_host_has_written_past_it(
    on_each_database, tmp_path
):
    first, other = on_each_database(), on_each_database(OUTPUT_QUALITY_STATE_DIR=tmp_path / "other")
    with forgotten(other):
        first.log(count=3, model="first")
        first.flush()
        first.quality.close()
    other.log(count=5, model="other")
    other.flush()
    restarted = on_each_database()
    wait_until(lambda: len(restarted.entries(model_id="first")) == 3)
    assert restarted.verify()["valid"]


def test_a_second_failover_takes_nothing_either(gateway):
    with forgotten(gateway):
        with forgotten(gateway):
            gateway.log(count=3)
            gateway.flush()
        wait_until(lambda: len(gateway.entries()) == 3)
    wait_until(lambda: len(gateway.entries()) == 3)
    assert sum(note["count"] for note in notes(gateway)) == 0
    assert gateway.verify()["valid"]


def test_what_cannot_be_written_again_is_counted(gateway, monkeypatch):
    with forgotten(gateway):
        with monkeypatch.context() as patch:
            patch.setattr(receipts, "COPIES_KEPT_SECONDS", 0)
            gateway.log(count=4)
            gateway.flush()
            gateway.runtime.services.rollbacks.check_now(30)
        gateway.set("output_scoring_timeout_ms", 900)
        gateway.log()
        gateway.flush()
    assert wait_until(lambda: notes(gateway)) == [
        {"count": 5, "reason": "rolled_back", "written_again": 1, "undone": {"config.changed": 1}}
    ]
    assert gateway.verify()["valid"]
    assert "It records the loss of 5 entries, and 1 rollback" in gateway.cli("verify").output


def test_pruned_entries_do_not_come_back(gateway):
    gateway.log(count=3, at=utc_now() - timedelta(days=9))
    gateway.flush()
    gateway.cli("prune", "--days", 5)
    with forgotten(gateway):
        gateway.log()
        gateway.flush()
    wait_until(lambda: notes(gateway) and len(gateway.entries()) == 1)
    assert gateway.get("/quality/metrics", period="month")["overall"]["event_count"] == 4


def test_receipts_are_bounded_and_a_count_beyond_them_is_a_minimum(gateway, monkeypatch):
    monkeypatch.setattr(receipts, "MOST_RECEIPTS", 2)
    monkeypatch.setattr(receipts, "COPIES_KEPT_BYTES", 1)
    with forgotten(gateway):
        for _ in range(5):
            gateway.log()
            gateway.flush()
        gateway.runtime.services.rollbacks.check_now(30)
        (path,) = gateway.runtime.folder.path.glob("receipts-*.db")
        with closing(sqlite3.connect(path)) as file:
            assert file.execute("SELECT count(*) FROM copies").fetchone() == (1,)
    assert wait_until(lambda: notes(gateway)) == [
        {"count": 1, "count_is_minimum": True, "reason": "rolled_back", "written_again": 1}
    ]


def test_damaged_receipts_hold_up_nothing_and_are_begun_again(gateway):
    gateway.log()
    gateway.flush()
    next(gateway.runtime.folder.path.glob("receipts-*.db")).write_bytes(b"garbage " * 600)
    gateway.runtime.services.rollbacks.check_now(30)
    with forgotten(gateway):
        gateway.log()
        gateway.flush()
    wait_until(lambda: len(gateway.entries()) == 2)
