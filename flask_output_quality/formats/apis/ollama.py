"""Ollama's own chat and generate APIs."""

from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import ollama_usage

from .messages import MessagesFormat


class Ollama(MessagesFormat):
    name = "ollama"
    vendor = "ollama"
    path_pattern = r"/api/(?:chat|generate)/?$"
    request_keys = ("messages", "prompt")

    def recognises_request(self, body: JsonObject) -> bool:
        return isinstance(body.get("prompt"), str) or super().recognises_request(body)

    def recognises_reply(self, body: JsonObject) -> bool:
        return isinstance(body.get("done"), bool) and (
            isinstance(body.get("message"), dict) or isinstance(body.get("response"), str)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        self.read_event(body, reply)
        if not body.get("done"):  # the first line of a stream, and no more
            reply.leave_unfinished()

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(event.get("model"))
        reply.add_text(string(dig(event, "message", "content") or event.get("response")))
        for call in objects(dig(event, "message", "tool_calls")):
            reply.add_tool_call(dig(call, "function", "name"), dig(call, "function", "arguments"))
        if event.get("done") is True:
            reply.finish_by_meaning(event.get("done_reason"))
            reply.add_usage(ollama_usage(event))
            reply.end()
