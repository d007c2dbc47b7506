"""The five kinds of claim: dates, decimals, large formatted numbers, titled names, other names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.text.keywords import (
    LETTER,
    MARKS,
    STOP_WORDS,
    character_class,
    slices,
)

# How far a claim that starts in one slice may reach into the next.
_OVERHANG = 256

_UPPER = f"[{character_class(str.isupper)}]"
_LOWER = f"[{character_class(str.islower)}{MARKS}]"
_SPACE = "[ \u00a0\u202f]"
# Patterns begin with their first character, which `re` scans for quickly, and then look back.
_FIRST_DIGIT = rf"\d(?<!{LETTER}\d)(?<!\d\.\d)(?!(?<=\d,\d)\d\d(?!\d))"
# No claim ends inside a word, such as 4.5, 1,200 or Don't.
_END = rf"(?!{LETTER}|(?<=\d)(?:\.\d|,\d{{3}}(?!\d))|(?<=n)['’]t\b)"

_MONTH = (
    "(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)(?:\.(?= \d))?)"
)
_ORDINAL = "(?:st|nd|rd|th)?"
_YEAR = rf",?{_SPACE}\d{{4}}"
_NAME_REST = rf"(?:['’]{_UPPER})?{_LOWER}{LETTER}*+(?:-{_UPPER}{LETTER}++){{0,3}}+{_END}"
_NAME = _UPPER + _NAME_REST
_TITLE = (
    "(?:Mr|Mrs|Ms|Mx|Miss|Dr|Doctor|Prof|Professor|Sir|Dame|Lord|Lady|Rev|Sen|Senator|Rep|Gov"
    "|Governor|President|Judge|Gen|Col|Capt|Lt|Sgt)"
)

_NUMERIC = re.compile(
    rf"{_FIRST_DIGIT}(?:"
    rf"(?P<date>\d{{3}}[-/]\d\d?[-/]\d\d?|\d?(?P<by>[-/.])\d\d?(?P=by)\d{{4}}|\d?/\d\d?/\d\d"
    rf"|\d?{_ORDINAL}{_SPACE}(?:of{_SPACE})?{_MONTH}(?:{_YEAR})?)"
    rf"|(?P<number>\d{{0,2}}(?:,\d{{3}})++(?:\.\d++)?{LETTER}*+)"
    rf"|(?P<decimal>\d*+\.\d++{LETTER}*+)"
    rf"){_END}"
)
_NAMES = re.compile(rf"{_UPPER}(?<!{LETTER}.){_NAME_REST}(?:{_SPACE}{_NAME})++")
_MONTH_OR_TITLE = re.compile(
    rf"[A-Z](?<!{LETTER}.)(?=[a-z]{{1,8}}+\.?{_SPACE}(?:\d|{_UPPER}))",
)
_MONTH_OR_TITLE_CLAIM = re.compile(
    rf"(?P<date>{_MONTH}(?:{_SPACE}\d\d?{_ORDINAL}(?:{_YEAR})?|{_YEAR})){_END}"
    rf"|(?P<name>{_TITLE}\.?{_SPACE}{_NAME})"
)
_CAPITALISED_STOP_WORDS = "|".join(
    word.capitalize() for word in sorted(STOP_WORDS - {"may", "will"})
)
_LEADING_STOP_WORDS = re.compile(f"(?:(?:{_CAPITALISED_STOP_WORDS})(?:{_SPACE}|$))*+")
_ANY_SPACE = re.compile(_SPACE)


class Claim(NamedTuple):
    start: int
    end: int
    kind: str


def find_claims(text: str, deadline: Deadline) -> list[Claim]:
    """In order. Overlapping matches are one claim, of the kind that starts it."""
    claims: list[Claim] = []
    for start, end in slices(text, deadline):
        for claim in sorted(_matches(text, start, end + _OVERHANG)):
            if claims and claim.start < claims[-1].end:
                claims[-1] = claims[-1]._replace(end=max(claim.end, claims[-1].end))
            elif claim.start < end:
                claims.append(claim)
    return claims


def _matches(text: str, start: int, end: int) -> Iterator[Claim]:
    for match in _NUMERIC.finditer(text, start, end):
        yield Claim(*match.span(), str(match.lastgroup))
    for opening in _MONTH_OR_TITLE.finditer(text, start, end):
        if claim := _MONTH_OR_TITLE_CLAIM.match(text, opening.start(), end):
            yield Claim(*claim.span(), str(claim.lastgroup))
    for match in _NAMES.finditer(text, start, end):
        # "In Paris" is capitalised twice, but is not two proper nouns.
        lead = _LEADING_STOP_WORDS.match(text, *match.span())
        if lead and _ANY_SPACE.search(text, lead.end(), match.end()):
            yield Claim(lead.end(), match.end(), "name")
