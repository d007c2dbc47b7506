"""Kept text as a case: a request that can be sent again, with the reply that it got."""

from typing import Any

from flask_output_quality.formats.chat_form import chat_messages, chat_tool_call
from flask_output_quality.formats.exchange import ToolCall, Turn


def case_of(content: dict[str, Any], model: str | None) -> dict[str, Any]:
    """`content` is what `read_kept_text` gives."""
    calls = [ToolCall(call["name"] or "", call["arguments"]) for call in content["tool_calls"]]
    return {
        "request": chat_request(content, model),
        "response": content["response"],
        "tool_calls": [chat_tool_call(call, number) for number, call in enumerate(calls)],
        "question": content["question"],
        "context": _context(content),
        "truncated": content["truncated"],
    }


def chat_request(content: dict[str, Any], model: str | None) -> dict[str, Any]:
    turns = [Turn(turn["role"], turn["text"], turn["name"]) for turn in content["turns"]]
    if context := _context(content):
        turns = turns[:-1] or [Turn("user", content["prompt"][: content["context_start"]].strip())]
        if not any(context in turn.text for turn in turns):
            turns.append(Turn("document", context))
    messages = chat_messages(turns or [Turn("user", content["prompt"])])
    request: dict[str, Any] = content["request"]
    return request | {"model": request.get("model") or model, "messages": messages}


def _context(content: dict[str, Any]) -> str | None:
    start = content["context_start"]
    return None if start is None else content["prompt"][start:] or None
