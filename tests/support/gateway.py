"""A host app with the extension, and the things that an admin does with it."""

import json
from contextlib import suppress
from datetime import timedelta

import jwt
import sqlalchemy as sa
from flask import Flask, g, request

from flask_output_quality import DatabaseUnavailable, OutputQuality, Sample, Scores
from flask_output_quality._util.times import utc_now
from flask_output_quality.pipeline.assessment import ChoiceResult
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.pipeline.record import described_exchange

SECRET_KEY = "a secret key for the tests, long enough for HS256"
API = "/api/v1/admin"


def token(**claims):
    defaults = {"sub": "tester", "exp": utc_now() + timedelta(hours=1)}
    return jwt.encode(defaults | claims, SECRET_KEY, "HS256")


def bearer(**claims):
    return {"Authorization": f"Bearer {token(**claims)}"}


def chat_request(prompt="The depot opens at 7. When does it open?", reply="It opens at 7.", **more):
    """A body for `echo_chat`."""
    return {"model": "m1", "messages": [{"role": "user", "content": prompt}], "reply": reply} | more


def echo_chat():
    """Answers as OpenAI would, with the reply that the request asks for."""
    body = request.get_json()
    g.org_id = body.get("org")
    message = {"role": "assistant", "content": body["reply"]}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"object": "chat.completion", "model": body["model"], "choices": [choice]}


def create_app():
    """For a real server; all else is set in its environment."""
    app = Flask(__name__)
    app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
    app.post("/v1/chat/completions")(echo_chat)
    OutputQuality(app)
    return app


def given_scores(scores, **fields):
    defaults = {"deberta_used": False, "profile": "standard", "has_context": True, "evidence": ()}
    fields = defaults | {"scoring_latency_ms": 1, "profile_version": "1", "refusal": False} | fields
    if fields["profile"] == "calibrated" and not fields["has_context"]:
        fields.setdefault(
            "not_judged", {"hallucination": "no_context", "groundedness": "no_context"}
        )
    return Scores(*(scores if isinstance(scores, tuple) else (scores,) * 4), **fields)


class Gateway:
    _has_called = False

    def __init__(self, app, quality):
        self.app = app
        self.quality = quality
        self.runtime = app.extensions["output_quality"]
        self.client = app.test_client()

    def chat(self, *arguments, **options):
        return self.client.post("/v1/chat/completions", json=chat_request(*arguments, **options))

    def record(self, prompt="The depot opens at 7.", response="It opens at 7.", **options):
        with self.app.app_context():
            return self.quality.record(prompt, response, **options)

    def log(self, scores=0.9, count=1, *, at=None, org="acme", model="m1", provider="p1", **more):
        """Logs entries with given scores: one for all, four, a reason for skipping, or "failed".

        `more` may have `tags`, `outcome`, `latency_ms`, `tokens` (a pair) and `sample`, and any
        field of `Scores`.
        """
        known = {"tags": more.pop("tags", {}), "latency_ms": more.pop("latency_ms", None)}
        outcome = more.pop("outcome", "failed" if scores == "failed" else None)
        text = "" if scores in ("failed", "no_text") else "response"
        exchange = described_exchange("prompt", text, outcome, *more.pop("tokens", (None, None)))
        sample = more.pop("sample", Sample("prompt", "response", "question"))
        if not isinstance(scores, str):
            assessment = ChoiceResult(sample, given_scores(scores, **more))
        elif checks := more.get("checks"):
            assessment = ChoiceResult(sample, given_scores(1.0, checks=checks), scores)
        else:
            assessment = ChoiceResult(skipped=scores)
        entries = []
        for _ in range(count):
            origin = Origin(at or utc_now(), org_id=org, model_id=model, provider=provider, **known)
            origin.client_left = outcome == "abandoned"
            entries.append(self.runtime.entry_maker.make(exchange, 0, origin, assessment))
        self.runtime.recorder.store([entry.pending for entry in entries])

    def flush(self, timeout=30):
        with self.app.app_context():
            self.quality.flush(timeout)

    def call(self, path, method="GET", *, claims=None, json=None, **query):
        """`path` is under /api/v1/admin; `claims` are added to a global admin's."""
        if not self._has_called:  # on a busy machine, a request gives up on the first migration
            self._has_called = True
            with suppress(DatabaseUnavailable):
                self.runtime.services.settings_reader.refresh()
        headers = bearer(**{"role": "quality_admin"} | (claims or {}))
        return self.client.open(
            API + path, method=method, headers=headers, json=json, query_string=query
        )

    def get(self, path, **options):
        response = self.call(path, **options)
        assert response.status_code == 200, response.text
        return response.get_json()

    def set(self, key, value, **query):
        response = self.call(f"/config/{key}", "PUT", json={"value": value}, **query)
        assert response.status_code == 200, response.text

    def entries(self, event_type="llm.response", **options):
        """The export, after all scoring has finished."""
        self.flush()
        exported = map(json.loads, self.call("/audit/export", **options).text.splitlines())
        return [entry for entry in exported if event_type in (None, entry["event_type"])]

    def verify(self):
        return self.get("/audit/verify")

    def cli(self, *arguments):
        return self.app.test_cli_runner().invoke(args=["output-quality", *map(str, arguments)])

    def sql(self, statement, **parameters):
        with self.runtime.database.write() as connection:
            result = connection.execute(sa.text(statement), parameters)
            return result.all() if result.returns_rows else None

    def internal_errors(self):
        """Takes the errors that were kept from the host. Any left over fail the test."""
        counts = dict(self.runtime.shield.counts)
        self.runtime.shield.counts.clear()
        return counts
