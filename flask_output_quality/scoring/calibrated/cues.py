"""What the models of sentences have in common: weights by cue, and the words' directions."""

from collections.abc import Sequence, Sized
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.text.vectors import Floats, unpack_words, word_vectors


class CueTable:
    """A row of weights for each cue. It keeps their hashes, in a tenth of the strings' memory."""

    def __init__(self, cues: NDArray[np.uint8], weights: NDArray[Any]) -> None:
        hashes = np.fromiter(map(hash, unpack_words(cues)), np.int64)
        order = hashes.argsort()
        self._hashes, self._weights = hashes[order], weights[order]

    def sums(self, cues: Sequence[Sequence[str]]) -> Floats:
        """A row for each sentence's cues. One that the fit did not keep adds nothing."""
        hashes = np.fromiter(map(hash, chain.from_iterable(cues)), np.int64)
        rows = self._hashes[:-1].searchsorted(hashes)
        weights = self._weights.take(rows, 0).astype(np.float32)
        weights[self._hashes.take(rows) != hashes] = 0
        return _pooled(weights, cues)


def meanings(rows: Sequence[Sequence[int]], openings: int) -> Floats:
    """For each sentence, the direction of all its words, and that of each of its first few."""
    words = word_vectors().directions(list(chain.from_iterable(rows)))
    firsts = words.take(np.add.outer(starts_of(rows), range(openings)), 0)
    return np.concatenate([_pooled(words, rows), firsts.reshape(len(rows), -1)], axis=1)


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return probabilities


def _pooled(vectors: Floats, sentences: Sequence[Sized]) -> Floats:
    sizes = np.array([[len(each) ** 0.5] for each in sentences], np.float32)
    pooled: Floats = np.divide(np.add.reduceat(vectors, starts_of(sentences)), sizes)
    return pooled


def starts_of(lists: Sequence[Sized]) -> list[int]:
    """Where each begins once they are joined, as `reduceat` needs it."""
    return list(accumulate(map(len, lists[:-1]), initial=0))
