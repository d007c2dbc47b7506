import json

import pytest

from flask_output_quality import OutputScorer
from flask_output_quality.formats import FormatRegistry
from flask_output_quality.formats.exchange import ToolCall
from flask_output_quality.scoring.result import join_premise
from tests.support import rich_requests as rich
from tests.support import tool_calls, wire
from tests.support.calls_as_samples import chat_sample
from tests.support.tool_calls import DEMANDS, SCHEMA
from tests.support.wire import APIS, CHAT, chat_chunk, read, read_json


def conversation_of(request, name="chat"):
    return read_json("/ask", request, APIS[name].reply("At 7.")).conversation


@pytest.mark.parametrize("name", rich.RICH_REQUESTS)
def test_turns_point_into_the_premise(name):
    conversation = conversation_of(rich.RICH_REQUESTS[name])
    premise = join_premise(conversation.prompt, conversation.context)
    given = sorted((t for t in conversation.turns if t.start is not None), key=lambda t: t.start)

    assert all(premise[turn.start :].startswith(turn.text) for turn in given)
    assert "\n\n".join(turn.text for turn in given) == premise
    assert [t.role for t in conversation.turns if t.start is None] == ["assistant", "tool_call"]
    assert conversation.turns[-1].role == "tool"


@pytest.mark.parametrize("name", tool_calls.EARLIER_CALLS)
def test_a_result_takes_the_name_of_its_call(name):
    call, result = conversation_of(tool_calls.EARLIER_CALLS[name], name).turns[-2:]
    assert (call.role, call.name, json.loads(call.text)) == ("tool_call", "hours", {"day": "Mon"})
    assert (result.role, result.name, result.text) == ("tool", "hours", "opens: 7")


def test_an_error_and_an_empty_result_are_turns():
    results = [{"type": "tool_result", "content": "No.", "is_error": True}, {"type": "tool_result"}]
    turns = conversation_of({"messages": [{"role": "user", "content": results}]}).turns
    assert [(turn.text, turn.failed) for turn in turns] == [("No.", True), ("", False)]


def test_an_assistant_turn_that_ends_the_request_grounds_the_reply():
    fact = "The depot opens at 7."
    asked = {"role": "user", "content": "When does the depot open?"}
    written = {"role": "assistant", "content": f"Here is the context: {fact}"}
    by_the_app, by_the_model = (chat_sample(m, fact) for m in ([asked, written], [written, asked]))

    assert OutputScorer("calibrated").score_sample(by_the_app).hallucination_score > 0.5
    assert by_the_app.question == asked["content"]
    assert (fact in by_the_app.premise, fact in by_the_model.premise) == (True, False)


@pytest.mark.parametrize("name", tool_calls.REPLIES)
@pytest.mark.parametrize("streamed", [False, True], ids=["complete", "streamed"])
def test_tool_calls_read_the_same_in_every_format(name, streamed):
    api, (complete, events) = APIS[name], tool_calls.REPLIES[name]
    body = b"".join(api.frame(events)) if streamed else wire.dump(complete)
    call = api.call("", "When?", "", streamed)
    call.reply_body = body
    exchange = read(call)
    [answer] = exchange.answers

    assert (exchange.problem, answer.text, answer.ending) == (None, "", "tool_call")
    assert [(c.name, json.loads(c.arguments)) for c in answer.tool_calls] == tool_calls.CALLED
    assert FormatRegistry().peek(call).answers[0].ending == "tool_call"


