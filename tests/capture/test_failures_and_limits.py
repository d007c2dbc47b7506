import gzip
import io
import json
import threading
import time
import tracemalloc

import pytest
from flask import request

from flask_output_quality import annotate, response_scored, scoring_skipped
from tests.support import wire
from tests.support.hosts import ANSWER, ANSWERED, ASKED, CHUNKS, JSON, QUESTION, outcomes
from tests.support.nli_stand_in import NliStandIn
from tests.support.waiting import wait_until
from tests.support.wire import CHAT


def fail(*arguments, **options):
    raise RuntimeError


@pytest.fixture
def release():
    """What is stuck on this stays so until the test sets it, or for longer than it may take."""
    event = threading.Event()
    yield event
    event.set()


def test_a_reply_of_no_known_shape_passes_and_is_not_logged(relay):
    assert relay.send(b'{"model":"m1","choices":null}').status_code == 200
    assert relay.send(status=400).status_code == 400
    assert relay.entries(None) == []


def test_the_hosts_callbacks_may_raise(relay, caplog):
    relay.quality.org_loader(fail)
    heard = []

    def listen(app, entry, **_):
        heard.append(entry["org_id"])

    with response_scored.connected_to(fail), response_scored.connected_to(listen):
        assert relay.send().status_code == 200
    relay.quality.scorer("relevance")(fail)
    for _ in range(5):
        assert relay.send().status_code == 200

    assert relay.outcomes() == ["scored", *["error"] * 5]
    assert heard == ["unknown"]
    errors = relay.gateway.internal_errors()
    assert errors == {"the org_loader": 6, "a receiver of response-scored": 1, "scoring": 5}
    assert caplog.text.count("RuntimeError in scoring") == 1


def test_annotate_never_raises(make_gateway, caplog):
    gateway = make_gateway(chat=False)
    unprintable = type("Unprintable", (), {"__str__": fail})()
    gateway.app.post("/ask")(lambda: annotate(org_id=unprintable, model_id="m2") or ANSWERED)
    annotate(org_id="outside any request")

    assert gateway.client.post("/ask", data=ASKED).data == ANSWERED
    assert [entry["model_id"] for entry in gateway.entries()] == ["m2"]
    assert "`org_id` must be text" in caplog.text


def test_a_users_format_is_scored_and_may_raise(relay):
    class Careless(wire.Helpdesk):
        def read_reply(self, body, reply):
            reply.add_text(body["says"].strip())

    relay.quality.register_format(Careless())
    for says in (ANSWER, None):
        relay.send(wire.dump({"says": says}), wire.dump({"query": QUESTION}), "/help")

    assert [entry["provider"] for entry in relay.entries()] == ["in-house"] * 2
    assert relay.outcomes() == ["scored", "error"]
    assert relay.gateway.internal_errors()["scoring"] == 1


@pytest.mark.parametrize("stuck", ["scorer", "redactor"])
def test_the_reply_goes_out_when_the_budget_ends(make_relay, release, stuck):
    relay = make_relay(OUTPUT_SCORING_TIMEOUT_MS=50, OUTPUT_QUALITY_STORE_CONTENT="all")
    in_time = []
    if stuck == "scorer":
        relay.quality.scorer("toxicity")(lambda sample: in_time.append(release.wait(10)) or 1.0)
    else:
        relay.quality.redactor(lambda text: in_time.append(release.wait(10)) or text)
    reasons = []

    def listen(app, reason, **_):
        reasons.append(reason)

    with scoring_skipped.connected_to(listen):
        relay.send()
        release.set()
        assert relay.outcomes() == reasons == ["timeout"]
    assert all(in_time)
    assert relay.entries()[0]["model_id"] == wire.MODEL


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
@pytest.mark.parametrize("text", ["7" * 200_000, "Word Other " * 100_000], ids=["digits", "names"])
def test_the_budget_holds_for_a_hostile_reply(make_relay, profile, text):
    relay = make_relay(OUTPUT_SCORING_TIMEOUT_MS=1, OUTPUT_SCORING_PROFILE=profile)
    call = CHAT.call("", QUESTION, text)
    relay.send()
    relay.gateway.flush()
    started = time.process_time()
    relay.send_call(call)

    assert relay.outcomes()[1:] == ["timeout"]
    assert time.process_time() - started < 1  # the job stops too; unchecked, a regex takes minutes


def test_a_slow_nli_service_leaves_every_choice_its_heuristic_scores(make_relay):
    choices = [{"index": index, "message": {"content": ANSWER}} for index in range(2)]
    with NliStandIn(delay=1.5) as nli:
        relay = make_relay(OUTPUT_SCORING_TIMEOUT_MS=600, DLP_DEBERTA_VALIDATOR_URL=nli.url)
        relay.send(wire.dump({"choices": choices}))
        used = [e["extra_metadata"]["output_scores"]["deberta_used"] for e in relay.entries()]
    assert used == [False, False]


