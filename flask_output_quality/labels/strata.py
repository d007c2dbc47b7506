"""Bands of scores, within which replies are drawn evenly, and how draws are shared among them."""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

#: Where each band begins, and where the last one ends. All are edges of the rollups' bins.
EDGES = (0.0, 0.3, 0.6, 0.85, 1.0)
BANDS = range(len(EDGES) - 1)
# A queue begins with so many replies on which the second opinion differs from ours.
_EARLY_DISPUTES = 10

Item = TypeVar("Item")


def band_of(score: float) -> int:
    return bisect_right(EDGES[:-1], score) - 1


def sizes_from(histogram: Sequence[int]) -> list[int]:
    """Of the bands, from equal bins between 0 and 1."""
    cuts = [round(edge * len(histogram)) for edge in EDGES]
    return [sum(histogram[low:high]) for low, high in pairwise(cuts)]


def next_band(sizes: Sequence[int], drawn: Sequence[int], open_bands: Sequence[int]) -> int:
    """Neyman's allocation: a band gets draws by its size, and by how unsure its labels are.

    The score itself stands for the share of good replies. The labels so far play no part, since
    an allocation that followed them would bias the estimate.
    """

    def need(band: int) -> float:
        good = max(0.5, (EDGES[band] + EDGES[band + 1]) / 2)
        return sizes[band] * math.sqrt(good * (1 - good)) / (drawn[band] + 0.25)

    return max(open_bands, key=need)


def evened_out(drawn: Iterable[tuple[Item, float]], source: random.Random) -> list[Item]:
    """Of items drawn with these chances, the last few are an even sample of all there were."""
    return [item for item, _ in sorted(drawn, key=lambda its: -source.expovariate(1 / its[1]))]


class Split(NamedTuple):
    """What the second opinions on a band say of it."""

    disputed_share: float
    #: As so many opinions with equal chances.
    worth: float


class Dealer(Generic[Item]):
    """Draws a queue's replies. In each band, it begins with those that have a second opinion.

    `left` and `drawn` are by band and then by whether the second opinion is disputed, with None
    for no opinion. Each list of `left` is in random order, and is drawn from its end.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        splits: Sequence[Split],
        left: Sequence[Mapping[bool | None, list[Item]]],
        drawn: Sequence[Counter[bool | None]],
    ) -> None:
        self._sizes = sizes
        self._splits = splits
        self._left = left
        self._drawn = drawn

    def __iter__(self) -> Iterator[tuple[int, Item]]:
        while choice := self._early_dispute() or self._next():
            band, kind = choice
            self._drawn[band][kind] += 1
            yield band, self._left[band][kind].pop()

    def _early_dispute(self) -> tuple[int, bool | None] | None:
        bands = [band for band in BANDS if self._left[band][True]]
        drawn = [of_band[True] for of_band in self._drawn]
        if not bands or sum(drawn) >= _EARLY_DISPUTES:
            return None
        sizes = {band: self._sizes[band] * self._splits[band].disputed_share for band in bands}
        return max(bands, key=lambda band: sizes[band] / (drawn[band] + 0.25)), True

    def _next(self) -> tuple[int, bool | None] | None:
        if not (bands := [band for band in BANDS if any(self._left[band].values())]):
            return None
        # Labels of a band's smaller part cannot stand for it.
        counts = [
            drawn[None] + drawn[split.disputed_share > 0.5]
            for drawn, split in zip(self._drawn, self._splits, strict=True)
        ]
        band = next_band(self._sizes, counts, bands)
        (share, worth), drawn = self._splits[band], self._drawn[band]
        # A disputed reply's label is taken to be twice as unsure.
        wanted = 2 * share / (drawn[True] + 0.25) > (1 - share) / (drawn[False] + 0.25)
        # Past this, the opinions are too few to tell more than a fresh reply would.
        is_spent = drawn[True] + drawn[False] >= worth / 2 and drawn[share > 0.5] > 0
        kinds = (None, wanted, not wanted) if is_spent else (wanted, not wanted, None)
        return band, next(kind for kind in kinds if self._left[band][kind])
