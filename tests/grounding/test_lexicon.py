import pytest

from flask_output_quality.scoring.calibrated import grounding
from flask_output_quality.scoring.calibrated.grounding import GroundingModel
from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.text.vectors import read_arrays, word_vectors
from flask_output_quality.scoring.weights import WeightsMismatch


@pytest.fixture(scope="module")
def weights():
    claims = read_arrays(grounding.__name__, "claims.npz")
    return claims | read_arrays(grounding.__name__, "weights.npz")


@pytest.mark.parametrize("terms", [1, 70])
@pytest.mark.parametrize("others", [1, 300])
def test_nearness_is_the_cosine_to_the_nearest_known_term(terms, others):
    stems = list(lexicon().rows)[: terms + others]
    vectors = word_vectors().directions([lexicon().rows[stem] for stem in stems])
    cosines = vectors[:terms] @ vectors[terms:].T

    nearness = lexicon().nearness([*stems[:terms], "zzxq"], ["qxzz", *stems[terms:]])

    expected = dict(zip(stems[:terms], cosines.max(axis=1, initial=0), strict=True))
    assert nearness == pytest.approx(expected, abs=1e-5)


def test_weights_fitted_on_other_features_are_refused(weights):
    names = weights["judge_features"]
    with pytest.raises(WeightsMismatch, match=str(names[0])):
        GroundingModel(weights | {"judge_features": names[1:]})
