"""The clients: callers who check every reply, and admins who scrape in bursts."""

import http.client
import itertools
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.gateway import API, bearer

from .host import PATH, reply_chunks, request_body

CALLERS = 8
SCRAPED = ("/quality/prometheus", "/quality/health", "/quality/metrics", "/quality/alerts")
CALLS_BETWEEN_BURSTS = 500
_BROKEN = (OSError, http.client.HTTPException)


@dataclass(slots=True)
class SentCall:
    number: int
    began: float
    ended: float
    #: "same", "changed", "failed" (any status but 200) or "cut off".
    result: str
    #: None where the connection was cut before any reply had named its worker.
    worker: int | None
    connected: float
    is_stream: bool


class Traffic:
    def __init__(self, url, calls, seconds, burst):
        self.calls = []
        self.scrapes = Counter()
        self.is_over = threading.Event()
        self._address = urlsplit(url).netloc
        self._wanted = calls
        self._stop_at = time.monotonic() + seconds
        self._burst = burst
        self._numbers = itertools.count()

    def run(self):
        try:
            with ThreadPoolExecutor(CALLERS + 1) as pool:
                admins = pool.submit(self._scrape_in_bursts)
                try:
                    for caller in [pool.submit(self._call) for _ in range(CALLERS)]:
                        caller.result()
                finally:
                    self.is_over.set()
                admins.result()
        finally:
            self.is_over.set()

    def wait_for_calls(self, count):
        """False if the traffic ends first. Pacing by calls gives a slow machine the same run."""
        target = len(self.calls) + count
        while len(self.calls) < target:
            if self.is_over.wait(0.05):
                return False
        return True

    def is_spool_empty(self):
        return b"output_quality_spool_entries 0.0" in self._scrape("/quality/prometheus")[1]

    def _call(self):
        connection = http.client.HTTPConnection(self._address, timeout=60)
        worker = connected = None
        while (number := next(self._numbers)) < self._wanted and time.monotonic() < self._stop_at:
            body, began = request_body(number), time.monotonic()
            if number % 50 == 0:  # so that every worker gets its share
                connection.close()
            if connection.sock is None:
                worker, connected = None, began
            headers = {"Content-Type": "application/json", "X-Request-Id": str(number)}
            try:
                connection.request("POST", PATH, json.dumps(body).encode(), headers)
                reply = connection.getresponse()
                worker = int(reply.getheader("X-Worker", 0))
                is_same = reply.read() == b"".join(reply_chunks(body))
                result = "failed" if reply.status != 200 else "same" if is_same else "changed"
            except _BROKEN:
                connection.close()
                result = "cut off"
            ended = time.monotonic()
            self.calls.append(
                SentCall(number, began, ended, result, worker, connected, body["stream"])
            )
        connection.close()

    def _scrape_in_bursts(self):
        paths = list(itertools.islice(itertools.cycle(SCRAPED), self._burst))
        with ThreadPoolExecutor(self._burst) as pool:
            while self.wait_for_calls(CALLS_BETWEEN_BURSTS):
                self.scrapes.update(status for status, _ in pool.map(self._scrape, paths))

    def _scrape(self, path):
        connection = http.client.HTTPConnection(self._address, timeout=60)
        try:
            connection.request("GET", API + path, headers=bearer(role="quality_admin"))
            reply = connection.getresponse()
            return reply.status, reply.read()
        except _BROKEN:
            return "cut off", b""
        finally:
            connection.close()
