"""What is known of a call beyond its two bodies."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from flask_output_quality.audit.entry import clean_name, new_event_id
from flask_output_quality.scoring import Sample, Scores
from flask_output_quality.settings.kinds import TAG_KEY


@dataclass(slots=True)
class Origin:
    """Filled in as the call goes on: by the hook, by `annotate`, or all at once by `record`."""

    timestamp: datetime
    #: Of several choices, the first one's.
    event_id: str = field(default_factory=new_event_id)
    #: The names may be anything; they are cleaned when the entry is made.
    org_id: object = None
    model_id: object = None
    provider: object = None
    request_id: object = None
    conversation_id: str | None = None
    user_id: str | None = None
    #: The host's own pattern, where the path would be the client's text.
    route: str | None = None
    context: str | None = None
    question: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tags: dict[str, str] = field(default_factory=dict)

    status: int | None = None
    latency_ms: int | None = None
    first_chunk_ms: int | None = None
    #: The view streamed an answer that it then gave to `annotate` whole.
    streamed: bool = False
    client_left: bool = False
    sampled_out: bool = False
    #: Taken on the request's thread, for OpenTelemetry.
    trace_context: Any = None
    #: What `assess` has scored during this request, so that the reply is not scored again.
    assessed: list[tuple[Sample, Scores]] = field(default_factory=list)


MAX_TAGS = 16
MAX_VALUE_LENGTH = 128


def add_tags(tags: dict[str, str], new: object) -> list[str]:
    """Adds those of the new tags that are in order, and says what is wrong with each other one."""
    if not isinstance(new, Mapping):
        return [f"tags must be a mapping of keys to values, not {type(new).__name__}"]
    faults = []
    for key, value in new.items():
        if value is None:
            continue
        if fault := _fault(tags, key, value):
            faults.append(f"the tag {ascii(key)[:80]} {fault}")
        else:
            tags[key] = clean_name(value)
    return faults


def _fault(tags: dict[str, str], key: object, value: object) -> str | None:
    if not isinstance(key, str) or not re.fullmatch(TAG_KEY, key):
        return "needs a key of up to 64 letters, digits, dots, hyphens and underscores"
    if not isinstance(value, str | int | float | UUID):
        return f"needs text or a number as its value, not {type(value).__name__}"
    if not 0 < len(str(value)) <= MAX_VALUE_LENGTH:
        return f"needs a value of 1 to {MAX_VALUE_LENGTH} characters"
    if key not in tags and len(tags) >= MAX_TAGS:
        return f"is one too many: a call may have {MAX_TAGS}"
    return None


def context_text(context: object) -> str:
    if context is None or isinstance(context, str):
        return context or ""
    if isinstance(context, list | tuple):
        return "\n\n".join(map(context_text, context))
    return json.dumps(context, ensure_ascii=False, default=str)
