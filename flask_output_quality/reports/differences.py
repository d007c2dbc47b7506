"""Did the change hurt? The statistics, for two sets of logged calls and for two files alike."""

import math
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from .estimates import Moments, t_quantile

FEWEST_REPLIES = 5
#: The chance of calling two equal sides different, shared among all the figures.
_FALSE_VERDICTS = 0.05


class Difference(NamedTuple):
    """B's mean less A's, of values from 0 to 1."""

    a: float | None
    b: float | None
    sizes: tuple[int, int]
    variance: float

    @classmethod
    def of_totals(cls, a: Moments | None, b: Moments | None) -> "Difference":
        variance = sum(side.variance / side.size for side in (a, b) if side)
        sizes = a.size if a else 0, b.size if b else 0
        return cls(a.mean if a else None, b.mean if b else None, sizes, variance)

    @classmethod
    def of_values(cls, a: Mapping[Hashable, float], b: Mapping[Hashable, float]) -> "Difference":
        """Values under the same key are a pair.

        Each key pulls the difference by its distance from the mean on each side that has it. In a
        pair the two pulls cancel as far as the replies agree.
        """
        means = [fmean(side.values()) if side else None for side in (a, b)]

        def pull(key: Hashable, side: Mapping[Hashable, float], mean: float | None) -> float:
            return (side[key] - (mean or 0)) / len(side) if key in side else 0.0

        pulls = (pull(key, b, means[1]) - pull(key, a, means[0]) for key in a.keys() | b.keys())
        return cls(means[0], means[1], (len(a), len(b)), math.fsum(one**2 for one in pulls))

    @property
    def value(self) -> float | None:
        return None if self.a is None or self.b is None else self.b - self.a

    def interval(self, alpha: float) -> tuple[float, float] | None:
        """It misses the true difference with this chance. None for too few replies."""
        if self.value is None or min(self.sizes) < FEWEST_REPLIES:
            return None
        # As if each side had one more reply far from its mean. Without this, a failure that happens
        # not to occur among a few replies would seem certain never to.
        error = math.sqrt(self.variance + sum(1 / size**2 for size in self.sizes))
        margin = t_quantile(1 - alpha / 2, min(self.sizes) - 1) * error
        return max(self.value - margin, -1.0), min(self.value + margin, 1.0)


class Figure(NamedTuple):
    name: str
    label: str
    difference: Difference
    higher_is_better: bool = True

    def verdict(self, alpha: float) -> str:
        interval = self.difference.interval(alpha)
        if interval is None:
            return "too_few"
        if interval[0] <= 0 <= interval[1]:
            return "no_clear_difference"
        return "better" if (interval[0] > 0) == self.higher_is_better else "worse"

    def described(self, verdict: str) -> dict[str, Any]:
        interval = self.difference.interval(0.05)
        return {
            "name": self.name,
            "label": self.label,
            "a": _rounded(self.difference.a),
            "b": _rounded(self.difference.b),
            "rows": list(self.difference.sizes),
            "difference": _rounded(self.difference.value),
            "interval": interval and [_rounded(end) for end in interval],
            "verdict": verdict,
        }


def judge(figures: Sequence[Figure], fewest: int = FEWEST_REPLIES) -> dict[str, Any]:
    """The first figure, the good share, decides where it can. Otherwise any that is worse does.

    It has half of the chance of a false verdict, and the others share the rest.
    """
    tested = sum(figure.difference.interval(0.05) is not None for figure in figures[1:])
    verdicts = [
        figure.verdict(_FALSE_VERDICTS / 2 / (max(tested, 1) if place else 1))
        for place, figure in enumerate(figures)
    ]
    pairs = list(zip(figures, verdicts, strict=True))
    found: list[str] = [verdict for verdict in ("worse", "better") if verdict in verdicts]
    found.sort(key=lambda verdict: verdict != verdicts[0])
    summary = " However, ".join(
        f"B is {verdict} than A on: "
        + ", ".join(figure.label.lower() for figure, its in pairs if its == verdict)
        + "."
        for verdict in found
    )
    if set(verdicts) == {"too_few"}:
        found, summary = ["too_few"], f"Each side needs at least {fewest} replies to be compared."
    return {
        "verdict": found[0] if found else "no_clear_difference",
        "summary": summary or "These replies show no difference beyond chance between A and B.",
        "differences": [figure.described(verdict) for figure, verdict in pairs],
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
