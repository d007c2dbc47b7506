"""Asks the model service whether it works, without holding up the request that wants to know."""

import threading
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from flask_output_quality._util.background import Lazy

if TYPE_CHECKING:
    from flask_output_quality.scoring.nli_client import NliClient

STILL_WAITING = "the NLI service has not answered yet"


class ServiceProbe:
    """One probe at a time, on its own thread, so that a silent service holds no request."""

    def __init__(self, client: "NliClient") -> None:
        self._client = client
        #: The model for each task, as of the last good probe.
        self.models: Mapping[str, str] = {}
        self._lock = Lazy(threading.Lock, per_process=True)
        self._thread: threading.Thread | None = None
        self._began = 0.0
        self._problem: str | None = None

    def problem(self, timeout: float | None) -> str | None:
        """What this probe finds within `timeout` seconds of its start.

        An earlier fault stands until then. An earlier success says nothing about now.
        """
        with self._lock.get():
            if self._thread is None or not self._thread.is_alive():
                self._began = time.monotonic()
                self._thread = threading.Thread(
                    target=self._run, name="output-quality-probe", daemon=True
                )
                self._thread.start()
            thread, began = self._thread, self._began
        thread.join(timeout and max(0.0, began + timeout - time.monotonic()))
        return self._problem or (STILL_WAITING if thread.is_alive() else None)

    def _run(self) -> None:
        problem = self._client.probe()
        if problem is None:
            self.models = self._client.models()
        self._problem = problem
