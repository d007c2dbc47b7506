"""The chance with which a reply is sent for a second opinion, so that the day's calls last."""

import math
from collections import Counter
from collections.abc import Hashable

# A burst says little of the hours to come, so no more than this many times as much is expected.
_MOST_GROWTH = 10


class Pacing:
    """One process's view of the day. It learns of the others through `catch_up`."""

    def __init__(self) -> None:
        self.calls = 0
        self._entries = self._own_entries = 0
        self._since: float | None = None
        self._groups: Counter[Hashable] = Counter()
        self._roots = 0.0

    def catch_up(self, calls: int, entries: int, since: float | None) -> None:
        """Of all hosts: today's calls, the last 24 hours' entries, and the first one's time."""
        self.calls = max(self.calls, calls)
        if entries >= self._entries and since is not None:
            self._entries, self._since = entries, since

    def pass_over(self) -> None:
        """For an entry that cannot be drawn."""
        self._entries += 1
        self._own_entries += 1

    def probability(self, group: Hashable, limit: int, now: float, day_ends: float) -> float:
        """Groups share the calls by the root of their size, so that a flood starves no other."""
        self._since = min(now, self._since or now)
        expected = self._entries * min(_MOST_GROWTH, (day_ends - now) / max(1.0, now - self._since))
        self.pass_over()
        size = self._groups[group] = self._groups[group] + 1
        self._roots += math.sqrt(size) - math.sqrt(size - 1)
        boost = self._own_entries / (math.sqrt(size) * self._roots)
        return min(1.0, max(0, limit - self.calls) * boost / max(1.0, expected))
