"""A time budget that long-running work checks for itself, since a thread cannot be stopped."""

import math
import time
from dataclasses import dataclass


class BudgetExceeded(Exception):
    """The time budget ran out before the work was done."""


@dataclass(slots=True, eq=False)
class Deadline:
    """A moment on the monotonic clock. The default never comes."""

    at: float = math.inf

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    def remaining(self) -> float:
        return max(0.0, self.at - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self.at:
            raise BudgetExceeded

    def end_turn(self) -> None:
        """What comes next may wait and not compute, so other calls need not wait for it."""


NO_DEADLINE = Deadline()
