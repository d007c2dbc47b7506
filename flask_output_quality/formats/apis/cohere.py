"""Cohere's v2 chat."""

from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import cohere_usage

from .messages import MessagesFormat

_EVENTS = ("message-start", "content-start", "content-delta", "message-end")


class CohereChat(MessagesFormat):
    name = "cohere-chat"
    vendor = "cohere"
    path_pattern = r"/v2/chat/?$"

    def recognises_reply(self, body: JsonObject) -> bool:
        return body.get("type") in _EVENTS or (
            "finish_reason" in body and isinstance(body.get("message"), dict)
        )

    def recognises_error(self, body: JsonObject) -> bool:
        return isinstance(body.get("message"), str) and body.keys() <= {"id", "message"}

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(response_id=body.get("id"))
        reply.add_text(dig(body, "message", "content"))
        _read_tool_calls(body, None, reply)
        _read_outcome(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind, delta = event.get("type"), event.get("delta")
        if kind in ("content-start", "content-delta"):
            reply.add_text(string(dig(delta, "message", "content", "text")))
        elif kind == "tool-call-start":
            _read_tool_calls(delta, event.get("index"), reply)
        elif kind == "tool-call-delta":
            piece = dig(delta, "message", "tool_calls", "function", "arguments")
            reply.add_arguments(piece, number=event.get("index"))
        elif kind == "message-start":
            reply.identify(response_id=event.get("id"))
        elif kind == "message-end":
            _read_outcome(delta, reply)
            reply.end()


def _read_tool_calls(holder: object, number: object, reply: ReplyBuilder) -> None:
    for call in objects(dig(holder, "message", "tool_calls")):
        function = call.get("function")
        reply.add_tool_call(dig(function, "name"), dig(function, "arguments"), number=number)


def _read_outcome(outcome: object, reply: ReplyBuilder) -> None:
    reply.finish_by_meaning(dig(outcome, "finish_reason"))
    if dig(outcome, "error"):
        reply.fail()
    reply.add_usage(cohere_usage(dig(outcome, "usage")))
