"""The service's routes and start-up errors, with no model."""

import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from flask_output_quality.nli_server.app import MAX_BODY_BYTES, MAX_PAIRS, create_app
from flask_output_quality.offline.cli import main
from flask_output_quality.scoring.nli_client import Entailment

PAIR = {"premise": "a", "hypothesis": "a"}


class Equality:
    def judge(self, pairs):
        return [Entailment(float(a == b), float(a != b), 0.0) for a, b in pairs]


@pytest.fixture
def client():
    return create_app(Equality()).test_client()


def test_a_batch_is_answered_in_order(client):
    reply = client.post("/nli/batch", json={"pairs": [PAIR | {"premise": "b"}, PAIR]})
    assert [result["entailment"] for result in reply.json["results"]] == [0, 1]


def test_json_is_read_whatever_the_content_type(client):
    reply = client.post("/nli", data='{"premise": "", "hypothesis": ""}')
    assert reply.json == {"entailment": 1, "neutral": 0, "contradiction": 0}


@pytest.mark.parametrize(
    ("path", "sent", "status", "message"),
    [
        ("/nli", {"data": "{"}, 400, "not valid JSON"),
        ("/nli", {"data": "[" * 100_000}, 400, "not valid JSON"),
        ("/nli", {"json": []}, 400, "must be an object"),
        ("/nli", {"json": {"premise": "a"}}, 400, '"hypothesis"'),
        ("/nli", {"data": b" " * (MAX_BODY_BYTES + 1)}, 413, "8 MiB"),
        ("/nli/batch", {"json": PAIR}, 400, '"pairs"'),
        ("/nli/batch", {"json": {"pairs": [PAIR, PAIR | {"premise": 1}]}}, 400, "pairs[1]"),
        ("/nli/batch", {"json": {"pairs": [PAIR] * (MAX_PAIRS + 1)}}, 413, "at most 64"),
        ("/health", {}, 405, "not allowed"),
        ("/elsewhere", {}, 404, "not found"),
    ],
)
def test_errors_are_json_and_name_the_cause(client, path, sent, status, message):
    reply = client.post(path, **sent)
    assert (reply.status_code, set(reply.json)) == (status, {"error", "message"})
    assert message in reply.json["message"]


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve-nli", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1
    assert "in use" in result.stderr
    assert "--port" in result.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = CliRunner().invoke(main, ["serve-nli", "--port", "0"])
    assert result.exit_code == 1
    assert "nli extra (torch is not installed)" in result.stderr


def test_nothing_else_imports_torch():
    code = "import sys, flask_output_quality.offline.cli; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
