"""Tells what a sentence asserts from its courtesies and fillers, in the most common languages."""

import re
import unicodedata
from configparser import ConfigParser
from functools import cache
from importlib.resources import files

from ....text.keywords import MARKS, UNSPACED
from ..reply.claim import Claim, Role

_CLAUSE = re.compile(r"[^,;:!，、；：！،؛–—]+")
_NOT_A_WORD = re.compile(rf"[^\w{MARKS}]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# A clause with more letters than this beside its courtesy has something to say as well.
_LONGEST_COURTESY = 45


def with_talk_aside(claims: list[Claim], language: str) -> list[Claim]:
    """A courtesy or an abstention asserts nothing, so only its values are checked."""
    substance = phrasebook_of(language).substance
    return [claim if substance(claim.text) else claim._replace(role=Role.ASIDE) for claim in claims]


class Phrasebook:
    def __init__(self, abstentions: list[str], courtesies: list[str], fillers: list[str]) -> None:
        self._abstention = _any_of(abstentions)
        self._courtesy = _any_of(courtesies)
        self._phrase = _any_of([*courtesies, *fillers])

    def substance(self, sentence: str) -> str:
        """The words that a source would have to support, in lower case. There may be none."""
        said = []
        for clause in map(_bare, _CLAUSE.findall(sentence)):
            if self._abstention.search(clause):
                break
            said += self._substance_of_clause(clause).split()
        return " ".join(said)

    def _substance_of_clause(self, clause: str) -> str:
        rest = self._phrase.sub(" ", clause)
        is_courtesy = any(map(self._courtesy.fullmatch, self._phrase.findall(clause)))
        return "" if is_courtesy and letters_in(rest) <= _LONGEST_COURTESY else rest


@cache
def phrasebook_of(language: str) -> Phrasebook:
    """It is empty for a language that `phrases.txt` lacks."""
    listed = ConfigParser()
    listed.read_string(files(__package__).joinpath("phrases.txt").read_text("utf-8"))
    kinds = ("abstention", "courtesy", "filler")
    return Phrasebook(*[listed.get(language, kind, fallback="").split() for kind in kinds])


def letters_in(text: str) -> int:
    """A Chinese, Japanese or Korean character says about as much as three letters."""
    widths = map(unicodedata.east_asian_width, text.replace(" ", ""))
    return sum([3 if width == "W" else 1 for width in widths])


def is_unspaced(text: str) -> bool:
    """Does it begin in a script that has no spaces between words?"""
    return _UNSPACED.match(text) is not None


def _bare(text: str) -> str:
    return _NOT_A_WORD.sub(" ", unicodedata.normalize("NFC", text).lower()).strip()


def _any_of(entries: list[str]) -> re.Pattern[str]:
    """Matches whole words, or anywhere in a script without spaces."""
    longest_first = sorted(entries, key=len, reverse=True)
    choices = "|".join(longest_first).replace("'", " ").replace("-", " ").replace("_", " ")
    if is_unspaced(choices):
        return re.compile(choices.replace("~", ".{0,8}"))
    choices = choices.replace("*", r"\S*").replace("~", r" (?:\S+ ){0,3}")
    return re.compile(rf"(?<!\S)(?:{choices or '(?!)'})(?!\S)")
