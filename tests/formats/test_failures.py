from dataclasses import replace

import pytest

from flask_output_quality.formats import FormatRegistry, Limits
from tests.support import wire
from tests.support.wire import APIS, CHAT, Helpdesk

SAID = "Try again later, Ada"
OPENAI_ERROR = {"error": {"message": SAID, "type": "server_error", "param": None, "code": None}}
GOOGLE_ERROR = {"error": {"code": 503, "message": SAID, "status": "UNAVAILABLE"}}
FAILED_RESPONSE = {**wire.responses_reply(""), "output": [], "status": "failed", **OPENAI_ERROR}
ERROR_BODIES = [
    ("chat", OPENAI_ERROR),
    ("chat", {"object": "error", "message": SAID, "type": "InternalServerError", "code": 500}),
    ("chat", {**wire.chat_reply("", "error"), "error": {"code": 502, "message": SAID}}),
    ("legacy", OPENAI_ERROR),
    ("responses", FAILED_RESPONSE),
    ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": SAID}}),
    ("gemini", GOOGLE_ERROR),
    ("gemini", [GOOGLE_ERROR]),
    ("bedrock", {"message": SAID}),
    ("bedrock", {"Error": {"Code": "ThrottlingException", "Message": SAID}}),
    ("ollama-chat", {"error": SAID}),
    ("cohere", {"id": "e1", "message": SAID}),
]

every_api = pytest.mark.parametrize("api", APIS.values(), ids=APIS)


@pytest.fixture(params=["read", "glance"])
def look(request):
    def look(call, registry=None, **changes):
        registry, call = registry or FormatRegistry(), replace(call, **changes)
        return registry.read(call, Limits()) if request.param == "read" else registry.peek(call)

    return look


def assert_only_error(exchange):
    assert (exchange.only_error, exchange.has_error, exchange.model) == (True, True, wire.MODEL)
    assert SAID not in repr(exchange)


@pytest.mark.parametrize(("name", "body"), ERROR_BODIES)
@pytest.mark.parametrize("status", [200, 429, 503])
def test_each_providers_error_body(look, name, body, status):
    assert_only_error(look(APIS[name].call("", "?", ""), reply_body=wire.dump(body), status=status))


@every_api
def test_an_error_as_a_streams_only_event(look, api):
    call = api.call("", "?", "", streamed=True)
    assert_only_error(look(call, reply_body=b"".join(api.frame([api.error]))))


@every_api
@pytest.mark.parametrize(
    "body", [b"", None, f"<h1>{SAID}</h1>".encode() * 999], ids=["empty", "huge", "html"]
)
def test_any_body_will_do_with_an_error_status(look, api, body):
    assert_only_error(look(api.call("", "?", ""), reply_body=body, status=502))


@every_api
def test_an_error_after_some_text_is_more_than_an_error(look, api):
    events = [*api.events(wire.words("It opens at 7 today."))[:4], api.error]
    exchange = look(api.call("", "?", "", True), reply_body=b"".join(api.frame(events)))
    assert (exchange.only_error, exchange.has_error) == (False, True)


@every_api
def test_a_client_that_leaves_is_no_error(look, api):
    call = api.call("", "?", "", streamed=True)
    exchange = look(call, reply_body=b"".join(api.stream("At 7 today.")[:2]), ended=False)
    assert not exchange.has_error


@pytest.mark.parametrize(
    ("path", "request_body", "status"),
    [
        ("/orders", b'{"item": 3}', 500),
        ("/draw", b'{"prompt": "A cat"}', 500),
        ("/search", b'{"input": "cats"}', 200),
        ("/v1/embeddings", b'{"input": "cats"}', 429),
        (CHAT.path, b'{"item": 3}', 500),
        (CHAT.path, CHAT.call("", "?", "").request_body, 400),
    ],
)
def test_other_errors_are_no_calls(look, path, request_body, status):
    call = replace(CHAT.call("", "?", ""), reply_body=wire.dump(OPENAI_ERROR))
    assert look(call, path=path, request_body=request_body, status=status) is None


def test_a_users_own_format_has_failures_too(look):
    registry = FormatRegistry()
    registry.register(Helpdesk())
    call = replace(CHAT.call("", "?", ""), path="/bots/m1/ask", request_body=b'{"query": "?"}')
    assert_only_error(look(call, registry, status=500))
