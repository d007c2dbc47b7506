"""Sends each receiver's queue in order, and apart from the others'."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from http import HTTPStatus

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.shield import Shield
from flask_output_quality._util.times import DAY, to_text, utc_now
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.settings.receivers import Receiver
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.stores import incident_store, outbox_store
from flask_output_quality.storage.stores.alert_store import Alert, Delivery
from flask_output_quality.storage.stores.incident_store import Group
from flask_output_quality.storage.stores.outbox_store import Attempt, Pause

from . import transports
from .routing import Destination
from .rules import RECOVERED, TEST, digest, mute_subject

#: Seconds before each further attempt. The last is repeated until the alert is a day old.
BACK_OFF = (1, 4, 15, 60, 300)
_LEASE = timedelta(seconds=60)
#: After all of `BACK_OFF`, it may be just this alert that the receiver cannot take. Alerts on
#: other topics then get a turn behind it, unless so many have failed.
_MOST_PASSED = 3

Transport = Callable[[Receiver, Alert, datetime], tuple[Attempt, Pause | None]]


class Outbox:
    def __init__(
        self,
        database: Database,
        routes: Iterable[Destination],
        shield: Shield,
        transport: Transport = transports.send,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self._database = database
        self._routes = {route.id: (route, route.receiver) for route in routes if route.receiver}
        self._shield = shield
        self._transport = transport
        self.clock = clock
        self._locks = Lazy(
            lambda: {key: threading.Lock() for key in self._routes}, per_process=True
        )

    def send_due(self, wait: bool = True) -> None:
        """A command waits, or it could exit with alerts left in a queue."""
        locks, threads = self._locks.get(), []
        for key in outbox_store.receivers_with_a_queue(self._database):
            if key in locks and (wait or not locks[key].locked()):
                threads.append(threading.Thread(target=self._work, args=(key,), daemon=True))
                threads[-1].start()
        for thread in threads if wait else ():
            thread.join()

    def _work(self, key: str | None) -> None:
        # The writer and health report an outage.
        with self._locks.get()[key], self._shield("sending alerts"), suppress(DatabaseUnavailable):
            self._send_queue(*self._routes[key])

    def _send_queue(self, route: Destination, receiver: Receiver) -> None:
        database = self._database
        # A test is how an admin tells us that a receiver is back.
        for test in outbox_store.queue(database, route.id):
            if test.event["type"] == TEST and self._attempt(receiver, test):
                outbox_store.release(database, route.id, self.clock())
        passed: set[str] = set()
        for alert in outbox_store.queue(database, route.id):
            if alert.event["type"] == TEST or alert.topic in passed:
                continue
            if self._is_muted(alert, route):
                outbox_store.record(database, alert, Delivery.MUTED)
            elif not (is_sent := self._attempt(receiver, alert)):
                passed.add(alert.topic)
                may_pass = alert.attempts >= len(BACK_OFF) and len(passed) <= _MOST_PASSED
                if is_sent is None or not may_pass:
                    return

    def _is_muted(self, alert: Alert, route: Destination) -> bool:
        data = alert.event["data"]
        if alert.event["type"] == RECOVERED or data.get("until") or data["period"] == "request":
            return False
        group = Group(data.get("group_by"), data.get("group_value", ""))
        subjects = {mute_subject(group, data["metric"], org) for org in (None, route.org_id)}
        return not subjects.isdisjoint(incident_store.mutes(self._database, self.clock()))

    def _attempt(self, receiver: Receiver, alert: Alert) -> bool | None:
        """Whether it arrived; None if it is not due, or another worker has it."""
        database, now, address = self._database, self.clock(), digest(receiver.url)
        paused = outbox_store.read_pause(database, address)
        if paused and _holds_back(paused, alert, now):
            return None
        # A moment that is further off was set by a clock that was ahead.
        latest = now + _LEASE + timedelta(seconds=BACK_OFF[-1])
        is_early = to_text(now) < str(alert.next_attempt) <= to_text(latest)
        if is_early or not outbox_store.claim(database, alert, now + _LEASE):
            return None
        attempt, pause = self._transport(receiver, alert, now)
        if pause or paused:
            outbox_store.set_pause(database, address, pause)
        state, retry_at = Delivery.DELIVERED, None
        if attempt.error:
            message = "Webhook %s failed: %s"
            self._shield.log_rarely("webhook", logging.WARNING, message, alert.id, attempt.error)
            state = Delivery.FAILED
            if attempt.status_code != HTTPStatus.GONE and alert.event["timestamp"] > to_text(
                now - DAY
            ):
                wait = BACK_OFF[min(alert.attempts, len(BACK_OFF) - 1)]
                state, retry_at = Delivery.PENDING, self.clock() + timedelta(seconds=wait)
        outbox_store.record(database, alert, state, retry_at, attempt)
        return not attempt.error


def _holds_back(pause: Pause, alert: Alert, now: datetime) -> bool:
    if pause.resume_at is None:
        return bool(alert.event["type"] != TEST)
    return now < pause.resume_at <= now + transports.LONGEST_PAUSE
