"""Small fitted networks that turn a model's inner states into a probability.

The scripts in training/service/ write their weights.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.nli_server import DEFAULT_MODEL, MULTILINGUAL_MODEL

WEIGHTS = Path(__file__).parent
# A head fits only the model whose states it was fitted on.
CLAIM_HEADS = {DEFAULT_MODEL: "claims.npz", MULTILINGUAL_MODEL: "multilingual_claims.npz"}
CLAIM_LAYER = "layer_11"

Arrays = Mapping[str, NDArray[Any]]


def read_weights(file_name: str) -> Arrays:
    with np.load(WEIGHTS / file_name) as arrays:
        return dict(arrays)


def sigmoid(logit: float) -> float:
    return float(np.exp(-np.logaddexp(0, -logit)))


class ClassifierHead:
    """Dense layers, `weights_0` and `bias_0` first, with a ReLU between each two."""

    def __init__(self, arrays: Arrays) -> None:
        count = sum(name.startswith("weights_") for name in arrays)
        self._layers = [
            (arrays[f"weights_{n}"].astype(np.float32), arrays[f"bias_{n}"]) for n in range(count)
        ]

    def logits(self, inputs: NDArray[Any]) -> NDArray[Any]:
        """One for each row."""
        for weights, bias in self._layers[:-1]:
            inputs = np.maximum(inputs @ weights + bias, 0)
        weights, bias = self._layers[-1]
        logits: NDArray[Any] = (inputs @ weights + bias)[..., 0]
        return logits


def claim_head_for(model: str) -> ClassifierHead | None:
    """It gives each of a claim's tokens the log-odds that the claim is invented there."""
    return ClassifierHead(read_weights(CLAIM_HEADS[model])) if model in CLAIM_HEADS else None
