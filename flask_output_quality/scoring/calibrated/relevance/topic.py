"""What a text is about, and how alike two texts are in that."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ....deadline import Deadline
from ...text import STOP_WORDS, Words, share
from ..vectors import UNKNOWN, WordVectors, is_foreign

# A longer text's topic is taken from this much of its beginning and of its end.
_END_CHARACTERS = 12_000
_WINDOW_WORDS = 12
_STEM_LETTERS = 5
# An unknown word is as telling as one of this rank in frequency.
_UNKNOWN_RANK = 20_000

_YES_OR_NO = frozenset(["yes", "no", "true", "false", "correct", "yep", "nope"])
_ASKS_YES_OR_NO = re.compile(
    r"(?:^|[.:?\n] ?)(?:is|are|am|do|does|did|can|could|should|will|would|was|were|has|have|may)\b"
    r"|\b(?:whether|if|true|yes)\b"
)
_ASKS_A_NUMBER = re.compile(r"\d|\b(?:how (?:many|much|long|old|far)|when|time|year|number)\b")
_BRIEF_WORDS = 4


@dataclass(frozen=True, slots=True)
class Topic:
    text: str
    words: list[str]
    # Each keyword's first letters, with the square of how rare the keyword is.
    stems: dict[str, float]
    direction: NDArray[np.float32]
    # The direction of each run of a dozen words.
    windows: NDArray[np.float32]
    # How much meaning the known words carry: about 1 for one specific noun.
    substance: float
    foreign: bool


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    scaled: NDArray[np.float32] = vectors / (lengths[..., None] + 1e-9)
    return scaled


class TopicReader:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        ranks = np.arange(len(vectors.weights))
        ranks[UNKNOWN] = _UNKNOWN_RANK
        self._rarity: list[float] = (np.log1p(ranks / 30) ** 2).tolist()

    def direction(self, words: list[str]) -> NDArray[np.float32]:
        rows = np.array(self._vectors.look_up(words))
        return unit(self._vectors.weights[rows] @ self._vectors.directions[rows])

    def read(self, text: str, deadline: Deadline) -> Topic:
        if len(text) > 2 * _END_CHARACTERS:
            text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
        words = Words.of(text, deadline).in_order
        rows = self._vectors.look_up(words)
        rarity = self._rarity
        stems = {
            word[:_STEM_LETTERS]: rarity[row] if word > "9~" else rarity[row] / 4
            for word, row in zip(words, rows, strict=True)
            if word not in STOP_WORDS
        }
        padded = np.array(rows + [UNKNOWN] * (_WINDOW_WORDS - len(rows) % _WINDOW_WORDS))
        padded = padded.reshape(-1, _WINDOW_WORDS)
        weights = self._vectors.weights[padded]
        windows = np.einsum("wn,wnd->wd", weights, self._vectors.directions[padded])
        unknown = [w for w, row in zip(words, rows, strict=True) if row == UNKNOWN and w > "9~"]
        return Topic(
            text=text,
            words=words,
            stems=stems,
            direction=unit(windows.sum(axis=0)),
            windows=unit(windows),
            substance=float(np.linalg.norm(weights)),
            foreign=is_foreign(words, len(unknown)),
        )


def shared_share(question: Topic, reply: Topic) -> float:
    smaller = min(len(question.stems), len(reply.stems))
    return share(len(question.stems.keys() & reply.stems.keys()), smaller)


def features(question: Topic, reply: Topic) -> list[float]:
    """What the fitted model sees of a pair."""
    shared = math.fsum(question.stems[stem] for stem in question.stems.keys() & reply.stems.keys())
    cosine = float(question.direction @ reply.direction)
    asked, answered = math.log1p(len(question.stems)), math.log1p(len(reply.stems))
    return [
        cosine,
        float((question.windows @ reply.direction).max()),
        float((reply.windows @ question.direction).max()),
        math.log1p(shared / 10),
        math.sqrt(shared / (sum(question.stems.values()) + 1)),
        math.sqrt(shared / (max(shared, sum(reply.stems.values())) + 1)),
        math.log1p(len(set(pairwise(reply.stems)).intersection(pairwise(question.stems)))),
        asked,
        answered,
        # Long texts are alike by chance more than short ones.
        cosine * asked,
        cosine * answered,
        1 / (1 + len(reply.stems)),
        float(_has_the_form_asked_for(question, reply)),
    ]


def _has_the_form_asked_for(question: Topic, reply: Topic) -> bool:
    """A bare yes, no or number shares nothing with its question but fits only some."""
    if not 0 < len(reply.words) <= _BRIEF_WORDS:
        return False
    if reply.words[0] in _YES_OR_NO:
        return _ASKS_YES_OR_NO.search(question.text.lower()) is not None
    has_number = any(word[0].isdigit() for word in reply.words)
    return has_number and _ASKS_A_NUMBER.search(question.text.lower()) is not None
