"""Cases go from a gateway's log, through a file, to a real server."""

import json
import socket
import threading
import time

import pytest
from click.testing import CliRunner
from flask import Flask, request

from flask_output_quality.offline.cli import main
from tests.support import wire
from tests.support.hosts import Relay
from tests.support.servers import serving

POLICY = "Refunds reach your card within 5 working days. Delivery costs 12 dollars."
SAYS = {
    "good": "Your refund will reach your card within 5 working days.",
    "bad": "Your refund will reach your card within 19 working days.",
}


@pytest.fixture
def server():
    """`statuses` are its answers to the first requests."""
    app, lock = Flask("upstream"), threading.Lock()
    app.statuses, app.asked, app.busy, app.most_busy = [], [], 0, 0

    @app.post("/v1/chat/completions")
    def answer():
        with lock:
            app.asked.append(request.json | {"key": request.headers.get("Authorization")})
            status = app.statuses.pop(0) if app.statuses else 200
            app.busy += 1
            app.most_busy = max(app.most_busy, app.busy)
        time.sleep(0.01)
        with lock:
            app.busy -= 1
        if status != 200:
            return {"error": "not now"}, status
        return wire.chat_reply(SAYS[request.json["model"]])

    with serving(app) as app.url:
        yield app


@pytest.fixture
def replay(tmp_path, server):
    def run(text, *options, url=None):
        (tmp_path / "cases.jsonl").write_text(text)
        arguments = ["replay", str(tmp_path / "cases.jsonl"), "--url", url or f"{server.url}/v1"]
        return CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)

    return run


def cases(count=6, said="good", **more):
    messages = [{"role": "user", "content": "When will my refund reach my card?"}]
    case = {"request": {"model": "good", "messages": messages}, "response": SAYS[said]}
    return (json.dumps(case | {"context": POLICY} | more) + "\n") * count


def test_exported_faults_fail_on_the_bad_model_and_pass_on_the_good(make_gateway, replay, server):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="flagged", OUTPUT_SCORING_PROFILE=None)
    asked = {"prompt": "When will my refund reach my card?", "context": POLICY, "model_id": "bad"}
    event_id = gateway.record(response=SAYS["bad"], **asked).event_id
    gateway.get(f"/quality/events/{event_id}/note", method="PUT", json={"text": "It is 5."})
    exported = gateway.call("/quality/cases", flagged=True, subject="refunds").text

    bad, good = replay(exported), replay(exported, "--model", "good", "--api-key", "k")
    assert (bad.exit_code, good.exit_code) == (1, 0)
    assert "hallucination" in bad.stdout and "It is 5." in bad.stdout
    assert server.asked[1] == {
        "model": "good",
        "key": "Bearer k",
        "messages": [
            {"role": "system", "content": POLICY},
            {"role": "user", "content": asked["prompt"]},
        ],
    }
    assert gateway.call("/quality/cases", claims={"role": "quality_viewer"}).status_code == 403


def test_a_case_keeps_roles_tools_and_the_model_of_any_format(make_gateway):
    relay = Relay(make_gateway, OUTPUT_QUALITY_STORE_CONTENT="all")
    relay.quality.redactor(lambda text: text.replace("Ada", "[name]"))
    schema = {"type": "object", "properties": {"id": {"type": "integer"}}}
    use = {"type": "tool_use", "id": "t1", "name": "order", "input": {"id": 7}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "shipped"}
    turns = [("user", "Ada's order?"), ("assistant", [use]), ("user", [result])]
    asked = {
        "model": "claude",
        "system": "Be brief.",
        "tools": [{"name": "order", "description": "For Ada", "input_schema": schema}],
        "messages": [{"role": role, "content": content} for role, content in turns],
    }
    relay.send(wire.dump(wire.chat_reply("It has shipped.")), wire.dump(asked), "/v1/messages")
    case = json.loads(relay.gateway.call("/quality/cases").text)

    sent = case["request"]
    system, user, assistant, tool = sent["messages"]
    assert (sent["model"], case["response"]) == ("claude", "It has shipped.")
    assert sent["tools"][0]["function"] == {
        "name": "order",
        "description": "For [name]",
        "parameters": schema,
    }
    assert (system["role"], user) == ("system", {"role": "user", "content": "[name]'s order?"})
    [call] = assistant["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"id": 7}
    assert tool == {"role": "tool", "tool_call_id": call["id"], "content": "shipped"}


def test_worse_replies_fail_however_many_faults_are_allowed(replay, server):
    result = replay(
        cases(12), "--model", "bad", "--max-failing", "1", "--concurrency", "3", "--json"
    )
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (1, "worse")
    assert server.most_busy <= 3


def test_a_flag_that_a_reviewer_overruled_is_no_fault(replay):
    labels = {"hallucination": True, "groundedness": True}
    assert replay(cases(2, "bad", labels=labels), "--model", "bad").exit_code == 0


def test_a_busy_server_is_asked_again(replay, server):
    server.statuses += [429, 503]
    assert (replay(cases(2)).exit_code, len(server.asked)) == (0, 4)


def test_finished_work_is_kept_when_the_server_fails(replay, server, tmp_path):
    server.statuses += [200, 200, *[500] * 100]
    result = replay(cases(40), "--concurrency", "1", "--retries", "0")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "line 3: the server answered 500" in result.stderr and "2 replies kept" in result.stderr
    assert len(server.asked) < 20

    server.statuses.clear()
    server.asked.clear()
    assert (replay(cases(40)).exit_code, len(server.asked)) == (0, 38)
    assert [path.name for path in tmp_path.iterdir()] == ["cases.jsonl"]


def test_a_file_that_is_cut_off_is_named_and_the_rest_is_done(replay, tmp_path):
    result = replay(cases(3)[:-40], "-o", str(tmp_path / "out.jsonl"))
    assert result.exit_code == 2
    assert "line 3" in result.stderr and "cut off" in result.stderr
    done = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [case["replayed"]["response"] for case in done] == [SAYS["good"]] * 2


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [("", 200, "empty"), ('{"prompt": "Hi"}', 200, "`request`"), (cases(), 401, "--api-key")],
)
def test_what_cannot_be_used_is_no_verdict(replay, server, text, status, cause):
    server.statuses += [status] * 10
    result = replay(text)
    assert (result.exit_code, result.stdout, cause in result.stderr) == (2, "", True)


def test_a_server_that_is_not_there_is_named(replay):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        result = replay(cases(), "--retries", "0", url=url)
    assert (result.exit_code, "refused" in result.stderr) == (2, True)


def test_a_footer_that_was_accepted_is_no_fault_in_a_replay(make_gateway, replay, monkeypatch):
    footer = "Questions? Call Norvik Care on 0800 555 019."
    for model, text in SAYS.items():
        monkeypatch.setitem(SAYS, model, f"{text}\n\n{footer}")
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record("When will my refund reach my card?", SAYS["bad"], context=POLICY, org_id="acme")
    assert replay(gateway.call("/quality/cases").text, "--model", "good").exit_code == 1
    gateway.set("output_accepted_text", [footer], org_id="acme")
    exported = gateway.call("/quality/cases").text
    assert [replay(exported, "--model", model).exit_code for model in SAYS] == [0, 1]
