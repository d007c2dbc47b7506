"""The true bad share, and the scorer's precision and recall, from a stratified sample.

The estimator is Cochran's for stratified samples (Sampling Techniques, chapter 5), with the scores
of all replies giving the strata's sizes. The interval is Wilson's, on the effective sample size.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..reports.proportions import Proportion
from .strata import band_of

#: Fewer labels than this give no estimate.
MIN_LABELS = 30
_LABELS_SHARED_BY_SIZE = 8
_SMALL_BAND = 0.03
_MIN_OF_EACH_KIND = 5
_THRESHOLDS = [step / 20 for step in range(1, 20)]
# A band whose few labels all agree is not as sure as it looks. For the interval alone, each band
# is given this many more labels, at the share that all bands have together.
_IMAGINED_LABELS = 1.0


class Labelled(NamedTuple):
    score: float
    is_bad: bool
    #: In inverse proportion to its chance of having been drawn, among the replies of its band.
    weight: float = 1.0
    #: Where its organisation has a threshold of its own.
    threshold: float | None = None


def labels_needed(sizes: Sequence[int], labels: Sequence[Labelled]) -> int:
    """Enough in all, and some from each band that holds more than a few of the replies."""
    total, in_band = sum(sizes), Counter(band_of(label.score) for label in labels)
    lacking_in_bands = sum(
        max(0, min(size, math.ceil(_LABELS_SHARED_BY_SIZE * size / total)) - in_band[band])
        for band, size in enumerate(sizes)
        if size > _SMALL_BAND * total
    )
    return max(lacking_in_bands, min(MIN_LABELS, total) - len(labels))


class _Stratum(NamedTuple):
    size: int
    #: Their weights add up to `size`.
    labels: list[Labelled]

    @property
    def bad_share(self) -> float:
        return sum(label.weight for label in self.labels if label.is_bad) / self.size

    @property
    def effective_labels(self) -> float:
        return self.size**2 / sum(label.weight**2 for label in self.labels)


class StratifiedSample:
    """`sizes` is the number of replies in each band, labelled or not."""

    def __init__(self, sizes: Sequence[int], labels: Sequence[Labelled]) -> None:
        self._size = sum(sizes)
        self._strata = _strata(sizes, labels)
        self._labels = [label for stratum in self._strata for label in stratum.labels]

    def bad_share(self) -> float:
        return sum(stratum.size * stratum.bad_share for stratum in self._strata) / self._size

    def bad_share_interval(self) -> tuple[float, float]:
        share = self.bad_share()
        count = len(self._labels)
        overall = (share * count + 0.5) / (count + 1)
        variance = mean = 0.0
        for stratum in self._strata:
            labels, part = stratum.effective_labels, stratum.size / self._size
            bad = (stratum.bad_share * labels + overall * _IMAGINED_LABELS) / (
                labels + _IMAGINED_LABELS
            )
            unseen = max(0.0, 1 - len(stratum.labels) / stratum.size)
            variance += part**2 * unseen * bad * (1 - bad) / labels
            mean += part * bad
        if variance == 0:  # every reply has a label
            return share, share
        effective_size = mean * (1 - mean) / variance
        return Proportion(min(1.0, share) * effective_size, effective_size).interval()

    def precision_and_recall(self, threshold: float) -> tuple[float | None, float | None]:
        caught, flagged, bad = self._weights_at(threshold)
        return caught / flagged if flagged else None, caught / bad if bad else None

    def best_threshold(self, current: float) -> float | None:
        """By F1. Of equally good ones, the nearest to the current one."""
        bad = sum(label.is_bad for label in self._labels)
        if min(bad, len(self._labels) - bad) < _MIN_OF_EACH_KIND:
            return None

        def merit(threshold: float) -> tuple[float, float]:
            caught, flagged, bad = self._weights_at(threshold)
            return round(2 * caught / (flagged + bad), 6), -abs(threshold - current)

        return max([current, *_THRESHOLDS], key=merit)

    def _weights_at(self, threshold: float) -> tuple[float, float, float]:
        flagged = [
            label
            for label in self._labels
            if label.score < (threshold if label.threshold is None else label.threshold)
        ]
        return (
            sum(label.weight for label in flagged if label.is_bad),
            sum(label.weight for label in flagged),
            sum(label.weight for label in self._labels if label.is_bad),
        )


def _strata(sizes: Sequence[int], labels: Sequence[Labelled]) -> list[_Stratum]:
    """A small band with no label yet joins the nearest one that has some."""
    by_band: defaultdict[int, list[Labelled]] = defaultdict(list)
    for label in labels:
        by_band[band_of(label.score)].append(label)
    joined = dict.fromkeys(sorted(by_band), 0)
    for band, size in enumerate(sizes):
        distances = {other: abs(other - band) for other in joined}
        joined[min(distances, key=distances.__getitem__)] += size
    strata = []
    for band, size in joined.items():
        scale = size / sum(label.weight for label in by_band[band])
        scaled = [label._replace(weight=label.weight * scale) for label in by_band[band]]
        strata.append(_Stratum(size, scaled))
    return [stratum for stratum in strata if stratum.size]
