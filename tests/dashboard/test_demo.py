"""The demo, run as `make demo` runs it."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from flask_output_quality.offline.cli import main
from tests.support.database_servers import require
from tests.support.servers import ROOT

pytestmark = pytest.mark.slow

DEMO = [sys.executable, "-m", "example_app.demo"]


def options(tmp_path, **environment):
    return {"cwd": ROOT, "text": True, "env": os.environ | {"TMPDIR": str(tmp_path)} | environment}


def test_once_reports_and_leaves_nothing_behind(tmp_path):
    real_log = {"OUTPUT_QUALITY_DATABASE_URI": f"sqlite:///{tmp_path}/real.db"}
    done = subprocess.run(
        [*DEMO, "--once", "--port", "0", "--days", "3"],
        capture_output=True,
        **options(tmp_path, **real_log),
    )
    assert (done.returncode, done.stderr) == (0, "")
    ranking = re.findall(r"^  \d +(\S+) +[\d.]+% ", done.stdout, re.MULTILINE)
    assert ranking.index("scripted-careful") < ranking.index("atlas-mini")
    assert re.search(r"signature verified\n.*regression_detected.*atlas-mini fell", done.stdout)
    assert re.search(r"Valid: [\d,]+ entries", done.stdout)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    """What a running demo has printed. Ctrl-C must then end it, and leave nothing behind."""
    folder = tmp_path_factory.mktemp("demo")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*DEMO, "--port", "0"], **pipes, **options(folder)) as demo:
        try:
            text = ""
            while "Ctrl-C" not in text:
                line = demo.stdout.readline()
                assert line, demo.stderr.read()
                text += line
            yield text
            demo.send_signal(signal.SIGINT)
            assert (demo.wait(60), demo.stderr.read()) == (0, "")
        finally:
            demo.kill()
    assert list(folder.iterdir()) == []


@pytest.fixture
def tab(printed, visit):
    tab = visit(re.search(r"Dashboard: (\S+)/admin/quality/\n", printed)[1])
    tab.paste(re.search(r"with this token:\s+(\S+)", printed)[1])
    return tab.settled()


def test_its_curl_lines_work_when_pasted(printed):
    require(shutil.which("curl"), "curl")
    pasted = re.search(r"another terminal\n(.*?)\n\n", printed, re.DOTALL)[1]
    answers = subprocess.run(["sh", "-e"], input=pasted, capture_output=True, text=True)
    metrics, found, chat = map(json.loads, answers.stdout.splitlines())
    assert metrics["coverage"]["skipped"] > 0
    causes = {incident["group_value"] for incident in found["incidents"]}
    assert causes == {"atlas-mini", "atlas-cloud", "heron-8b", "v7"}
    assert chat["choices"][0]["message"]["content"]


def test_the_overview_leads_to_each_of_its_faults_in_one_click(tab):
    def line(words):
        return tab.banner.get_by_role("link", name=re.compile(words))

    tab.follow(line('"atlas-mini": .* fell from'))
    expect(tab.rows).to_contain_text(["atlas-mini"] * 25)
    tab.back().follow(line('"atlas-cloud": .* calls failed.*ended'))
    expect(tab.rows.first).to_contain_text("Failed")
    tab.back().follow(line('"prompt_version:v7": the share of refusals rose'))
    expect(tab.rows.first).to_contain_text("Refused")
    tab.back().follow(line('"heron-8b": .* failed the check "repetition"'))
    tab.follow(tab.rows.first.get_by_role("link"))
    expect(tab.panel("Findings")).to_contain_text("The reply repeats itself")
    tab.back().back().follow(tab.link("worse than v6"))
    expect(tab.banner).to_contain_text("The change hurt.")


def test_from_the_banner_to_a_subject_its_conversation_and_a_replay(tab, printed, tmp_path):
    tab.follow(tab.banner.get_by_role("link", name=re.compile('"atlas-mini": .* fell from')))
    tab.follow(tab.panel("What the failures share").get_by_role("link", name="Subject: refund"))
    tab.follow(tab.rows.first.get_by_role("link"))
    tab.follow(tab.link("Read the whole conversation"))
    expect(tab.page.locator(".timeline > li")).to_have_count(3)
    expect(tab.page.locator(".timeline > .is-low")).to_contain_text("refund")
    with tab.page.expect_download() as download:
        tab.button("Export cases").click()
    download.value.save_as(tmp_path / "cases.jsonl")

    commands = re.findall(r"output-quality (replay .*)\\\n(.*)", printed)
    with contextlib.chdir(tmp_path):
        bad, good = (CliRunner().invoke(main, " ".join(lines)) for lines in commands)
    assert (bad.exit_code, good.exit_code) == (1, 0), bad.output + good.output


def test_its_banner_follows_the_filters(tab):
    tab.choose("Model", "atlas-mini").choose("Organisation", "larkspur-bank")
    expect(tab.banner).to_contain_text('Model "atlas-mini"')
    tab.choose("Model", "atlas-large")
    expect(tab.page.locator(".view")).not_to_contain_text("atlas-mini")


def test_its_agent_is_shown_turn_by_turn(tab):
    tab.go("Replies").choose("Model", "scripted-hasty").choose("Feature", "order-agent")
    tab.follow(tab.rows.first.get_by_role("link"))
    speakers = ["System", "User", "Assistant calls get_order", "Result of get_order"]
    expect(tab.page.locator(".prompt-text h3")).to_have_text(speakers)


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([*DEMO, "--port", port], capture_output=True, **options(tmp_path))
    assert done.returncode == 1
    assert f"port {port} is not free" in done.stderr
