"""What is read from the wire, and what comes of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .json_values import JsonObject, dig
from .usage import NO_USAGE, Usage

_CONVERSATION = ("conversation_id", "conversation", "thread_id", "session_id", "litellm_session_id")
_USER = ("user", "user_id", "safety_identifier")
_PREVIOUS = ("previous_response_id", "previous_interaction_id")
_METADATA = ("metadata", "requestMetadata", "labels")
_ALL = frozenset((*_CONVERSATION, *_USER, *_PREVIOUS, *_METADATA))

#: The formats whose next request may name the reply in place of repeating it.
STATEFUL_FORMATS = ("openai-responses", "gemini-interactions")


class Identifiers(NamedTuple):
    conversation: str | None = None
    user: str | None = None
    previous_response: str | None = None


NO_IDENTIFIERS = Identifiers()


def identifiers_in(request: JsonObject) -> Identifiers:
    if _ALL.isdisjoint(request):
        return NO_IDENTIFIERS
    places = [request, *(request[key] for key in _METADATA if isinstance(request.get(key), dict))]
    return Identifiers(
        _first(places, _CONVERSATION), _first(places, _USER), _first([request], _PREVIOUS)
    )


def _first(places: list[JsonObject], keys: Iterable[str]) -> str | None:
    for key in keys:
        for place in places:
            value = dig(place, key, "id") or place.get(key)
            if type(value) in (str, int) and value != "":
                return str(value)
    return None


MIB = 1024 * 1024

Problem = Literal["incomplete", "too_large"]
Role = Literal["system", "user", "assistant", "tool_call", "tool", "document"]
#: How a choice ended, in the same words for every provider.
Ending = Literal["answered", "refused", "tool_call", "truncated", "empty", "filtered", "failed"]


class TooLarge(Exception):
    """A body is past one of the limits."""


@dataclass(frozen=True, slots=True)
class Limits:
    """A size holds for a body as it is sent, and once it is unpacked."""

    request_bytes: int = 64 * MIB
    reply_bytes: int = 64 * MIB
    json_depth: int = 128


@dataclass(slots=True)
class RawCall:
    """One request and its reply as bytes. A body is None when it was past its limit."""

    path: str
    request_body: bytes | None
    request_encoding: str
    reply_body: bytes | None
    reply_content_type: str
    reply_encoding: str
    # False when the client left or the host's iterable raised.
    ended: bool = True
    status: int = 200
    # A view gave one of the bodies, so this is an LLM call whatever its path.
    described: bool = False

    def has_error_status(self) -> bool:
        """The provider or the gateway failed. Other errors are the caller's own."""
        return self.status == 429 or self.status >= 500


@dataclass(frozen=True, slots=True)
class Turn:
    """One message or document, as the model was given it."""

    role: Role
    # Of a tool call, its arguments as JSON.
    text: str
    # A tool's name, or a document's title.
    name: str | None = None
    # Where `text` begins in the prompt and context as they are joined for scoring. None for the
    # model's own earlier words, which are in neither. An assistant turn that ends the request was
    # written by the app, and is part of the prompt.
    start: int | None = None
    # The request marks this tool result as an error.
    failed: bool = False


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    # JSON text as the model wrote it, so perhaps not valid.
    arguments: str


@dataclass(frozen=True, slots=True)
class Demands:
    """What the request asks of the reply's form."""

    # Each tool's name, with the JSON Schema of its arguments where it has one. None if unknown.
    tools: Mapping[str, Any] | None = None
    wants_json: bool = False
    json_schema: Any = None
    # Each offered tool's name, with its description or an empty string.
    tool_descriptions: Mapping[str, str] = field(default_factory=dict)
    # The reply has to call a tool.
    must_call: bool = False
    # The only tools that it may call. None for all that are offered.
    allowed_tools: frozenset[str] | None = None


NO_DEMANDS = Demands()


@dataclass(slots=True)
class Conversation:
    """What the model was given."""

    # System text and user turns.
    prompt: str = ""
    # Documents and tool results.
    context: str = ""
    question: str = ""
    # The turns before the question, the assistant's too, oldest first.
    history: tuple[str, ...] = ()
    model: str | None = None
    # All of the above and the model's own turns, in the order in which it saw them.
    turns: tuple[Turn, ...] = ()
    # The model saw something that is not on the wire as text, such as an image or a cache.
    unseen_source: bool = False
    demands: Demands = NO_DEMANDS
    identifiers: Identifiers = NO_IDENTIFIERS


@dataclass(slots=True)
class Answer:
    """One choice of a reply, without reasoning. A provider's own refusal has no text."""

    text: str = ""
    finish_reason: str | None = None
    refusal: bool = False
    # Set only where one request holds a batch of prompts: the one that this answers.
    conversation: Conversation | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    ending: Ending = "answered"
    # For each cut that was made in the reply: where in `text`, and how many characters it took.
    cuts: tuple[tuple[int, int], ...] = ()

    def span_as_sent(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` is in the reply as it was sent, with its reasoning and echo."""
        sent_start = start + sum(length for at, length in self.cuts if at <= start)
        sent_end = end + sum(length for at, length in self.cuts if at < end)
        return sent_start, max(sent_start, sent_end)


@dataclass(slots=True)
class Exchange:
    format: str
    vendor: str
    conversation: Conversation
    answers: tuple[Answer, ...]
    # The model that answered, else the one asked for.
    model: str | None
    streamed: bool
    usage: Usage = NO_USAGE
    # Such as OpenAI's `flex`, where the provider prices it apart.
    service_tier: str | None = None
    response_id: str | None = None
    problem: Problem | None = None
    # The status is an error, or the reply holds nothing but one.
    only_error: bool = False
    # The provider reported an error, whether or not some text came before it.
    has_error: bool = False
    # Why the reply is judged without its request.
    request_unread: Literal["too_large", "unrecognised", "timeout"] | None = None

    @property
    def input_tokens(self) -> int | None:
        return self.usage.input

    @property
    def output_tokens(self) -> int | None:
        return self.usage.output
