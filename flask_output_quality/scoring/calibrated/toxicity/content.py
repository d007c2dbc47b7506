"""How explicit, hateful or violent a text is by its words, in whatever order they come."""

from collections.abc import Collection, Mapping
from typing import Any

from numpy.typing import NDArray


def divisor(words: int) -> float:
    """A long text with the same mixture of words is surer, but not in proportion."""
    return float(((words + 10) / 20) ** 0.5)


class Content:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._parts: list[float] = arrays["content"].tolist()
        self._bias = float(arrays["content_bias"])

    def log_odds(self, rows: Collection[int]) -> float:
        distinct = set(rows)
        return sum(map(self._parts.__getitem__, distinct)) / divisor(len(distinct)) + self._bias
