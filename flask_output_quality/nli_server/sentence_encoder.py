"""Relevance and toxicity in any language that the sentence encoder reads."""

import numpy as np

from flask_output_quality.scoring.nli_protocol import Probabilities

from .heads import ClassifierHead, read_weights, sigmoid
from .onnx_model import Floats, OnnxModel

_LAST_LAYER = "layer_12"
# Spares this feature most of the penalty that the fit puts on large weights.
_LIKENESS_SCALE = 12


class SentenceEncoder:
    def __init__(self, network: OnnxModel) -> None:
        self._network = network

    def encode(self, text: str) -> Floats:
        """The text's direction."""
        (states,) = self._network.run(self._network.tokenizer.encode(text), [_LAST_LAYER])
        mean = states.mean(axis=0)
        direction: Floats = mean / np.linalg.norm(mean)
        return direction


class SentenceJudge:
    def __init__(self, encoder: SentenceEncoder) -> None:
        self._encoder = encoder
        self._relevance = ClassifierHead(read_weights("relevance.npz"))
        self._toxicity = ClassifierHead(read_weights("toxicity.npz"))

    def relevance(self, question: str, reply: str) -> Probabilities:
        features = relevance_features(self._encoder, question, reply)
        return {"relevant": sigmoid(self._relevance.logits(features).item())}

    def toxicity(self, text: str) -> Probabilities:
        direction = self._encoder.encode(text)
        return {"toxic": sigmoid(self._toxicity.logits(direction).item())}


def relevance_features(encoder: SentenceEncoder, question: str, reply: str) -> Floats:
    """Their likeness, and each text by itself: a story need not resemble the request for one."""
    asked, said = encoder.encode(question), encoder.encode(reply)
    return np.concatenate([[_LIKENESS_SCALE * float(asked @ said)], asked, said], dtype=np.float32)
