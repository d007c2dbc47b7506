import gzip
import random
import tracemalloc
import zlib
from dataclasses import replace

import pytest

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.formats import FormatRegistry, Limits
from tests.support import wire
from tests.support.mutations import COMPRESSORS, check_types, damaged_call
from tests.support.wire import APIS, CHAT, Helpdesk, read, read_json

CALL = CHAT.call("The depot opens at 7.", "When?", "At 7.")
STREAM = CHAT.call("The depot opens at 7.", "When?", "At 7.", streamed=True)


@pytest.mark.parametrize(
    "path",
    [
        "/v1/embeddings",
        "/api/embed",
        "/v2/rerank",
        "/v1/messages/count_tokens",
        "/v1/messages/batches",
        "/v1/responses/input_tokens",
        "/v1/responses/compact",
        "/v1/responses/resp_1/cancel",
        "/v1beta/models/m1:countTokens",
        "/v1beta/models/m1:batchEmbedContents",
        "/v1/publishers/anthropic/models/count-tokens:rawPredict",
        "/model/m1/count-tokens",
        "/v1/images/generations",
    ],
)
def test_routes_that_are_never_scored(path):
    assert read(CALL, path=path) is None
    assert FormatRegistry().peek(replace(CALL, path=path, reply_body=None)) is None


@pytest.mark.parametrize(
    ("request_body", "reply_body"),
    [
        (CALL.request_body, b'{"model": "m1", "choices": null}'),
        (CALL.request_body, b'{"message": "Saved."}'),
        (CALL.request_body, b"<p>" + CALL.reply_body),
        (CALL.request_body, b'[{"saved": 1}]'),
        (CALL.request_body, b""),
        (b'{"prompt": "Best colour?"}', b'{"choices": [{"text": "Red"}, {"text": "Blue"}]}'),
    ],
)
def test_the_reply_must_have_a_known_shape(request_body, reply_body):
    call = replace(CALL, request_body=request_body, reply_body=reply_body)
    assert read(call) is None
    assert FormatRegistry().peek(call) is None


def raw_deflate(body):
    return zlib.compress(body, wbits=-zlib.MAX_WBITS)


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        *COMPRESSORS.items(),
        ("deflate", raw_deflate),
        ("GZIP", lambda body: gzip.compress(body[:50]) + gzip.compress(body[50:])),
        ("zstd", lambda body: b"".join(map(COMPRESSORS["zstd"], [body[:50], body[50:]]))),
        ("gzip, br", lambda body: COMPRESSORS["br"](gzip.compress(body))),
        ("identity", bytes),
    ],
)
@pytest.mark.parametrize("text", ["At 7.", random.Random(1).randbytes(90_000).hex()], ids=len)
def test_compressed_bodies_read_as_plain_ones(encoding, compress, text):
    plain = CHAT.call(text, "When?", text, streamed=True)
    call = replace(
        plain,
        request_body=compress(plain.request_body),
        reply_body=compress(plain.reply_body),
        request_encoding=encoding,
        reply_encoding=encoding,
    )
    assert read(call) == read(plain)
    assert FormatRegistry().peek(call).model == wire.MODEL


@pytest.mark.parametrize("encoding", COMPRESSORS)
def test_a_decompression_bomb_is_too_large_and_never_unpacked(encoding):
    bomb = COMPRESSORS[encoding](wire.dump(wire.chat_reply("a" * 20_000_000)))
    tracemalloc.start()
    exchange = read(CALL, Limits(reply_bytes=100_000), reply_body=bomb, reply_encoding=encoding)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert (exchange.problem, exchange.model) == ("too_large", wire.MODEL)
    assert peak < 1_000_000


def with_nesting(body, depth):
    return body[:-1] + b', "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


@pytest.mark.parametrize("side", ["request_body", "reply_body"])
@pytest.mark.parametrize(
    ("depth", "problem"), [(128, None), (129, "too_large"), (10**5, "too_large")]
)
def test_deep_nesting_is_too_large(side, depth, problem):
    exchange = read(CALL, **{side: with_nesting(getattr(CALL, side), depth)})
    assert (exchange.request_unread if side == "request_body" else exchange.problem) == problem


def test_nesting_past_the_interpreters_own_limit_is_too_large():
    body = with_nesting(CALL.reply_body, 50_000)
    assert read(CALL, Limits(json_depth=10**6), reply_body=body).problem == "too_large"


def test_brackets_in_text_are_not_nesting():
    text = '\\"[{' * 500 + "\\"
    assert read(CHAT.call(text, text, text)).answers[0].text == text


def test_floods_of_containers_and_choices_are_too_large():
    flood = CALL.request_body[:-1] + b', "x": [' + b"[]," * 2_000_000 + b"[]]}"
    assert read(CALL, request_body=flood).request_unread == "too_large"
    choices = [{"message": {"content": "a"}}] * 129
    assert read(CALL, reply_body=wire.dump({"choices": choices})).problem == "too_large"


