"""The state folder is deleted, damaged, full or read-only under a running app."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import requests

from tests.support.database_servers import require
from tests.support.gateway import API, bearer, chat_request
from tests.support.servers import ROOT, Server
from tests.support.waiting import wait_until


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def settings(tmp_path, state):
    return {
        "OUTPUT_QUALITY_DATABASE_URI": f"sqlite:///{tmp_path}/log.db",
        "OUTPUT_QUALITY_STATE_DIR": str(state),
    }


@pytest.fixture
def backed_up(make_gateway, settings):
    """A gateway whose entries stay in the spool until `upgrade` is run."""
    gateway = make_gateway(**settings, OUTPUT_QUALITY_AUTO_MIGRATE=False)
    for _ in range(5):
        gateway.chat()
    return gateway


def notes(gateway):
    return [note["extra_metadata"] for note in gateway.entries("audit.entries_lost")]


def spool_health(gateway):
    return next(c for c in gateway.get("/quality/health")["checks"] if c["name"] == "spool")


def delete_folder(folder):
    """At one stroke. Deleted file by file, it would be mended before the last one is gone."""
    shutil.rmtree(folder.rename(folder.with_name("deleted")))


def overwrite(paths):
    """From another process: closing a file here would drop this one's locks on it."""
    script = "import sys\nfor name in sys.argv[1:]: open(name, 'wb').write(b'garbage ' * 600)"
    subprocess.run([sys.executable, "-S", "-c", script, *paths], check=True)


@pytest.mark.parametrize("pattern", ["", "*.sqlite3", "*-wal", "*-shm"])
def test_a_deleted_spool_loses_nothing_while_a_worker_has_it_open(backed_up, state, pattern):
    if pattern:
        next(state.glob(pattern)).unlink()
    else:
        delete_folder(state)
    backed_up.chat()
    backed_up.cli("upgrade")
    assert len(backed_up.entries()) == 6
    assert backed_up.verify()["valid"]
    assert spool_health(backed_up)["status"] == "warning"


def test_what_an_ended_worker_left_is_saved_from_a_deleted_spool(
    make_gateway, settings, backed_up, state
):
    backed_up.quality.close()
    other = make_gateway(**settings, OUTPUT_QUALITY_AUTO_MIGRATE=False)
    other.chat()
    delete_folder(state)
    other.cli("upgrade")
    assert len(other.entries()) == 6


def test_a_spool_overwritten_under_a_worker_is_set_aside_and_noted(backed_up, state):
    with backed_up.runtime.services.spool._disk._lock.get():  # the writer is between two reads
        overwrite(state.glob("spool-*"))
    backed_up.chat()
    backed_up.cli("upgrade")
    assert len(backed_up.entries()) == 6
    assert [note["reason"] for note in notes(backed_up)] == ["spool_damaged"]
    assert backed_up.verify()["valid"]


def test_a_spool_found_damaged_at_the_start_is_set_aside_and_noted(
    make_gateway, settings, backed_up, state
):
    backed_up.quality.close()
    overwrite(state.glob("spool-*"))
    gateway = make_gateway(**settings)
    gateway.chat()
    assert len(gateway.entries()) == 1
    assert notes(gateway) == [{"count": 0, "count_is_minimum": True, "reason": "spool_damaged"}]
    assert next(state.glob("*.damaged")).read_bytes().startswith(b"garbage")
    assert spool_health(gateway)["status"] == "warning"
    gateway.cli("erase", "--org", "acme")
    assert not list(state.glob("*.damaged*")), "it may hold kept text"


def test_garbled_rows_hold_up_no_other_and_are_counted(backed_up, state):
    with closing(sqlite3.connect(next(state.glob("*.sqlite3")))) as spool, spool:
        first = spool.execute("SELECT min(id) FROM entries").fetchone()[0]
        spool.execute("UPDATE entries SET draft = x'ff00' WHERE id = ?", [first])
        spool.execute(
            "UPDATE entries SET draft = replace(draft, 'toxicity_score', 'x') WHERE id = ?",
            [first + 1],
        )
    backed_up.cli("upgrade")
    assert len(backed_up.entries()) == 3
    assert sorted((n["reason"], n["count"]) for n in notes(backed_up)) == [
        ("refused", 1),
        ("spool_damaged", 1),
    ]


def test_a_log_deleted_with_the_folder_is_begun_again_with_a_note_and_the_same_key(
    make_gateway, state
):
    gateway = make_gateway(OUTPUT_QUALITY_STATE_DIR=state, SECRET_KEY=None, JWT_SECRET_KEY="k" * 32)
    gateway.log(count=4)
    gateway.flush()
    delete_folder(state)
    gateway.log()
    gateway.flush()
    newcomer = make_gateway(OUTPUT_QUALITY_STATE_DIR=state)
    assert len(newcomer.entries()) == 1
    assert notes(newcomer) == [{"count": 4, "reason": "log_deleted"}]
    assert newcomer.verify()["valid"]


def test_entries_that_have_left_the_spool_are_not_saved_into_the_next_one(backed_up, state):
    spool = backed_up.runtime.services.spool
    with spool._disk._lock.get():  # the writer has no turn in between
        spool.remove(spool.next_batch())
        delete_folder(state)
        assert spool.next_batch() == []


@pytest.mark.slow
def test_workers_start_and_log_on_a_read_only_folder(make_gateway, settings, state):
    make_gateway(**settings).flush()
    for path in (*state.iterdir(), state):
        path.chmod(0o500)
    # Root writes anywhere unless it gives up that right.
    as_a_user = []
    if os.geteuid() == 0:
        as_a_user = [require(shutil.which("setpriv"), "setpriv"), "--bounding-set=-dac_override"]
    target = "tests.support.gateway:create_app()"
    with Server(target, "gunicorn", env=settings, launcher=as_a_user) as server:

        def spool():
            reply = requests.get(
                f"{server.url}{API}/quality/health", headers=bearer(role="quality_admin")
            )
            return next(check for check in reply.json()["checks"] if check["name"] == "spool")

        for _ in range(3):
            assert requests.post(f"{server.url}/v1/chat/completions", json=chat_request()).ok
        assert spool()["status"] == "failing"
        elsewhere = make_gateway(**settings | {"OUTPUT_QUALITY_STATE_DIR": f"{state}-2"})
        wait_until(lambda: len(elsewhere.entries()) == 3)
        assert "They are not logged if this worker ends" in server.output()
        for path in (state, *state.iterdir()):
            path.chmod(0o700)
        wait_until(lambda: spool()["status"] == "ok")


ON_A_FULL_DISK = """
import resource, signal
from flask_output_quality.storage.spool import queue
from tests.support.gateway import chat_request, create_app

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
queue.MOST_IN_MEMORY = 4
client = create_app().test_client()
for limit in (resource.RLIM_INFINITY, 0, resource.RLIM_INFINITY):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for _ in range(10):
        assert client.post("/v1/chat/completions", json=chat_request()).status_code == 200
"""


@pytest.mark.slow
def test_a_full_disk_heals_and_what_memory_could_not_hold_is_counted(make_gateway, settings):
    command = [sys.executable, "-B", "-c", ON_A_FULL_DISK]
    run = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True)
    assert run.returncode == 0, run.stderr
    gateway = make_gateway(**settings)
    kept, lost = len(gateway.entries()), sum(note["count"] for note in notes(gateway))
    assert kept + lost == 30
    assert 0 < lost <= 6
    assert gateway.verify()["valid"]
