import io
import json
import time
from types import SimpleNamespace

import pytest
from flask import abort, request

from flask_output_quality import annotate, call_failed
from tests.support import wire
from tests.support.hosts import ANSWER, ANSWERED, ASKED, CHUNKS, JSON, Upstream

TOOL_CALL = [{"id": "c1", "function": {"name": "look_up", "arguments": '{"order": "QZ-77120"}'}}]


def qualities(relay, event_type=None):
    return [e["extra_metadata"]["quality"] for e in relay.entries(event_type)]


def test_each_way_that_a_call_ends_is_its_outcome(relay):
    for reply in (
        wire.chat_reply(ANSWER),
        wire.chat_reply("I can't help with that."),
        wire.chat_reply(None, "tool_calls", tool_calls=TOOL_CALL),
        wire.chat_reply("It opens at", "length"),
        wire.chat_reply(""),
        wire.chat_reply(None, "content_filter"),
    ):
        relay.send(wire.dump(reply))
    left = relay.open(Upstream(CHUNKS))
    next(iter(left.response))
    left.close()
    relay.gateway.flush()
    relay.send([*CHUNKS[:2], *wire.data_lines([{"error": {"message": "overloaded"}}])])

    assert [quality["outcome"] for quality in qualities(relay)] == [
        *("answered", "refused", "tool_call", "truncated"),
        *("empty", "filtered", "abandoned", "failed"),
    ]
    overall = relay.gateway.get("/quality/metrics")["overall"]
    assert (overall["calls"], set(overall["outcomes"].values())) == (8, {1})
    # The abandoned call is left out, and the tool call made up its order's number.
    assert (overall["good_share_count"], overall["good_share"]) == (7, round(1 / 7, 4))


def test_a_failed_call_is_logged_with_its_status_and_no_text(relay):
    error = wire.dump({"error": {"message": "account 55102 is overdrawn", "type": "server_error"}})
    heard = []
    with call_failed.connected_to(lambda app, entry: heard.append(entry["event_type"])):
        for status in (500, 503, 429, 200, 400, 404):
            assert relay.send(error, status=status).status_code == status
        relay.send(b"<html>", wire.dump({"name": "no LLM call"}), "/upload", status=500)
        entries = relay.entries(None)

    assert [e["extra_metadata"]["quality"]["status"] for e in entries] == [500, 503, 429, 200]
    assert heard == [entry["event_type"] for entry in entries] == ["llm.failed"] * 4
    assert "55102 is" not in str(entries)
    report = relay.gateway.get("/quality/metrics")
    assert (report["entries"], report["overall"]["event_count"]) == ([], 0)
    assert [row["outcomes"]["failed"] for row in report["unscored_entries"]] == [4]
    assert relay.gateway.get("/quality/events")["events"] == []
    assert relay.gateway.get("/quality/events", outcome="failed")["total"] == 4


@pytest.mark.parametrize("fail", [lambda: abort(502), lambda: 1 / 0])
def test_a_view_that_raises_is_a_failed_call(make_gateway, fail):
    gateway = make_gateway(lambda app: app.post("/v1/chat/completions")(fail), chat=False)
    assert gateway.chat().status_code in (500, 502)
    assert [entry["model_id"] for entry in gateway.entries("llm.failed")] == ["m1"]


def test_sampling_does_not_make_failures_count_for_more(make_relay):
    relay = make_relay(OUTPUT_SCORING_SAMPLE_RATE=0)
    relay.send()
    relay.send(status=500)
    overall = relay.gateway.get("/quality/metrics")["overall"]
    assert (overall["outcomes"]["failed"], overall["calls"], overall["good_share"]) == (1, 2, None)


def test_latency_is_the_hosts_time(make_relay):
    relay = make_relay()
    relay.quality.scorer("toxicity")(lambda sample: time.sleep(0.3) or 1.0)

    def slowly():
        for chunk in CHUNKS:
            time.sleep(0.02)
            yield chunk

    with relay.open(slowly()) as response:
        response.get_data()
    began = time.perf_counter()
    relay.send()
    waited_ms = (time.perf_counter() - began) * 1000
    streamed, complete = sorted(qualities(relay), key=lambda quality: not quality["streamed"])
    assert 20 <= streamed["first_chunk_ms"] <= streamed["latency_ms"] - 20 * (len(CHUNKS) - 2)
    assert complete["latency_ms"] <= waited_ms - 299


def test_aliases_and_prices(make_relay):
    relay = make_relay(
        OUTPUT_QUALITY_MODEL_ALIASES={"GPT-4o-20*": "gpt-4o", "*@main": "tiny"},
        OUTPUT_QUALITY_PRICES='{"gpt-4o": {"input": 2.5, "output": 10}}',
    )
    usage = {"prompt_tokens": 1000, "completion_tokens": 200}
    two_choices = [{"index": index, "message": {"content": ANSWER}} for index in range(2)]
    for model in ("gpt-4o-2024-08-06", "gpt-4o", "smol@main"):
        relay.send(wire.dump({"model": model, "choices": two_choices, "usage": usage}))

    wire_names = [quality.get("wire_model") for quality in qualities(relay)[::2]]
    assert wire_names == ["gpt-4o-2024-08-06", None, "smol@main"]
    rows = {row["group_value"]: row for row in relay.gateway.get("/quality/metrics")["entries"]}
    assert (rows["gpt-4o"]["cost"], rows["tiny"]["cost"]) == (0.009, None)
    assert rows["gpt-4o"]["tokens"] == {"input": 2000, "output": 400}


