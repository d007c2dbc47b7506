"""Reads the bytes of an LLM call, in any provider's wire format, into text that can be scored."""

from .builders import ConversationBuilder, ReplyBuilder
from .exchange import Answer, Conversation, Exchange, Limits, RawCall
from .providers import DEFAULT_PROVIDERS, provider_for
from .registry import FormatRegistry
from .values import JsonObject
from .wire_format import WireFormat

__all__ = [
    "DEFAULT_PROVIDERS",
    "Answer",
    "Conversation",
    "ConversationBuilder",
    "Exchange",
    "FormatRegistry",
    "JsonObject",
    "Limits",
    "RawCall",
    "ReplyBuilder",
    "WireFormat",
    "provider_for",
]