@pytest.mark.parametrize(
    "limit", [{"OUTPUT_QUALITY_MAX_PENDING": 2}, {"OUTPUT_QUALITY_MAX_PENDING_BYTES": 1000}]
)
def test_past_the_pending_limit_calls_are_overloaded(make_relay, release, limit):
    relay = make_relay(OUTPUT_SCORING_MODE="background", **limit)
    relay.quality.scorer("toxicity")(lambda sample: float(release.wait(10)))
    threads = []

    def listen(app, **_):
        threads.append(threading.current_thread())
        release.wait(10)

    with scoring_skipped.connected_to(listen):
        for reply in (ANSWERED, ANSWERED, ANSWERED, CHUNKS):
            relay.send(reply)
        wait_until(lambda: threads)
        release.set()
        assert sorted(relay.outcomes()) == ["overloaded", "overloaded", "scored", "scored"]
    assert threading.current_thread() not in threads
    relay.send()
    assert relay.outcomes()[-1] == "scored"


@pytest.mark.parametrize("path", [CHAT.path, "/ask"])
def test_past_a_size_limit_a_request_is_unread_and_a_reply_is_too_large(make_relay, path):
    sizes = ("REQUEST", "REPLY", "DECOMPRESSED")
    relay = make_relay(**{f"OUTPUT_QUALITY_MAX_{size}_BYTES": 5000 for size in sizes})
    large = CHAT.call("a " * 3000, QUESTION, "b " * 3000)
    deep = ASKED[:-1] + b', "x": ' + b"[" * 2000 + b"]" * 2000 + b"}"
    relay.send(ANSWERED, large.request_body, path)
    relay.send(ANSWERED, deep, path)
    relay.send(large.reply_body, ASKED, path)
    relay.send(CHAT.stream("b " * 100), ASKED, path)
    relay.send(gzip.compress(large.reply_body), ASKED, path, headers={"Content-Encoding": "gzip"})
    relay.send(b'{"saved": true}', large.request_body, path)

    assert relay.outcomes() == ["scored"] * 2 + ["too_large"] * 3
    assert {entry["model_id"] for entry in relay.entries()} == {wire.MODEL}


@pytest.mark.parametrize("path", [CHAT.path, "/ask"])
def test_a_large_image_and_a_long_list_of_tools_are_ordinary(relay, path):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 10**7}}
    messages = [{"role": "user", "content": [image, {"type": "text", "text": QUESTION}]}]
    tools = [{"name": "look_up", "description": "word " * 100}] * 300
    relay.send(ANSWERED, wire.dump({"tools": tools, "messages": messages}), path)
    assert relay.outcomes() == ["scored"]


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_stream_past_the_limit_is_not_held(make_relay):
    relay = make_relay(OUTPUT_QUALITY_MAX_REPLY_BYTES=100_000)
    relay.send()
    relay.gateway.flush()

    def stream():
        with relay.open(CHUNKS[1] * 100 for _ in range(1000)) as response:
            assert sum(map(len, response.response)) > 10**7

    assert peak_memory(stream) < 1_000_000
    assert relay.outcomes() == ["scored", "too_large"]


@pytest.mark.parametrize(
    ("content_type", "start"),
    [(JSON, b'{"rows": "'), (JSON, b"["), ("image/png", b""), ("multipart/form-data", b"--")],
)
def test_an_upload_is_not_buffered(make_gateway, content_type, start):
    gateway = make_gateway()

    @gateway.app.post("/upload")
    def upload():
        return {"bytes": sum(map(len, iter(lambda: request.stream.read(50_000), b"")))}

    gateway.entries()
    body = io.BytesIO(start + b"a" * 10**7)

    def send():
        response = gateway.client.post("/upload", input_stream=body, content_type=content_type)
        assert response.json == {"bytes": len(start) + 10**7}

    assert peak_memory(send) < 1_000_000
    assert outcomes(gateway) == []


@pytest.mark.parametrize("body", [{"name": "Ada"}, {"prompt": "A cat"}, json.loads(ASKED)])
def test_other_routes_run_none_of_the_hosts_callbacks_and_never_queue(make_relay, release, body):
    relay = make_relay(OUTPUT_QUALITY_SCORING_THREADS=1)
    relay.quality.scorer("toxicity")(lambda sample: float(release.wait(10)))
    relay.send(CHUNKS)
    relay.quality.org_loader(fail)
    relay.send(b'{"saved": true}', wire.dump(body), "/save")
    release.set()

    [entry] = relay.entries()
    assert entry["extra_metadata"]["output_scores"]["toxicity_score"] == 1.0


def test_a_body_that_another_route_ignores_stays_unread(make_gateway):
    gateway, body = make_gateway(), io.BytesIO(ASKED)
    gateway.app.post("/ping")(lambda: {"ok": True})
    gateway.client.post("/ping", input_stream=body, content_type=JSON)
    assert body.tell() == 0
