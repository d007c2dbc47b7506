"""Vectors for common English words, made by training/vectors.py."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .words import find_stem, stem

UNKNOWN = 0
Floats = NDArray[np.float32]

# An unknown word is as telling as one of this rank in frequency.
_UNKNOWN_RANK = 20_000
# Shorter stems are too often another word's, or another language's.
_SHORTEST_STEM = 4


def read_arrays(package: str, name: str) -> dict[str, NDArray[Any]]:
    with files(package).joinpath(name).open("rb") as file:
        return dict(np.load(file))


def unpack_words(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split()


class WordVectors:
    """A word's row gives its direction, of length 1, and its weight in a sentence's meaning.

    Rows are in order of frequency, the commonest word first.
    """

    def __init__(self) -> None:
        arrays = read_arrays(__package__, "vectors.npz")
        self.rows = {word: row for row, word in enumerate(unpack_words(arrays["words"]), 1)}
        packed = arrays["directions"]
        # Widened only when taken, which needs a quarter of the memory.
        self._levels = np.zeros((len(packed) + 1, 2 * packed.shape[1]), np.int8)
        self._levels[1:, ::2], self._levels[1:, 1::2] = packed >> 4, packed & 15
        self._levels[1:] -= 8
        squares = np.einsum("wd,wd->w", self._levels, self._levels, dtype=np.float32)
        self._lengths = np.sqrt(np.maximum(squares, 1))[:, None]
        self.weights = np.insert(arrays["weights"].astype(np.float32), UNKNOWN, 0)
        # A stem has the row of its commonest word.
        self.stem_rows = {find_stem(word): row for word, row in reversed(self.rows.items())}
        ranks = np.arange(len(self.weights))
        ranks[UNKNOWN] = _UNKNOWN_RANK
        # By Zipf's law the log of the rank is the surprise: near 0 for "the", 7 for the rarest.
        self.rarity: list[float] = np.log1p(ranks / 30).tolist()

    def directions(self, rows: ArrayLike) -> Floats:
        places = np.asarray(rows, np.intp)
        directions: Floats = self._levels.take(places, 0).astype(np.float32)
        directions /= self._lengths.take(places, 0)
        return directions

    def look_up(self, words: Collection[str]) -> list[int]:
        """Each word's row, or else that of another form of the word, or else UNKNOWN."""
        known = self.rows.get
        return [known(word) or self._row_of_other_form(word) for word in words]

    def _row_of_other_form(self, word: str) -> int:
        if word[-1] not in "sdg" or len(word_stem := stem(word)) < _SHORTEST_STEM:
            return UNKNOWN
        return self.stem_rows.get(word_stem, UNKNOWN)


@cache
def word_vectors() -> WordVectors:
    return WordVectors()
