"""Calls are joined into conversations, with no help from the client."""

import itertools
import json
from datetime import timedelta

import pytest

from flask_output_quality import annotate
from flask_output_quality._util.times import utc_now
from flask_output_quality.storage import retention
from flask_output_quality.storage.append import append
from tests.support import wire
from tests.support.hosts import Relay

VIEWER = {"role": "quality_viewer"}


def chat(gateway, *turns, system="Be brief.", **more):
    """The turns alternate between the user and the model, and the last is the reply."""
    roles = itertools.cycle(("user", "assistant"))
    messages = [{"role": next(roles), "content": text} for text in turns[:-1]]
    messages.insert(0, {"role": "system", "content": system})
    gateway.chat(reply=turns[-1], messages=messages, **more)


def grouping(gateway):
    """A letter for each call, the same for those of one conversation."""
    entries = sorted(gateway.entries(None), key=lambda entry: entry["timestamp"])
    ids = [(e["org_id"], e["extra_metadata"]["quality"]["conversation_id"]) for e in entries]
    return "".join("abcdefgh"[list(dict.fromkeys(ids)).index(one)] for one in ids)


def test_chats_that_open_alike_part_and_none_crosses_organisations(on_each_database):
    gateway = on_each_database()
    for org in ("acme", "acme", "other"):
        chat(gateway, "Hi", "Hello!", org=org)
    gateway.flush()
    chat(gateway, "Hi", "Hello!\n", "A refund?", "In 5 days.", org="acme", system="It is 9:01.")
    chat(gateway, "Hi", "Hello!", "A delivery?", "Monday.", org="acme")
    chat(gateway, "Hi", "Hello!", "A refund?", "In 5 days.", "Thanks", "Bye.", org="acme")
    chat(gateway, "Hi", "Hello!", "Something else", "Yes.", org="acme")
    chat(gateway, "Hi", "Hello!", "A refund?", "In 5 days.", org="other")

    assert grouping(gateway) == "abcbabdc"
    assert "links" not in str(gateway.entries())
    assert gateway.verify()["valid"]
    listed = gateway.get("/quality/conversations", org_id="acme", order="worst")["conversations"]
    assert sorted(one["calls"] for one in listed) == [1, 2, 3]


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_hosts_may_write_the_calls_in_any_order(gateway, order, monkeypatch):
    held = []
    monkeypatch.setattr(gateway.runtime.recorder, "_spool", lambda b: not held.extend(b))
    turns = [f"turn {number}" for number in range(8)]
    for length in (2, 4, 6, 8):
        chat(gateway, *turns[:length])
    gateway.flush()
    for place in order:
        with gateway.runtime.database.write() as connection:
            append(connection, gateway.runtime.keys, [held[place]])
    chat(gateway, *turns[:2])  # another chat, which opens alike
    gateway.flush()
    with gateway.runtime.database.write() as connection:
        append(connection, gateway.runtime.keys, [held[4]])

    assert grouping(gateway) == "aaaab"


def test_a_second_try_and_a_trimmed_history_stay_in_their_conversation(gateway):
    chat(gateway, "one", "1")
    chat(gateway, "one", "1", "two", "2?")
    chat(gateway, "one", "1", "two", "2")
    chat(gateway, "two", "2", "three", "3")
    chat(gateway, "three", "3", "four", "4")
    chat(gateway, "one", "1", user="someone else")
    assert grouping(gateway) == "aaaaab"


