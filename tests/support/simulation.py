"""Draws days of traffic from a population of scores (rows of four), for the real estimators."""

import numpy as np

from flask_output_quality.reports import estimates
from flask_output_quality.reports.summary import Summary
from flask_output_quality.scoring.dimensions import DIMENSIONS, NEED_CONTEXT
from flask_output_quality.storage.rollups.counters import COMBINATIONS
from flask_output_quality.storage.rollups.tallies import Tally
from flask_output_quality.storage.schema import SCALE


def tally_of(scores, has_context=1):
    units = dict(zip(DIMENSIONS, np.rint(scores * SCALE).astype(np.int64).T, strict=True))
    values = {"scored": len(scores)} | {f"sum_{m}": int(units[m].sum()) for m in DIMENSIONS}
    for name, metrics in ({m: (m,) for m in DIMENSIONS} | COMBINATIONS).items():
        values[f"squares_{name}"] = int((sum(units[m] for m in metrics) ** 2).sum())
    not_judged = {} if has_context else dict.fromkeys(NEED_CONTEXT, "no_context")
    return Tally("model", None, "calibrated", has_context, 0, values, not_judged)


def draw(population, count, chance):
    return population.take(chance.integers(len(population), size=count), axis=0)


def interval_coverage(population, count, chance, trials, without_context=0):
    """With `without_context`, that many more replies count for relevance and toxicity alone."""
    truth, covered = population.mean(), 0
    for _ in range(trials):
        tallies = [tally_of(draw(population, count, chance))]
        if without_context:
            tallies.append(tally_of(draw(population, without_context, chance), has_context=0))
        low, high = estimates.composite(Summary(tallies)).interval()
        covered += low <= truth <= high
    return covered / trials
