"""What is known of a call beyond its two bodies."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from flask_output_quality.audit.entry import new_event_id
from flask_output_quality.scoring import Sample, Scores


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
