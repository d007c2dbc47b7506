"""Anthropic Messages, also as Vertex AI and Bedrock's InvokeModel carry it."""

from collections.abc import Iterator

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, attached_text, dig, objects, string, text_of, token_count
from .messages import MessagesFormat

_EVENTS = ("message_start", "content_block_start", "content_block_delta", "message_delta")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicMessages(MessagesFormat):
    name = "anthropic-messages"
    vendor = "anthropic"
    path_pattern = (
        r"/v1/messages/?$"
        r"|/anthropic/models/(?!count-tokens)(?P<model>[^/:]+):(?:streamR|r)awPredict$"
    )

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        conversation.add_system(body.get("system"))
        for message in objects(body.get("messages")):
            conversation.add_turn(message.get("role"), message.get("content"))
            for text, title in _reference_material(message.get("content")):
                conversation.add_context(text, title)

    def recognises_reply(self, body: JsonObject) -> bool:
        kind = body.get("type")
        return kind in _EVENTS or (
            isinstance(body.get("content"), list) and (kind == "message" or "stop_reason" in body)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(body.get("model"), body.get("id"))
        for block in objects(body.get("content")):
            _read_block(block, reply)
        _read_outcome(body.get("stop_reason"), body.get("usage"), reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            delta = event.get("delta")
            if dig(delta, "type") == "citations_delta":
                _read_citations(dig(delta, "citation"), reply)
            else:
                reply.add_text(string(dig(delta, "text")))
        elif kind == "content_block_start":
            for block in objects(event.get("content_block")):
                _read_block(block, reply)
        elif kind == "message_start" and isinstance(event.get("message"), dict):
            self.read_reply(event["message"], reply)
        elif kind == "message_delta":
            _read_outcome(dig(event, "delta", "stop_reason"), event.get("usage"), reply)
        elif kind == "message_stop":
            reply.end()
        elif kind == "message":
            self.read_reply(event, reply)


def _reference_material(content: object) -> Iterator[tuple[str, object]]:
    """The text and title of each document, search result and tool result, however nested."""
    for block in objects(content):
        kind = string(block.get("type"))
        inner = block.get("content")
        if kind == "document":
            yield _source_text(block.get("source")), block.get("title")
            yield string(block.get("context")), None
        elif kind == "search_result":
            yield text_of(inner), block.get("title")
        elif kind.endswith("_result"):
            yield text_of(inner) or string(block.get("stdout")), None
            yield from _reference_material(inner)


def _source_text(source: object) -> str:
    kind = dig(source, "type")
    if kind == "base64":
        return attached_text(dig(source, "media_type"), dig(source, "data"))
    return text_of(dig(source, "data" if kind == "text" else "content"))


def _read_block(block: JsonObject, reply: ReplyBuilder) -> None:
    if block.get("type") == "text":
        reply.add_text(string(block.get("text")))
        _read_citations(block.get("citations"), reply)
        return
    reply.add_break()
    for text, title in _reference_material(block):
        reply.add_context(text, title)


def _read_citations(citations: object, reply: ReplyBuilder) -> None:
    # Web search results are encrypted: what is cited is all that can be read of them.
    for citation in objects(citations):
        if citation.get("type") == "web_search_result_location":
            reply.add_context(citation.get("cited_text"))


def _read_outcome(reason: object, usage: object, reply: ReplyBuilder) -> None:
    reply.finish(reason)
    if reason == "refusal":
        reply.refuse()
    reply.count_tokens(output_tokens=dig(usage, "output_tokens"))
    total = sum(token_count(dig(usage, key)) or 0 for key in _INPUT_COUNTS)
    if total > (reply.input_tokens or 0):
        reply.count_tokens(input_tokens=total)
