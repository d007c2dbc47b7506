"""Did the change hurt? Puts two sets of calls side by side, with each difference's interval."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from ..scoring.dimensions import DIMENSION_TABLE
from .calls import call_figures, good_share, rounded
from .estimates import Moments, t_quantile
from .proportions import Proportion
from .ranking import MIN_EVENTS
from .sides import Side, came_first, on_common_ground
from .summary import Summary

#: The chance of calling two equal sides different, shared among all the figures.
_FALSE_VERDICTS = 0.05
#: When so much of one side's traffic would have to move to match the other's, that is said.
_DIFFERENT_MIX = 0.25


@dataclass(frozen=True)
class _Figure:
    name: str
    label: str
    a: Proportion | Moments | None
    b: Proportion | Moments | None
    higher_is_better: bool = True

    def interval(self, chance: float) -> tuple[float, float] | None:
        """Of b less a. It misses the true difference with this chance."""
        a, b = self.a, self.b
        if isinstance(a, Proportion) and isinstance(b, Proportion):
            return b.minus(a, NormalDist().inv_cdf(1 - chance / 2))
        if isinstance(a, Moments) and isinstance(b, Moments):
            error = math.sqrt(a.variance / a.size + b.variance / b.size)
            margin = t_quantile(1 - chance / 2, min(a.size, b.size) - 1) * error
            return b.mean - a.mean - margin, b.mean - a.mean + margin
        return None

    def verdict(self, chance: float) -> str:
        interval = self.interval(chance)
        if interval is None:
            return "too_few"
        if interval[0] <= 0 <= interval[1]:
            return "no_clear_difference"
        return "better" if (interval[0] > 0) == self.higher_is_better else "worse"

    def described(self) -> dict[str, Any]:
        a, b, interval = _value(self.a), _value(self.b), self.interval(0.05)
        return {
            "name": self.name,
            "label": self.label,
            "a": a,
            "b": b,
            "difference": None if a is None or b is None else round(b - a, 4),
            "interval": interval and rounded(interval),
            "verdict": self.verdict(0.05),
        }


def compare(a: Side, b: Side, tag_keys: tuple[str, ...]) -> dict[str, Any]:
    ground = on_common_ground(a, b)
    of_a, of_b = ground.calls
    figures = list(_figures(*ground.weighted))
    verdict, summary = _verdict(figures)
    warnings = [*ground.warnings, *_different_methods(of_a, of_b)]
    warnings += _different_mixes(ground.sides[0], ground.sides[1], tag_keys)
    if a.reports.thresholds() != b.reports.thresholds():
        warnings.append("The two sides have different thresholds, and so different good shares.")
    return {
        "a": {"selector": a.selector, **of_a.averages(), **call_figures(of_a)},
        "b": {"selector": b.selector, **of_b.averages(), **call_figures(of_b)},
        "differences": [figure.described() for figure in figures],
        "verdict": verdict,
        "summary": summary,
        "warnings": warnings,
        "basis": ground.basis,
        "first": came_first(a, b),
    }


def _value(figure: Proportion | Moments | None) -> float | None:
    if figure is None:
        return None
    return round(figure.value if isinstance(figure, Proportion) else figure.mean, 4)


def _enough(proportion: Proportion) -> Proportion | None:
    return proportion if proportion.whole >= MIN_EVENTS else None


def _figures(a: Summary, b: Summary) -> Iterator[_Figure]:
    yield _Figure("good_share", "Good calls", _enough(good_share(a)), _enough(good_share(b)))
    for metric, label, *_ in DIMENSION_TABLE:
        yield _Figure(metric, label, _judged_mean(a, metric), _judged_mean(b, metric))
    for name, label, counts in (
        ("failed_share", "Failed calls", Summary.failed_share),
        ("refused_share", "Refused calls", Summary.refused_share),
    ):
        shares = (_enough(Proportion(*counts(a))), _enough(Proportion(*counts(b))))
        yield _Figure(name, label, *shares, higher_is_better=False)
    for name in a.checks() | b.checks():
        shares = (_failure_share(a, name), _failure_share(b, name))
        label = f"Failures of {name.replace('_', ' ')}"
        yield _Figure(f"check:{name}", label, *shares, higher_is_better=False)


def _judged_mean(summary: Summary, metric: str) -> Moments | None:
    judged = summary.judged(metric)
    return Moments.of(judged, metric) if judged.scored >= MIN_EVENTS else None


def _failure_share(summary: Summary, check: str) -> Proportion | None:
    counts = summary.checks().get(check, {"checked": 0, "failed": 0})
    return _enough(Proportion(counts["failed"], counts["checked"]))


def _verdict(figures: list[_Figure]) -> tuple[str, str]:
    """The good share decides where it can. It has half of the chance, and the others the rest."""
    good, *others = figures
    others = [figure for figure in others if figure.a and figure.b]
    if not others and good.verdict(0.05) == "too_few":
        return "too_few", f"Each side needs at least {MIN_EVENTS} calls to be compared."
    verdicts = {good.label: good.verdict(_FALSE_VERDICTS / 2)}
    verdicts |= {f.label: f.verdict(_FALSE_VERDICTS / 2 / len(others)) for f in others}
    for verdict in (verdicts[good.label], "worse", "better"):
        labels = [
            label.lower() for label, its_verdict in verdicts.items() if its_verdict == verdict
        ]
        if labels and verdict in ("worse", "better"):
            return verdict, f"B is {verdict} than A on: {', '.join(labels)}."
    return "no_clear_difference", "These calls show no difference beyond chance between A and B."


def _different_methods(a: Summary, b: Summary) -> Iterator[str]:
    if not (a.scored and b.scored):
        return
    if _distance(a.profiles(), b.profiles()) > 0.05:
        yield "The two sides were scored by different profiles, whose scores cannot be compared."
    elif _distance(a.versions(), b.versions()) > 0.05:
        yield "The two sides were scored by different versions of the scorer, whose scores differ."
    for what, in_a, in_b in (
        ("were scored with the NLI service", a.with_nli, b.with_nli),
        ("had reference material", a.with_context().scored, b.with_context().scored),
    ):
        share_a, share_b = in_a / a.scored, in_b / b.scored
        if abs(share_a - share_b) > _DIFFERENT_MIX:
            shares = f"{share_a:.0%} of A's replies {what}, and {share_b:.0%} of B's"
            yield f"The traffic differs: {shares}."


def _different_mixes(a: Side, b: Side, tag_keys: tuple[str, ...]) -> Iterator[str]:
    groupings = {"org": "organisations"} | {f"tag:{k}": f"values of the tag {k}" for k in tag_keys}
    for group_by, what in groupings.items():
        if any(side.selector.startswith(f"{group_by}:") for side in (a, b)):
            continue
        mix_a, mix_b = (
            {name: group.calls for name, group in side.reports.summarise(group_by).groups().items()}
            for side in (a, b)
        )
        if mix_a and mix_b and _distance(mix_a, mix_b) > _DIFFERENT_MIX + _by_chance(mix_a, mix_b):
            yield f"The traffic differs: A and B have different shares of the {what}."


def _distance(a: dict[Any, int], b: dict[Any, int]) -> float:
    """The share of one side that would have to move to give the other's mix."""
    size_a, size_b = sum(a.values()), sum(b.values())
    return sum(abs(a.get(name, 0) / size_a - b.get(name, 0) / size_b) for name in a | b) / 2


def _by_chance(a: dict[str, int], b: dict[str, int]) -> float:
    """About the distance between two samples of these sizes from one and the same mix."""
    return math.sqrt((len(a | b) - 1) * (1 / sum(a.values()) + 1 / sum(b.values())) / math.tau)
