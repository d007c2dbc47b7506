"""A process that serves no requests writes its entries before it ends, or says what it leaves."""

import os
import subprocess
import sys

import pytest
import requests

from tests.support.gateway import chat_request
from tests.support.servers import ROOT, Server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

HOST = """
import multiprocessing, os, sys
from flask import Flask
from flask_output_quality import OutputQuality
from tests.support.gateway import SECRET_KEY

app = Flask(__name__)
app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_PROFILE="standard")
quality = OutputQuality(app)

def record():
    quality.record("When does it open?", "It opens at 7.")

def task(_=None):
    with app.app_context():
        record()

def in_one_context():
    app.app_context().push()
    record(), record(), record()
"""
WAYS_TO_END = {
    "a script": "in_one_context()",
    "a pool that is terminated": """
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(task, range(3))
""",
    "a child with one app context": """
multiprocessing.get_context("fork").Process(target=in_one_context).start()
""",
    "a fork for each job": """
for _ in range(3):
    if not os.fork():
        task(), os._exit(0)
    os.wait()
""",
}
CELERY = """
from celery import Celery, signals

folders = ("data_folder_in", "data_folder_out", "control_folder")
queue = Celery(broker="filesystem://", broker_transport_options=dict.fromkeys(folders, "queue"))
signals.worker_process_init.connect(lambda **_: app.app_context().push(), weak=False)

@queue.task(name="job")
def job():
    record()
    open(f"done-{os.getpid()}", "w").close()
"""


@pytest.fixture
def settings(tmp_path):
    return {
        "OUTPUT_QUALITY_DATABASE_URI": f"sqlite:///{tmp_path}/log.db",
        "OUTPUT_QUALITY_STATE_DIR": str(tmp_path / "state"),
    }


@pytest.fixture
def logged(make_gateway, settings, tmp_path):
    """As another host sees the log, which has no access to the spool."""
    elsewhere = make_gateway(**settings | {"OUTPUT_QUALITY_STATE_DIR": tmp_path / "other"})
    return lambda: len(elsewhere.entries())


def run(script, settings):
    command = [sys.executable, "-c", HOST + script]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("script", WAYS_TO_END.values(), ids=WAYS_TO_END)
def test_its_entries_are_written_first(script, settings, logged):
    assert "in the spool" not in run(script, settings)
    assert logged() == 3


def test_a_recycled_celery_worker_writes_its_entries_first(settings, logged, tmp_path):
    (tmp_path / "tasks.py").write_text(HOST + CELERY)
    (tmp_path / "queue").mkdir()
    options = {"cwd": tmp_path, "env": os.environ | settings | {"PYTHONPATH": str(ROOT)}}
    send = "from tasks import job; job.delay(); job.delay(); job.delay()"
    subprocess.run([sys.executable, "-c", send], check=True, **options)
    command = "-m celery -q -A tasks:queue worker --concurrency 1 --max-tasks-per-child 1"
    with subprocess.Popen([sys.executable, *command.split()], **options) as worker:
        try:
            wait_until(lambda: len(list(tmp_path.glob("done-*"))) == 3, timeout=120)
            wait_until(lambda: logged() == 3)
        finally:
            worker.terminate()


@pytest.mark.parametrize("way", ["a script", "a child with one app context", "a fork for each job"])
def test_it_says_how_many_it_leaves(way, settings):
    said = run(WAYS_TO_END[way], settings | {"OUTPUT_QUALITY_AUTO_MIGRATE": "false"})
    assert said.count("leaves 3 entries in the spool (the audit tables are missing") == 1
    assert settings["OUTPUT_QUALITY_STATE_DIR"] in said


def test_a_servers_worker_says_so_too(settings):
    settings["OUTPUT_QUALITY_AUTO_MIGRATE"] = "false"
    with Server("tests.support.gateway:create_app()", env=settings) as server:
        for _ in range(2):
            requests.post(f"{server.url}/v1/chat/completions", json=chat_request(), timeout=60)
        server.stop()
        assert "leaves 2 entries in the spool" in server.output()
