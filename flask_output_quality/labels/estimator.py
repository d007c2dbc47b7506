"""The true bad share, and the scorer's precision and recall, from a stratified sample.

The estimator is Cochran's for stratified samples (Sampling Techniques, chapter 5), with the scores
of all replies giving the strata's sizes. The interval is Wilson's, on the effective sample size.
Second opinions split each band in two, whose sizes they estimate (double sampling, chapter 12).
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flask_output_quality.reports.estimates import Proportion

from .strata import BANDS, Split, band_of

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
    #: Whether the second opinion differs from the scorer's, where there is one.
    is_disputed: bool | None = None


def split_of(opinions: Sequence[Labelled]) -> Split:
    total = sum(opinion.weight for opinion in opinions)
    disputed = sum(one.weight for one in opinions if one.is_disputed)
    return Split(disputed / total if total else 0.0, _effective_count(opinions))


def by_band(labels: Iterable[Labelled]) -> list[list[Labelled]]:
    bands: list[list[Labelled]] = [[] for _ in BANDS]
    for label in labels:
        bands[band_of(label.score)].append(label)
    return bands


def _usable(labels: Sequence[Labelled], opinions: Sequence[Labelled]) -> list[list[Labelled]]:
    """By band. Labels of its smaller part, such as the disputed replies, cannot stand for it."""
    bands = by_band(labels)
    for band, its_opinions in zip(bands, by_band(opinions), strict=True):
        larger = split_of(its_opinions).disputed_share > 0.5
        if not any(label.is_disputed is larger for label in band):
            band[:] = [label for label in band if label.is_disputed is None]
    return bands


def _effective_count(labels: Sequence[Labelled]) -> float:
    squares = sum(label.weight**2 for label in labels)
    return sum(label.weight for label in labels) ** 2 / squares if squares else 0.0


def labels_needed(
    sizes: Sequence[int], labels: Sequence[Labelled], opinions: Sequence[Labelled] = ()
) -> int:
    """Enough in all, and some from each band that holds more than a few of the replies."""
    total, in_band = sum(sizes), list(map(len, _usable(labels, opinions)))
    lacking_in_bands = sum(
        max(0, min(size, math.ceil(_LABELS_SHARED_BY_SIZE * size / total)) - in_band[band])
        for band, size in enumerate(sizes)
        if size > _SMALL_BAND * total
    )
    return max(lacking_in_bands, min(MIN_LABELS, total) - len(labels))


class _Stratum(NamedTuple):
    size: float
    #: Their weights add up to `size`.
    labels: list[Labelled]
    #: How much of its band it is.
    part: float

    @classmethod
    def of(cls, band_size: int, part: float, labels: Sequence[Labelled]) -> "_Stratum":
        scale = band_size * part / sum(label.weight for label in labels)
        scaled = [label._replace(weight=label.weight * scale) for label in labels]
        return cls(band_size * part, scaled, part)

    @property
    def bad_share(self) -> float:
        return sum(label.weight for label in self.labels if label.is_bad) / self.size


class StratifiedSample:
    """`sizes` is the number of replies in each band, labelled or not."""

    def __init__(
        self, sizes: Sequence[int], labels: Sequence[Labelled], opinions: Sequence[Labelled] = ()
    ) -> None:
        self._size = sum(sizes)
        self._strata: list[_Stratum] = []
        #: Of the number of bad replies, from not knowing how many a judge would dispute.
        self._split_variance = 0.0
        bands, judged = _usable(labels, opinions), by_band(opinions)
        for band, size in _joined(sizes, bands).items():
            self._add_band(size, bands[band], judged[band])
        self._labels = [label for stratum in self._strata for label in stratum.labels]

    def _add_band(self, size: int, labels: list[Labelled], opinions: list[Labelled]) -> None:
        """Labels with and without a second opinion are two samples, weighed by their sizes."""
        plain, disputed, agreed = (
            [label for label in labels if label.is_disputed is kind] for kind in (None, True, False)
        )
        share = split_of(opinions).disputed_share if disputed and agreed else float(bool(disputed))
        parts = [(p, its) for p, its in ((share, disputed), (1 - share, agreed)) if its]
        worth = 1 / sum(p**2 / _effective_count(its) for p, its in parts) if parts else 0.0
        split = worth / (worth + _effective_count(plain))
        strata = [_Stratum.of(size, split * part, its) for part, its in parts]
        if len(strata) == 2:
            gap = size * split * (strata[0].bad_share - strata[1].bad_share)
            unseen = max(0.0, 1 - len(opinions) / size)
            self._split_variance += (
                gap**2 * unseen * share * (1 - share) / _effective_count(opinions)
            )
        self._strata += [*strata, _Stratum.of(size, 1 - split, plain)] if plain else strata

    def bad_share(self) -> float:
        return sum(stratum.size * stratum.bad_share for stratum in self._strata) / self._size

    def bad_share_interval(self) -> tuple[float, float]:
        share = self.bad_share()
        count = len(self._labels)
        overall = (share * count + 0.5) / (count + 1)
        variance, mean = self._split_variance / self._size**2, 0.0
        for stratum in self._strata:
            labels, part = _effective_count(stratum.labels), stratum.size / self._size
            imagined = _IMAGINED_LABELS * stratum.part
            bad = (stratum.bad_share * labels + overall * imagined) / (labels + imagined)
            unseen = max(0.0, 1 - len(stratum.labels) / stratum.size)
            variance += part**2 * unseen * bad * (1 - bad) / labels
            mean += part * bad
        if variance < 1e-12:  # every reply has a label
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


def _joined(sizes: Sequence[int], labels: Sequence[list[Labelled]]) -> dict[int, int]:
    """The bands' sizes. A small band with no label yet joins the nearest one that has some."""
    joined = {band: 0 for band in BANDS if labels[band]}
    for band, size in enumerate(sizes):
        distances = {other: abs(other - band) for other in joined}
        joined[min(distances, key=distances.__getitem__)] += size
    return {band: size for band, size in joined.items() if size}
