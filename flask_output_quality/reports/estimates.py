"""Means with their uncertainty, from counts, sums and sums of squares."""

import math
from statistics import NormalDist, fmean
from typing import NamedTuple

from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.rollups.counters import COMBINATIONS
from flask_output_quality.storage.schema import SCALE

from .summary import Summary

_NORMAL = NormalDist()
#: The squares of a sum, less those of its halves, tell how the halves vary together.
_HALVES = COMBINATIONS | {"composite": ("grounding", "manner")}


def t_quantile(probability: float, freedom: float) -> float:
    """Student's t, by its expansion around the normal; within 0.2% from 9 degrees of freedom."""
    z = _NORMAL.inv_cdf(probability)
    return (
        z
        + (z**3 + z) / (4 * freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    )


class Moments(NamedTuple):
    size: int
    mean: float
    variance: float

    @classmethod
    def of(cls, summary: Summary, name: str) -> "Moments":
        """Of one metric, or of the sum of several. The summary must be read `with_squares`."""
        size = summary.scored
        total = sum(summary.total(f"sum_{metric}") for metric in COMBINATIONS.get(name, (name,)))
        spread = size * summary.total(f"squares_{name}") - total * total
        variance = spread / (size * (size - 1)) / SCALE**2 if size > 1 else 0.0
        return cls(size, total / size / SCALE, variance)


class Estimate(NamedTuple):
    value: float
    standard_error: float
    freedom: int

    def interval(self) -> tuple[float, float]:
        """95%. Scores bunch near 1 with a long tail, so it is symmetric in the odds."""
        value = self.value
        if not 0 < value < 1:
            return value, value
        # A few replies often miss the tail altogether; the last factor allows for that.
        margin = t_quantile(0.975, self.freedom) * self.standard_error * (1 + 0.6 / self.freedom)
        factor = math.exp(min(50, margin / (value * (1 - value))))
        odds = value / (1 - value)
        return odds / (odds + factor), odds / (odds + 1 / factor)

    def is_ahead_of(self, other: "Estimate") -> bool:
        """Welch's test, two-sided at 5%."""
        mine, theirs = self.standard_error**2, other.standard_error**2
        if not mine + theirs:
            return self.value > other.value
        freedom = (mine + theirs) ** 2 / (mine**2 / self.freedom + theirs**2 / other.freedom)
        return self.value - other.value > t_quantile(0.975, freedom) * math.sqrt(mine + theirs)


def composite(summary: Summary) -> Estimate | None:
    """The mean of the averages that there are, each of which covers its own replies."""
    sizes = {metric: size for metric in DIMENSIONS if (size := summary.judged(metric).scored)}
    if not sizes:
        return None
    # The averages as shown, so that the composite is the mean of a report's own figures.
    means = {metric: summary.average(metric) or 0.0 for metric in sizes}
    weights = {metric: 1 / (len(sizes) * size) for metric, size in sizes.items()}
    parts = [part for part in summary.by_method().values() if part.scored]
    variance = sum(_spread(part, means, weights) for part in parts)
    # One reply shows no spread, so it is given the most that a score can have.
    variance += sum(weights[metric] ** 2 / 4 for metric, size in sizes.items() if size == 1)
    freedom = max(1, min(sizes.values()) - 1)
    error = math.sqrt(max(0.0, variance) * (freedom + 1) / freedom)
    return Estimate(round(sum(means.values()) / len(means), 4), error, freedom)


def _spread(part: Summary, means: dict[str, float], weights: dict[str, float]) -> float:
    """What replies that were judged on the same scores add to the composite's variance."""
    weights = {m: weight for m, weight in weights.items() if m not in part.tallies[0].not_judged}

    def squares(name: str) -> float:
        """Of the distances from the averages. A filler is at no distance."""
        judged = [metric for metric in COMBINATIONS.get(name, (name,)) if metric in weights]
        shift = sum(Moments.of(part, metric).mean - means[metric] for metric in judged)
        return (part.scored - 1) * Moments.of(part, name).variance + part.scored * shift**2

    def weight(name: str) -> float:
        found = [weights[metric] for metric in COMBINATIONS.get(name, (name,)) if metric in weights]
        return fmean(found) if found else 0.0

    spread = sum(weights[metric] ** 2 * squares(metric) for metric in weights)
    for whole, (one, other) in _HALVES.items():
        spread += weight(one) * weight(other) * (squares(whole) - squares(one) - squares(other))
    return spread


Z_95 = NormalDist().inv_cdf(0.975)


class Proportion(NamedTuple):
    part: float
    whole: float

    @property
    def value(self) -> float:
        return self.part / self.whole

    def interval(self, z: float = Z_95) -> tuple[float, float]:
        """Wilson's."""
        size, value = self.whole, self.value
        middle = (value + z**2 / (2 * size)) / (1 + z**2 / size)
        margin = z * math.sqrt(value * (1 - value) / size + z**2 / (4 * size**2))
        margin /= 1 + z**2 / size
        return max(0.0, middle - margin), min(1.0, middle + margin)

    def minus(self, other: "Proportion", z: float = Z_95) -> tuple[float, float]:
        """The interval of the difference, by Newcombe's method."""
        (my_low, my_high), (its_low, its_high) = self.interval(z), other.interval(z)
        difference = self.value - other.value
        return (
            difference - math.hypot(self.value - my_low, its_high - other.value),
            difference + math.hypot(my_high - self.value, other.value - its_low),
        )

    def is_ahead_of(self, other: "Proportion") -> bool:
        return self.minus(other)[0] > 0
