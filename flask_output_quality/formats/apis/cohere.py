"""Cohere's v2 chat."""

from ..builders import ConversationBuilder, ReplyBuilder
from ..values import JsonObject, dig, objects, string
from .messages import MessagesFormat

_EVENTS = ("message-start", "content-start", "content-delta", "message-end")


class CohereChat(MessagesFormat):
    name = "cohere-chat"
    vendor = "cohere"
    path_pattern = r"/v2/chat/?$"

    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None:
        documents = body.get("documents")
        for document in documents if isinstance(documents, list) else ():
            conversation.add_context(dig(document, "data") or document)
        for message in objects(body.get("messages")):
            conversation.add_turn(message.get("role"), message.get("content"))
            for part in objects(message.get("content")):
                conversation.add_context(dig(part, "document", "data"))

    def recognises_reply(self, body: JsonObject) -> bool:
        return body.get("type") in _EVENTS or (
            "finish_reason" in body and isinstance(body.get("message"), dict)
        )

    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None:
        reply.identify(response_id=body.get("id"))
        reply.add_text(dig(body, "message", "content"))
        _read_outcome(body, reply)

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        kind = event.get("type")
        if kind in ("content-start", "content-delta"):
            reply.add_text(string(dig(event, "delta", "message", "content", "text")))
        elif kind == "message-start":
            reply.identify(response_id=event.get("id"))
        elif kind == "message-end":
            _read_outcome(event.get("delta"), reply)
            reply.end()


def _read_outcome(outcome: object, reply: ReplyBuilder) -> None:
    reason = dig(outcome, "finish_reason")
    reply.finish(reason)
    if reason in ("ERROR", "TIMEOUT") or dig(outcome, "error"):
        reply.fail()
    elif reason == "ERROR_TOXIC":
        reply.refuse()
    tokens = dig(outcome, "usage", "tokens")
    reply.count_tokens(dig(tokens, "input_tokens"), dig(tokens, "output_tokens"))
