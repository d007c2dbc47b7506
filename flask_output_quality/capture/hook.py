"""The two ends of a request: tee its body at the start, hand the exchange over at the end."""

import logging
import time
from dataclasses import replace
from functools import partial

from flask import Flask, Request, Response, request, request_started
from werkzeug.wsgi import get_content_length

from flask_output_quality._util.shield import Shield
from flask_output_quality._util.times import utc_now
from flask_output_quality.audit.entry import new_event_id
from flask_output_quality.formats import FILTER_STATUSES, RawCall, synthetic_bodies
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.scoring import Scores

from . import guard
from .annotations import is_a_reply
from .attribution import Attribution, request_id
from .bodies import Bodies, is_media
from .captured_call import CapturedCall, note_unrecognised
from .request_state import STATE_KEY, RequestState
from .route_filter import RouteFilter
from .tee_input import BoundedBuffer, TeeInput
from .tee_reply import StreamEnd, TeeReply


class Capture:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._options = options = runtime.options
        self._formats = runtime.formats
        self._shield = runtime.shield
        self._routes = RouteFilter(runtime.app, options, runtime.hooks)
        self._attribution = Attribution(runtime.app, runtime.hooks, options.org_claim)
        self._bodies = Bodies(runtime.formats, options.max_reply_bytes)

    def install(self, app: Flask) -> None:
        # The signal comes before any hook of the host's that might read the body.
        request_started.connect(self._before, app)
        # Hooks run in reverse, so this one sees the reply as it will leave.
        app.after_request_funcs.setdefault(None, []).insert(0, self._after)

    def assess(self, state: RequestState, reply: object) -> Scores | None:
        """Scores a reply for the view that holds it, before anything is sent or logged."""
        began, scores = time.perf_counter(), None
        with self._shield("assess"):
            current = _current_request()
            call = _call_of(current)
            call.reply_body, call.described = self._body_of(reply), True
            if isinstance(reply, Response):
                call.reply_encoding = reply.headers.get("Content-Encoding", "")
            state.add_request(call)
            origin = self._attributed(current, replace(state.origin))
            job = CapturedCall(self._runtime, call, origin, _route_of(current))
            assessment = job.assess()
            scores = assessment.reply_scores
            if assessment.sample and scores:
                state.origin.assessed.append((assessment.sample, scores))
            elif job.is_no_call:
                message = "`assess` takes text or a provider's whole reply, and this %s is neither."
                name = type(reply).__name__
                self._shield.log_rarely("not assessed", logging.WARNING, message, name)
        state.started += time.perf_counter() - began
        return scores

    def origin_for_record(self, state: RequestState) -> Origin:
        """What the view has said so far. Unless its own reply needs the event id, that goes too."""
        current = _current_request()
        said = state.origin
        origin = Origin(
            said.timestamp,
            said.event_id,
            said.org_id,
            said.model_id,
            said.provider,
            request_id(current, {}),
            said.conversation_id,
            said.user_id,
            context=said.context,
            question=said.question,
            tags=dict(said.tags),
        )
        if state.is_active and (
            state.response is not None or self._bodies.serves_calls(current.path)
        ):
            origin.event_id = new_event_id()
        else:
            state.recorded_id, state.origin.event_id = origin.event_id, new_event_id()
        return self._attributed(current, origin)

    def _body_of(self, reply: object) -> bytes:
        if isinstance(reply, Response):
            return reply.get_data() if reply.is_sequence else b""  # a stream must not be used up
        if isinstance(reply, str) and is_a_reply(
            raw := reply.encode(errors="replace"), self._formats
        ):
            return raw
        return synthetic_bodies.reply_body(reply)

    def _before(self, app: Flask, **_: object) -> None:
        with self._shield("the request hook"):
            self._runtime.services.start(serving=True)
            current = _current_request()
            current.environ[STATE_KEY] = state = RequestState(self._shield, self._formats)
            state.is_active = self._runtime.is_on and self._routes.watches(current)
            if state.is_active and current.method == "POST":
                state.reads_bodies = not self._formats.never_scores(current.path)
                state.tee = self._tee_request(current) if state.reads_bodies else None

    def _tee_request(self, current: Request) -> TeeInput | None:
        environ = current.environ
        prefilter = None
        if self._formats.for_path(current.path) is None:
            if environ.get("CONTENT_TYPE", "").startswith("multipart/"):
                return None
            prefilter = partial(self._formats.prefilter, encoding=_encoding_of(current))
        length = get_content_length(environ)
        if length is None and "wsgi.input_terminated" not in environ:
            length = 0  # reading on would wait for ever
        tee = TeeInput(environ["wsgi.input"], length, self._options.max_request_bytes, prefilter)
        environ["wsgi.input"] = tee
        return tee

    def _after(self, response: Response) -> Response:
        with self._shield("the reply hook"):
            current = _current_request()
            state: RequestState | None = current.environ.get(STATE_KEY)
            if state and state.is_active and not state.is_handed_over:
                state.is_handed_over = True
                is_described = state.prompt is not None or state.response is not None
                # A generator may yet call `annotate`.
                may_be_described = not (response.is_sequence or response.direct_passthrough)
                if state.reads_bodies or is_described or may_be_described:
                    return self._hand_over(current, state, response)
        return response

    def _hand_over(self, current: Request, state: RequestState, response: Response) -> Response:
        latency_ms = state.hosts_milliseconds()
        # One pass: looking up a header that is absent raises, and is slow.
        headers = {name.lower(): value for name, value in response.headers}
        call = _call_of(current)
        call.status = response.status_code
        call.reply_content_type = headers.get("content-type", "")
        call.reply_encoding = headers.get("content-encoding", "")
        is_success = 200 <= call.status < 300
        may_be_a_failure = call.has_error_status() or call.status in FILTER_STATUSES
        if not (is_success or state.response or (may_be_a_failure and state.may_be_asked())):
            return response
        reply = self._bodies.reply_copy(call, state)
        is_stream = not response.is_sequence and (is_success or not state.response)
        for chunk in response.response if response.is_sequence else ():
            reply.add(chunk)

        if call.has_error_status() and not state.response:
            if state.has_unread_body() and state.tee and state.tee.may_wait_for_client():
                job = self._new_job(current, state, headers, call, latency_ms)
                response.call_on_close(partial(self._error_sent, job, state, reply))
                return self._with_headers(response, job, state)
            is_stream = False
        if is_stream:
            return self._tee_stream(current, state, headers, call, reply, response)
        if not self._fill_in(call, state, reply, _route_of(current)):
            return response
        job = self._new_job(current, state, headers, call, latency_ms)
        wait = self._runtime.settings.current.mode == "sync"
        if wait and (hosts_guard := self._runtime.hooks.guard):
            job.ask_guard = guard.in_this_request(self._runtime.app, hosts_guard)
        job.submit(wait)
        if job.replacement is not None:
            response = guard.take_the_place_of(response, job.replacement)
        return self._with_headers(response, job, state)

    def _tee_stream(
        self,
        current: Request,
        state: RequestState,
        headers: dict[str, str],
        call: RawCall,
        reply: BoundedBuffer,
        response: Response,
    ) -> Response:
        is_likely = state.response is not None or state.may_be_asked()
        is_file = response.direct_passthrough and "content-disposition" in headers
        if (is_file and not is_likely) or (is_media(call) and not (state.response or state.prompt)):
            return response
        # The host's `org_loader` need not work on a route that turns out to call no model.
        shield = self._shield if is_likely else _Postponed()
        job = self._new_job(current, state, headers, call, None, shield)
        on_end = partial(self._stream_ended, job, state, reply, shield)
        response.response = TeeReply(response.response, reply, state, on_end)
        return self._with_headers(response, job, state)

    def _stream_ended(
        self,
        job: CapturedCall,
        state: RequestState,
        reply: BoundedBuffer,
        shield: Shield,
        how: StreamEnd,
    ) -> None:
        with self._shield("the end of a stream"):
            state.origin.latency_ms = state.hosts_milliseconds()
            state.origin.client_left = how is StreamEnd.CLOSED
            state.origin.streamed = state.response is not None
            job.call.ended = how is StreamEnd.FINISHED
            if self._fill_in(job.call, state, reply, job.route):
                for place, error in shield.errors if isinstance(shield, _Postponed) else ():
                    self._shield.report(place, error)
                job.submit(wait=False)

    def _error_sent(self, job: CapturedCall, state: RequestState, reply: BoundedBuffer) -> None:
        with self._shield("the end of a failed call"):
            if self._fill_in(job.call, state, reply, job.route):
                job.submit(wait=False)

    def _fill_in(
        self, call: RawCall, state: RequestState, reply: BoundedBuffer, route: str
    ) -> bool:
        may_be_a_call = self._bodies.fill_in(call, state, reply)
        if not may_be_a_call and state.reads_bodies and call.status < 300:
            note_unrecognised(self._runtime, route)
        return may_be_a_call

    def _new_job(
        self,
        current: Request,
        state: RequestState,
        headers: dict[str, str],
        call: RawCall,
        latency_ms: int | None,
        shield: Shield | None = None,
    ) -> CapturedCall:
        origin = self._attributed(current, state.origin, shield)
        origin.timestamp, origin.status, origin.latency_ms = utc_now(), call.status, latency_ms
        origin.request_id = request_id(current, headers)
        origin.trace_context = self._runtime.recorder.trace_context()
        return CapturedCall(self._runtime, call, origin, _route_of(current))

    def _attributed(self, current: Request, origin: Origin, shield: Shield | None = None) -> Origin:
        origin.org_id = origin.org_id or self._attribution.org(current, shield or self._shield)
        origin.route = current.url_rule.rule if current.url_rule else None
        return origin

    def _with_headers(self, response: Response, job: CapturedCall, state: RequestState) -> Response:
        if self._options.response_headers:
            response.headers.update(headers_about(job, state))
        return response


