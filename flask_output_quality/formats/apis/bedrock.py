"""Amazon Bedrock Converse."""

from flask_output_quality.formats.json_values import JsonObject, dig, objects, string
from flask_output_quality.formats.reply_builder import ReplyBuilder
from flask_output_quality.formats.usage import bedrock_usage

from .bedrock_guardrail import read_guardrail, read_invoked_guardrail
from .blocks import read_blocks, read_citations, result_values
from .messages import MessagesFormat

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "messageStop")
_ERROR_KEYS = frozenset(["message", "Message", "__type", "originalStatusCode", "resourceName"])


class BedrockConverse(MessagesFormat):
    name = "bedrock-converse"
    vendor = "bedrock"
    # An ARN holds slashes.
    path_pattern = r"/model/(?P<model>.+)/converse(?:-stream)?$"

    def recognises_reply(self, body: JsonObject) -> bool:
        return isinstance(dig(body, "output", "message"), dict) or any(e in body for e in _EVENTS)

    def recognises_error(self, body: JsonObject) -> bool:
        return is_aws_error(body)

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        for block in objects(dig(body, "output", "message", "content")):
            reply.add_text(block.get("text") or dig(block, "citationsContent", "content"))
            if "toolUse" in block:
                _read_tool_use(block["toolUse"], None, reply)
            elif "image" in block or "audio" in block:
                reply.add_media()
            else:
                read_blocks(block, reply.retrieved)
        _read_outcome(body, reply)
        read_invoked_guardrail(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        if block := event.get("contentBlockDelta"):
            _read_delta(dig(block, "delta"), dig(block, "contentBlockIndex"), reply)
        elif block := event.get("contentBlockStart"):
            if (use := dig(block, "start", "toolUse")) is not None:
                _read_tool_use(use, dig(block, "contentBlockIndex"), reply)
        elif is_aws_error(event):
            reply.fail()
        else:
            _read_outcome(event.get("messageStop") or event.get("metadata"), reply)
        read_invoked_guardrail(event, reply)


def is_aws_error(body: JsonObject) -> bool:
    """An error as AWS sends it, or as boto3 hands it on."""
    is_named = "Error" in body or any(key.endswith("Exception") for key in body)
    return is_named or (bool(body) and body.keys() <= _ERROR_KEYS)


def _read_tool_use(use: object, number: object, reply: ReplyBuilder) -> None:
    reply.add_break()
    if dig(use, "type") == "server_tool_use":
        reply.retrieved.add_tool_call(dig(use, "name"), None, dig(use, "toolUseId"))
    else:
        reply.add_tool_call(dig(use, "name"), dig(use, "input"), number=number)


def _read_delta(delta: object, number: object, reply: ReplyBuilder) -> None:
    if text := string(dig(delta, "text")):
        reply.add_text(text)
    elif use := dig(delta, "toolUse"):
        reply.add_arguments(dig(use, "input"), number=number)
    elif result := dig(delta, "toolResult"):
        reply.retrieved.add_tool_result(result_values(result, reply.retrieved))
    elif dig(delta, "image"):
        reply.add_media()
    else:
        read_citations(dig(delta, "citation"), reply.retrieved)


def _read_outcome(outcome: object, reply: ReplyBuilder) -> None:
    reply.finish_by_meaning(dig(outcome, "stopReason"))
    if reply.choice().finish_reason == "guardrail_intervened":
        read_guardrail(dig(outcome, "trace", "guardrail"), reply)
    reply.add_usage(bedrock_usage(dig(outcome, "usage")))
