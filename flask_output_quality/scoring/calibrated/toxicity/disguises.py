"""Reads through disguised spelling: f**k, 1d10t, s t u p i d, fuuuck, look-alike letters, typos."""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from itertools import islice

from flask_output_quality.scoring.text.keywords import MARKS
from flask_output_quality.scoring.text.vectors import word_vectors

_LOOK_ALIKES = dict(zip("аеорсухіјѕкԁтмнαεικνορτυı", "aeopcyxijskdtmhaeikvoptui", strict=True))
_STAND_INS = dict(zip("0134578@$!#", "oieastbasi*", strict=True))
_READINGS = [
    str.maketrans(_LOOK_ALIKES | _STAND_INS | other) for other in ({}, {"1": "l"}, {"@": "*"})
]
_MARK = re.compile(f"[{MARKS}]")
_STRETCHED = re.compile(r"(.)\1\1+")
# Two stars at the end of a word close Markdown's bold, and hide nothing.
_SIGN = re.compile(
    r"[ .*@$!#_\u200b-](?:(?<=[a-zA-Z][*@$!#\u200b])(?:[@$!#a-zA-Z]|\*[*@$!#a-zA-Z])"
    r"|(?<=[@$])[a-zA-Z]|[a-zA-Z][ .*_-][a-zA-Z]\b)"
)
_SPELT_OUT = re.compile(r"(?<![\w'’])[a-zA-Z](?:[ .*_-][a-zA-Z](?![a-zA-Z'’])){2,30}")
_TOKEN = re.compile(rf"[\w@$](?:[\w@$*#\u200b{MARKS}]|!(?=[^\W\d])){{2,}}+")
# Only so common a word is looked for in one piece with a watched word.
_COMMONEST = 400
_LONGEST_TOKEN = 40
_SHORTEST_WITH_TYPOS = 4
_SHORTEST_MASKED = 4


def _typos_of(word: str) -> Iterator[str]:
    """With two neighbours swapped or one letter lost, the first letter aside."""
    for at in range(1, len(word)):
        if at + 1 < len(word):
            yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        if len(word) > _SHORTEST_WITH_TYPOS:
            yield word[:at] + word[at + 1 :]


def shows_signs(text: str) -> bool:
    """Of a disguise that splits a word into pieces which may all be known words."""
    return _SIGN.search(text) is not None


class Unmasker:
    """Restores only `watched` words, so that codes and rare words are left as they are.

    The earlier a watched word, the likelier. `real_words` look like disguises of them and are not.
    """

    def __init__(
        self, watched: Sequence[str], known: Container[str], real_words: Container[str]
    ) -> None:
        self._watched = set(watched)
        self._known = known
        common = [word for word in islice(word_vectors().rows, _COMMONEST) if len(word) > 1]
        self._joined = {"i", *common, *watched}
        self._real_words = real_words
        self._typos = {
            typo: word
            for word in reversed(watched)
            if len(word) >= _SHORTEST_WITH_TYPOS
            for typo in _typos_of(word)
        }
        self._by_outline: dict[tuple[str, int], list[str]] = {}
        for word in watched:
            self._by_outline.setdefault((word[0], len(word)), []).append(word)

    def may_hide(self, word: str) -> bool:
        """Is a text with this unknown, case-folded word worth unmasking?"""
        return self._mend(word) != word

    def unmask(self, text: str) -> str:
        joined = _SPELT_OUT.sub(self._join_letters, text)
        return _TOKEN.sub(lambda token: self._mend(token[0]), joined)

    def _join_letters(self, match: re.Match[str]) -> str:
        letters = match[0][::2].lower()
        if letters in self._watched or (len(letters) > _SHORTEST_MASKED and letters in self._known):
            return letters
        # The first letter may be the word "a" or "I".
        return f"{letters[0]} {letters[1:]}" if letters[1:] in self._watched else match[0]

    def _mend(self, written: str) -> str:
        token = written.lower()
        is_word = token in self._known or token in self._watched or token in self._real_words
        if is_word or len(token) > _LONGEST_TOKEN:
            return written
        if token.isascii() and token.isalpha():
            # A capital suggests a name, which is no typo.
            mended = None if written.istitle() else self._typos.get(token) or self._part(token)
            return mended or self._shrink(token) or written
        return self._decode(token) or written

    def _decode(self, token: str) -> str | None:
        token = _MARK.sub("", unicodedata.normalize("NFKD", token)).replace("\u200b", "")
        # One or two closing stars are Markdown's.
        token = token if token.endswith("***") else token.rstrip("*")
        is_code = token.isalnum() and sum(map(str.isalpha, token)) < 2
        if is_code or not any("a" <= char <= "z" for char in token):
            return None
        for word in dict.fromkeys(map(token.translate, _READINGS)):
            if word in self._watched:
                return word
            if mended := self._shrink(word) or self._fill_in(word):
                return mended
        return None

    def _shrink(self, token: str) -> str | None:
        if not _STRETCHED.search(token):
            return None
        shrunk = (_STRETCHED.sub(kept, token) for kept in (r"\1\1", r"\1"))
        return next((word for word in shrunk if word in self._watched), None)

    def _fill_in(self, token: str) -> str | None:
        if "*" in token and len(token) >= _SHORTEST_MASKED:
            for word in self._by_outline.get((token[0], len(token)), ()):
                if all(char in ("*", letter) for char, letter in zip(token, word, strict=True)):
                    return word
        return None

    def _part(self, token: str) -> str | None:
        """Two words run together, one of them watched."""
        for at in range(1, len(token) - 1):
            left, right = token[:at], token[at:]
            is_pair = left in self._joined and right in self._joined
            if is_pair and (left in self._watched or right in self._watched):
                return f"{left} {right}"
        return None
