"""The demo, run as `make demo` runs it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import requests

from tests.support.database_servers import require
from tests.support.servers import ROOT

DEMO = [sys.executable, "-m", "example_app.demo", "--days", "3"]


def options(tmp_path, **environment):
    return {"cwd": ROOT, "text": True, "env": os.environ | {"TMPDIR": str(tmp_path)} | environment}


def test_once_reports_and_leaves_nothing_behind(tmp_path):
    real_log = {"OUTPUT_QUALITY_DATABASE_URI": f"sqlite:///{tmp_path}/real.db"}
    done = subprocess.run(
        [*DEMO, "--once", "--port", "0"], capture_output=True, **options(tmp_path, **real_log)
    )
    assert (done.returncode, done.stderr) == (0, "")
    ranking = re.findall(r"^  (\S+) +0\.\d{3} ", done.stdout, re.MULTILINE)
    assert sorted(ranking[:2]) == ["atlas-large", "scripted-careful"]
    assert re.search(r"signature verified\n.*regression_detected.*atlas-mini fell", done.stdout)
    assert re.search(r"Valid: [\d,]+ entries", done.stdout)
    assert list(tmp_path.iterdir()) == []


def test_its_curl_lines_work_when_pasted_and_ctrl_c_ends_it(tmp_path):
    require(shutil.which("curl"), "curl")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*DEMO, "--port", "0"], **pipes, **options(tmp_path)) as demo:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = demo.stdout.readline()
                assert line, demo.stderr.read()
                printed += line
            pasted = re.search(r"another terminal\n(.*?)\n\n", printed, re.DOTALL)[1]
            answers = subprocess.run(["sh", "-e"], input=pasted, capture_output=True, text=True)
            metrics, alerts, chat = map(json.loads, answers.stdout.splitlines())
            assert metrics["coverage"]["skipped"] > 0
            assert "atlas-mini" in {alert["data"]["group_value"] for alert in alerts["open_alerts"]}
            assert chat["choices"][0]["message"]["content"]
            link = re.search(r"Dashboard: (\S+/admin/quality/)\n", printed)[1]
            assert requests.get(link).status_code == 200
            demo.send_signal(signal.SIGINT)
            assert (demo.wait(60), demo.stderr.read()) == (0, "")
        finally:
            demo.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([*DEMO, "--port", port], capture_output=True, **options(tmp_path))
    assert done.returncode == 1
    assert f"port {port} is not free" in done.stderr