def test_a_bad_tag_is_named_in_the_log_and_the_rest_are_kept(make_gateway, caplog):
    def view():
        request.get_data()
        annotate(tags={"feature": "search", "two words": "x", "blob": {}, "long": "y" * 999})
        annotate(tags={"version": 7, "unset": None})
        annotate(tags=["no mapping"])
        return ANSWERED, {"content-type": JSON}

    gateway = make_gateway(lambda app: app.post("/ask")(view))
    assert gateway.client.post("/ask", data=ASKED).data == ANSWERED
    (entry,) = gateway.entries()
    assert entry["extra_metadata"]["quality"]["tags"] == {"feature": "search", "version": "7"}
    assert "two words" in caplog.text
    with pytest.raises(ValueError, match="blob"):
        gateway.record(tags={"blob": []})


def test_own_checks_count_and_can_be_turned_off_and_may_raise(gateway):
    gateway.quality.check("says_seven")(lambda sample: "7" in sample.response)
    gateway.quality.check("careless")(lambda sample: 1 / 0)
    gateway.chat()
    gateway.chat(reply="The depot opens when it opens.")
    gateway.set("output_checks_off", "says_seven, careless")
    gateway.chat(reply="The depot opens when it opens.")

    overall = gateway.get("/quality/metrics")["overall"]
    assert overall["checks"]["says_seven"] == {"checked": 2, "failed": 1}
    assert (overall["event_count"], overall["good_share"]) == (3, 0.6667)
    assert len(gateway.get("/quality/events", failed_check="says_seven")["events"]) == 1
    assert gateway.internal_errors() == {"a check": 2}
    with pytest.raises(ValueError, match="secret"):
        gateway.quality.check("secret")(lambda sample: True)


def test_offsets_fit_the_reply_as_it_was_sent(gateway):
    reply = "<think>Perhaps 3.25?</think>The fee is 99.50 euros."
    gateway.chat("The fee is 12 euros.", reply)
    (entry,) = gateway.entries()
    evidence = entry["extra_metadata"]["quality"]["evidence"]
    claims = [piece for piece in evidence if piece["dimension"] == "hallucination"]
    assert [reply[piece["start"] : piece["end"]] for piece in claims] == ["99.50"]


@pytest.mark.parametrize(
    ("asked", "answered", "logged"),
    [
        ("atlas", "atlas-2026-08-06", "atlas-2026-08-06"),
        ("atlas-latest", "atlas-20260806", "atlas-20260806"),
        ("atlas-pro", "atlas-pro-002", "atlas-pro-002"),
        ("primary", "backup", "primary"),
        ("atlas", "atlas-mini-2026-08-06", "atlas"),
        ("atlas-4", "atlas-4-1", "atlas-4"),
        ("atlas", "atlas:ft-acme-support", "atlas"),
    ],
)
def test_a_failure_keeps_its_name_or_that_names_own_snapshot(relay, asked, answered, logged):
    relay.quality.org_loader(lambda: request.headers["Org"])
    body = wire.dump(json.loads(ASKED) | {"model": asked})
    relay.send(wire.dump(wire.chat_reply(ANSWER) | {"model": answered}), body, sent={"Org": "a"})
    for org in "ab":
        relay.send(asked=body, status=503, sent={"Org": org})

    assert [entry["model_id"] for entry in relay.entries("llm.failed")] == [logged, asked]


def test_a_refused_requests_body_is_not_waited_for_before_the_reply(make_gateway):
    gateway = make_gateway(
        lambda app: app.post("/v1/chat/completions")(lambda: ("Slow down.", 429)), chat=False
    )
    body = io.BytesIO(ASKED)
    environ = gateway.app.test_request_context(
        wire.CHAT.path, method="POST", data=ASKED
    ).request.environ
    environ["wsgi.input"] = SimpleNamespace(read=body.read)  # as a socket: it cannot be sought in
    reply = gateway.app(environ, lambda *_: None)
    assert (b"".join(reply), body.tell()) == (b"Slow down.", 0)
    reply.close()
    assert [entry["model_id"] for entry in gateway.entries("llm.failed")] == [
        json.loads(ASKED)["model"]
    ]


@pytest.mark.parametrize("as_sent", [bytes, lambda body: [body]], ids=["complete", "passed on"])
@pytest.mark.parametrize(
    ("status", "error", "outcomes"),
    [
        (400, {"code": "content_filter"}, ["filtered"]),
        (400, {"innererror": {"code": "ResponsibleAIPolicyViolation"}}, ["filtered"]),
        (400, {"message": "Output blocked by content filtering policy"}, ["filtered"]),
        (403, {"code": 403, "metadata": {"flagged_input": "..."}}, ["filtered"]),
        (400, {"message": "Flagged as potentially violating our usage policy."}, ["filtered"]),
        (400, {"code": "context_length_exceeded"}, []),
        (400, {"message": "Unknown parameter: content_filter"}, []),
    ],
)
def test_a_content_filters_error_is_filtered(relay, as_sent, status, error, outcomes):
    relay.send(as_sent(wire.dump({"error": error})), status=status)
    entries = relay.entries()
    assert [entry["extra_metadata"]["quality"]["outcome"] for entry in entries] == outcomes
    assert {entry["model_id"] for entry in entries} <= {wire.MODEL}


def test_text_with_an_abnormal_ending_is_scored_and_is_not_good(relay):
    relay.send(wire.dump(wire.chat_reply(ANSWER, "malformed_function_call")))
    assert relay.outcomes() == ["scored"]
    assert relay.gateway.get("/quality/metrics")["entries"][0]["good_share"] == 0
