"""A network with one hidden layer, from named features to log-odds and a probability."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flask_output_quality.scoring.weights import check_features


class Network:
    """Its arrays are those of `weights` whose names begin with `prefix`."""

    def __init__(
        self,
        file_name: str,
        weights: Mapping[str, NDArray[Any]],
        features: Sequence[str],
        prefix: str = "",
    ) -> None:
        check_features(file_name, weights[f"{prefix}features"].tolist(), features)
        self._hidden, self._hidden_bias, self._out, self._out_bias = (
            weights[prefix + name] for name in ("hidden", "hidden_bias", "out", "out_bias")
        )

    def log_odds(self, features: ArrayLike) -> NDArray[np.float32]:
        hidden = np.maximum(np.asarray(features, np.float32) @ self._hidden + self._hidden_bias, 0)
        odds: NDArray[np.float32] = hidden @ self._out + self._out_bias
        return odds


def probability(log_odds: float) -> float:
    # The same curve as 1 / (1 + exp(-x)), which would overflow.
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
