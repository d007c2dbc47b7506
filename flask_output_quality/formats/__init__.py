"""Reads the bytes of an LLM call, in any provider's wire format, into text that can be scored."""

from .conversation_builder import ConversationBuilder
from .errors import FILTER_STATUSES
from .exchange import Answer, Conversation, Exchange, Limits, RawCall
from .glimpse import GLANCE_BYTES
from .providers import DEFAULT_PROVIDERS, known_provider, provider_for
from .registry import FormatRegistry
from .reply_builder import ReplyBuilder
from .screen import SCREENED_BYTES
from .values import JsonObject
from .wire_format import WireFormat

__all__ = [
    "DEFAULT_PROVIDERS",
    "FILTER_STATUSES",
    "GLANCE_BYTES",
    "SCREENED_BYTES",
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
    "known_provider",
    "provider_for",
]
