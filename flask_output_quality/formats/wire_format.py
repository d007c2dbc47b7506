"""The interface that every wire format implements, built in or not."""

from abc import ABC, abstractmethod

from .conversation_builder import ConversationBuilder
from .exchange import Exchange
from .json_values import JsonObject
from .reply_builder import ReplyBuilder


class WireFormat(ABC):
    """One API's request and reply shapes. An instance is shared by threads: keep no state in it.

    Its methods get parsed JSON objects, after decompression and the limits on size and time. The
    builders' methods take JSON values of any type, and ignore a value of the wrong type. Where a
    reply has several choices, pass `index=` to say which one is meant. An event with an `error` key
    marks the call as failed.
    """

    # Stored with each entry.
    name: str
    # The provider, when neither the view nor the model's name gives one.
    vendor: str
    # A regular expression that is searched for in the path. A group `model` names the model.
    path_pattern: str | None = None
    # Every request has one of these keys. Without them, every JSON upload has to be looked at.
    request_keys: tuple[str, ...] = ()

    @abstractmethod
    def recognises_request(self, body: JsonObject) -> bool: ...

    @abstractmethod
    def read_request(self, body: JsonObject, conversation: ConversationBuilder) -> None: ...

    @abstractmethod
    def recognises_reply(self, body: JsonObject) -> bool:
        """Is this a complete reply, or an event of a stream, in this format?"""

    @abstractmethod
    def read_reply(self, body: JsonObject, reply: ReplyBuilder) -> None: ...

    def read_event(self, event: JsonObject, reply: ReplyBuilder) -> None:
        """One event of a stream, from the first recognised one on. Its SSE name is at "event"."""
        self.read_reply(event, reply)

    def recognises_error(self, body: JsonObject) -> bool:
        """Is this, on the format's own path, an error that has no `error` key to show it?"""
        return False

    def revise(self, exchange: Exchange, request: JsonObject) -> Exchange:
        """For a format whose replies mean something only beside their request."""
        return exchange
