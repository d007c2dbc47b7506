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
from flask_output_quality.formats import FILTER_STATUSES, RawCall, described
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.scoring import Scores

from . import guard
from .annotations import is_a_reply
from .attribution import Attribution, request_id
from .bodies import Bodies, is_media
from .copy import Copy
from .dispatch import Dispatcher
from .headers import headers_about
from .job import CapturedCall
from .routes import RouteFilter
from .tee_input import TeeInput
from .tee_reply import StreamEnd, TeeReply
from .watch import WATCH_KEY, Watch


class Capture:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._options = options = runtime.options
        self._formats = runtime.formats
        self._shield = runtime.shield
        self._routes = RouteFilter(runtime.app, options, runtime.hooks)
        self._attribution = Attribution(runtime.app, runtime.hooks, options.org_claim)
        self._dispatcher = Dispatcher(runtime)
        self._bodies = Bodies(runtime.formats, options.max_reply_bytes)

    def install(self, app: Flask) -> None:
        # The signal comes before any hook of the host's that might read the body.
        request_started.connect(self._before, app)
        # Hooks run in reverse, so this one sees the reply as it will leave.
        app.after_request_funcs.setdefault(None, []).insert(0, self._after)

    def assess(self, watch: Watch, reply: object) -> Scores | None:
        """Scores a reply for the view that holds it, before anything is sent or logged."""
        began, scores = time.perf_counter(), None
        with self._shield("assess"):
            current = _current_request()
            call = _call_of(current)
            call.reply_body, call.described = self._body_of(reply), True
            if isinstance(reply, Response):
                call.reply_encoding = reply.headers.get("Content-Encoding", "")
            watch.add_request(call)
            job = self._job(current, call, self._attributed(current, replace(watch.origin)))
            judgement = self._dispatcher.assess(job)
            scores = judgement.scores
            if judgement.sample and scores:
                watch.origin.assessed.append((judgement.sample, scores))
            elif job.is_no_call:
                message = "`assess` takes text or a provider's whole reply, and this %s is neither."
                name = type(reply).__name__
                self._shield.log_rarely("not assessed", logging.WARNING, message, name)
        watch.started += time.perf_counter() - began
        return scores

    def origin_for_record(self, watch: Watch) -> Origin:
        """What the view has said so far. Unless its own reply needs the event id, that goes too."""
        current = _current_request()
        said = watch.origin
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
        if watch.is_active and (
            watch.response is not None or self._bodies.serves_calls(current.path)
        ):
            origin.event_id = new_event_id()
        else:
            watch.recorded_id, watch.origin.event_id = origin.event_id, new_event_id()
        return self._attributed(current, origin)

    def _body_of(self, reply: object) -> bytes:
        if isinstance(reply, Response):
            return reply.get_data() if reply.is_sequence else b""  # a stream must not be used up
        if isinstance(reply, str) and is_a_reply(
            raw := reply.encode(errors="replace"), self._formats
        ):
            return raw
        return described.reply_body(reply)

    def _before(self, app: Flask, **_: object) -> None:
        with self._shield("the request hook"):
            self._runtime.services.start(serving=True)
            current = _current_request()
            current.environ[WATCH_KEY] = watch = Watch(self._shield, self._formats)
            watch.is_active = self._runtime.is_on and self._routes.watches(current)
            if watch.is_active and current.method == "POST":
                watch.reads_bodies = not self._formats.never_scores(current.path)
                watch.tee = self._tee_request(current) if watch.reads_bodies else None

    def _tee_request(self, current: Request) -> TeeInput | None:
        environ = current.environ
        screen = None
        if self._formats.for_path(current.path) is None:
            if environ.get("CONTENT_TYPE", "").startswith("multipart/"):
                return None
            screen = partial(self._formats.screen, encoding=_encoding_of(current))
        length = get_content_length(environ)
        if length is None and "wsgi.input_terminated" not in environ:
            length = 0  # reading on would wait for ever
        tee = TeeInput(environ["wsgi.input"], length, self._options.max_request_bytes, screen)
        environ["wsgi.input"] = tee
        return tee

    def _after(self, response: Response) -> Response:
        with self._shield("the reply hook"):
            current = _current_request()
            watch: Watch | None = current.environ.get(WATCH_KEY)
            if watch and watch.is_active and not watch.is_handed_over:
                watch.is_handed_over = True
                is_described = watch.prompt is not None or watch.response is not None
                # A generator may yet call `annotate`.
                may_be_described = not (response.is_sequence or response.direct_passthrough)
                if watch.reads_bodies or is_described or may_be_described:
                    return self._hand_over(current, watch, response)
        return response

    def _hand_over(self, current: Request, watch: Watch, response: Response) -> Response:
        latency_ms = watch.hosts_milliseconds()
        # One pass: looking up a header that is absent raises, and is slow.
        headers = {name.lower(): value for name, value in response.headers}
        call = _call_of(current)
        call.status = response.status_code
        call.reply_content_type = headers.get("content-type", "")
        call.reply_encoding = headers.get("content-encoding", "")
        is_success = 200 <= call.status < 300
        may_be_a_failure = call.has_error_status() or call.status in FILTER_STATUSES
        if not (is_success or watch.response or (may_be_a_failure and watch.may_be_asked())):
            return response
        reply = self._bodies.reply_copy(call, watch)
        is_stream = not response.is_sequence and (is_success or not watch.response)
        for chunk in response.response if response.is_sequence else ():
            reply.add(chunk)

        if call.has_error_status() and not watch.response:
            if watch.has_unread_body() and watch.tee and watch.tee.may_wait_for_client():
                job = self._new_job(current, watch, headers, call, latency_ms)
                response.call_on_close(partial(self._error_sent, job, watch, reply))
                return self._with_headers(response, job, watch)
            is_stream = False
        if is_stream:
            return self._tee_stream(current, watch, headers, call, reply, response)
        if not self._fill_in(call, watch, reply, _route_of(current)):
            return response
        job = self._new_job(current, watch, headers, call, latency_ms)
        wait = self._runtime.settings.current.mode == "sync"
        if wait and (hosts_guard := self._runtime.hooks.guard):
            job.ask_guard = guard.in_this_request(self._runtime.app, hosts_guard)
        self._dispatcher.dispatch(job, wait)
        if job.settlement and job.settlement.replacement is not None:
            response = guard.take_the_place_of(response, job.settlement.replacement)
        return self._with_headers(response, job, watch)

    def _tee_stream(
        self,
        current: Request,
        watch: Watch,
        headers: dict[str, str],
        call: RawCall,
        reply: Copy,
        response: Response,
    ) -> Response:
        is_likely = watch.response is not None or watch.may_be_asked()
        is_file = response.direct_passthrough and "content-disposition" in headers
        if (is_file and not is_likely) or (is_media(call) and not (watch.response or watch.prompt)):
            return response
        # The host's `org_loader` need not work on a route that turns out to call no model.
        shield = self._shield if is_likely else _Postponed()
        job = self._new_job(current, watch, headers, call, None, shield)
        on_end = partial(self._stream_ended, job, watch, reply, shield)
        response.response = TeeReply(response.response, reply, watch, on_end)
        return self._with_headers(response, job, watch)

    def _stream_ended(
        self, job: CapturedCall, watch: Watch, reply: Copy, shield: Shield, how: StreamEnd
    ) -> None:
        with self._shield("the end of a stream"):
            watch.origin.latency_ms = watch.hosts_milliseconds()
            watch.origin.client_left = how is StreamEnd.CLOSED
            watch.origin.streamed = watch.response is not None
            job.call.ended = how is StreamEnd.FINISHED
            if self._fill_in(job.call, watch, reply, job.route):
                for place, error in shield.errors if isinstance(shield, _Postponed) else ():
                    self._shield.report(place, error)
                self._dispatcher.dispatch(job, wait=False)

    def _error_sent(self, job: CapturedCall, watch: Watch, reply: Copy) -> None:
        with self._shield("the end of a failed call"):
            if self._fill_in(job.call, watch, reply, job.route):
                self._dispatcher.dispatch(job, wait=False)

    def _fill_in(self, call: RawCall, watch: Watch, reply: Copy, route: str) -> bool:
        may_be_a_call = self._bodies.fill_in(call, watch, reply)
        if not may_be_a_call and watch.reads_bodies and call.status < 300:
            self._dispatcher.note_unrecognised(route)
        return may_be_a_call

    def _new_job(
        self,
        current: Request,
        watch: Watch,
        headers: dict[str, str],
        call: RawCall,
        latency_ms: int | None,
        shield: Shield | None = None,
    ) -> CapturedCall:
        origin = self._attributed(current, watch.origin, shield)
        origin.timestamp, origin.status, origin.latency_ms = utc_now(), call.status, latency_ms
        origin.request_id = request_id(current, headers)
        origin.trace_context = self._runtime.pipeline.recorder.trace_context()
        return self._job(current, call, origin)

    def _job(self, current: Request, call: RawCall, origin: Origin) -> CapturedCall:
        return CapturedCall(call, origin, _route_of(current), self._formats, self._runtime.pipeline)

    def _attributed(self, current: Request, origin: Origin, shield: Shield | None = None) -> Origin:
        origin.org_id = origin.org_id or self._attribution.org(current, shield or self._shield)
        origin.route = current.url_rule.rule if current.url_rule else None
        return origin

    def _with_headers(self, response: Response, job: CapturedCall, watch: Watch) -> Response:
        if self._options.response_headers:
            response.headers.update(headers_about(job, watch))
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
