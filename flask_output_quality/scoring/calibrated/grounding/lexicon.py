"""What is known about English stems: how rare each is, what it is close to, and its opposites."""

import math
from collections import defaultdict
from collections.abc import Iterable
from configparser import ConfigParser
from functools import cache, lru_cache
from importlib.resources import files
from itertools import permutations

import numpy as np

from flask_output_quality.scoring.text.vectors import (
    UNKNOWN,
    read_arrays,
    unpack_words,
    word_vectors,
)
from flask_output_quality.scoring.text.words import stems_of

# OpenBLAS hands a product larger than this to threads, which then spin on the host's other cores.
_TERMS_AT_ONCE, _OTHERS_AT_ONCE = 32, 64
_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")
_SHORTEST_NEGATED = 3

_LISTS = ConfigParser()
_LISTS.read_string(files(__package__).joinpath("lexicon.txt").read_text("utf-8"))
CUES = {name: stems_of(words) for name, words in _LISTS["cues"].items()}


class Lexicon:
    def __init__(self) -> None:
        vectors = word_vectors()
        self.rows = vectors.stem_rows
        self._directions = vectors.directions
        self._weights = vectors.weights
        self._rarities = [rarity / vectors.rarity[UNKNOWN] for rarity in vectors.rarity]
        self.names = frozenset(unpack_words(read_arrays(__package__, "names.npz")["names"]))
        self._opposites: dict[str, set[str]] = defaultdict(set)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        self.opposites = lru_cache(maxsize=5000)(self._find_opposites)
        for line in _LISTS["contrasts"]["list"].split(";"):
            for these, those in permutations(map(stems_of, line.split("/")), 2):
                for term in these:
                    self._opposites[term] |= those
                    self._synonyms[term] |= these

    def rarity(self, term: str) -> float:
        """From 0 for the commonest stem to about 1 for the rarest. A small number is common."""
        if term[0] == "#" and len(term) <= 3:
            return 0.2 * len(term)
        return self._rarities[self.rows.get(term, UNKNOWN)]

    def is_name(self, term: str) -> bool:
        """True for a word that is usually capitalised, or is not known at all."""
        return term in self.names or term not in self.rows

    def synonyms(self, term: str) -> set[str]:
        return self._synonyms.get(term) or {term}

    def _find_opposites(self, term: str) -> set[str]:
        """Listed ones, and what a negating prefix would make of a word."""
        made = {prefix + term for prefix in _PREFIXES} if len(term) >= _SHORTEST_NEGATED else set()
        if term.startswith(("un", "dis", "non")) or (term.startswith(_PREFIXES) and len(term) > 6):
            made |= {term.removeprefix(prefix) for prefix in _PREFIXES} - {term}
        return made.union(self._opposites.get(term, ()))

    def similarity(self, terms: Iterable[str], others: Iterable[str]) -> float:
        """The cosine between what two sets of terms mean."""
        sums = []
        for each in terms, others:
            rows = sorted(filter(None, map(self.rows.get, each)))
            sums.append(self._weights.take(rows) @ self._directions.take(rows, 0))
        a, b = sums
        return float(a @ b) / (math.sqrt(float(a @ a) * float(b @ b)) or 1)

    def nearness(self, terms: Iterable[str], among: Iterable[str]) -> dict[str, float]:
        """For each known term, the cosine to the nearest known term of the others."""
        rows = self.rows
        known = [term for term in terms if term in rows]
        if not known or not (others := sorted(filter(None, map(rows.get, among)))):
            return {}
        width = min(len(others), _OTHERS_AT_ONCE)
        others += others[: -len(others) % width]
        tiles = self._directions.take(others, 0).reshape(len(others) // width, width, -1)
        cosines: list[float] = []
        for start in range(0, len(known), _TERMS_AT_ONCE):
            block = [rows[term] for term in known[start : start + _TERMS_AT_ONCE]]
            products = np.matmul(tiles, self._directions.take(block, 0).T)
            cosines += products.max(axis=(0, 1)).tolist()
        return dict(zip(known, cosines, strict=True))


@cache
def lexicon() -> Lexicon:
    return Lexicon()
