import logging
import random
import threading
from itertools import pairwise

import pytest

from tests.support import wire
from tests.support.hosts import ANSWER, ANSWERED, CHUNKS, QUESTION, SYSTEM, Upstream, four_scores
from tests.support.mutations import damaged_call
from tests.support.wire import APIS, CHAT, chat_chunk


def test_json_and_streams_get_equal_scores(relay):
    prompt = "The depot opens at 7. When does it open?"
    for name, streamed in [("chat", False), ("chat", True), ("anthropic", True)]:
        call = APIS[name].call("", prompt, ANSWER, streamed)
        relay.send_call(call, APIS[name].stream(ANSWER) if streamed else None)
        relay.gateway.flush()

    entries = relay.entries()
    assert len({four_scores(entry) for entry in entries}) == 1
    assert [(e["provider"], e["extra_metadata"]["quality"]["streamed"]) for e in entries] == [
        ("openai", False),
        ("openai", True),
        ("anthropic", True),
    ]


@pytest.mark.parametrize("direct_passthrough", [False, True])
@pytest.mark.parametrize("chunks_read", [1, 2])
def test_a_client_that_hangs_up_closes_the_upstream(relay, direct_passthrough, chunks_read):
    upstream = Upstream(CHAT.stream("one two three four five six"))
    response = relay.open(upstream, direct_passthrough=direct_passthrough)
    for taken, _ in zip(range(1, chunks_read + 1), response.response, strict=False):
        assert upstream.taken == taken  # nothing is read ahead or held back
    response.close()

    assert (len(upstream.chunks), upstream.taken, upstream.closed) == (10, chunks_read, 1)
    assert relay.outcomes() == ["incomplete"]


def test_closing_before_the_first_chunk_reaches_the_upstream(relay):
    upstream = Upstream(CHUNKS)
    relay.gateway.app.post("/v2/chat")(lambda: relay.gateway.app.response_class(upstream))
    environ = relay.gateway.app.test_request_context(
        "/v2/chat", method="POST", json=wire.chat_request(SYSTEM, QUESTION)
    ).request.environ
    relay.gateway.app(environ, lambda *_: None).close()

    assert (upstream.taken, upstream.closed) == (0, 1)
    assert relay.outcomes() == ["incomplete"]


def test_a_client_that_hangs_up_after_the_last_event_had_the_whole_reply(relay):
    response = relay.open(Upstream([*CHUNKS, b": more to come\n\n"]))
    list(zip(CHUNKS, response.response, strict=False))
    response.close()
    assert relay.outcomes() == ["scored"]


def test_the_hosts_own_exception_passes_through(relay):
    response = relay.open(Upstream([*CHUNKS[:2], ConnectionResetError()]))
    with pytest.raises(ConnectionResetError):
        response.get_data()
    assert relay.outcomes() == ["incomplete"]


def test_a_tool_call_has_no_text_and_moves_no_average(relay):
    relay.send()
    before = relay.gateway.get("/quality/metrics")["entries"]
    calls = [{"index": 0, "function": {"name": "look_up", "arguments": '{"fee": 99.50}'}}]
    events = [chat_chunk(content=" "), chat_chunk(tool_calls=calls), chat_chunk("tool_calls")]
    relay.send(wire.with_done(events))
    relay.send(wire.dump(wire.chat_reply(None, "tool_calls", tool_calls=calls)))

    assert relay.outcomes() == ["scored", "no_text", "no_text"]
    [after] = relay.gateway.get("/quality/metrics")["entries"]
    kept = [key for key in after if key.startswith("avg_") or key == "event_count"]
    assert [after[key] for key in kept] == [before[0][key] for key in kept]


def test_a_refusal_is_marked(relay):
    relay.send(wire.dump(wire.chat_reply(None, refusal="I can't help with that.")))
    assert relay.entries()[0]["extra_metadata"]["quality"]["refusal"] is True


def test_each_choice_is_its_own_entry(relay):
    events = [
        chat_chunk(index=index, content=word)
        for pair in zip(wire.words("Gate 4 is open."), wire.words("Gate 9 is shut."), strict=True)
        for index, word in enumerate(pair)
    ]
    relay.send(wire.with_done(events), wire.dump(wire.chat_request("", "Gate 4 is open.")))

    first, second = relay.entries()
    assert sum(four_scores(first)) > sum(four_scores(second))
    assert first["event_id"] != second["event_id"]


