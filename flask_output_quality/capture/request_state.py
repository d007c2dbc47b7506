"""What we hold of one request while the host serves it."""

import time
from contextvars import ContextVar
from functools import cached_property

from flask import has_request_context, request

from flask_output_quality._util.shield import Shield
from flask_output_quality._util.times import utc_now
from flask_output_quality.formats import FormatRegistry, RawCall, synthetic_bodies
from flask_output_quality.pipeline.origin import Origin

from .tee_input import TeeInput

#: In the WSGI environment of every request.
STATE_KEY = "flask_output_quality.watch"
#: Set while a streaming view's generator runs, which by default has no request context.
STREAMING: ContextVar["RequestState | None"] = ContextVar("output_quality_streaming", default=None)


class RequestState:
    #: Scoring is on, and the route is neither exempt nor excluded.
    is_active = False
    #: It is a POST, on a route that could answer with a model's reply.
    reads_bodies = False
    tee: TeeInput | None = None
    is_handed_over = False
    #: What the view gave to `annotate`, as the bodies of a call.
    prompt: bytes | None = None
    response: bytes | None = None
    #: The id of the entry that `record` made last.
    recorded_id: str | None = None

    def __init__(self, shield: Shield, formats: FormatRegistry) -> None:
        self.shield = shield
        self.formats = formats
        #: Moved on by the time that our own work takes, so that only the host's is counted.
        self.started = time.perf_counter()

    @cached_property
    def origin(self) -> Origin:
        return Origin(utc_now())

    def hosts_milliseconds(self) -> int:
        return round((time.perf_counter() - self.started) * 1000)

    def may_be_asked(self) -> bool:
        """Could the request be one to a model?"""
        return self.prompt is not None or (self.tee is not None and not self.tee.is_rejected())

    def has_unread_body(self) -> bool:
        return self.prompt is None and self.tee is not None and self.tee.is_unfinished()

    def add_request(self, call: RawCall) -> None:
        """The view's own word comes first. An empty body stands for one that is not a prompt."""
        if self.prompt is None and self.tee:
            self.tee.finish()
            if not self.tee.is_rejected():
                call.request_body = self.tee.body()
                return
        question = self.origin.question
        call.request_body = self.prompt or (
            synthetic_bodies.request_body(question) if question else b""
        )
        call.request_encoding = ""
        call.described |= self.prompt is not None


def current_state() -> RequestState | None:
    state: RequestState | None = request.environ.get(STATE_KEY) if has_request_context() else None
    return state or STREAMING.get()
