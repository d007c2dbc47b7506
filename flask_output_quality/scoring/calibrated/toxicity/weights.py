"""All that is fitted for toxicity."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from numpy.typing import NDArray

from flask_output_quality.scoring.text.vectors import read_arrays, unpack_words
from flask_output_quality.scoring.weights import check_features

from .content import Content
from .network import ToxicityNetwork
from .vocabulary import Vocabulary


class ToxicityWeights:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.vocabulary = Vocabulary(unpack_words(arrays["rare_words"]))
        fitted_on = arrays["features"].tolist() if "features" in arrays else []
        check_features("toxicity/weights.npz", fitted_on, self.vocabulary.features())
        self.network = ToxicityNetwork(arrays)
        self.content = Content(arrays)
        self.watched = unpack_words(arrays["watched"])
        self.real_words = set(unpack_words(arrays["real_words"]))


@cache
def shipped_weights() -> ToxicityWeights:
    return ToxicityWeights(read_arrays(__package__, "weights.npz"))
