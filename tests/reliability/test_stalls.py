"""A database that neither answers nor hangs up takes no thread from the host."""

import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests
import sqlalchemy as sa

from flask_output_quality.storage.connections.watchdog import BATCH, current_watch
from tests.support.gateway import API, bearer, chat_request
from tests.support.relay import Relay
from tests.support.servers import ROOT, Server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

PLAIN = "tests.support.gateway:create_app()"
SHARING = "tests.support.served_host:create_app_with_its_own_database()"
# A request held by the database would wait for 5 seconds or more. The soak benchmark has the times.
NOT_HELD = 4


def admin(server, path, timeout=30, **options):
    headers = bearer(role="quality_admin")
    return requests.get(server.url + API + path, headers=headers, timeout=timeout, **options)


def chat(server):
    url = f"{server.url}/v1/chat/completions"
    assert requests.post(url, json=chat_request(), timeout=NOT_HELD).status_code == 200


def checks(server):
    report = admin(server, "/quality/health", NOT_HELD).json()
    return {check["name"]: check for check in report["checks"]}


def logged(server):
    reply = admin(server, "/quality/metrics")
    return reply.ok and reply.json()["overall"]["event_count"]


def settings(tmp_path, **more):
    return {
        "OUTPUT_QUALITY_STATE_DIR": str(tmp_path / "state"),
        "OUTPUT_SCORING_TIMEOUT_MS": "30000",
        "OUTPUT_QUALITY_ALERT_CRON": "",
    } | more


@pytest.mark.parametrize(
    ("kind", "target", "workers"),
    [
        ("postgresql", PLAIN, "--threads 2"),
        ("postgresql", PLAIN, "-k sync"),
        ("postgresql", PLAIN, "-k gevent --preload"),
        ("postgresql", SHARING, "-k gevent"),
        ("mariadb", SHARING, "--threads 2"),
    ],
)
def test_chat_and_health_answer_while_the_database_is_stalled(
    request, tmp_path, kind, target, workers
):
    with Relay(request.getfixturevalue(kind).new_database()) as relay:
        name = "OUTPUT_QUALITY_DATABASE_URI" if target == PLAIN else "SQLALCHEMY_DATABASE_URI"
        env = settings(tmp_path, **{name: relay.url})
        with Server(target, "gunicorn", *workers.split(), env=env) as server:
            chat(server)
            wait_until(lambda: logged(server) == 1)
            relay.stall()
            paths = ["/quality/prometheus", "/quality/health", "/quality/metrics"] * 4
            with ThreadPoolExecutor(len(paths)) as pool:
                scrapes = pool.map(lambda path: admin(server, path, NOT_HELD), paths)
                for _ in range(3):
                    chat(server)
                scrapes = list(scrapes)
            assert [scrape.status_code for scrape in scrapes] == [200, 200, 503] * 4
            assert "output_quality_database_up 0.0" in scrapes[0].text
            assert checks(server)["database"]["status"] == "failing"
            relay.resume()
            wait_until(lambda: logged(server) == 4)
            assert "Traceback" not in server.output()


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_connections_that_stay_silent_for_good_are_given_up(
    request, make_gateway, monkeypatch, kind
):
    monkeypatch.setattr("flask_output_quality.storage.connections.watchdog.CONNECT_SECONDS", 1)
    with Relay(request.getfixturevalue(kind).new_database()) as relay:
        gateway = make_gateway(OUTPUT_QUALITY_DATABASE_URI=relay.url)
        wait_until(lambda: gateway.call("/quality/metrics").status_code == 200)
        relay.strand_open_connections()
        gateway.log(count=2)
        gateway.flush()
        wait_until(lambda: gateway.call("/quality/metrics").status_code == 200)
        assert len(gateway.entries()) == 2
        gateway.quality.close()


def test_a_read_of_the_writers_that_stays_silent_is_given_up_like_a_write(
    make_gateway, postgresql, monkeypatch
):
    def hurry():
        """Spares the test the half minute."""
        for watch in list(database.watchdog._watches.get()):
            watch.waited += 2 * (watch.is_connected and watch.waited > 0.5)

    def read_for_alerts(drafts):
        with database.read() as connection:
            if not timeouts:
                timeouts.append(current_watch().timeout)
                relay.strand_open_connections()
            connection.exec_driver_sql("SELECT 1")

    timeouts = []
    with Relay(postgresql.new_database()) as relay:
        gateway = make_gateway(OUTPUT_QUALITY_DATABASE_URI=relay.url)
        database, services = gateway.runtime.database, gateway.runtime.services
        monkeypatch.setattr(services.writer, "_on_written", read_for_alerts)
        gateway.log()
        services.start()
        wait_until(lambda: timeouts)
        assert timeouts == [BATCH.timeout]
        gateway.log()
        wait_until(lambda: hurry() or not services.spool.status().waiting, timeout=60)
        gateway.quality.close()


