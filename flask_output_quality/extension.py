"""`OutputQuality`, the extension that a host adds to its app."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from flask import Blueprint, Flask, current_app, has_request_context

from . import web
from ._util.deadline import NO_DEADLINE
from ._util.times import utc_now
from .capture import Capture
from .capture.request_state import current_state
from .cli import commands
from .errors import OutputQualityError
from .formats import FormatRegistry, WireFormat
from .integration.hooks import EXEMPT_MARK, Guard, Hooks, SecondOpinion
from .integration.runtime import EXTENSION_NAME, Runtime, current_runtime
from .pipeline import record
from .pipeline.assessment import assess
from .pipeline.origin import Origin, add_tags, context_text
from .pipeline.redaction import Redactor
from .scoring.checks import Check, check_own
from .scoring.dimensions import check_dimension
from .scoring.result import DimensionScorer, Scores
from .scoring.scorer import check_texts
from .storage.log.log_store import Pending
from .storage.log.orm import Session, open_session

_CAPTURE_NAME = f"{EXTENSION_NAME}.capture"

Exempted = TypeVar("Exempted", bound=Callable[..., Any] | Blueprint)
OrgLoader = TypeVar("OrgLoader", bound=Callable[[], object])
AdminLoader = TypeVar("AdminLoader", bound=Callable[[dict[str, Any]], object])


class OutputQuality:
    """Scores the LLM replies that pass through an app, logs them, and serves the admin API.

    One instance can serve several apps, and each app has its own state.
    """

    def __init__(self, app: Flask | None = None) -> None:
        self._hooks = Hooks()
        self._runtimes: weakref.WeakSet[Runtime] = weakref.WeakSet()
        if app is not None:
            self.init_app(app)

    def init_app(self, app: Flask) -> None:
        """Raises `SettingError`, naming the setting, if one is wrong."""
        if EXTENSION_NAME in app.extensions:
            raise OutputQualityError("this app already has an OutputQuality: use that one")
        runtime = Runtime(app, self._hooks)
        web.install(runtime)
        app.extensions[_CAPTURE_NAME] = capture = Capture(runtime)
        capture.install(app)
        app.cli.add_command(commands)
        app.extensions[EXTENSION_NAME] = runtime
        self._runtimes.add(runtime)

    def org_loader(self, loader: OrgLoader) -> OrgLoader:
        """Registers a function that gives the current request's organisation, or None."""
        self._hooks.org_loader = loader
        return loader

    def admin_loader(self, loader: AdminLoader) -> AdminLoader:
        """Registers a function from a verified token's claims to what its bearer may see.

        It returns True for everything, an organisation's id or a list of them for those alone, or
        None for a 403. A token with the viewer's, the reviewer's or the scraper's role still has
        only that role.
        """
        self._hooks.admin_loader = loader
        return loader

    def redactor(self, redact: Redactor) -> Redactor:
        """Registers a function through which all text passes before it is stored."""
        self._hooks.redactor = redact
        return redact

    def scorer(self, dimension: str) -> Callable[[DimensionScorer], DimensionScorer]:
        """Registers a function that takes the built-in scorer's place for one dimension."""
        check_dimension(dimension)

        def register(scorer: DimensionScorer) -> DimensionScorer:
            self._hooks.scorers[dimension] = scorer
            self._renew_scorers()
            return scorer

        return register

    def register_format(self, wire_format: WireFormat) -> None:
        """Adds a wire format, to be tried before the built-in ones.

        The one registered last is tried first, and replaces an earlier one of the same name. An
        exception that it raises is logged, and never reaches the client.
        """
        FormatRegistry().register(wire_format)  # a faulty one fails here, even before any app
        self._hooks.formats.append(wire_format)
        for runtime in self._runtimes:
            runtime.formats.register(wire_format)

    def exempt(self, target: Exempted) -> Exempted:
        """Leaves a view, or all of a blueprint, unscored and unlogged."""
        if isinstance(target, Blueprint):
            self._hooks.exempt_blueprints.add(target)
        else:
            setattr(target, EXEMPT_MARK, True)
        return target

    def check(self, name: str) -> Callable[[Check], Check]:
        """Registers a check of your own: True is a pass, False a failure, None "does not apply"."""

        def register(check: Check) -> Check:
            check_own(self._hooks.checks | {name: check})  # a faulty one fails even before any app
            self._hooks.checks[name] = check
            self._renew_scorers()
            return check

        if not isinstance(name, str):
            raise TypeError('a check needs a name, as in @quality.check("mentions_price")')
        return register

    def guard(self, guard: Guard) -> Guard:
        """Registers a function that may replace a complete reply once it has been scored.

        It gets the scores and the entry, and returns None or anything that a view may return. It
        may also `abort`. If it raises anything else, or is late, the original reply goes out.

        The replacement keeps the headers that other hooks added, and gets its own length, type,
        encoding and ETag. With several choices, the guard is asked about each until it replaces
        one. If scoring has not finished after three quarters of the time budget, it is asked about
        the reply as judged without its prompt, so that a long prompt does not get past it.
        """
        self._hooks.guard = guard
        return guard

    def second_opinion(self, judge: SecondOpinion) -> SecondOpinion:
        """Registers your own judge of a sample of replies. It runs on a thread of ours.

        It returns a verdict by score, such as `{"hallucination": False}` for a bad reply, or None.

        It gets a `Sample` from memory, so no text need be kept. If it is slow or fails, only its
        verdict is lost, and health says so.
        """
        self._hooks.second_opinion = judge
        return judge

    def assess(self, reply: object) -> Scores | None:
        """In a view: the scores of a reply to this request, as text or as the provider gave it.

        Returns None past the time budget, for a reply with no text, and while scoring is off.

        A reply that is then sent is not scored again, and keeps its scores whatever the sample
        rate. Call `annotate` first, so that both see the same context.
        """
        if not has_request_context():
            raise OutputQualityError("`assess` is for a view; elsewhere, use `record`")
        state = current_state()
        return _capture().assess(state, reply) if state and state.is_active else None

    def event_id(self) -> str | None:
        """In a view: the id of the entry that `record` made, or that this reply will have."""
        state = current_state()
        if state and state.recorded_id and state.response is None:
            return state.recorded_id
        return state.origin.event_id if state and state.is_active else None

    def record(
        self,
        prompt: str,
        response: str,
        model_id: object = None,
        org_id: object = None,
        provider: object = None,
        context: object = None,
        question: str | None = None,
        timestamp: datetime | None = None,
        request_id: str | None = None,
        *,
        conversation_id: object = None,
        user_id: object = None,
        tags: Mapping[str, object] | None = None,
        outcome: str | None = None,
        latency_ms: float | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
    ) -> Scores | None:
        """Scores and logs any exchange, at once. Needs an app context.

        In a view, what is not given comes from the request and from `annotate`.
        Returns None for a reply with no text, which is logged as skipped, and under
        `OUTPUT_QUALITY_FORCE_OFF`, when nothing is logged.
        """
        runtime = current_runtime()
        if timestamp is not None:
            record.check_timestamp(timestamp)
        if runtime.options.force_off:
            return None
        check_texts(prompt, response, question or None)
        exchange = record.described_exchange(prompt, response, outcome, input_tokens, output_tokens)
        given_tags: dict[str, str] = {}
        if faults := add_tags(given_tags, tags or {}):
            raise ValueError("; ".join(faults))
        given: dict[str, Any] = {
            "org_id": org_id,
            "model_id": model_id,
            "provider": provider,
            "request_id": request_id,
            "conversation_id": None if conversation_id is None else str(conversation_id),
            "user_id": None if user_id is None else str(user_id),
            "context": context_text(context) or None,
            "question": question,
        }
        latency_ms = record.whole_number("latency_ms", latency_ms)
        state = current_state() if has_request_context() else None
        origin = replace(
            _capture().origin_for_record(state) if state else Origin(utc_now()),
            timestamp=timestamp or utc_now(),
            latency_ms=latency_ms,
            client_left=outcome == "abandoned",
            trace_context=runtime.recorder.trace_context(),
            **{name: value for name, value in given.items() if value is not None},
        )
        add_tags(origin.tags, given_tags)
        runtime.services.start()
        assessment = assess(runtime.scorer, runtime.settings, exchange, 0, origin, NO_DEADLINE)
        entry = runtime.entry_maker.make(exchange, 0, origin, assessment.refined())
        runtime.recorder.store([entry.pending])
        runtime.recorder.announce([entry])
        scores = entry.assessment.reply_scores
        return scores and replace(scores, event_id=origin.event_id)

    def feedback(self, event_id: str, good: bool, metric: str | None = None) -> None:
        """Logs an end user's thumb on a reply, without waiting for the database.

        Needs an app context. Raises `ValueError`, naming the argument, if one is wrong.

        The latest thumb on a reply, or on one of its scores, stands.
        """
        runtime = current_runtime()
        note = record.feedback_note(event_id, good, metric)
        if not runtime.options.force_off:
            runtime.services.start()
            runtime.recorder.store([Pending(note)])

    def session(self) -> Session:
        """A session for queries on `AuditEntry`, to use in a `with` block. Needs an app context."""
        runtime = current_runtime()
        runtime.catch_up()
        return open_session(runtime.database)

    def flush(self, timeout: float = 30) -> None:
        """Waits until all that this host has spooled is in the database. Needs an app context.

        Raises `FlushTimeout` if that takes longer than `timeout` seconds.
        """
        current_runtime().flush(timeout)

    def close(self) -> None:
        """Writes what is pending, stops our threads and closes our connections, for every app."""
        for runtime in list(self._runtimes):
            runtime.close()

    def _renew_scorers(self) -> None:
        for runtime in self._runtimes:
            runtime.scorers.forget()


def _capture() -> Capture:
    capture: Capture = current_app.extensions[_CAPTURE_NAME]
    return capture
