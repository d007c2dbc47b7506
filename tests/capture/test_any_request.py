"""Whatever a client does to its request, a model's reply is logged, judged and guarded."""

import gzip
import json
import time

import pytest
import requests
from flask import abort, request

from tests.support import wire
from tests.support.hosts import ANSWER, ASKED, CHUNKS
from tests.support.servers import serving

RUDE = wire.dump(wire.chat_reply("It opens at 7, you stupid fucking idiot."))
PATHS = pytest.mark.parametrize("path", [wire.CHAT.path, "/ask"])


@pytest.fixture
def guarded(make_relay):
    def make(**config):
        relay = make_relay(OUTPUT_SCORING_PROFILE="calibrated", **config)
        relay.quality.guard(lambda scores, _: abort(422) if scores.toxicity_score < 0.3 else None)
        return relay

    return make


def judged(relay):
    [entry] = relay.entries()
    quality = entry["extra_metadata"]["quality"]
    assert entry["model_id"] == wire.MODEL
    return quality.get("request_unread"), set(quality["not_judged"].values())


@PATHS
@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        *((ASKED.decode().encode(codec), "") for codec in ("utf-16", "utf-16-be", "utf-32-le")),
        *((ASKED, label) for label in ("gzip", "deflate", "br", "zstd", "gzip, br")),
        (ASKED.decode().encode("utf-16"), "gzip"),
        (gzip.compress(ASKED.decode().encode("utf-16")), "gzip"),
    ],
    ids=lambda value: str(value[:8]),
)
def test_what_flask_can_read_is_read_in_full(guarded, path, body, encoding):
    relay = guarded()
    assert relay.open(RUDE, body, path, sent={"Content-Encoding": encoding}).status_code == 422
    unread, reasons = judged(relay)
    assert unread is None and "unread_prompt" not in reasons


@PATHS
@pytest.mark.parametrize(
    "body",
    [
        ASKED[:-1] + b', "x": ' + b"[" * 130 + b"]" * 130 + b"}",
        ASKED[:-1] + b', "x": "' + b"a" * 200_000 + b'"}',
        b'{"x": "' + b"a" * 200_000 + b'", ' + ASKED[1:],
        b"question=When",
        b"",
    ],
    ids=["deep", "long", "padded", "form", "empty"],
)
def test_otherwise_the_reply_is_judged_alone(guarded, path, body):
    relay = guarded(OUTPUT_QUALITY_MAX_REQUEST_BYTES=100_000)
    assert relay.open(RUDE, body, path).status_code == 422
    unread, reasons = judged(relay)
    assert unread in ("too_large", "unrecognised") and reasons == {"unread_prompt"}


@pytest.mark.parametrize(
    "reply", [CHUNKS, wire.CHAT.stream(f"{ANSWER} " * 300)], ids=["short", "long"]
)
def test_a_stream_after_an_unknown_request_is_logged(relay, reply):
    relay.send(list(reply), b"question=When", "/ask")
    assert judged(relay) == ("unrecognised", {"unread_prompt"})


def test_a_prompt_that_takes_too_long_does_not_get_past_the_guard(guarded):
    relay = guarded(OUTPUT_SCORING_TIMEOUT_MS=2000)

    @relay.quality.check("endless_with_a_prompt")
    def endless(sample):
        while sample.premise:
            time.sleep(0.001)
            sample.deadline.check()

    assert relay.open(RUDE).status_code == 422
    assert judged(relay) == ("timeout", {"unread_prompt"})


def test_abort_in_a_guard_reaches_the_apps_error_handler_but_a_missing_key_is_a_fault(relay):
    relay.gateway.app.errorhandler(403)(lambda error: ({"why": error.description}, 403))
    relay.quality.guard(lambda scores, entry: abort(403, request.headers["Why"]))

    response = relay.open(sent={"Why": "withheld"})
    assert (response.status_code, response.json) == (403, {"why": "withheld"})
    assert relay.send().status_code == 200
    assert relay.gateway.internal_errors() == {"the guard": 1}


@pytest.mark.slow
def test_on_a_real_server(guarded):
    relay = guarded()
    relay.gateway.app.post("/v2/ask")(lambda: request.get_json() and json.loads(RUDE))
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    deep = ASKED[:-1] + b', "x": ' + b"[" * 130 + b"]" * 130 + b"}"
    bodies = [
        ASKED,
        ASKED.decode().encode("utf-16"),
        deep,
        ASKED.replace(b"messages", rb"\u006dessages"),
    ]
    with serving(relay.gateway.app) as url:
        statuses = [
            requests.post(f"{url}/v2/ask", body, headers=headers).status_code for body in bodies
        ]

    assert (statuses, relay.outcomes()) == ([422] * 4, ["scored"] * 4)


@pytest.mark.parametrize("ending", ["%3F", "%23", ";", "%3F" + "a" * 3000], ids=lambda e: e[:4])
def test_a_path_cannot_pass_a_chat_off_as_embeddings(gateway, ending):
    """A proxy that puts its path after the provider's address sends such an ending as no path."""
    gateway.app.post("/pass/<path:rest>")(lambda rest: wire.chat_reply(ANSWER))
    path = f"/pass/v1/chat/completions{ending}/embeddings"
    gateway.client.post(path, data=ASKED, content_type="application/json")
    [entry] = gateway.entries()
    assert "output_scores" in entry["extra_metadata"]


def test_a_request_that_our_reading_trips_on_does_not_pass_the_guard(guarded, monkeypatch):
    relay = guarded()
    monkeypatch.setattr("flask_output_quality.formats.call_reader.take_forced_calls_as_text", None)
    assert relay.open(RUDE, ASKED, wire.CHAT.path).status_code == 422
    assert judged(relay) == ("unrecognised", {"unread_prompt"})
    assert relay.gateway.internal_errors() == {"scoring": 1}