def test_a_locked_table_holds_one_thread_and_a_healthy_database_refuses_nobody(
    postgresql, tmp_path
):
    url = postgresql.new_database()
    env = settings(tmp_path, OUTPUT_QUALITY_DATABASE_URI=url)
    other = sa.create_engine(url, poolclass=sa.NullPool)
    with (
        Server(PLAIN, "gunicorn", "--threads", "3", env=env) as server,
        ThreadPoolExecutor(20) as pool,
    ):
        chat(server)
        wait_until(lambda: logged(server) == 1)
        paths = ["/quality/alerts"] * 17 + ["/audit/export"] * 3
        assert {r.status_code for r in pool.map(lambda path: admin(server, path), paths)} == {200}

        with other.begin() as connection:
            connection.exec_driver_sql("LOCK TABLE output_quality_audit_log")
            reads = [pool.submit(admin, server, "/quality/events") for _ in range(9)]
            wait_until(lambda: sum(read.done() for read in reads) == 8, timeout=15)
            chat(server)
            assert checks(server)["database"]["status"] == "warning"
        replies = [read.result() for read in reads]
        assert sorted(reply.status_code for reply in replies) == [200] + [503] * 8
        assert {reply.json().get("error") for reply in replies} == {None, "busy"}


def test_under_gevent_a_reader_of_the_hosts_sqlite_file_freezes_nothing(tmp_path):
    env = settings(tmp_path, SQLALCHEMY_DATABASE_URI=f"sqlite:///{tmp_path}/host.db")
    with Server(SHARING, "gunicorn", "-k", "gevent", env=env) as server:
        wait_until(lambda: logged(server) is not False)
        with closing(sqlite3.connect(tmp_path / "host.db", isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM sqlite_master").fetchall()
            for _ in range(10):  # for several of the writer's tries
                chat(server)
                assert requests.get(f"{server.url}/read", timeout=NOT_HELD).ok
                time.sleep(0.1)
            wait_until(lambda: checks(server)["database"]["status"] == "warning")
        wait_until(lambda: logged(server) == 10)


WATCH_A_BACKLOG = """
from gevent import monkey; monkey.patch_all()
import gevent
from flask_output_quality.audit.entry import Draft
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.storage.spool.file import BATCH_ENTRIES
from tests.support.gateway import create_app

services = create_app().extensions["output_quality"].services
services.spool.put([Pending(Draft.note("test", {})) for _ in range(3 * BATCH_ENTRIES)])
writer, seen = gevent.spawn(services.writer.drain), set()
while not writer.dead:
    seen.add(services.spool.status().waiting // BATCH_ENTRIES)
    gevent.sleep(0)
print(*seen)
"""


def test_under_gevent_other_work_goes_on_while_a_backlog_is_written(tmp_path):
    command, env = [sys.executable, "-c", WATCH_A_BACKLOG], os.environ | settings(tmp_path)
    batches_left = subprocess.check_output(command, cwd=ROOT, env=env, text=True).split()
    assert {"1", "2"} <= set(batches_left)


def test_a_workers_only_thread_does_not_wait_behind_a_write_lock(gateway):
    gateway.get("/quality/metrics")
    path = gateway.runtime.folder.embedded_database
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        gateway.log()
        began = time.monotonic()
        assert gateway.get("/quality/metrics")["overall"]["event_count"] == 0
        assert time.monotonic() - began < NOT_HELD
        setting, headers = f"{API}/config/output_scoring_timeout_ms", bearer(role="quality_admin")
        put = gateway.client.put(setting, json={"value": 9}, headers=headers)
        assert put.json["error"] == "busy"
    assert len(gateway.entries()) == 1


def test_a_second_export_waits_its_turn_and_a_dropped_one_gives_it_back(gateway):
    gateway.log(count=300)

    def export():
        served = {"wsgi.multithread": True}
        headers = bearer(role="quality_admin")
        return gateway.client.get(f"{API}/audit/export", headers=headers, environ_overrides=served)

    gateway.flush()
    with export() as unread:
        refused = export()
        assert (unread.status_code, refused.json["error"]) == (200, "busy")
        assert refused.headers["Retry-After"] == "1"
    with export() as next_one:
        assert len(next_one.text.splitlines()) == 300
