import base64
import json

import pytest
from botocore.eventstream import EventStreamBuffer

from flask_output_quality.formats import DEFAULT_PROVIDERS, Answer, provider_for
from tests.support import wire
from tests.support.wire import APIS, CHAT, chat_chunk, read, read_json

ASKED = wire.chat_request("", "When?")


def read_as(name, reply, request=None):
    api = APIS[name]
    return read_json(api.path, request or api.request("", "When?"), reply)


def texts(exchange):
    assert exchange.problem is None
    return [answer.text for answer in exchange.answers]


def test_azure_filter_chunks_and_deployment_names():
    first = {"id": "", "object": "", "model": "", "choices": [], "prompt_filter_results": []}
    late_filter = {**first, "choices": [{"index": 0, "finish_reason": None}]}
    stream = wire.with_done([first, *wire.chat_events(["At ", "7."]), late_filter])
    path = "/openai/deployments/prod/chat/completions"
    exchange = read_json(path, {**ASKED, "model": "prod"}, stream)

    assert exchange.answers == (Answer("At 7.", "stop"),)
    assert (exchange.model, exchange.response_id) == (wire.MODEL, "r1")


def test_a_bedrock_arn_is_the_model():
    arn = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.amazon.nova-lite-v1:0"
    call = APIS["bedrock"].call("", "When?", "At 7.")
    assert read(call, path=f"/llm/model/{arn}/converse").model == arn


def test_odd_model_names_pass_through():
    name = "m\0\ud800" + "x" * 5000
    assert read_as("chat", {**wire.chat_reply("At 7."), "model": name}).model == name


def test_choices_are_kept_apart_and_each_must_finish():
    events = [
        *(chat_chunk(index=1, content="Gate 9 "), chat_chunk(content="Gate 4 ")),
        *(chat_chunk("stop", content="is open."), chat_chunk("length", 1, content="is shut.")),
    ]
    assert read_as("chat", wire.data_lines(events)).answers == (
        Answer("Gate 4 is open.", "stop"),
        Answer("Gate 9 is shut.", "length", ending="truncated"),
    )
    assert read_as("chat", wire.data_lines(events[:-1])).problem == "incomplete"


def test_gemini_candidates_are_kept_apart():
    candidates = [wire.gemini_reply(text)["candidates"][0] for text in ("One.", "Two.")]
    assert texts(read_as("gemini", {"candidates": candidates})) == ["One.", "Two."]


def test_a_batch_of_prompts_pairs_each_answer_with_its_own_less_the_echo():
    choices = [{"index": i, "text": t} for i, t in enumerate(["A? 1", "A? 2", "B? 3", "B? 4"])]
    request = {"prompt": ["A?", "B?"], "n": 2, "echo": True}
    exchange = read_as("legacy", {"object": "text_completion", "choices": choices}, request)

    pairs = [(answer.conversation.prompt, answer.text) for answer in exchange.answers]
    assert pairs == [("A?", " 1"), ("A?", " 2"), ("B?", " 3"), ("B?", " 4")]


REFUSED_ITEM = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("chat", wire.chat_reply(None, refusal="No.")),
        ("chat", wire.chat_reply("Well,", "content_filter")),
        ("chat", wire.with_done([chat_chunk(refusal="No."), chat_chunk("stop")])),
        ("legacy", wire.legacy_reply("", "content_filter")),
        ("responses", {**wire.responses_reply(""), "output": [REFUSED_ITEM]}),
        ("anthropic", {**wire.anthropic_reply("Well,"), "stop_reason": "refusal"}),
        ("gemini", {"candidates": [{"finishReason": "SAFETY"}]}),
        ("gemini", wire.data_lines([{"promptFeedback": {"blockReason": "OTHER"}}])),
        ("bedrock", {**wire.bedrock_reply("Blocked."), "stopReason": "guardrail_intervened"}),
    ],
)
def test_a_providers_refusal_is_marked_and_has_no_text(name, reply):
    exchange = read_as(name, reply)
    assert texts(exchange) == [""]
    assert exchange.answers[0].refusal


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("chat", wire.chat_reply(None, "tool_calls", tool_calls=[{"id": "c1"}])),
        ("chat", wire.chat_reply(None, audio={"transcript": "At 7."})),
        ("ollama-generate", {"response": "", "done": True, "done_reason": "unload"}),
    ],
)
def test_a_reply_without_an_answer_has_no_text(name, reply):
    assert texts(read_as(name, reply)) == [""]


def test_text_that_the_provider_retrieved_is_context():
    found = "It opens at 7."
    search = {"type": "file_search_call", "results": [{"text": found}]}
    grounding = {"groundingChunks": [{"retrievedContext": {"text": found}}]}
    citation = {"type": "web_search_result_location", "cited_text": found}
    replies = {
        "chat": wire.chat_reply("At 7.", context={"citations": [{"content": found}]}),
        "responses": {"object": "response", "output": [search]},
        "gemini": {"candidates": [{"finishReason": "STOP", "groundingMetadata": grounding}]},
        "anthropic": {"type": "message", "content": [{"type": "text", "citations": [citation]}]},
    }
    for name, reply in replies.items():
        assert read_as(name, reply).conversation.context == found, name


