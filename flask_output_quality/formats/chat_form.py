"""Writes what was read from any format as the parts of an OpenAI chat request."""

from collections.abc import Iterable

from .exchange import Demands, ToolCall, Turn
from .json_values import JsonObject


def chat_demands(demands: Demands) -> JsonObject:
    """The tools and the JSON that were asked for."""
    request: JsonObject = {}
    tools = demands.tools or dict.fromkeys(demands.tool_descriptions)
    # A tool in a namespace is known by two names, and the chat form takes no dot in one.
    if offered := [name for name in tools if name.partition(".")[2] not in tools]:
        request["tools"] = [
            _function(name, description=demands.tool_descriptions.get(name), parameters=tools[name])
            for name in offered
        ]
        allowed = demands.allowed_tools
        if allowed == frozenset():
            request["tool_choice"] = "none"
        elif demands.must_call:
            is_forced = allowed and len(allowed) == 1
            request["tool_choice"] = _function(*allowed) if allowed and is_forced else "required"
    if demands.json_schema:
        schema = {"name": "reply", "schema": demands.json_schema}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif demands.wants_json:
        request["response_format"] = {"type": "json_object"}
    return request


def chat_messages(turns: Iterable[Turn]) -> list[JsonObject]:
    """Calls get new ids. A document, or a result whose call is not known, becomes system text."""
    messages: list[JsonObject] = []
    unanswered: list[JsonObject] = []
    for number, turn in enumerate(turns):
        if turn.role == "tool_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            unanswered.append(chat_tool_call(ToolCall(turn.name or "tool", turn.text), number))
            messages[-1].setdefault("tool_calls", []).append(unanswered[-1])
        elif turn.role == "tool" and unanswered:
            its_own = (call for call in unanswered if call["function"]["name"] == turn.name)
            unanswered.remove(call := next(its_own, unanswered[0]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": turn.text})
        elif turn.role in ("tool", "document"):
            # Nothing may stand between a call and its result, and the question should come last.
            place = sum(message["role"] == "system" for message in messages)
            messages.insert(place, {"role": "system", "content": turn.text})
        else:
            messages.append({"role": turn.role, "content": turn.text})
    return _with_every_result(messages, {call["id"] for call in unanswered})


def chat_tool_call(call: ToolCall, number: int) -> JsonObject:
    # Mistral takes only ids of nine letters and digits.
    function = {"name": call.name, "arguments": call.arguments}
    return {"id": f"call{number:05}", "type": "function", "function": function}


def _with_every_result(messages: list[JsonObject], unanswered: set[str]) -> list[JsonObject]:
    """Servers refuse a call that has none."""
    whole = []
    for message in messages:
        ids = [call["id"] for call in message.get("tool_calls", ()) if call["id"] in unanswered]
        whole += [message, *({"role": "tool", "tool_call_id": id, "content": ""} for id in ids)]
    return whole


def _function(name: str, **more: object) -> JsonObject:
    given = {key: value for key, value in more.items() if value}
    return {"type": "function", "function": {"name": name, **given}}
