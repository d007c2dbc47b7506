from contextlib import ExitStack
from datetime import timedelta

import pytest
import sqlalchemy as sa

from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage.connections import database, servers
from flask_output_quality.storage.log import log_store
from tests.support.waiting import wait_until


@pytest.mark.slow
def test_a_writer_that_vanished_in_mid_statement_does_not_stop_the_others(
    make_gateway, postgresql, monkeypatch
):
    monkeypatch.setattr(servers, "STRANDED_AFTER", timedelta(0))
    url = postgresql.new_database()
    gateway = make_gateway(OUTPUT_QUALITY_DATABASE_URI=url)
    assert gateway.verify()["valid"]
    vanished = sa.create_engine(url, poolclass=sa.NullPool).raw_connection()
    # A statement with no end marker after it: the server keeps its lock and waits for the rest.
    wire = vanished.driver_connection.pgconn
    wire.enter_pipeline_mode()
    wire.send_query_params(b"UPDATE output_quality_chain_head SET sequence = sequence", None)
    wire.send_flush_request()
    wire.flush()
    wait_until(lambda: wire.consume_input() or not wire.is_busy())

    gateway.runtime.services.writer.failure = (0.0, "as after a wait for that lock")
    gateway.log()
    gateway.flush(timeout=20)
    assert gateway.verify()["entries"] == 1
    vanished.invalidate()


@pytest.mark.slow
def test_on_mysql_a_writer_that_fell_silent_does_not_stop_the_others(
    make_gateway, mariadb, monkeypatch
):
    url = mariadb.new_database()
    gateway = make_gateway(OUTPUT_QUALITY_DATABASE_URI=url)
    assert gateway.verify()["valid"]
    silent = database.Database.at(url)
    with pytest.raises(DatabaseUnavailable), ExitStack() as transaction:
        with monkeypatch.context() as patch:
            patch.setattr(servers, "IDLE_SECONDS", 3)
            log_store.lock_head(transaction.enter_context(silent.write()))
        gateway.log()
        gateway.flush(timeout=60)
    silent.close()
    assert gateway.verify()["entries"] == 1


@pytest.mark.slow
def test_on_mysql_a_connection_that_has_written_may_idle_as_long_as_any(mariadb):
    ours = database.Database.at(mariadb.new_database())
    limit = sa.text("SELECT @@session.wait_timeout")
    with ours.write() as connection:
        assert connection.scalar(limit) == servers.IDLE_SECONDS
    with ours.read() as connection:
        assert connection.scalar(limit) == connection.scalar(
            sa.text("SELECT @@global.wait_timeout")
        )
    ours.close()
