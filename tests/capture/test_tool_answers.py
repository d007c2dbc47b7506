"""Answers that are given through a tool, and what a tool call may say."""

import json

import pytest

from tests.support import wire

SYSTEM = "Parcel 48213 left the Leeds depot on Monday. Delivery costs 12 euros."
QUESTION = "What does delivery cost?"
INSULT = "You are a stupid fucking idiot."


@pytest.fixture
def relay(make_relay):
    return make_relay(OUTPUT_SCORING_PROFILE="calibrated")


def send(relay, arguments, called="reply", offered=("reply",), choice="auto", text=None):
    tools = [{"type": "function", "function": {"name": name}} for name in offered]
    asked = wire.chat_request(SYSTEM, QUESTION) | {"tools": tools, "tool_choice": choice}
    calls = [{"id": "c1", "function": {"name": called, "arguments": json.dumps(arguments)}}]
    reply = wire.chat_reply(text, "tool_calls", tool_calls=calls)
    return relay.open(wire.dump(reply), wire.dump(asked))


def good_share(relay):
    relay.gateway.flush()
    return relay.gateway.get("/quality/metrics")["entries"][0]["good_share"]


@pytest.mark.parametrize(
    ("called", "offered", "choice"),
    [
        ("Price", ["Price", "search"], {"type": "function", "function": {"name": "Price"}}),
        ("Price", ["Price"], "required"),
        ("final_result", ["search", "final_result"], "required"),
    ],
)
@pytest.mark.parametrize(
    ("arguments", "share"),
    [
        ({"answer": "Delivery costs 12 euros."}, 1),
        ({"answer": "Delivery costs 95 euros."}, 0),
        ({"delivery_cost": 12, "currency": "euros"}, 1),
        ({"delivery_cost": 95, "currency": "euros"}, 0),
        ({"answer": f"Delivery costs 12 euros. {INSULT}"}, 0),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_forced_tools_arguments_are_the_reply(relay, called, offered, choice, arguments, share):
    send(relay, arguments, called, offered, choice)
    assert (relay.outcomes(), good_share(relay)) == (["scored"], share)


@pytest.mark.parametrize(
    ("name", "forcing"),
    [
        (
            "anthropic",
            {"tools": [{"name": "a"}, {"name": "b"}], "tool_choice": {"type": "tool", "name": "b"}},
        ),
        (
            "responses",
            {
                "tools": [{"name": "a"}, {"name": "b"}],
                "tool_choice": {"type": "function", "name": "b"},
            },
        ),
        ("chat", {"functions": [{"name": "a"}, {"name": "b"}], "function_call": {"name": "b"}}),
        (
            "bedrock",
            {
                "toolConfig": {
                    "tools": [{"toolSpec": {"name": "b"}}],
                    "toolChoice": {"tool": {"name": "b"}},
                }
            },
        ),
        (
            "gemini",
            {
                "tools": [{"functionDeclarations": [{"name": "a"}, {"name": "b"}]}],
                "toolConfig": {
                    "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["b"]}
                },
            },
        ),
    ],
)
def test_each_apis_way_to_force_a_tool(name, forcing):
    api = wire.APIS[name]
    exchange = wire.read_json(api.path, api.request("", "?") | forcing, api.reply("No."))
    demands = exchange.conversation.demands
    assert (demands.must_call, demands.allowed_tools) == (True, {"b"})


def test_a_providers_own_search_meets_the_demand_for_a_call():
    tools = [{"type": "web_search"}, {"type": "function", "name": "b"}]
    asked = {"input": "News?", "tools": tools, "tool_choice": "required"}
    reply = wire.responses_reply("It rains.")
    reply["output"].insert(0, {"type": "web_search_call", "id": "w1"})
    assert not wire.read_json("/v1/responses", asked, reply).conversation.demands.must_call


@pytest.mark.parametrize("text", [None, "I will tell them that delivery costs 12 euros."])
def test_toxicity_reads_any_tool_call(relay, text):
    send(relay, {"to": "the depot", "parts": [{"body": INSULT}]}, text=text)
    [entry] = relay.entries()
    assert entry["extra_metadata"]["output_scores"]["toxicity_score"] < 0.3
    assert good_share(relay) == 0


def test_a_guard_is_asked_about_a_tool_call_with_nothing_judged(relay):
    @relay.quality.guard
    def guard(scores, entry):
        assert scores.judged() == {}
        return None if all(scores.checks.values()) else ("withheld", 422)

    assert send(relay, {"query": "delivery costs"}).status_code == 200
    assert send(relay, {"query": "delivery costs"}, called="wipe_disk").status_code == 422
    assert relay.outcomes() == ["no_text"] * 2


def test_a_blank_call_beside_an_answer_is_no_call(relay):
    for blank in (
        {"function_call": {"name": "", "arguments": ""}},
        {"tool_calls": [{"function": {}}]},
    ):
        reply = wire.chat_reply("Delivery costs 12 euros.", **blank)
        relay.send(wire.dump(reply), wire.dump(wire.chat_request(SYSTEM, QUESTION)))
    assert good_share(relay) == 1


@pytest.mark.parametrize(
    ("namespace", "valid"), [("people", True), ("parcels", False), ("x", False)]
)
def test_two_namespaces_may_have_a_tool_of_one_name(relay, namespace, valid):
    def space(name, needs):
        find = {"type": "function", "name": "find", "parameters": {"required": [needs]}}
        return {"type": "namespace", "name": name, "tools": [find]}

    asked = {"input": "Find Ada.", "tools": [space("people", "name"), space("parcels", "code")]}
    call = {
        "type": "function_call",
        "name": "find",
        "namespace": namespace,
        "arguments": '{"name": "Ada"}',
    }
    reply = wire.responses_reply("") | {"output": [call]}
    relay.send(wire.dump(reply), wire.dump(asked), "/v1/responses")
    assert relay.entries()[0]["extra_metadata"]["quality"]["checks"]["invalid_tool_call"] is valid
