"""The rows of the network's table of words."""

import hashlib
import re
from collections.abc import Sequence
from itertools import compress
from operator import not_

from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.vectors import UNKNOWN, word_vectors

QUOTE = '"'

_NUMBER_OR_ID = re.compile(r"^[\d.,]+(?:st|nd|rd|th|[ap]m)?$|\d{3}")


def unknown_words(statement: Sentence) -> list[str]:
    """Those that the shared table lacks, but for numbers and ids."""
    rows = statement.rows
    if UNKNOWN not in rows:
        return []
    unknown = compress(statement.words, map(not_, rows))
    return [word for word in unknown if not _NUMBER_OR_ID.search(word)]


class Vocabulary:
    """The shared table's rows, then the rarer words that matter here, then the two marks."""

    def __init__(self, rare_words: Sequence[str]) -> None:
        self._shared = word_vectors()
        first_rare = len(self._shared.rows) + 1
        self.rare = {word: row for row, word in enumerate([*rare_words, QUOTE], first_rare)}
        # Stands before a sentence's first word and after its last.
        self.edge = first_rare + len(self.rare)

    def __contains__(self, word: object) -> bool:
        return word in self._shared.rows or word in self.rare

    def look_up(self, words: Sequence[str]) -> list[int]:
        return self.complete(words, self._shared.look_up(words))

    def complete(self, words: Sequence[str], shared_rows: list[int]) -> list[int]:
        if UNKNOWN not in shared_rows:
            return shared_rows
        rare = self.rare.get
        return [row or rare(word, UNKNOWN) for word, row in zip(words, shared_rows, strict=True)]

    def features(self) -> list[str]:
        """What a row stands for. Weights fitted on another list of words would read nonsense."""
        digest = hashlib.sha256(" ".join(self._shared.rows).encode()).hexdigest()[:8]
        return [f"shared words {digest}", "rare words", "quotation mark", "sentence edge"]
