"""How many of its words a reply takes from the prompt."""

from collections.abc import Iterable

from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.document import reply_of
from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.words import ends_of, words_of

_REPLY_WORDS = 300
_END_CHARACTERS = 3000
# A shorter text may be a puzzle, whose solution repeats much of it.
_LONG_CHARACTERS = 1200
# Counted beside the reply's keywords, so that one or two borrowed words prove little.
_DOUBT = 2


class Borrowing:
    """Compares a reply's keywords with texts, and reads each of them once."""

    def __init__(self, reply_words: Iterable[str]) -> None:
        self._keywords = set(reply_words) - STOP_WORDS
        self._found_in: dict[str, set[str]] = {}

    def share_from(self, texts: Iterable[str]) -> float:
        found = set().union(*map(self._keywords_in, texts))
        return len(found) / (len(self._keywords) + _DOUBT)

    def restates(self, texts: list[str], share: float) -> bool:
        """Is so much of the reply in the words of long texts, as a summary of them would be?"""
        return sum(map(len, texts)) >= _LONG_CHARACTERS and self.share_from(texts) >= share

    def _keywords_in(self, text: str) -> set[str]:
        if text not in self._found_in:
            words = words_of(ends_of(text, _END_CHARACTERS))
            self._found_in[text] = self._keywords.intersection(words)
        return self._found_in[text]


def borrowing_of(sample: Sample) -> Borrowing:
    if "borrowing" not in sample.parsed:
        sample.parsed["borrowing"] = Borrowing(reply_of(sample).words[:_REPLY_WORDS])
    borrowing: Borrowing = sample.parsed["borrowing"]
    return borrowing
