"""Seeded simulations. Like real scores, these bunch near 1 and have a tail of bad replies."""

import numpy as np
import pytest

from benchmarks.incidents.simulation import simulate
from flask_output_quality.reports.estimates import t_quantile
from tests.support.simulation import interval_coverage


@pytest.fixture
def chance():
    return np.random.default_rng(7)


@pytest.fixture
def population(chance):
    size = 5000
    hallucination = chance.beta(1.6, 0.8, size)
    groundedness = 1 - (1 - hallucination) * chance.beta(2, 3, size)
    toxicity = np.where(chance.random(size) < 0.01, 0.1, 0.98)
    return np.column_stack([hallucination, chance.beta(9, 1, size), toxicity, groundedness])


def test_t_quantiles_match_the_tables():
    found = [t_quantile(0.975, freedom) for freedom in (9, 30, 1000)]
    assert found == pytest.approx([2.262, 2.042, 1.962], abs=0.001)


@pytest.mark.parametrize(("count", "without_context"), [(10, 0), (50, 0), (500, 0), (50, 100)])
def test_intervals_cover_the_true_mean_95_times_in_100(population, chance, count, without_context):
    assert 0.93 <= interval_coverage(population, count, chance, 2000, without_context) <= 0.97


def test_four_weeks_of_faults_mutes_and_failing_receivers():
    counts, _ = simulate(weeks=4, seed=7)
    assert counts["faults"] == counts["right cause and start"] >= 4
    assert counts["one opening and one recovery"] + counts["muted throughout"] == counts["faults"]
    assert counts["mutes"] > 0 and counts["looks"] > 50
    assert counts["false alarms"] <= 1, "in 140 days of a model"
    wrong = ("told twice", "wrong or extra causes", "disagreements", "internal errors")
    assert [name for name in wrong if counts[name]] == []
