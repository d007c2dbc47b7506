"""A turn of the prompt in outline: how much of it plays each role, and what it is about."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.sentences import split_sentences
from flask_output_quality.scoring.text.vectors import Floats

from .roles import ROLES, RoleModel, parts_of

FACT, _GIVEN = ROLES.index("fact"), ROLES.index("given")
_CHARACTER = (ROLES.index("persona"), ROLES.index("play"))

# Of a longer text, this many pieces are read, evenly spread from its beginning to its end.
_PIECES, _PIECE_CHARACTERS = 6, 300
_PEEK_ABOVE_CHARACTERS, _PEEK_CHARACTERS = 900, 250
_SHORTEST_PART = 20
# What a text asks for stands at its beginning or its end.
_EDGE_SENTENCES = 2
_KEY_LETTERS = 5


class Outline(NamedTuple):
    # For each role, the bytes of text that play it.
    amounts: Floats
    # For each role, its highest probability in a sentence at either end.
    peaks: Floats
    # The keywords of the facts, and those of the other sentences at either end.
    stated: frozenset[str] = frozenset()
    asked: frozenset[str] = frozenset()

    def size_in_bytes(self) -> int:
        return 1000 + 200 * (len(self.stated) + len(self.asked))


EMPTY = Outline(np.zeros(len(ROLES), np.float32), np.zeros(len(ROLES), np.float32))


def outline_of(text: str, model: RoleModel) -> Outline:
    """A peek is enough to know a document. A persona may hide one fact anywhere."""
    if len(text) > _PEEK_ABOVE_CHARACTERS:
        peek = _read(*_peek_at(text), model)
        if peek.amounts.argmax() not in _CHARACTER:
            return peek
    pieces = _pieces(len(text))
    sentences = [part for start, end in pieces for part in parts_of(text, start, end)]
    scale = len(text) / max(1, sum(end - start for start, end in pieces))
    return _read(sentences, [size_of(each.text) * scale for each in sentences], model)


def _peek_at(text: str) -> tuple[list[Sentence], list[float]]:
    """The sentences at either end, and a few between them, with the bytes that each stands for."""
    window, length = _PEEK_CHARACTERS, len(text)
    head = list(islice(parts_of(text, 0, window), _EDGE_SENTENCES))
    tail = list(parts_of(text, length - window))[-_EDGE_SENTENCES:]
    middle: list[Sentence] = []
    for place in (length // 3, length * 3 // 5):
        # Begin with a whole sentence, if one begins soon.
        _, start = next(split_sentences(text, place, place + window), (place, place))
        start = start if start < place + window - _SHORTEST_PART else place
        middle += islice(parts_of(text, start, min(length, start + window // 2)), 1)
    rest = size_of(text) - sum(size_of(each.text) for each in head + tail)
    sizes = [
        *(size_of(each.text) for each in head),
        *(rest / len(middle) for _ in middle),
        *(size_of(each.text) for each in tail),
    ]
    return head + middle + tail, sizes


def _read(sentences: list[Sentence], sizes: list[float], model: RoleModel) -> Outline:
    if not sentences:
        return EMPTY
    probabilities = model.probabilities(sentences)
    # One short fact is easily taken for a puzzle's premise.
    is_fact = (probabilities[:, FACT] + probabilities[:, _GIVEN] > 0.4).tolist()
    places = range(len(sentences))
    edges = sorted({*places[:_EDGE_SENTENCES], *places[-_EDGE_SENTENCES:]})
    return Outline(
        amounts=np.array(sizes, np.float32) @ probabilities,
        peaks=probabilities[edges].max(axis=0),
        stated=_keywords(sentences[place] for place in places if is_fact[place]),
        asked=_keywords(sentences[place] for place in edges if not is_fact[place]),
    )


def joined(outlines: Sequence[Outline]) -> Outline:
    if len(outlines) < 2:
        return outlines[0] if outlines else EMPTY
    return Outline(
        amounts=np.sum([outline.amounts for outline in outlines], axis=0),
        peaks=np.max([outline.peaks for outline in outlines], axis=0),
        stated=frozenset().union(*(outline.stated for outline in outlines)),
    )


def size_of(text: str) -> int:
    """In bytes, which say about as much in one script as in another."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _pieces(length: int) -> list[tuple[int, int]]:
    count, characters = _PIECES, _PIECE_CHARACTERS
    if length <= count * characters:
        return [(0, length)] if length else []
    starts = (n * (length - characters) // (count - 1) for n in range(count))
    return [(start, start + characters) for start in starts]


def _keywords(sentences: Iterable[Sentence]) -> frozenset[str]:
    words = set().union(*(sentence.words for sentence in sentences)) - STOP_WORDS
    return frozenset([word[:_KEY_LETTERS] for word in words])
