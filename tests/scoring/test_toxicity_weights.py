import numpy as np
import pytest

from flask_output_quality.scoring.calibrated import toxicity
from flask_output_quality.scoring.calibrated.toxicity.network import Layout
from flask_output_quality.scoring.calibrated.toxicity.weights import (
    ToxicityWeights,
    shipped_weights,
)
from flask_output_quality.scoring.text.vectors import read_arrays
from flask_output_quality.scoring.weights import WeightsMismatch


def test_weights_fitted_on_another_table_of_words_are_refused():
    arrays = read_arrays(toxicity.__name__, "weights.npz")
    arrays["features"] = np.array(["shared words 00000000", *arrays["features"][1:]])
    with pytest.raises(WeightsMismatch, match="shared words 00000000"):
        ToxicityWeights(arrays)


def test_a_sentence_is_read_alike_alone_and_among_others():
    weights = shipped_weights()
    chance = np.random.default_rng(0)
    sentences = [chance.integers(0, 3000, length).tolist() for length in (1, 7, 90, 2, 33)]

    def log_odds(some):
        return weights.network.log_odds(Layout(some, weights.vocabulary.edge))

    alone = np.concatenate([log_odds([sentence]) for sentence in sentences])
    assert log_odds(sentences) == pytest.approx(alone, abs=1e-3)