def test_an_agents_run_is_one_timeline_with_its_failure_tools_and_cost(make_gateway):
    prices = {"*": {"input": 1_000_000, "output": 0}}
    relay = Relay(make_gateway, OUTPUT_QUALITY_PRICES=prices, OUTPUT_QUALITY_STORE_CONTENT="all")
    use = {"type": "tool_use", "id": "t1", "name": "get_order", "input": {"id": 7}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "shipped"}
    first = [{"role": "user", "content": "Where is order 7?"}]
    said = [{"type": "text", "text": "Let me look."}, use]
    second = [*first, {"role": "assistant", "content": said}, {"role": "user", "content": [result]}]

    def send(messages, content, **options):
        reply = {"type": "message", "role": "assistant", "model": "m", "content": content}
        reply |= {"stop_reason": "end_turn", "usage": {"input_tokens": 2, "output_tokens": 1}}
        asked = wire.dump({"model": "m", "messages": messages})
        relay.send(wire.dump(reply if content else {"error": {}}), asked, "/v1/messages", **options)

    send(first, said)
    send(second, None, status=529)
    send(second, [{"type": "text", "text": "It has shipped."}])

    assert grouping(relay.gateway) == "aaa"
    [listed] = relay.gateway.get("/quality/conversations")["conversations"]
    assert (listed["calls"], listed["input_tokens"], listed["cost"]) == (3, 4, 4)
    path = f"/quality/conversations/{listed['id']}"
    calls = relay.gateway.get(path)["calls"]
    about = [call["extra_metadata"]["quality"] for call in calls]
    assert (about[0]["tool_calls"], about[2]["last_tool"]) == (["get_order"], "get_order")
    assert [turn["text"] for turn in calls[2]["content"]["turns"]] == ["shipped"]
    assert "shipped" not in json.dumps(relay.gateway.get(path, claims=VIEWER))
    cursor = relay.gateway.get(path, limit=2)["next_cursor"]
    assert relay.gateway.get(path, cursor=cursor)["calls"] == calls[2:]


def test_a_reply_that_is_named_in_place_of_its_turns(make_gateway):
    relay = Relay(make_gateway)
    text = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "A"}],
    }
    for its_id, previous in (("r1", None), ("r2", None), ("r3", "r1"), ("r4", "r3"), ("r5", "r1")):
        reply = {"object": "response", "id": its_id, "status": "completed", "output": [text]}
        asked = {"model": "m", "input": "Go on", "previous_response_id": previous}
        relay.send(wire.dump(reply), wire.dump(asked), "/v1/responses")
    assert grouping(relay.gateway) == "abaaa"


def test_a_given_id_wins_and_belongs_to_its_organisation(gateway):
    @gateway.app.post("/ask")
    def ask():
        annotate(prompt="Hi", response="Hello", conversation_id="a/1", org_id="acme")
        return {}

    gateway.client.post("/ask")
    gateway.chat(org="acme", metadata={"session_id": "a/1"})
    gateway.record(org_id="acme", conversation_id="a/1")
    gateway.chat(org="other", conversation={"id": "a/1"})

    assert grouping(gateway) == "aaab"
    latest = gateway.get("/quality/conversations/a/1")
    assert (len(latest["calls"]), latest["other_orgs"]) == (1, ["acme"])
    own = gateway.get("/quality/conversations/a/1", claims={"org_id": "acme"})
    assert (len(own["calls"]), own["other_orgs"]) == (3, [])
    assert gateway.call("/quality/conversations/a/1", claims={"org_id": "third"}).status_code == 404
    assert gateway.get("/quality/events", conversation_id="a/1", org_id="acme")["total"] == 3


def test_the_worst_conversation_comes_first(gateway):
    gateway.quality.scorer("toxicity")(lambda sample: float(sample.response))
    for its_id, score in (("mild", "0.4"), ("bad", "0.9"), ("bad", "0.1"), ("fine", "0.8")):
        gateway.record(response=score, conversation_id=its_id)
    gateway.record(response="", conversation_id="unscored")
    listed = gateway.get("/quality/conversations", order="worst", metric="toxicity")
    assert [(one["id"], one["lowest_scores"]["toxicity"]) for one in listed["conversations"]] == [
        *(("bad", 0.1), ("mild", 0.4), ("fine", 0.8), ("unscored", None))
    ]


def test_digests_of_turns_expire(gateway):
    chat(gateway, "Hi", "Hello!")
    gateway.flush()
    runtime = gateway.runtime
    for days, left in ((29, 1), (31, 0)):
        now = utc_now() + timedelta(days=days)
        retention.apply(runtime.database, runtime.keys, runtime.options, now=now)
        assert len(gateway.sql("SELECT * FROM output_quality_turn_ends")) == left
