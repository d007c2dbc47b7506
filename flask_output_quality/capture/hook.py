"""The two ends of a request: tee its body at the start, hand the exchange over at the end."""

import random
from concurrent import futures
from fnmatch import fnmatchcase
from functools import partial

from flask import Flask, Response, request, request_started

from ..deadline import Deadline
from ..formats import Limits, RawCall
from ..hooks import EXEMPT_MARK
from ..recorder import Origin
from ..runtime import Runtime
from ..times import utc_now
from . import attribution
from .annotations import current_annotations
from .copies import Copy, TeeInput, TeeReply
from .job import Job

_COPY_KEY = "flask_output_quality.request_copy"


class Capture:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        options = runtime.options
        self._limits = Limits(
            options.max_request_bytes,
            options.max_reply_bytes,
            options.max_decompressed_bytes,
            options.max_json_depth,
        )

    def install(self, app: Flask) -> None:
        # The signal comes before any hook of the host's that might read the body.
        request_started.connect(self._before, app)
        # Hooks run in reverse, so this one sees the reply as it will leave.
        app.after_request_funcs.setdefault(None, []).insert(0, self._after)

    def _before(self, app: Flask, **_: object) -> None:
        with self._runtime.guard("the request hook"):
            self._runtime.backend.start(serving=True)
            if request.method == "POST" and self._runtime.is_on and self._is_watched(app):
                copy = request.environ[_COPY_KEY] = Copy(self._limits.request_bytes)
                request.environ["wsgi.input"] = TeeInput(request.environ["wsgi.input"], copy)

    def _is_watched(self, app: Flask) -> bool:
        runtime, path = self._runtime, request.path
        view = app.view_functions.get(request.endpoint or "")
        if view is None or getattr(view, EXEMPT_MARK, False) or runtime.formats.never_scores(path):
            return False
        if any(
            app.blueprints.get(n) in runtime.hooks.exempt_blueprints for n in request.blueprints
        ):
            return False
        included, excluded = runtime.options.include_paths, runtime.options.exclude_paths
        if included and not any(fnmatchcase(path, pattern) for pattern in included):
            return False
        if any(fnmatchcase(path, pattern) for pattern in excluded):
            return False
        return request.is_json or runtime.formats.for_path(path) is not None

    def _after(self, response: Response) -> Response:
        with self._runtime.guard("the reply hook"):
            copy = request.environ.pop(_COPY_KEY, None)
            if copy is not None and 200 <= response.status_code < 300:
                self._watch(copy, response)
        return response

    def _watch(self, request_copy: Copy, response: Response) -> None:
        runtime = self._runtime
        annotations = current_annotations()
        origin = Origin(
            utc_now(),
            org_id=attribution.organisation(runtime, annotations),
            details={"request_id": attribution.request_id(response)},
            trace_context=runtime.recorder.trace_context(),
        )
        job = Job(runtime, self._limits, origin, annotations)
        call = RawCall(
            request.path,
            None,
            request.headers.get("Content-Encoding", ""),
            None,
            response.headers.get("Content-Type", ""),
            response.headers.get("Content-Encoding", ""),
        )
        reply_copy = Copy(self._limits.reply_bytes)

        def hand_over(ended: bool, wait: bool = False) -> None:
            with runtime.guard("the reply hook"):
                call.request_body, call.reply_body = request_copy.body(), reply_copy.body()
                call.ended = ended
                self._submit(job, call, wait)

        if response.is_sequence:
            for chunk in response.iter_encoded():
                reply_copy.add(chunk)
            hand_over(True, wait=runtime.settings.current.mode == "sync")
        else:
            response.response = TeeReply(response.response, reply_copy, hand_over)
        if runtime.options.response_headers and job.outcomes:
            response.headers["X-Output-Quality-Event-Id"] = job.event_id

    def _submit(self, job: Job, call: RawCall, wait: bool) -> None:
        runtime = self._runtime
        tunables = runtime.settings.current
        budget = tunables.timeout_ms / 1000
        size = len(call.request_body or b"") + len(call.reply_body or b"")
        if random.random() >= tunables.sample_rate:
            job.settle(call, "sampled_out")
            runtime.pool.submit(job.announce)
            return
        if wait:
            future = runtime.pool.submit(partial(job.run, call, Deadline.after(budget)), size)
        else:
            future = runtime.pool.submit(lambda: job.run(call, Deadline.after(budget)), size)
        if future is None:
            job.settle(call, "overloaded")
            job.announce()
        elif wait and futures.wait([future], budget).not_done:
            job.settle(call, "timeout")
