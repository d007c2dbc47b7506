"""The request shape that most chat APIs share."""

from ..values import JsonObject
from ..wire_format import WireFormat


class MessagesFormat(WireFormat):
    """A format whose request has `messages`, each with a role."""

    request_keys: tuple[str, ...] = ("messages",)

    def recognises_request(self, body: JsonObject) -> bool:
        messages = body.get("messages")
        return isinstance(messages, list) and any(
            isinstance(message, dict) and "role" in message for message in messages
        )
