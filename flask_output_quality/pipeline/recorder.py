"""Hands finished entries to the spool, and tells listeners of them."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from flask import Flask

from flask_output_quality import signals
from flask_output_quality._util.shield import Shield
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.telemetry.otel import EvaluationEvents

from .entries import NewEntry


class Recorder:
    def __init__(
        self, app: Flask, otel: bool, shield: Shield, spool: Callable[[Sequence[Pending]], bool]
    ) -> None:
        self._app = app
        self._shield = shield
        self._spool = spool
        self.has_stored = False
        self.listeners: list[Callable[[NewEntry], None]] = []
        self._otel = EvaluationEvents() if otel else None

    def trace_context(self) -> Any:
        return self._otel.current_context() if self._otel else None

    def store(self, batch: Sequence[Pending]) -> None:
        """When this returns, the entries outlive the process, or their loss has been counted."""
        self.has_stored = True
        if not self._spool(batch):
            self._shield.log_rarely(
                "spool",
                logging.ERROR,
                "Audit entries are being lost: the spool cannot take them."
                " Run `flask output-quality doctor`.",
            )

    def announce(self, entries: Sequence[NewEntry]) -> None:
        """Runs the host's receivers, so not for the request's thread."""
        for entry in entries:
            self._signal(entry)
            for listener in self.listeners:
                with self._shield("a listener"):
                    listener(entry)
            if self._otel:
                with self._shield("OpenTelemetry"):
                    self._otel.emit(entry.draft, entry.flagged, entry.trace_context)

    def _signal(self, entry: NewEntry) -> None:
        payload: dict[str, Any]
        if scores := entry.assessment.reply_scores:
            signal, payload = signals.response_scored, {"scores": scores}
        elif reason := entry.draft.extra_metadata.get("scoring_skipped"):
            signal, payload = signals.scoring_skipped, {"reason": reason}
        else:
            signal, payload = signals.call_failed, {}
        if signal.receivers:
            signals.send_shielded(
                signal, self._app, self._shield, entry=entry.draft._asdict(), **payload
            )