def piece(name=None, arguments="", **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    ("pieces", "calls"),
    [
        ([piece("a", "{", id="1"), piece("a", "}", id="1")], [("a", "{}")]),
        ([piece("a", "{}", id="1"), piece("a", "{}", id="2")], [("a", "{}")] * 2),
        ([piece("a", "{}"), piece("a", "{}")], [("a", "{}")] * 2),
        ([piece(id="1"), piece("a"), piece(None, "{}", id="2")], [("a", "{}")]),
        (
            [piece("a", "{", index=0), piece("b", "[", index=1), piece(None, "}", index=0)],
            [("a", "{}"), ("b", "[")],
        ),
        (
            [{"custom": {"name": "a", "input": "ls"}}, {"custom": {"input": " -l"}}],
            [("a", '{"input": "ls -l"}')],
        ),
    ],
)
def test_the_ways_in_which_compatible_servers_stream_calls(pieces, calls):
    stream = wire.with_done([chat_chunk(tool_calls=[one]) for one in pieces])
    [answer] = read_json(CHAT.path, wire.chat_request("", "?"), stream).answers
    assert answer.tool_calls == tuple(ToolCall(*call) for call in calls)


@pytest.mark.parametrize("name", DEMANDS)
def test_demands_read_the_same_in_every_format(name):
    plain = APIS[name].request("", "When?")
    demands = conversation_of(plain | DEMANDS[name], name).demands

    assert (demands.tools, demands.wants_json, demands.json_schema) == (
        {"hours": SCHEMA} | ({"n.hours": SCHEMA} if name == "responses" else {}),
        True,
        SCHEMA,
    )
    assert conversation_of(plain, name).demands.tools is None


def test_tools_are_unknown_where_the_request_does_not_name_them_all():
    tools = [{"name": "hours"}, {"type": "mcp_toolset", "mcp_server_name": "shop"}]
    assert conversation_of({**wire.chat_request("", "?"), "tools": tools}).demands.tools is None


@pytest.mark.parametrize("api", APIS.values(), ids=APIS)
@pytest.mark.parametrize("streamed", [False, True], ids=["complete", "streamed"])
@pytest.mark.parametrize("words", [3, 3000])
def test_a_glance_gives_the_ending_and_the_tokens(api, streamed, words):
    call = api.call("", "When?", "word " * words, streamed)
    exchange = FormatRegistry().peek(call)
    ends_are_encoded = streamed and words > 3 and api.frame is wire.invoke_frames

    assert exchange.answers[0].ending == "answered"
    assert exchange.input_tokens == wire.TOKENS_IN
    assert exchange.output_tokens == (None if ends_are_encoded else wire.TOKENS_OUT)


@pytest.mark.parametrize("words", [3, 3000])
@pytest.mark.parametrize(
    ("reason", "ending"), [("length", "truncated"), ("content_filter", "filtered")]
)
def test_a_glance_sees_a_bad_ending(words, reason, ending):
    call = CHAT.call("", "When?", "")
    call.reply_body = wire.dump(wire.chat_reply('"finish_reason": "stop" ' * words, reason))
    assert FormatRegistry().peek(call).answers[0].ending == read(call).answers[0].ending == ending


@pytest.mark.parametrize(
    ("sent", "scored"),
    [
        ("<think>99?</think>\n\nIt is 12. <think>99!</think>It is 13.", "It is 12. It is 13."),
        ("99?</think> <think>a</think> It is 12 or 13. ", "It is 12 or 13."),
        ("It is 12. Write <think> before 13.", "It is 12. Write <think> before 13."),
        (
            "<think>a</think>It is 12. Write <think> before 13.",
            "It is 12. Write <think> before 13.",
        ),
    ],
)
def test_offsets_map_back_to_the_reply_as_it_was_sent(sent, scored):
    [answer] = read(CHAT.call("", "?", sent)).answers
    assert answer.text == scored
    for position, character in enumerate(scored):
        assert sent[slice(*answer.span_as_sent(position, position + 1))] == character


def test_offsets_allow_for_an_echoed_prompt():
    sent = "Fee? It is 12."
    [answer] = read_json("/ask", {"prompt": "Fee?", "echo": True}, wire.legacy_reply(sent)).answers
    assert sent[slice(*answer.span_as_sent(7, 9))] == answer.text[7:9] == "12"
