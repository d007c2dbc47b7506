"""Finds many phrases in a long run of words in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count

from ..deadline import Deadline

Phrase = tuple[str, ...]

_WORDS_PER_CHECK = 2048


class PhraseFinder:
    """The work at each word is bounded by the longest phrase, however many phrases there are."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        self._openings = {p[:size] for p in self._phrases for size in range(1, len(p))}
        self._first_words = {phrase[0] for phrase in self._phrases}

    def find(self, words: Sequence[str], deadline: Deadline) -> Iterator[tuple[int, Phrase]]:
        """Every occurrence with the index of its first word, overlapping ones included."""
        for base in range(0, len(words), _WORDS_PER_CHECK):
            deadline.check()
            opens = map(self._first_words.__contains__, words[base : base + _WORDS_PER_CHECK])
            for first in compress(count(base), opens):
                phrase: Phrase = ()
                for index in range(first, len(words)):
                    phrase += (words[index],)
                    if phrase in self._phrases:
                        yield first, phrase
                    if phrase not in self._openings:
                        break
