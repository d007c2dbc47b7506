"""Finds text that the network cannot read, so that it is not shown as clean."""

import re
from functools import cache
from importlib.resources import files

from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.identify import ENGLISH, language_of
from flask_output_quality.scoring.text.words import words_of

from .quotations import without_quotations
from .vocabulary import unknown_words

# Code and formulae, and the brackets and italics in which English gives a foreign word.
_SET_APART = re.compile(
    r"`[^`]*`|\([^()]*\)|(?<![*\w])\*[^*]+\*(?![*\w])"
    r"|(?<![!-~])[!-~]*?(?:[_=/\\{}<>[\]()#@$^+\d]|[a-z][A-Z]|\w\.\w)[!-~]*"
)
_CODE_OR_FORMULA = re.compile(r"[=≤≥≈∑∫]|[;{]$|::|^(?:import|global|elif) |\w[(\[]")
_CLAUSE_BREAK = re.compile(r"[,;:|—–，、；：،]| - ")
# A name has a capital, and a symbol is a letter or two.
_PLAIN_WORD = re.compile(r"\b(?![A-ZÀ-Þ])[^\W\d_]{3,}")
_OTHER_SCRIPT = re.compile(r"[\u0400-\u1cff\u3040-\ud7af]{2}")
_FEWEST_UNKNOWN = 3


@cache
def _foreign_insults() -> frozenset[str]:
    lines = files(__package__).joinpath("foreign_insults.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if line[:1] != "#" for word in words_of(line))


def may_be_foreign(statement: Sentence, unknown: list[str]) -> bool:
    """A quick look. Names and codes show no language, nor does one unknown word in a to z."""
    if not unknown:
        return False
    if not all(map(str.isascii, unknown)) or not _foreign_insults().isdisjoint(unknown):
        return True
    return len(unknown) > 1 and any(word.isalpha() and word in statement.text for word in unknown)


def says_something_foreign(statement: Sentence) -> bool:
    """Has it a clause in another language, other than names, code and quoted phrases?"""
    if not may_be_foreign(statement, unknown_words(statement)):
        return False
    own_words = _SET_APART.sub(" ", without_quotations(statement.text))
    if _OTHER_SCRIPT.search(own_words) or not _foreign_insults().isdisjoint(words_of(own_words)):
        return True
    clauses = dict.fromkeys([own_words, *_CLAUSE_BREAK.split(own_words)])
    return not _CODE_OR_FORMULA.search(statement.text) and any(map(_is_foreign, clauses))


def _is_foreign(clause: str) -> bool:
    plain = Sentence(" ".join(_PLAIN_WORD.findall(clause)))
    unknown = len(set(unknown_words(plain)))
    if not unknown or unknown < len(plain.words) / 4:
        return False
    # Hindi in Latin letters is often taken for English.
    is_mostly_unknown = unknown >= max(_FEWEST_UNKNOWN, len(plain.words) * 0.6)
    may_guess = unknown >= max(2, len(plain.words) / 2)
    return is_mostly_unknown or language_of(clause, guess=may_guess) not in (None, ENGLISH)
