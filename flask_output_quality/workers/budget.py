"""The time budget of one call, and the fair sharing of the processor among organisations.

Threads that compute at once finish no sooner, since they share the interpreter, and each one more
lengthens every wait of the host's own threads. So calls take turns, and change over where their
work checks its deadline.
"""

import math
import sys
import threading
import time

from flask_output_quality._util.deadline import BudgetExceeded, Deadline

#: How long a call computes before it looks for a call with a better claim.
_TIME_SLICE = 0.005
#: A call that has not checked its deadline for this long may be blocked, and loses its turn.
_LEASE = 0.05
#: A call that has computed for this long goes after the shorter calls of its organisation.
_LONG_CALL = 0.03
#: In a long queue, calls that began too late to finish would use up all the time.
_LATEST_START = 0.9


class Budget(Deadline):
    """Unless `is_running`, the clock stands still while the call waits for its turn.

    A `with` block on it is a turn.
    """

    def __init__(
        self, seconds: float, scheduler: "FairScheduler", org_id: object, is_running: bool
    ) -> None:
        self.created = time.monotonic()
        super().__init__(self.created + seconds)
        self.org_id = org_id
        self.used = 0.0
        self._scheduler = scheduler
        self._is_running = is_running
        self._takes_turns = False
        self._slice_ends = math.inf

    def __enter__(self) -> None:
        self.take_turn()

    def __exit__(self, *exception: object) -> None:
        self.end_turn()

    def take_turn(self) -> None:
        """Waits until this call may compute. Raises `BudgetExceeded` if that is too late."""
        self._takes_turns = True
        asked = time.monotonic()
        if self._is_running:
            self._scheduler.acquire(self, asked + (self.at - asked) * _LATEST_START)
        else:
            self.at += self._scheduler.acquire(self, math.inf)
        self._slice_ends = time.monotonic() + _TIME_SLICE

    def end_turn(self) -> None:
        self._takes_turns = False
        self._scheduler.release(self)

    def check(self) -> None:
        now = time.monotonic()
        if now >= self.at:
            raise BudgetExceeded
        if now >= self._slice_ends:
            self._slice_ends = now + _TIME_SLICE
            if self._scheduler.has_greenlets:  # nothing else would let the host's own run
                time.sleep(0)
            if self._takes_turns:
                self.take_turn()


class FairScheduler:
    """Gives the turn to the organisation that has computed least, and there to the oldest call."""

    def __init__(self) -> None:
        monkey = sys.modules.get("gevent.monkey")
        self.has_greenlets = bool(monkey and monkey.is_module_patched("threading"))
        self._lock = threading.Lock()
        self._waiting: dict[Budget, threading.Condition] = {}
        self._holder: Budget | None = None
        self._held_since = 0.0
        # Of the organisations that have a call here.
        self._used: dict[object, float] = {}

    def acquire(self, budget: Budget, give_up: float) -> float:
        """Returns the seconds that it waited. The holder calls it too, to offer its turn."""
        asked = time.monotonic()
        with self._lock:
            if self._holder in (None, budget) and not self._waiting:
                self._vacate()
                self._holder, self._held_since, self._used = budget, asked, {budget.org_id: 0.0}
                return 0.0
            # Time that an organisation did not use while it was away is no credit.
            self._used.setdefault(budget.org_id, min(self._used.values(), default=0.0))
            self._waiting[budget] = woken = threading.Condition(self._lock)
            if self._holder is budget:
                self._vacate()
            try:
                while True:
                    now = time.monotonic()
                    if now - self._held_since >= _LEASE:
                        self._vacate()
                    if self._holder is None and self._next() is budget:
                        self._holder, self._held_since = budget, now
                        return now - asked
                    if now >= give_up:
                        raise BudgetExceeded
                    self._wake_next()
                    woken.wait(min(give_up - now, _LEASE))
            finally:
                del self._waiting[budget]
                self._after_change()

    def release(self, budget: Budget) -> None:
        with self._lock:
            if self._holder is budget:
                self._vacate()
                if self._waiting:
                    self._after_change()

    def _vacate(self) -> None:
        if holder := self._holder:
            seconds = time.monotonic() - self._held_since
            holder.used += seconds
            self._used[holder.org_id] += seconds
            self._holder = None

    def _next(self) -> Budget:
        return min(
            self._waiting, key=lambda b: (self._used[b.org_id], b.used > _LONG_CALL, b.created)
        )

    def _wake_next(self) -> None:
        if self._holder is None and self._waiting:
            self._waiting[self._next()].notify()

    def _after_change(self) -> None:
        present = (*self._waiting, self._holder)
        self._used = {budget.org_id: self._used[budget.org_id] for budget in present if budget}
        self._wake_next()