def test_documents_nested_in_a_tool_result_are_context():
    text = [{"type": "text", "text": "Opens at 7."}]
    inner = [
        {"type": "search_result", "title": "Hours", "content": text},
        {"type": "document", "source": {"type": "content", "content": "Shuts at 5."}},
    ]
    turn = {"role": "user", "content": [{"type": "tool_result", "content": inner}]}
    exchange = read_as("anthropic", wire.anthropic_reply("At 7."), {"messages": [turn]})

    assert exchange.conversation.context == "title: Hours\nOpens at 7.\n\nShuts at 5."


def test_a_tools_json_keeps_its_figures_and_loses_its_escapes():
    result = {"role": "tool", "content": '{"caf\\u00e9": {"fee": 12.50, "tags": ["a", null]}}'}
    exchange = read_as("chat", wire.chat_reply("12.50"), {"messages": [result]})
    assert exchange.conversation.context == "café:\n  fee: 12.50\n  tags:\n    - a\n    - null"


def test_streamed_reasoning_and_tool_arguments_are_left_out():
    hidden = "99.50"
    anthropic = [
        {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": hidden}},
        {"type": "content_block_delta", "delta": {"partial_json": hidden}},
    ]
    extra = {
        "chat": [chat_chunk(reasoning=hidden, tool_calls=[{"function": {"arguments": hidden}}])],
        "responses": [{"type": "response.reasoning_text.delta", "delta": hidden}],
        "anthropic": anthropic,
        "bedrock": [{"contentBlockDelta": {"delta": {"reasoningContent": {"text": hidden}}}}],
        "cohere": [
            {"type": "content-delta", "delta": {"message": {"content": {"thinking": hidden}}}}
        ],
    }
    for name, events in extra.items():
        first, *rest = APIS[name].events(["At ", "7."])
        assert texts(read_as(name, APIS[name].frame([first, *events, *rest]))) == ["At 7."], name


@pytest.mark.parametrize("dropped", [(), ("response.output_item.done",)])
def test_a_final_response_without_output_leaves_the_text_that_was_streamed(dropped):
    events = [e for e in wire.responses_events(["At ", "7."]) if e["type"] not in dropped]
    events[-1]["response"]["output"] = []
    assert texts(read_as("responses", wire.named_events(events))) == ["At 7."]


def test_an_emoji_split_between_two_chunks_is_joined():
    assert texts(read_as("chat", wire.with_done(wire.chat_events(["\ud83d", "\ude42"])))) == ["🙂"]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda body: body.replace(b"\n", b"\r\n"),
        lambda body: body.replace(b"\n", b"\r"),
        lambda body: body.replace(b"\n\n", b"\n"),
        lambda body: body.replace(b"\n\n", b""),
        lambda body: body.replace(b"data: ", b"data:"),
        lambda body: body.replace(b', "model"', b',\ndata: "model"'),
        lambda body: body.replace(b"data: ", b": {waiting\n\nid: {1\nretry: 5\ndata: "),
        lambda body: b"\xef\xbb\xbf" + body,
        lambda body: b"\n\n" + body.rstrip(),
        lambda body: body.removesuffix(b"data: [DONE]\n\n"),
    ],
)
def test_every_way_of_writing_an_event_stream(rewrite):
    assert texts(read_as("chat", [rewrite(b"".join(CHAT.stream("At 7.")))])) == ["At 7."]


@pytest.mark.parametrize(
    "interruption",
    [
        json.dumps({"error": {"code": 503}}, indent=2).encode(),
        b"event: error\ndata: upstream went away\n\n",
        b'data: {"choices": [{"delta": {"content": "lost\n\n',
        *wire.data_lines([{"object": "error"}, chat_chunk("error")]),
    ],
)
def test_an_error_or_a_lost_event_is_not_healed_by_an_end_marker(interruption):
    first, *rest = CHAT.stream("At 7.")
    assert read_as("chat", [first, interruption, *rest]).problem == "incomplete"


def test_binary_frames_are_those_that_botocore_reads_and_damage_is_noticed():
    frames = APIS["bedrock"].stream("At 7.")
    oracle = EventStreamBuffer()
    oracle.add_data(b"".join(frames))
    deltas = [json.loads(message.payload).get("delta", {}) for message in oracle]

    assert texts(read_as("bedrock", frames)) == ["".join(d.get("text", "") for d in deltas)]
    damaged = [frame.replace(b"7.", b"9.") for frame in frames]
    assert read_as("bedrock", damaged).problem == "incomplete"


def test_bedrock_events_as_a_host_relays_them_from_boto3():
    assert texts(read_as("bedrock", wire.data_lines(wire.bedrock_events(["At 7."])))) == ["At 7."]


def test_anthropic_events_inside_bedrock_frames():
    payloads = [base64.b64encode(wire.dump(e)).decode() for e in wire.anthropic_events(["At 7."])]
    frames = wire.binary_frames({"chunk": {"bytes": payload}} for payload in payloads)
    assert texts(read_json("/model/c/invoke-with-response-stream", ASKED, frames)) == ["At 7."]


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("GPT-4o", "openai"),
        ("o3-mini", "openai"),
        ("claude-sonnet-4-5", "anthropic"),
        ("us.anthropic.claude-sonnet-4-5-v1:0", "bedrock"),
        ("gemini-2.5-pro", "google"),
        ("gpt-oss:20b", None),
        ("llama3.2", None),
        (None, None),
    ],
)
def test_a_models_name_gives_its_provider(model, provider):
    assert provider_for(model, DEFAULT_PROVIDERS) == provider
