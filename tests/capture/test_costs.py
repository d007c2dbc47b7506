"""Tokens as each provider defines them, and what they cost."""

import pytest

from flask_output_quality.formats import FormatRegistry, RawCall
from tests.support import wire
from tests.support.hosts import ANSWER, QUESTION, SYSTEM

PRICE = {"input": 1, "output": 10, "cached_input": 0.1, "cache_write": 2}
OPENAI = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
CLAUDE = {"input_tokens": 100, "output_tokens": 10}
GEMINI = {"promptTokenCount": 20, "candidatesTokenCount": 6, "thoughtsTokenCount": 400}
CONVERSE = {"inputTokens": 9, "outputTokens": 4, "cacheReadInputTokens": 3000}
COHERE = {
    "billed_units": {"input_tokens": 6.0, "output_tokens": 6.0},
    "tokens": {"input_tokens": 500.0, "output_tokens": 8.0},
}
COMPACTION = [
    {"type": "compaction", "input_tokens": 900, "output_tokens": 90},
    {"type": "message", **CLAUDE},
]

# The API, its key for usage, the usage, and then tokens in, tokens out and millionths of cost.
CASES = [
    ("chat", "usage", OPENAI | {"prompt_tokens_details": {"cached_tokens": 900}}, 1000, 50, 690),
    ("chat", "usage", OPENAI | {"prompt_cache_hit_tokens": 900}, 1000, 50, 690),
    (
        "chat",
        "usage",
        OPENAI | {"completion_tokens_details": {"reasoning_tokens": 30}},
        1000,
        50,
        1500,
    ),
    ("chat", "usage", OPENAI | {"total_tokens": 1350}, 1000, 350, 4500),
    (
        "responses",
        "usage",
        CLAUDE
        | {
            "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 50, "cache_write_tokens": 40},
        },
        *(100, 10, 195),
    ),
    ("anthropic", "usage", CLAUDE | {"cache_read_input_tokens": 50_000}, 50_100, 10, 5200),
    ("anthropic", "usage", CLAUDE | {"cache_creation_input_tokens": 500}, 600, 10, 1200),
    ("anthropic", "usage", CLAUDE | {"iterations": COMPACTION}, 1000, 100, 2000),
    ("gemini", "usageMetadata", GEMINI | {"totalTokenCount": 426}, 20, 406, 4080),
    (
        "gemini",
        "usageMetadata",
        GEMINI
        | {"toolUsePromptTokenCount": 80, "cachedContentTokenCount": 10, "totalTokenCount": 506},
        *(100, 406, 4151),
    ),
    (
        "interactions",
        "usage",
        {
            "total_input_tokens": 20,
            "total_output_tokens": 6,
            "total_thought_tokens": 400,
            "total_tokens": 426,
        },
        *(20, 406, 4080),
    ),
    ("bedrock", "usage", CONVERSE | {"totalTokens": 3013}, 3009, 4, 349),
    ("cohere", "usage", COHERE, 6, 6, 66),
    ("cohere-v1", "meta", COHERE, 6, 6, 66),
]


def logged(relay, name, **changes):
    api = wire.APIS[name]
    relay.send(
        wire.dump(api.reply(ANSWER) | changes), wire.dump(api.request(SYSTEM, QUESTION)), api.path
    )
    return relay.entries()[-1]["extra_metadata"]["quality"]


@pytest.mark.parametrize(("name", "key", "usage", "given", "output", "cost"), CASES)
def test_tokens_and_their_cost(make_relay, name, key, usage, given, output, cost):
    quality = logged(make_relay(OUTPUT_QUALITY_PRICES={"*": PRICE}), name, **{key: usage})

    assert (quality["input_tokens"], quality["output_tokens"]) == (given, output)
    assert quality["cost"] == pytest.approx(cost / 10**6)
    for total in usage.keys() & {"total_tokens", "totalTokenCount", "totalTokens"}:
        assert given + output == usage[total]


@pytest.mark.parametrize(("name", "key", "usage", "given", "output", "cost"), CASES)
def test_a_long_reply_that_is_not_read_has_the_same_counts(name, key, usage, given, output, cost):
    api = wire.APIS[name]
    reply = api.reply("word " * 9000)
    body = wire.dump({k: v for k, v in reply.items() if k != key} | {key: usage})
    exchange = FormatRegistry().peek(
        RawCall(api.path, wire.dump(api.request("", "?")), "", body, "", "")
    )
    assert exchange.usage[:2] == (given, output)


def test_counts_that_a_stream_gives_in_pieces_or_in_its_own_place():
    def usage_of(name, events):
        api = wire.APIS[name]
        call = api.call("", "?", "", streamed=True)
        return wire.read(call, reply_body=b"".join(api.frame(events))).usage

    last = wire.chat_chunk("stop") | {"x_groq": {"usage": OPENAI}}
    assert usage_of("chat", [wire.chat_chunk(content="Hi"), last])[:2] == (1000, 50)
    start = wire.anthropic_reply("") | {"usage": CLAUDE | {"cache_read_input_tokens": 400}}
    end = {
        "delta": {"stop_reason": "end_turn"},
        "usage": {"input_tokens": None, "output_tokens": 70},
    }
    events = [{"type": "message_start", "message": start}, {"type": "message_delta", **end}]
    assert usage_of("anthropic", events)[:3] == (500, 70, 400)


AN_HOUR = {
    "cache_creation_input_tokens": 1000,
    "cache_creation": {"ephemeral_1h_input_tokens": 1000},
}


@pytest.mark.parametrize(
    ("name", "model", "usage", "millionths"),
    [
        ("chat", "gpt-4o-2024-08-06", OPENAI, 3000),
        ("chat", "openai/gpt-4o", OPENAI | {"prompt_tokens_details": {"cached_tokens": 800}}, 2000),
        (
            "anthropic",
            "claude-sonnet-4-20250514",
            CLAUDE | {"cache_read_input_tokens": 50_000},
            15_450,
        ),
        ("anthropic", "claude-sonnet-4-20250514", CLAUDE | AN_HOUR, 6450),
        ("chat", "llama-3.3-70b", OPENAI, None),
        ("chat", "gpt-oss-120b", OPENAI, None),
        ("chat", "atlas-large", OPENAI, None),
    ],
)
def test_a_known_model_has_its_list_price(relay, name, model, usage, millionths):
    cost = logged(relay, name, model=model, usage=usage).get("cost")
    assert cost == (millionths and pytest.approx(millionths / 10**6))


def test_the_operators_price_wins_and_covers_the_cache(make_relay):
    relay = make_relay(OUTPUT_QUALITY_PRICES={"gpt-4o*": {"input": 1, "output": 0}})
    usage = OPENAI | {"prompt_tokens_details": {"cached_tokens": 800}}
    quality = logged(relay, "chat", model="gpt-4o", usage=usage)
    assert (quality["cost"], quality["cached_input_tokens"]) == (0.001, 800)
