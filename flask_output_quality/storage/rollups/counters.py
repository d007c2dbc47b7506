"""What one call adds to the totals. Each value is known by its name alone."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container
from functools import lru_cache
from operator import attrgetter
from typing import Any

from flask_output_quality.audit.entry import OUTCOMES, SKIP_REASONS
from flask_output_quality.scoring.dimensions import DIMENSIONS, NEED_CONTEXT
from flask_output_quality.storage.log.derived_columns import mapping_in
from flask_output_quality.storage.schema import FAILED_CALL, PARTS, SCALE

BINS = 20
BIN_WIDTH = SCALE // BINS
#: At the default thresholds, only a histogram needs the bins from this one up.
FIRST_HIGH_BIN = 6
#: Where each bin of latency begins, in milliseconds: two bins to each doubling, up to two minutes.
LATENCY_EDGES = (0, *(round(4 * 2 ** (number / 2)) for number in range(31)))
#: Sums of scores whose squares give the composites' variances.
COMBINATIONS = {
    "composite": DIMENSIONS,
    "grounding": NEED_CONTEXT,
    "manner": tuple(metric for metric in DIMENSIONS if metric not in NEED_CONTEXT),
}

SKIP_VALUES = tuple(f"skipped_{reason}" for reason in SKIP_REASONS)
FAILED_VALUE = f"skipped_{FAILED_CALL}"
SUM_VALUES = {metric: f"sum_{metric}" for metric in DIMENSIONS}
SQUARE_VALUES = {name: f"squares_{name}" for name in (*DIMENSIONS, *COMBINATIONS)}
BIN_VALUES = {metric: tuple(f"{metric}_{n}" for n in range(BINS)) for metric in DIMENSIONS}
#: The clean calls by their lowest judged score, which gives the good share at any threshold.
CLEAN_BIN_VALUES = tuple(f"clean_{number}" for number in range(BINS))
OUTCOME_VALUES = {outcome: f"outcome_{outcome}" for outcome in OUTCOMES}
LATENCY_VALUES = tuple(f"latency_{number}" for number in range(len(LATENCY_EDGES)))
#: Each amount, and the count of the calls that gave it, which tells an unknown sum from 0.
AMOUNT_VALUES = {name: f"with_{name}" for name in ("input_tokens", "output_tokens", "cost")}
#: A check's name follows each of these.
CHECKED, CHECK_FAILED = "checked_", "failed_"

_COMBINED_SCORES = {SQUARE_VALUES[n]: attrgetter(*metrics) for n, metrics in COMBINATIONS.items()}
_PARTS = {
    **dict.fromkeys(("scored", *SKIP_VALUES, FAILED_VALUE, *SUM_VALUES.values()), "scores"),
    **dict.fromkeys(SQUARE_VALUES.values(), "squares"),
    **{name: "scores" for bins in BIN_VALUES.values() for name in bins[:FIRST_HIGH_BIN]},
    **{name: "high_bins" for bins in BIN_VALUES.values() for name in bins[FIRST_HIGH_BIN:]},
    **dict.fromkeys(CLEAN_BIN_VALUES[FIRST_HIGH_BIN:], "high_bins"),
}


Values = defaultdict[str, int]

#: The facts that `count_call` reads.
COUNTED = (
    *("skipped", *DIMENSIONS, "lowest", "outcome", "latency_ms", "checks", "clean"),
    *AMOUNT_VALUES,
)


def part_of(name: str) -> str:
    """The column of the rollups in which this value is stored."""
    return _PARTS.get(name, "calls")


def bin_of(score: int) -> int:
    """The last bin also holds a score of 1."""
    return score // BIN_WIDTH if score < SCALE else BINS - 1


def count_call(values: Values, facts: Any, times: int = 1, parts: Container[str] = PARTS) -> None:
    """Counts at least these parts. With -1 for `times`, the call is taken out."""
    if facts.skipped:
        values[f"skipped_{facts.skipped}"] += times
    else:
        _count_scores(values, facts, times)
        if "squares" in parts:
            _count_squares(values, facts, times)
    if "calls" in parts and facts.outcome is not None:  # an entry of format 1 has no outcome
        _count_outcome(values, facts, times)


def _count_scores(values: Values, facts: Any, times: int) -> None:
    values["scored"] += times
    for metric in DIMENSIONS:
        if (score := getattr(facts, metric)) is not None:  # a tampered row may lack one
            values[SUM_VALUES[metric]] += times * score
            values[BIN_VALUES[metric][bin_of(score)]] += times


def _count_squares(values: Values, facts: Any, times: int) -> None:
    for metric in DIMENSIONS:
        values[SQUARE_VALUES[metric]] += times * (getattr(facts, metric) or 0) ** 2
    for name, scores_of in _COMBINED_SCORES.items():
        values[name] += times * sum(scores_of(facts)) ** 2


def _count_outcome(values: Values, facts: Any, times: int) -> None:
    values[OUTCOME_VALUES[facts.outcome]] += times
    if facts.latency_ms is not None:
        values[LATENCY_VALUES[bisect_right(LATENCY_EDGES, facts.latency_ms) - 1]] += times
    for name in _check_values(facts.checks):
        values[name] += times
    if facts.clean is not None:
        values["rated"] += times
    if facts.clean:
        values["clean"] += times
        if facts.lowest is not None:
            values[CLEAN_BIN_VALUES[bin_of(facts.lowest)]] += times
    for name, with_amount in AMOUNT_VALUES.items():
        if (amount := getattr(facts, name)) is not None:
            values[name] += times * amount
            values[with_amount] += times


@lru_cache(1024)
def _check_values(checks: str | None) -> list[str]:
    results = mapping_in(checks)
    failed = [CHECK_FAILED + name for name, passed in results.items() if not passed]
    return [CHECKED + name for name in results] + failed
