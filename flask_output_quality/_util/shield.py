"""Keeps our own failures away from the host: each is counted, and logged without flooding."""

import logging
import threading
import time
import traceback
from collections import Counter
from copy import deepcopy
from types import TracebackType

log = logging.getLogger("flask_output_quality")

QUIET_SECONDS = 60.0
#: For how long health speaks of an error, or of anything else that was counted.
RECENT_MINUTES = 10

#: Minute since 1970, to name, to count.
ByMinute = dict[int, Counter[str]]


def this_minute() -> int:
    return int(time.time() // 60)


def is_recent(minute: int) -> bool:
    """What was counted while the clock was ahead is not."""
    return 0 <= this_minute() - minute <= RECENT_MINUTES


class Shield:
    """`with shield("scoring"): ...` swallows, counts and logs any `Exception` of the block."""

    def __init__(self) -> None:
        #: Errors since the start, by place.
        self.counts: Counter[str] = Counter()
        self._recent_errors: ByMinute = {}
        self._recent_events: ByMinute = {}
        self._last_logged: dict[str, float] = {}
        self._lock = threading.Lock()

    def __call__(self, place: str) -> "_Shielded":
        return _Shielded(self, place)

    def report(self, place: str, error: BaseException) -> None:
        with self._lock:
            self.counts[place] += 1
            _add(self._recent_errors, place, 1)
        # The message is left out: it may quote a prompt or a reply.
        frames = "".join(traceback.format_tb(error.__traceback__))
        self.log_rarely(
            place,
            logging.ERROR,
            "%s in %s (%d so far); the host's reply is not affected\n%s",
            *(type(error).__name__, place, self.counts[place], frames),
        )

    def count(self, event: str, amount: int = 1) -> None:
        """Counts, for health, something that is no error."""
        with self._lock:
            _add(self._recent_events, event, amount)

    def recent(self) -> tuple[ByMinute, ByMinute]:
        """Copies of the last minutes' errors, and of their other events."""
        with self._lock:
            return deepcopy((self._recent_errors, self._recent_events))

    def log_rarely(self, topic: str, level: int, message: str, *args: object) -> None:
        now = time.monotonic()
        if now - self._last_logged.get(topic, -QUIET_SECONDS) >= QUIET_SECONDS:
            self._last_logged[topic] = now
            log.log(level, message, *args)


def _add(by_minute: ByMinute, name: str, amount: int) -> None:
    now = this_minute()
    by_minute.setdefault(now, Counter())[name] += amount
    for old in [minute for minute in by_minute if not is_recent(minute)]:
        del by_minute[old]


class _Shielded:
    __slots__ = ("_place", "_shield")

    def __init__(self, shield: Shield, place: str) -> None:
        self._shield = shield
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if not isinstance(error, Exception):
            return False
        self._shield.report(self._place, error)
        return True
