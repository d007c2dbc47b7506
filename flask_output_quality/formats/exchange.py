"""What is read from the wire, and what comes of it."""

from dataclasses import dataclass
from typing import Literal

MIB = 1024 * 1024

Problem = Literal["incomplete", "too_large"]


class TooLarge(Exception):
    """A body is past one of the limits."""


@dataclass(frozen=True, slots=True)
class Limits:
    request_bytes: int = 64 * MIB
    reply_bytes: int = 64 * MIB
    decompressed_bytes: int = 64 * MIB
    json_depth: int = 200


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


@dataclass(slots=True)
class Answer:
    """One choice of a reply, without reasoning. A provider's own refusal has no text."""

    text: str = ""
    finish_reason: str | None = None
    refusal: bool = False
    # Set only where one request holds a batch of prompts: the one that this answers.
    conversation: Conversation | None = None


@dataclass(slots=True)
class Exchange:
    format: str
    vendor: str
    conversation: Conversation
    answers: tuple[Answer, ...]
    # The model that answered, else the one asked for.
    model: str | None
    streamed: bool
    input_tokens: int | None = None
    output_tokens: int | None = None
    response_id: str | None = None
    problem: Problem | None = None
