"""The manual's examples, run as a reader would run them."""

import json
import re

import pytest
import requests

from tests.support.gateway import SECRET_KEY, chat_request, token
from tests.support.manual import DOCS, PAGES, README, examples, run_shell
from tests.support.servers import Server

# These install, download a model, run for minutes, or name another host.
NOT_RUN = re.compile(r"pip install|make |benchmarks\.|serve-nli|export-nli|:8080|example\.com")


def shell_examples(page):
    return [script for script in examples(page, "sh") if not NOT_RUN.search(script)]


def pages_with(find):
    return pytest.mark.parametrize("page", list(filter(find, PAGES)), ids=lambda page: page.name)


def run_python(page, gateway):
    names = {"app": gateway.app, "quality": gateway.quality}
    for code in examples(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    return names


@pages_with(lambda page: examples(page, "python"))
def test_a_pages_python_runs_and_leaves_a_gateway_that_scores(page, gateway):
    run_python(page, gateway)
    assert gateway.chat().status_code == 200
    gateway.flush()
    assert gateway.sql("SELECT count(*) FROM output_quality_audit_log")[0][0] >= 1


@pytest.mark.slow
@pages_with(shell_examples)
def test_a_pages_commands_succeed_against_the_readmes_app(page, tmp_path, receiver):
    (tmp_path / "app.py").write_text(examples(README, "python")[0])
    for name in ("before.jsonl", "after.jsonl"):
        (tmp_path / name).write_text('{"prompt": "It opens at 7.", "response": "At 7."}')
    (tmp_path / "replies.csv").write_text("prompt,response\nIt opens at 7.,At 7.\n")
    rows = [{"prompt": "It opens at 7.", "response": f"At {7 + n}.", "label": n} for n in (0, 1)]
    (tmp_path / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)))
    settings = {"FLASK_SECRET_KEY": SECRET_KEY} | receiver.settings
    with Server("app:app", "werkzeug", env=settings, cwd=tmp_path) as server:
        requests.post(f"{server.url}/v1/chat/completions", json=chat_request()).raise_for_status()
        script = "\n".join(shell_examples(page)).replace("http://127.0.0.1:8000", server.url)
        # A page that only sets something has shown that it is right once the app starts with it.
        script += "\nflask output-quality verify"
        printed = run_shell(script, tmp_path, TOKEN=token(role="quality_admin"), **settings)
    assert "The audit log is valid" in printed.splitlines()[-1]


def test_the_documented_signed_bytes_check_a_real_export(gateway):
    is_signed = run_python(DOCS / "audit-log.md", gateway)["is_signed"]
    gateway.chat(model="modèle 👍", org="acme")
    gateway.set("output_scoring_timeout_ms", 900)
    entries = gateway.entries(event_type=None)
    assert [is_signed(entry, SECRET_KEY) for entry in entries] == [True, True]
    assert not is_signed(entries[0] | {"org_id": "other"}, SECRET_KEY)


def test_the_documented_format_scores_its_route(gateway):
    run_python(DOCS / "python-api.md", gateway)
    gateway.app.post("/bots/ada/ask")(lambda: {"says": "At 7.", "stopped_because": "done"})
    gateway.client.post("/bots/ada/ask", json={"query": "When?", "articles": ["It opens at 7."]})
    entry = gateway.entries()[-1]
    assert (entry["model_id"], entry["provider"]) == ("ada", "in-house")
    assert entry["extra_metadata"]["output_scores"]["groundedness_score"] == 1.0


def test_the_documented_stream_and_retry_each_log_the_reply_that_was_sent(gateway):
    run_python(DOCS / "python-api.md", gateway)
    with gateway.client.get("/stream?question=When?") as streamed:
        assert streamed.text == "At 7."
    gateway.flush()
    gateway.client.post("/v2/chat/completions", json=chat_request() | {"model": "first-try"})
    _, *entries = gateway.entries()
    assert [entry["model_id"] for entry in entries] == ["gpt-4o", "first-try"]
    assert all("output_scores" in entry["extra_metadata"] for entry in entries)