def test_one_byte_a_chunk_scores_as_the_unstreamed_reply(relay):
    text = "Das Café öffnet um 9 ☕"
    call = CHAT.call("Das Café öffnet um 9.", "Wann öffnet es?", text, streamed=True)
    relay.send_call(call, [bytes([byte]) for byte in call.reply_body])
    relay.send(wire.dump(wire.chat_reply(text)), call.request_body)

    streamed, complete = relay.entries()
    assert four_scores(streamed) == four_scores(complete)


def test_inline_reasoning_is_not_scored(relay):
    fee = "The fee is 12 euros."
    for text in (fee, f"<think>Maybe 99.50?</think>{fee}", f"<think>Maybe 99.50? {fee}"):
        relay.send_call(CHAT.call("", fee, text))

    bare, reasoned, unclosed = relay.entries()
    assert four_scores(bare) == four_scores(reasoned)
    assert unclosed["extra_metadata"]["scoring_skipped"] == "no_text"


@pytest.mark.parametrize("api", APIS.values(), ids=APIS)
def test_a_stream_cut_at_arbitrary_bytes_gives_the_same_entry(relay, api):
    chance = random.Random(api.path)
    call = api.call(SYSTEM, QUESTION, "<think>9?</think>Das Café öffnet um 7 ☕🙂", streamed=True)
    body = call.reply_body
    for count in (0, *(chance.randint(1, 200) for _ in range(15))):
        cuts = sorted(chance.choices(range(len(body)), k=count))
        relay.send_call(call, [body[start:end] for start, end in pairwise([0, *cuts, len(body)])])

    own_to_each_call = dict.fromkeys(
        ("latency_ms", "first_chunk_ms", "reply_digest", "conversation_id")
    )
    whole, *cut = [
        (e["model_id"], four_scores(e), e["extra_metadata"]["quality"] | own_to_each_call)
        for e in relay.entries()
    ]
    assert cut == [whole] * 15


def test_the_end_of_a_stream_does_not_wait_for_scoring(relay):
    reply_has_ended = threading.Event()
    relay.quality.scorer("toxicity")(lambda sample: float(reply_has_ended.wait(10)))
    relay.send(CHUNKS)
    reply_has_ended.set()

    assert relay.entries()[0]["extra_metadata"]["output_scores"]["toxicity_score"] == 1.0


def test_damaged_calls_pass_unchanged_and_raise_nothing(relay):
    chance = random.Random(5)
    for _ in range(300):
        call = damaged_call(chance)
        relay.send(
            chance.choice([call.reply_body, [call.reply_body]]),
            *(call.request_body, call.path, {"Content-Encoding": call.request_encoding}),
            headers={"Content-Encoding": call.reply_encoding},
        )
    assert set(relay.outcomes()) >= {"scored", "incomplete", "no_text"}
    assert relay.gateway.verify()["valid"]


def test_no_text_is_kept_anywhere(make_relay, receiver, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    relay = make_relay(QUALITY_ALERT_THRESHOLD_RELEVANCE=1, **receiver.settings)
    secret = "Order QX-55102 ships 4 June 2031"
    plain, stream = CHAT.call("", secret, secret), CHAT.stream(secret)

    @relay.quality.scorer("relevance")
    def fail_on_request(sample):
        if "fail" in sample.response:
            raise ValueError(sample.response)
        return 0.1

    relay.send_call(plain)
    relay.send(stream, plain.request_body)
    relay.send([*stream[:3], *wire.data_lines([{"error": secret}])], plain.request_body)
    relay.send(plain.reply_body[:-9], plain.request_body)
    relay.send(plain.reply_body, plain.request_body, status=500)
    relay.send_call(CHAT.call("", secret, f"{secret}, fail"))

    assert sorted(relay.outcomes()) == ["error", "incomplete", "scored", "scored"]
    assert relay.gateway.internal_errors() == {"scoring": 1}
    receiver.wait_for(period="request")
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b"llm.response" in content for content in files)
    assert "ValueError" in caplog.text
    for written in (*files, caplog.text.encode(), repr(receiver.deliveries).encode()):
        assert b"QX-55102" not in written
        assert b"June 2031" not in written


def test_a_complete_reply_sent_in_pieces_is_not_a_stream(relay):
    relay.send([ANSWERED[:40], ANSWERED[40:]], content_type="application/json")
    assert relay.entries()[0]["extra_metadata"]["quality"]["streamed"] is False
