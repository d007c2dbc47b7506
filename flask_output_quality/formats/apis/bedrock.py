"""Amazon Bedrock Converse."""

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, attached_text, dig, objects, string, text_of
from .messages import MessagesFormat

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "messageStop")
_REFUSALS = ("guardrail_intervened", "content_filtered")
_TEXT_FILES = ("txt", "md", "csv", "html")


class BedrockConverse(MessagesFormat):
    name = "bedrock-converse"
    vendor = "bedrock"
    # An ARN holds slashes.
    path_pattern = r"/model/(?P<model>.+)/converse(?:-stream)?$"

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.model = body.get("modelId", conversation.model)
        conversation.add_system(_unguarded(body.get("system")))
        for message in objects(body.get("messages")):
            conversation.add_turn(message.get("role"), _unguarded(message.get("content")))
            _read_reference_material(message.get("content"), conversation)

    def recognises_reply(self, body: JsonObject) -> bool:
        return isinstance(dig(body, "output", "message"), dict) or any(e in body for e in _EVENTS)

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        for block in objects(dig(body, "output", "message", "content")):
            if "text" in block or "citationsContent" in block:
                reply.add_text(block.get("text") or dig(block, "citationsContent", "content"))
            elif "toolUse" in block:
                reply.add_break()
        _read_outcome(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        if "contentBlockDelta" in event:
            reply.add_text(string(dig(event, "contentBlockDelta", "delta", "text")))
        elif dig(event, "contentBlockStart", "start", "toolUse") is not None:
            reply.add_break()
        elif any(name.endswith("Exception") for name in event):
            reply.fail()
        else:
            _read_outcome(event.get("messageStop") or event.get("metadata"), reply)


def _unguarded(content: object) -> object:
    """The blocks, with text that is marked for a guardrail as plain text."""
    if not isinstance(content, list):
        return content
    return [dig(block, "guardContent", "text") or block for block in content]


def _read_reference_material(content: object, conversation: ConversationBuilder) -> None:
    for block in objects(content):
        if document := block.get("document"):
            source = dig(document, "source")
            text = text_of(dig(source, "text") or dig(source, "content"))
            if not text and dig(document, "format") in _TEXT_FILES:
                text = attached_text("text/plain", dig(source, "bytes"))
            conversation.add_context(text)
        elif found := block.get("searchResult"):
            conversation.add_context(text_of(dig(found, "content")), dig(found, "title"))
        elif result := dig(block, "toolResult", "content"):
            conversation.add_context(text_of(result))
            _read_reference_material(result, conversation)
        elif "json" in block:
            conversation.add_context(block["json"])


def _read_outcome(outcome: object, reply: ReplyBuilder) -> None:
    reason = dig(outcome, "stopReason")
    reply.finish(reason)
    if reason in _REFUSALS:
        reply.refuse()
    usage = dig(outcome, "usage")
    reply.count_tokens(dig(usage, "inputTokens"), dig(usage, "outputTokens"))