class _Postponed(Shield):
    """Keeps errors, for whoever finds that they matter."""

    def __init__(self) -> None:
        self.errors: list[tuple[str, BaseException]] = []

    def report(self, place: str, error: BaseException) -> None:
        self.errors.append((place, error))


def _current_request() -> Request:
    # Each use of the proxy costs as much as the work that it is used for here.
    current: Request = request._get_current_object()  # type: ignore[attr-defined]
    return current


def _call_of(current: Request) -> RawCall:
    return RawCall(current.path, None, _encoding_of(current), None, "", "")


def _encoding_of(current: Request) -> str:
    return str(current.environ.get("HTTP_CONTENT_ENCODING", ""))


def _route_of(current: Request) -> str:
    """The host's own pattern, where the path would be the client's text."""
    return f"{current.method} {current.url_rule}"


def headers_about(job: CapturedCall, state: RequestState) -> dict[str, str]:
    headers = {"X-Output-Quality-Event-Id": job.origin.event_id}
    entries = job.entries
    if entries is None:  # still streaming, or still being scored
        return headers if _looks_like_a_call(job, state) else {}
    if not entries:
        return {}
    if scores := entries[0].assessment.reply_scores:
        for name, values in (("Scores", scores.judged()), ("Not-Judged", scores.not_judged)):
            if values:
                pairs = (f"{dimension}={value}" for dimension, value in values.items())
                headers[f"X-Output-Quality-{name}"] = ", ".join(pairs)
    elif reason := entries[0].draft.extra_metadata.get("scoring_skipped"):
        headers["X-Output-Quality-Skipped"] = reason
    return headers


def _looks_like_a_call(job: CapturedCall, state: RequestState) -> bool:
    if state.prompt or state.response:
        return True
    if state.tee is None or state.tee.is_rejected():
        return job.call.reply_body is not None
    body = None if state.tee.is_unfinished() else state.tee.body()
    return state.formats.peek(replace(job.call, request_body=body)) is not None
