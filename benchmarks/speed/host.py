"""A gateway whose views answer at once, with the reply that the request carries."""

import http.client
import tempfile
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

from flask import Flask, Response, g, request, request_finished

from flask_output_quality import OutputQuality
from tests.support import wire
from tests.support.gateway import SECRET_KEY, Gateway

PATH = "/v1/chat/completions"
HEADERS = {"Content-Type": "application/json", "Authorization": "Bearer sk-benchmark"}


def create_app(profile, folder, **config):
    """With no profile, the extension is left out."""
    app = Flask(__name__, instance_path=folder)
    app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
    app.config.update(OUTPUT_SCORING_PROFILE=profile, OUTPUT_QUALITY_ALERT_CRON="")
    # A call that ran out of time would look cheaper than it is.
    app.config.update({"OUTPUT_SCORING_TIMEOUT_MS": 60_000} | config)
    quality = app.extensions["quality"] = profile and OutputQuality(app)

    @app.post(PATH)
    def chat():
        body = request.get_json()
        g.org_id = body.get("org")
        if body.get("stream"):
            events = wire.chat_events(wire.words(body["reply"]))
            return Response(iter(wire.with_done(events)), content_type=wire.SSE)
        message = body.get("message") or {"role": "assistant", "content": body["reply"]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 900, "completion_tokens": 180, "total_tokens": 1080}
        reply = {"id": "c1", "object": "chat.completion", "created": 1, "model": body["model"]}
        reply |= {"choices": [choice], "usage": usage}
        if quality and body.get("assess"):
            assert quality.assess(reply)
        return reply

    @app.post("/task")
    def task():
        body = request.get_json()
        if quality and "reply" in body:
            quality.record(body["text"], body["reply"], body["model"], body["org"])
        return {"done": True}

    return app


def create_timed_app(profile, folder, **config):
    """Its replies say how long the extension held them, and whether it skipped them."""
    app = create_app(profile, folder, OUTPUT_QUALITY_RESPONSE_HEADERS=True, **config)

    @app.after_request  # runs just before the extension's hook
    def start_the_clock(response):
        g.held_since = time.perf_counter()
        return response

    @request_finished.connect_via(app)
    def stop_the_clock(app, response):
        response.headers["X-Held-Ms"] = str((time.perf_counter() - g.held_since) * 1000)

    return app


@contextmanager
def checked_app(profile):
    """In the end its chain must verify, and no reply with text may have been skipped."""
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(profile, folder)
        yield app
        assert not profile or coverage_of(app)["skipped_by_reason"].keys() <= {"no_text"}


def coverage_of(app):
    """Of a log whose chain has verified. This closes the extension."""
    gateway = Gateway(app, app.extensions["quality"])
    gateway.flush()
    assert gateway.verify()["valid"]
    coverage = gateway.get("/quality/metrics")["coverage"]
    gateway.quality.close()
    return coverage


class Timing(NamedTuple):
    seconds: float
    held_ms: float
    is_skipped: bool


def send_all(url, bodies, path=PATH):
    """Over one connection."""
    timings = []
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)) as connection:
        for body in bodies:
            started = time.perf_counter()
            connection.request("POST", path, body, HEADERS)
            reply = connection.getresponse()
            reply.read()
            seconds = time.perf_counter() - started
            assert reply.status == 200, reply.status
            is_skipped = "X-Output-Quality-Skipped" in reply.headers
            timings.append(Timing(seconds, float(reply.headers.get("X-Held-Ms", 0)), is_skipped))
    return timings
