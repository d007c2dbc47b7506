"""What is known about English stems: how rare and how risky each is, and what it is close to."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...text.vectors import UNKNOWN, unpack_words, word_vectors

# OpenBLAS hands a product larger than this to threads, which then spin on the host's other cores.
_TERMS_AT_ONCE, _OTHERS_AT_ONCE = 32, 64


class Lexicon:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        vectors = word_vectors()
        self.rows = vectors.stem_rows
        self.directions = vectors.directions
        # From 0 for the commonest stem to about 1 for the rarest.
        rarest = vectors.rarity[UNKNOWN]
        self.rarity = {stem: vectors.rarity[row] / rarest for stem, row in self.rows.items()}
        self.names = frozenset(unpack_words(weights["names"]))
        # The chance that a stem is invented, if a reply has it and the context does not.
        stems = unpack_words(weights["risk_stems"])
        self.risk = dict(zip(stems, (weights["risks"] / 255).tolist(), strict=True))

    def is_name(self, term: str) -> bool:
        """True for a word that is usually capitalised, or is not known at all."""
        return term in self.names or term not in self.rows

    def nearness(self, terms: Iterable[str], among: Iterable[str]) -> dict[str, float]:
        """For each known term, the cosine to the nearest known term of the others."""
        rows = self.rows
        known = [term for term in terms if term in rows]
        if not known or not (others := sorted(filter(None, map(rows.get, among)))):
            return {}
        width = min(len(others), _OTHERS_AT_ONCE)
        others += others[: -len(others) % width]
        tiles = self.directions.take(others, 0).reshape(len(others) // width, width, -1)
        cosines: list[float] = []
        for start in range(0, len(known), _TERMS_AT_ONCE):
            block = [rows[term] for term in known[start : start + _TERMS_AT_ONCE]]
            products = np.matmul(tiles, self.directions.take(block, 0).T)
            cosines += products.max(axis=(0, 1)).tolist()
        return dict(zip(known, cosines, strict=True))
