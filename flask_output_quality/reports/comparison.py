"""Did the change hurt? Puts two sets of calls side by side, with each difference's interval."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from flask_output_quality.scoring.dimensions import DIMENSION_TABLE

from .calls import call_figures, good_share
from .differences import Difference, Figure, judge
from .estimates import Moments
from .ranking import MIN_EVENTS
from .sides import Side, came_first, on_common_ground
from .summary import Summary

#: When so much of one side's traffic would have to move to match the other's, that is said.
_DIFFERENT_MIX = 0.25


def compare(a: Side, b: Side, tag_keys: tuple[str, ...]) -> dict[str, Any]:
    ground = on_common_ground(a, b)
    of_a, of_b = ground.calls
    warnings = [*ground.warnings, *_different_methods(of_a, of_b)]
    warnings += _different_mixes(ground.sides[0], ground.sides[1], tag_keys)
    if a.reports.thresholds() != b.reports.thresholds():
        warnings.append("The two sides have different thresholds, and so different good shares.")
    return {
        "a": {"selector": a.selector, **of_a.averages(), **call_figures(of_a)},
        "b": {"selector": b.selector, **of_b.averages(), **call_figures(of_b)},
        **judge(list(_figures(*ground.weighted)), MIN_EVENTS),
        "warnings": warnings,
        "basis": ground.basis,
        "first": came_first(a, b),
    }


def _figures(a: Summary, b: Summary) -> Iterator[Figure]:
    def figure(name: str, label: str, of: Callable[[Summary], Moments | None], up: bool) -> Figure:
        return Figure(name, label, Difference.of_totals(of(a), of(b)), up)

    yield figure("good_share", "Good calls", lambda side: _share(*good_share(side)), True)
    for metric, label, *_ in DIMENSION_TABLE:
        yield figure(metric, label, partial(_judged_mean, metric), True)
    yield figure("failed_share", "Failed calls", lambda s: _share(*s.failed_share()), False)
    yield figure("refused_share", "Refused calls", lambda s: _share(*s.refused_share()), False)
    for name in a.checks() | b.checks():
        label = f"Failures of {name.replace('_', ' ')}"
        yield figure(f"check:{name}", label, partial(_failure_share, name), False)


def _share(part: float, whole: float) -> Moments | None:
    if whole < MIN_EVENTS:
        return None
    return Moments(round(whole), part / whole, part / whole * (1 - part / whole))


def _judged_mean(metric: str, summary: Summary) -> Moments | None:
    judged = summary.judged(metric)
    return Moments.of(judged, metric) if judged.scored >= MIN_EVENTS else None


def _failure_share(check: str, summary: Summary) -> Moments | None:
    counts = summary.checks().get(check, {"checked": 0, "failed": 0})
    return _share(counts["failed"], counts["checked"])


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
