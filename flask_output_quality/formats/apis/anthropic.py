"""Anthropic Messages, also as Vertex AI and Bedrock's InvokeModel carry it."""

from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import anthropic_usage

from .bedrock_guardrail import read_invoked_guardrail
from .blocks import read_blocks, read_citations
from .messages import MessagesFormat

_EVENTS = ("message_start", "content_block_start", "content_block_delta", "message_delta")


class AnthropicMessages(MessagesFormat):
    name = "anthropic-messages"
    vendor = "anthropic"
    path_pattern = (
        r"/v1/messages/?$"
        r"|/anthropic/models/(?!count-tokens)(?P<model>[^/:]+):(?:streamR|r)awPredict$"
    )

    def recognises_reply(self, body: JsonObject) -> bool:
        kind = body.get("type")
        return kind in _EVENTS or (
            isinstance(body.get("content"), list) and (kind == "message" or "stop_reason" in body)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(body.get("model"), body.get("id"))
        for block in objects(body.get("content")):
            _read_block(block, None, reply)
        _read_outcome(body.get("stop_reason"), body.get("usage"), reply)
        read_invoked_guardrail(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            _read_delta(event.get("delta"), event.get("index"), reply)
        elif kind == "content_block_start":
            for block in objects(event.get("content_block")):
                _read_block(block, event.get("index"), reply)
        elif kind == "message_start" and isinstance(event.get("message"), dict):
            self.read_reply(event["message"], reply)
        elif kind == "message_delta":
            _read_outcome(dig(event, "delta", "stop_reason"), event.get("usage"), reply)
        elif kind == "message_stop":
            reply.end()
        elif kind == "message":
            self.read_reply(event, reply)
        read_invoked_guardrail(event, reply)


def _read_block(block: JsonObject, number: object, reply: ReplyBuilder) -> None:
    kind = block.get("type")
    if kind == "text":
        reply.add_text(string(block.get("text")))
    else:
        reply.add_break()
    if kind == "tool_use":
        reply.add_tool_call(block.get("name"), block.get("input"), number=number)
    elif kind in ("server_tool_use", "mcp_tool_use"):
        # Anthropic runs these itself. A stream sends their arguments late, so none are kept.
        reply.retrieved.add_tool_call(block.get("name"), None, block.get("id"))
    else:
        read_blocks(block, reply.retrieved)


def _read_delta(delta: object, number: object, reply: ReplyBuilder) -> None:
    kind = dig(delta, "type")
    if kind == "input_json_delta":
        reply.add_arguments(dig(delta, "partial_json"), number=number)
    elif kind == "citations_delta":
        read_citations(dig(delta, "citation"), reply.retrieved)
    elif kind == "compaction_delta":
        reply.add_context(dig(delta, "content"))
    else:
        reply.add_text(string(dig(delta, "text")))


def _read_outcome(reason: object, usage: object, reply: ReplyBuilder) -> None:
    reply.finish_by_meaning(reason)
    if isinstance(usage, dict):
        reply.counts_so_far = usage | reply.counts_so_far | {k: v for k, v in usage.items() if v}
        reply.add_usage(anthropic_usage(reply.counts_so_far))
