"""Every entry arrives exactly once, whatever is killed, full or down."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import requests

from flask_output_quality import FlushTimeout
from flask_output_quality.storage.spool.queue import Spool
from tests.support.database_servers import PostgreSQL
from tests.support.gateway import chat_request
from tests.support.servers import Server
from tests.support.waiting import wait_until

TARGET = "tests.support.gateway:create_app()"
MOST_REQUESTS = 20_000


@contextmanager
def load_on(*servers):
    """Gives the ids of the requests that got their whole reply, as they do."""
    answered, numbers, stop = [], itertools.count(), threading.Event()

    def send(url):
        with requests.Session() as session:
            while not stop.is_set() and (number := next(numbers)) < MOST_REQUESTS:
                headers = {"X-Request-Id": str(number)}
                try:
                    reply = session.post(url, json=chat_request(), headers=headers, timeout=30)
                except requests.RequestException:
                    return
                assert reply.status_code == 200
                answered.append(str(number))

    with ThreadPoolExecutor(8) as pool:
        senders = [pool.submit(send, f"{s.url}/v1/chat/completions") for s in servers * 3]
        try:
            yield answered
        finally:
            stop.set()
    for sender in senders:
        sender.result()


def more_requests(answered, count):
    target = len(answered) + count
    wait_until(lambda: len(answered) >= target, timeout=120)


def logged_ids(gateway):
    ids = [entry["extra_metadata"]["quality"]["request_id"] for entry in gateway.entries()]
    assert len(ids) == len(set(ids)), "an entry arrived twice"
    assert gateway.verify()["valid"]
    return set(ids)


def host(url, folder):
    return {"OUTPUT_QUALITY_DATABASE_URI": url, "OUTPUT_QUALITY_STATE_DIR": str(folder)}


@pytest.mark.slow
def test_entries_survive_kill_9_of_every_worker_under_load(make_gateway, database_url, tmp_path):
    settings = host(database_url, tmp_path / "state")
    with (
        Server(TARGET, "gunicorn", "-w", "3", "--preload", env=settings) as server,
        load_on(server) as answered,
    ):
        more_requests(answered, 400)
        os.killpg(server.process.pid, signal.SIGKILL)
    assert logged_ids(make_gateway(**settings)) >= set(answered)


@pytest.mark.slow
def test_two_hosts_write_one_chain(make_gateway, database_url, tmp_path):
    hosts = [host(database_url, tmp_path / name) for name in ("a", "b")]
    with (
        Server(TARGET, "gunicorn", "-w", "2", "--preload", env=hosts[0]) as first,
        Server(TARGET, "gunicorn", "--threads", "3", env=hosts[1]) as second,
        load_on(first, second) as answered,
    ):
        more_requests(answered, 500)
    assert logged_ids(make_gateway(**host(database_url, tmp_path / "c"))) == set(answered)


@pytest.mark.slow
def test_postgresql_stops_and_comes_back_under_load(make_gateway, tmp_path):
    with PostgreSQL() as database:
        settings = host(database.new_database(), tmp_path / "state")
        with Server(TARGET, "gunicorn", "-w", "2", "--preload", env=settings) as server:
            with load_on(server) as answered:
                more_requests(answered, 200)
                database.stop()
                more_requests(answered, 1000)
                database.start()
                more_requests(answered, 100)
            assert server.stop() == 0
            assert "is not affected" not in server.output()
        # From another state folder: all must have been written before the server left.
        elsewhere = make_gateway(**settings | {"OUTPUT_QUALITY_STATE_DIR": tmp_path / "other"})
        assert logged_ids(elsewhere) == set(answered)
        elsewhere.quality.close()


def test_a_worker_starts_with_the_stored_settings_while_the_database_is_down(
    make_gateway, tmp_path
):
    folder, away = tmp_path / "volume", tmp_path / "away"
    folder.mkdir()
    settings = {
        "OUTPUT_QUALITY_DATABASE_URI": f"sqlite:///{folder}/db",
        "OUTPUT_SCORING_ENABLED": False,
    }
    earlier = make_gateway(**settings)
    earlier.set("output_scoring_enabled", True)
    earlier.quality.close()
    folder.rename(away)

    gateway = make_gateway(**settings)
    assert gateway.chat().status_code == 200
    assert gateway.call("/quality/metrics").json["error"] == "database_unavailable"
    assert "output_quality_database_up 0.0" in gateway.call("/quality/prometheus").text
    assert gateway.get("/quality/health")["status"] == "failing"
    with pytest.raises(FlushTimeout, match="unable to open"):
        gateway.flush(timeout=0.3)
    away.rename(folder)
    assert len(gateway.entries()) == 1


def test_a_crash_between_commit_and_clean_up_writes_nothing_twice(on_each_database, monkeypatch):
    gateway = on_each_database()
    gateway.log(count=3)
    with monkeypatch.context() as patch:
        patch.setattr(Spool, "remove", lambda self, batch: None)
        gateway.runtime.services.writer.drain()
    assert gateway.runtime.services.spool.status().waiting == 3
    assert len(gateway.entries()) == gateway.get("/quality/metrics")["overall"]["event_count"] == 3


def test_an_entry_that_the_database_refuses_holds_up_no_other(on_each_database, monkeypatch):
    gateway = on_each_database()
    log = "output_quality_audit_log"
    if gateway.runtime.database.kind == "sqlite":
        refuse = f"CREATE TRIGGER no_bad BEFORE INSERT ON {log} WHEN NEW.model_id = 'bad'"
        refuse += " BEGIN SELECT RAISE(ABORT, 'no'); END"
        relent = "DROP TRIGGER no_bad"
    else:
        refuse = f"ALTER TABLE {log} ADD CONSTRAINT no_bad CHECK (model_id <> 'bad')"
        relent = f"ALTER TABLE {log} DROP CONSTRAINT no_bad"
    monkeypatch.setattr("flask_output_quality.storage.spool.queue.RETRY_REFUSED_SECONDS", 0)
    gateway.sql(refuse)
    for model in ("a", "b", "bad", "c", "d"):
        gateway.log(model=model)
    assert [entry["model_id"] for entry in gateway.entries()] == ["a", "b", "c", "d"]
    assert "refused 1 entry." in gateway.cli("doctor").output
    gateway.sql(relent)
    wait_until(lambda: len(gateway.entries()) == 5)
    (note,) = gateway.entries("audit.entries_lost")
    assert note["extra_metadata"]["refused_event_id"] == gateway.entries()[-1]["event_id"]
    assert gateway.verify()["valid"]


def accounted_for(gateway):
    lost = sum(note["extra_metadata"]["count"] for note in gateway.entries("audit.entries_lost"))
    assert gateway.verify()["valid"]
    return len(gateway.entries()), lost


def test_past_the_spools_limit_requests_succeed_and_the_loss_enters_the_chain(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_SPOOL_MAX_BYTES=65_536, OUTPUT_QUALITY_AUTO_MIGRATE=False)
    assert {gateway.chat().status_code for _ in range(200)} == {200}
    assert gateway.runtime.services.spool.status().bytes <= 65_536
    gateway.cli("upgrade")
    kept, lost = accounted_for(gateway)
    assert kept + lost == 200
    assert min(kept, lost) > 0


def test_apps_that_share_a_state_folder_never_mix_their_entries(make_gateway, tmp_path):
    apps = [make_gateway(OUTPUT_QUALITY_DATABASE_URI=f"sqlite:///{tmp_path}/{n}") for n in "ab"]
    for name, gateway in zip("ab", apps, strict=True):
        gateway.log(model=name)
    assert [[entry["model_id"] for entry in app.entries()] for app in apps] == [["a"], ["b"]]
