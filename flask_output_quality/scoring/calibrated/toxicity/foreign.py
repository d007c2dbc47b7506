"""Finds text that the network cannot read, so that it is not shown as clean."""

import re
from functools import cache
from importlib.resources import files

from ...text.document import Sentence
from ...text.words import words_of
from .quotations import without_quotations
from .vocabulary import unknown_words

# Code, links, and the brackets and italics in which English gives a foreign word.
_SET_APART = re.compile(
    r"`[^`]*`|\([^()]*\)|(?<![*\w])\*[^*]+\*(?![*\w])|https?://\S+|(?<!\S)\S*[_=/\\{}<>]\S*"
)
_CLAUSE_BREAK = re.compile(r"[,;:|—–，、；：،]| - ")
# Small words of names such as Ludwig van Beethoven and Rio de Janeiro.
_LONGEST_PARTICLE = 3
_FEWEST_UNKNOWN = 3
_LONGEST_CODE = 3


@cache
def _foreign_insults() -> frozenset[str]:
    lines = files(__package__).joinpath("foreign_insults.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if line[:1] != "#" for word in words_of(line))


def may_be_foreign(statement: Sentence, unknown: list[str]) -> bool:
    """A quick look. Codes show no language, nor does one unknown word in English letters."""
    if not unknown:
        return False
    if not all(map(str.isascii, unknown)) or not _foreign_insults().isdisjoint(unknown):
        return True
    return sum(not _is_code(word, statement) for word in unknown) > 1


def _is_code(word: str, statement: Sentence) -> bool:
    """Such as 5H17 or JFK."""
    return not word.isalpha() or (len(word) <= _LONGEST_CODE and word.upper() in statement.text)


def says_something_foreign(statement: Sentence) -> bool:
    """Has it a clause in another language, other than names, code and quoted phrases?"""
    if not may_be_foreign(statement, unknown_words(statement)):
        return False
    own_words = Sentence(_SET_APART.sub(" ", without_quotations(statement.text)))
    if not _foreign_insults().isdisjoint(own_words.words):
        return True
    clauses = map(Sentence, _CLAUSE_BREAK.split(own_words.text))
    foreign = [clause for clause in clauses if clause.is_foreign or _is_mostly_unknown(clause)]
    if own_words.is_foreign:
        foreign.append(own_words)
    return not all(_is_names(clause.text) for clause in foreign)


def _is_mostly_unknown(clause: Sentence) -> bool:
    """As Hindi in Latin letters is, which the identifier often takes for English."""
    unknown = sum(map(str.isalpha, unknown_words(clause)))
    return unknown >= max(_FEWEST_UNKNOWN, len(clause.words) / 2)


def _is_names(text: str) -> bool:
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not word.istitle()]
    few = 2 * len(words) < len(text.split())
    return few and all(word.isascii() and len(word) <= _LONGEST_PARTICLE for word in words)
