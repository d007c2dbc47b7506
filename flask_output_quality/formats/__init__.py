"""Reads the bytes of an LLM call, in any provider's wire format, into text that can be scored."""

from .conversation_builder import ConversationBuilder
from .exchange import Answer, Conversation, Exchange, Limits, RawCall
from .finish_reasons import FILTER_STATUSES
from .json_values import JsonObject
from .peek import PEEK_BYTES
from .prefilter import PREFILTER_BYTES
from .providers import DEFAULT_PROVIDERS, known_provider, provider_for
from .registry import FormatRegistry
from .reply_builder import ReplyBuilder
from .wire_format import WireFormat

__all__ = [
    "DEFAULT_PROVIDERS",
    "FILTER_STATUSES",
    "PEEK_BYTES",
    "PREFILTER_BYTES",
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
