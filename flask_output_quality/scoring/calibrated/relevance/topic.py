"""What an English text is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.vectors import UNKNOWN, Floats, word_vectors
from flask_output_quality.scoring.text.words import ends_of, stem, words_of

WINDOW_WORDS = 12
_STEM_LETTERS = 5
# A longer prompt's topic is taken from this much of its beginning and of its end.
END_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Topic:
    text: str
    words: list[str]
    # Each keyword's first letters, with the square of how rare the keyword is.
    stems: dict[str, float]
    direction: Floats
    # The direction of each run of a dozen words.
    windows: Floats
    # How much meaning the known words carry: about 1 for one specific noun.
    substance: float

    def size_in_bytes(self) -> int:
        words = 70 * len(self.words) + 150 * len(self.stems)
        return 1500 + 8 * len(self.text) + words + self.windows.nbytes


def short_stem(word: str) -> str:
    return stem(word)[:_STEM_LETTERS]


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("vd,vd->v", vectors, vectors))[:, None]
    return lengths


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (_lengths(vectors) + 1e-9)
    return scaled


class TopicReader:
    """`centre` is the direction that texts have on average, which says nothing of any topic."""

    def __init__(self, centre: Sequence[float] | Floats) -> None:
        self._centre = np.array(centre, np.float32)
        self._vectors = word_vectors()

    def read(self, text: str) -> Topic:
        text = ends_of(text, END_CHARACTERS)
        words = words_of(text)
        return self.of_words(text, words, self._vectors.look_up(words))

    def of_words(self, text: str, words: list[str], rows: list[int]) -> Topic:
        rarity = self._vectors.rarity
        stems = {
            short_stem(word): rarity[row] ** 2 / (1 if row or not word[0].isdigit() else 4)
            for word, row in dict(zip(words, rows, strict=True)).items()
            if word not in STOP_WORDS
        }
        padded = np.array(rows + [UNKNOWN] * (WINDOW_WORDS - len(rows) % WINDOW_WORDS))
        weights = self._vectors.weights[padded]
        directions = self._vectors.directions(padded)
        count = len(padded) // WINDOW_WORDS
        sums = (weights.reshape(count, 1, -1) @ directions.reshape(count, WINDOW_WORDS, -1))[:, 0]
        centred = self._centred(np.concatenate([sums.sum(axis=0, keepdims=True), sums]))
        return Topic(text, words, stems, centred[0], centred[1:], float(weights @ weights) ** 0.5)

    def _centred(self, sums: Floats) -> Floats:
        """Text with no known word keeps a direction of zero."""
        return unit(sums - self._centre * _lengths(sums))
