"""Finds many phrases in a long run of words in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from typing import Any

from flask_output_quality._util.deadline import Deadline

Phrase = tuple[str, ...]

_WORDS_PER_CHECK = 2048


class PhraseFinder:
    """The work at each word is bounded by the longest phrase, however many phrases there are."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        # A tree of words. Under None is the phrase that ends there.
        self._root: dict[str | None, Any] = {}
        for phrase in phrases:
            node = self._root
            for word in phrase:
                node = node.setdefault(word, {})
            node[None] = phrase

    def find(self, words: Sequence[str], deadline: Deadline) -> Iterator[tuple[int, Phrase]]:
        """Every occurrence with the index of its first word, overlapping ones included."""
        root, length = self._root, len(words)
        for base in range(0, length, _WORDS_PER_CHECK):
            if base:
                deadline.check()
            opens = map(root.__contains__, words[base : base + _WORDS_PER_CHECK])
            for first in compress(count(base), opens):
                node, index = root[words[first]], first + 1
                while node:
                    if None in node:
                        yield first, node[None]
                    node = index < length and node.get(words[index])
                    index += 1