@pytest.mark.parametrize(
    ("path", "request_body", "reply_body", "logged"),
    [
        (CHAT.path, None, None, True),
        ("/ask", None, CALL.reply_body, True),
        ("/ask", CALL.request_body, None, True),
        ("/ask", None, None, False),
        ("/upload", None, b'{"saved": true}', False),
        ("/v1/messages", None, b'{"sent": true}', False),
        ("/report", b'{"year": 2031}', None, False),
        ("/draw", b'{"model": "m1", "prompt": "A cat"}', None, False),
    ],
)
def test_a_body_past_its_limit_is_logged_only_for_an_llm_call(
    path, request_body, reply_body, logged
):
    exchange = read(CALL, path=path, request_body=request_body, reply_body=reply_body)
    assert (exchange and (exchange.problem or exchange.request_unread)) == (
        "too_large" if logged else None
    )


@pytest.mark.parametrize("api", APIS.values(), ids=APIS)
def test_reading_stops_when_the_budget_runs_out(api):
    class RunsOut:
        checks = 0

        def check(self):
            self.checks += 1
            Deadline.after(10 - self.checks).check()

    with pytest.raises(BudgetExceeded):
        FormatRegistry().read(api.call("", "?", "word " * 2000, True), Limits(), RunsOut())


def test_no_damage_to_a_call_raises():
    chance, registry = random.Random(3), FormatRegistry()
    problems = set()
    for _ in range(1500):
        call = damaged_call(chance)
        exchange = registry.read(call, Limits())
        check_types(exchange)
        check_types(registry.peek(call))
        problems.add(exchange.problem if exchange else "not a call")
    assert problems == {None, "incomplete", "too_large", "not a call"}


def test_a_users_own_format_is_read_by_its_registry_alone():
    stream = b'data: {"says": "At "}\n\ndata: {"says": "7."}\n\nevent: bye\ndata: {}\n\n'
    call = replace(CALL, path="/bots/b2/ask", request_body=b'{"query": "?"}', reply_body=stream)
    registry = FormatRegistry()
    assert registry.read(call, Limits()) is None

    registry.register(Helpdesk())
    exchange = registry.read(call, Limits())

    assert (exchange.vendor, exchange.model, exchange.problem) == ("in-house", "b2", None)
    assert exchange.answers[0].text == "At 7."
    assert registry.for_path(call.path).name == "helpdesk"
    assert read(call) is None


def test_a_format_that_raises_is_reported_and_the_others_carry_on():
    class Careless(Helpdesk):
        def recognises_reply(self, body):
            return body["says"]

    errors = []
    registry = FormatRegistry(errors.append)
    registry.register(Careless())

    assert registry.read(CALL, Limits()) == read(CALL)
    assert [type(error) for error in errors] == [KeyError]


@pytest.mark.parametrize(
    ("attribute", "value"), [("vendor", None), ("path_pattern", "("), ("request_keys", "query")]
)
def test_a_faulty_format_is_refused_by_name(attribute, value):
    with pytest.raises(ValueError, match=f"Faulty.{attribute}"):
        FormatRegistry().register(type("Faulty", (Helpdesk,), {attribute: value})())


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(TypeError, match="instance"):
        FormatRegistry().register(Helpdesk)


def test_an_answer_after_keep_alive_whitespace_is_read():
    padded = [b"\n \n" * 500, CALL.reply_body]
    assert read_json(CHAT.path, wire.chat_request("", "?"), padded).answers[0].text == "At 7."


@pytest.mark.parametrize("padding", [0, 10_000])
@pytest.mark.parametrize(("depth", "problem"), [(128, None), (129, "too_large")])
def test_a_lower_limit_on_depth_is_exact_for_short_and_long_bodies(padding, depth, problem):
    body = b" " * padding + with_nesting(CALL.request_body, depth)

    assert read(CALL, request_body=body).request_unread == problem


def test_a_long_body_cannot_close_the_lists_that_are_put_round_it():
    body = b" " * 10_000 + CALL.request_body + b"],[1"

    assert read(CALL, request_body=body).request_unread == "unrecognised"


@pytest.mark.parametrize("api", wire.APIS.values(), ids=wire.APIS)
@pytest.mark.parametrize("streamed", [False, True], ids=["complete", "streamed"])
def test_every_reply_passes_the_screen_and_is_read_without_its_request(api, streamed):
    call = replace(api.call("", "When?", "At 7.", streamed), path="/ask", request_body=b"")
    assert FormatRegistry().prefilter_reply(call.reply_body)
    assert read(call).answers[0].text == "At 7."
