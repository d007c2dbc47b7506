"""The thread that tells the host's other processes how this one is doing.

Health is asked of one worker, or of `doctor`, and has to speak for all. So each worker that has
something to say keeps a small file in the state folder.
"""

import json
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from flask_output_quality._util.background import Lazy, Ticker, Worker
from flask_output_quality._util.shield import RECENT_MINUTES, ByMinute, Shield, is_recent
from flask_output_quality.storage.spool.queue import Spool
from flask_output_quality.storage.spool.state_folder import StateFolder

from .writer import Writer

REPORT_INTERVAL = 1.0
# A worker that has not reported for this long has ended, and has no backlog any more.
_SILENT_FOR = 5.0

#: How many calls wait to be scored, and for how many seconds the oldest has.
ScoringBacklog = Callable[[], tuple[int, float]]


@dataclass
class HostActivity:
    """What this host's workers are doing now, and what they counted in the last minutes."""

    unscored: int = 0
    longest_unscored: float = 0.0
    in_memory: int = 0
    spool_problem: str | None = None
    write_failure: str | None = None
    longest_write_wait: float = 0.0
    errors: Counter[str] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)

    def add(self, report: dict[str, Any]) -> None:
        self.errors += _recent(report["errors"])
        self.events += _recent(report["events"])
        if (now := report["now"]) and abs(time.time() - now["at"]) < _SILENT_FOR:
            self.unscored += now["unscored"]
            self.longest_unscored = max(self.longest_unscored, now["longest_unscored"])
            self.in_memory += now["in_memory"]
            self.spool_problem = self.spool_problem or now["spool_problem"]
            self.write_failure = self.write_failure or now["write_failure"]
            self.longest_write_wait = max(self.longest_write_wait, now["longest_write_wait"])


class Heartbeat(Worker):
    def __init__(
        self,
        folder: StateFolder,
        spool: Spool,
        writer: Writer,
        scoring_backlog: ScoringBacklog,
        shield: Shield,
    ) -> None:
        self._folder = folder
        self._spool = spool
        self._writer = writer
        self._scoring_backlog = scoring_backlog
        self._prefix = spool.path.stem.replace("spool-", "worker-")
        self._name = Lazy(lambda: f"{self._prefix}-{secrets.token_hex(6)}.json", per_process=True)
        self._errors_saved = 0
        self._last_saved: dict[str, Any] = {"errors": {}, "events": {}, "now": None}
        super().__init__("heartbeat", REPORT_INTERVAL, lambda: self._save(self._report()), shield)

    def _stopped(self) -> None:
        with self._shield("closing"):
            self._save(self._report() | {"now": None})

    def host_activity(self) -> HostActivity:
        activity = HostActivity()
        activity.add(self._report())
        for path in self._others_files():
            with suppress(OSError, ValueError, TypeError, LookupError, AttributeError):
                activity.add(json.loads(path.read_bytes()))
        return activity

    def _start_thread(self) -> Ticker:
        for path in self._others_files():
            with suppress(OSError):
                if abs(time.time() - path.stat().st_mtime) > 2 * RECENT_MINUTES * 60:
                    path.unlink()
        return self._new_thread()

    def _others_files(self) -> Iterable[Path]:
        with suppress(OSError):
            paths = self._folder.path.glob(f"{self._prefix}-*.json")
            return [path for path in paths if path.name != self._name.get()]
        return []

    def _report(self) -> dict[str, Any]:
        errors, events = self._shield.recent()
        unscored, longest_unscored = self._scoring_backlog()
        in_memory, spool_problem = self._spool.in_memory()
        failure = self._writer.failure
        now = {
            "unscored": unscored,
            "longest_unscored": longest_unscored,
            "in_memory": in_memory,
            "spool_problem": spool_problem,
            "write_failure": failure and failure[1],
            "longest_write_wait": self._writer.longest_wait(),
        }
        is_idle = not any(now.values())
        return {
            "errors": errors,
            "events": events,
            "now": None if is_idle else now | {"at": time.time()},
        }

    def _save(self, report: dict[str, Any]) -> None:
        errors, saved = self._shield.counts.total(), self._errors_saved
        self._errors_saved = errors
        self._spool.count({"errors": max(0, errors - saved)})
        if report != self._last_saved:
            self._folder.save(self._name.get(), json.dumps(report))
            self._last_saved = report


def _recent(by_minute: ByMinute) -> Counter[str]:
    total: Counter[str] = Counter()
    for minute, counts in by_minute.items():
        if is_recent(int(minute)):
            total.update(counts)
    return total
