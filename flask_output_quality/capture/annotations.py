"""What a view may tell us about the call that it is serving."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from flask_output_quality.formats import FormatRegistry, RawCall, synthetic_bodies
from flask_output_quality.pipeline.origin import add_tags, context_text
from flask_output_quality.pipeline.record import whole_number

from .request_state import RequestState, current_state

# Each fault is logged once a minute. Made-up keys share these topics, so memory stays bounded.
_TOPICS = 1024


def annotate(
    *unnamed: object,
    prompt: object = None,
    response: object = None,
    context: object = None,
    question: str | None = None,
    model_id: object = None,
    provider: object = None,
    org_id: object = None,
    conversation_id: object = None,
    user_id: object = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    tags: Mapping[str, object] | None = None,
    **unknown: object,
) -> None:
    """Say what the wire does not. Giving `response` makes this request an LLM call.

    `prompt` is text or a list of chat messages. `response` is text, or a provider's reply as a
    dict or an SDK's object. A later call adds to an earlier one. It never raises: a bad argument
    is named in the log and left out.
    """
    state = current_state()
    if state is None:
        return
    faults = [f"`annotate` has no argument {name[:80]!r}" for name in unknown]
    if unnamed:
        faults.append("`annotate` takes its arguments by name")
    origin = state.origin
    # As text now: a lazy, changing or database-backed object must not cross to another thread.
    arguments: tuple[tuple[object, str, object, Callable[[Any], object], str], ...] = (
        (state, "prompt", prompt, synthetic_bodies.request_body, "text or a list of chat messages"),
        (state, "response", response, lambda r: _reply(r, state), "text or a provider's reply"),
        (origin, "context", context, _text, "text, a list of passages or JSON"),
        (origin, "question", question, _text, "text"),
        (origin, "model_id", model_id, _name, "text"),
        (origin, "provider", provider, _name, "text"),
        (origin, "org_id", org_id, _name, "text"),
        (origin, "conversation_id", conversation_id, _name, "text"),
        (origin, "user_id", user_id, _name, "text"),
        (origin, "input_tokens", input_tokens, _count, "a count"),
        (origin, "output_tokens", output_tokens, _count, "a count"),
    )
    for holder, name, value, convert, wanted in arguments:
        try:
            if value is not None:
                setattr(holder, name, convert(value))
        except Exception:  # a host's object may raise anything, and its message may quote a prompt
            faults.append(f"`{name}` must be {wanted}, and this {type(value).__name__} is not")
    if tags is not None:
        with state.shield("annotate"):
            faults += add_tags(origin.tags, tags)
    for fault in faults:
        topic = f"annotate {hash(fault) % _TOPICS}"
        state.shield.log_rarely(topic, logging.ERROR, "Left out of the entry: %s.", fault)


def is_a_reply(body: bytes, formats: FormatRegistry) -> bool:
    return formats.peek(RawCall("", b"", "", body, "", "", described=True)) is not None


def _reply(response: object, state: RequestState) -> bytes:
    body = synthetic_bodies.reply_body(response)
    if not isinstance(response, str) and not is_a_reply(body, state.formats):
        raise ValueError
    return body


def _text(value: object) -> str | None:
    return context_text(value) or None


def _name(value: object) -> str | None:
    return str(value) or None


def _count(value: float) -> int | None:
    return whole_number("a count", value)
