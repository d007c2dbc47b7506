"""The thread that sends webhooks as they fall due."""

from contextlib import suppress
from typing import TYPE_CHECKING

from flask_output_quality._util.background import Lazy, Ticker
from flask_output_quality._util.shield import Shield
from flask_output_quality.errors import DatabaseUnavailable

if TYPE_CHECKING:
    from flask_output_quality.alerts.webhook import Outbox

POLL_INTERVAL = 1.0


class OutboxThread:
    def __init__(self, outbox: "Outbox", shield: Shield) -> None:
        self._outbox = outbox
        self._thread = Lazy(
            lambda: Ticker("outbox", POLL_INTERVAL, self._send, shield), per_process=True
        )

    def start(self) -> None:
        self._thread.get()

    def wake(self) -> None:
        if thread := self._thread.peek():
            thread.wake()

    def stop(self) -> None:
        if thread := self._thread.take():
            thread.stop()

    def _send(self) -> None:
        with suppress(DatabaseUnavailable):  # the writer and health report an outage
            self._outbox.send_due(wait=False)
