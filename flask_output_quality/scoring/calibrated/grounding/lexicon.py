"""What is known about stems: how rare each is, what it is close to, and its opposites."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from configparser import ConfigParser
from functools import cache
from importlib.resources import files
from itertools import chain, permutations

import numpy as np

from flask_output_quality.scoring.calibrated.cues import starts_of
from flask_output_quality.scoring.text.vectors import (
    UNKNOWN,
    read_arrays,
    unpack_words,
    word_vectors,
)
from flask_output_quality.scoring.text.words import stems_of

# OpenBLAS hands a larger product to threads, which then spin on the host's other cores.
_TILE = 40
_NEGATED = re.compile(r"(?:^| )(un|i[nmlr]|dis|non)([^ ]{3,})")

_LISTS = ConfigParser()
_LISTS.read_string(files(__package__).joinpath("lexicon.txt").read_text("utf-8"))
CUES = {name: stems_of(words) for name, words in _LISTS["cues"].items()}


class Lexicon:
    def __init__(self) -> None:
        vectors = word_vectors()
        self.rows = vectors.stem_rows
        self._directions = vectors.directions
        self._rarities = vectors.rarity
        stems = read_arrays(__package__, "stems.npz")
        self.names = frozenset(unpack_words(stems["names"]))
        self._foreign = dict(
            zip(unpack_words(stems["foreign"]), stems["foreign_rarity"].tolist(), strict=True)
        )
        self._opposites: dict[str, set[str]] = defaultdict(set)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for line in _LISTS["contrasts"]["list"].split(";"):
            for these, those in permutations(map(stems_of, line.split("/")), 2):
                for term in these:
                    self._opposites[term] |= those
                    self._synonyms[term] |= these

    def rarity(self, term: str) -> float:
        """From 0 for the commonest stem to about 1 for the rarest. A small number is common."""
        if term[0] == "#" and len(term) <= 3:
            return 0.2 * len(term)
        rarity = self._foreign.get(term) or self._rarities[self.rows.get(term, UNKNOWN)]
        return rarity / self._rarities[UNKNOWN]

    def is_name(self, term: str) -> bool:
        """True for a word that is usually capitalised, or is not known at all."""
        return term in self.names or term not in self.rows

    def synonyms(self, term: str) -> set[str]:
        return self._synonyms.get(term) or {term}

    def opposites(self, terms: Collection[str], among: set[str]) -> dict[str, set[str]]:
        """Listed ones, and words that differ by a negating prefix. Most terms have none."""
        found = {term: among & self._opposites[term] for term in terms if term in self._opposites}
        for prefix, word in _NEGATED.findall(" ".join(among)):
            if word in terms:
                found.setdefault(word, set()).add(prefix + word)
        for prefix, word in _NEGATED.findall(" ".join(terms)):
            if word in among and (prefix[0] != "i" or len(word) > 4):
                found.setdefault(prefix + word, set()).add(word)
        return {term: others for term, others in found.items() if others}

    def nearness(self, terms: Iterable[str], among: Iterable[str]) -> dict[str, float]:
        """For each known term, the cosine to the nearest known term of the others, or 0."""
        return {term: each[0] for term, each in self.nearness_to_each(terms, {0: among}).items()}

    def nearness_to_each(
        self, terms: Iterable[str], sets: Mapping[int, Iterable[str]]
    ) -> dict[str, dict[int, float]]:
        if not (sets and (known := sorted(filter(self.rows.__contains__, terms)))):
            return {}
        lists = [[UNKNOWN, *filter(None, map(self.rows.get, each))] for each in sets.values()]
        others = list(chain.from_iterable(lists))
        others += [UNKNOWN] * (-len(others) % _TILE)
        directions = self._directions([*others, *map(self.rows.__getitem__, known)])
        tiles = directions[: len(others)].reshape(len(others) // _TILE, _TILE, -1)
        starts, cosines = starts_of(lists), []
        for first in range(len(others), len(directions), _TILE):
            products = (tiles @ directions[first : first + _TILE].T).reshape(len(others), -1)
            cosines += np.maximum.reduceat(products, starts).T.tolist()
        return {t: dict(zip(sets, row, strict=True)) for t, row in zip(known, cosines, strict=True)}


@cache
def lexicon() -> Lexicon:
    return Lexicon()
