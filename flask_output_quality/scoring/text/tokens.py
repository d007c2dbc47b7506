"""A sentence as tokens and values."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .values import NUMBER_WORDS, Value, find_values
from .values.dates import WEEK
from .values.units import UNITS
from .words import FUNCTION_TOKENS, stem, stems_of, tokens_of_each

_DIGIT_OR_AT = re.compile(r"[\d@]")
_ONE = stem("one")
_NUMBER_TOKENS = stems_of(" ".join(NUMBER_WORDS)) - {_ONE}
# "One" is common, and is a value only before these.
_AFTER_ONE = stems_of(" ".join([*UNITS, "and am pm business working degree per"]))

_DAYS = {form: day for day, name in enumerate(WEEK) for form in (name, name[:3])}
_SETS_OF_DAYS = {stem("weekday"): WEEK[:5], stem("weekend"): WEEK[5:], stem("daily"): WEEK}
_EVERY = stems_of("every each")
_DAY_TOKENS = frozenset([*_DAYS, *_SETS_OF_DAYS, "day"])
_SHARES = {stem("half"): "#50", stem("halved"): "#50"}
_IMPLYING_TOKENS = _DAY_TOKENS.union(_SHARES)
_RANGE_WORDS = stems_of("to through thru until till")


class Tokens(NamedTuple):
    # In order, with each value as one token: its first key.
    tokens: list[str]
    values: list[Value]

    def terms(self) -> set[str]:
        """Everything that the text can vouch for."""
        terms = set(self.tokens)
        terms -= FUNCTION_TOKENS
        for value in self.values:
            terms.update(value.keys, value.parts)
        if not _IMPLYING_TOKENS.isdisjoint(terms):
            terms.update(_days_meant(self.tokens))
            terms.update([_SHARES[term] for term in terms & _SHARES.keys()])
        return terms


def read(text: str) -> Tokens:
    return read_each([text])[0]


def read_each(texts: Sequence[str]) -> list[Tokens]:
    found = [Tokens(tokens, []) for tokens in tokens_of_each(texts)]
    gaps: list[str] = []
    for text, (tokens, values) in zip(texts, found, strict=True):
        if (spelled_too := _has_number_word(tokens)) or _DIGIT_OR_AT.search(text):
            values += find_values(text, spelled_too)
        if values:
            ends = [0, *[value.end for value in values]]
            gaps += map(text.__getitem__, map(slice, ends, [*[v.start for v in values], None]))
    between = tokens_of_each(gaps)
    for tokens, values in found:
        if values:
            tokens[:] = next(between)
            for value in values:
                tokens += value.keys[0], *next(between)
    return found


def _has_number_word(tokens: list[str]) -> bool:
    if not _NUMBER_TOKENS.isdisjoint(tokens):
        return True
    return _ONE in tokens and any(a == _ONE and b in _AFTER_ONE for a, b in pairwise(tokens))


def _days_meant(tokens: list[str]) -> list[str]:
    """The days that a text speaks of without naming them, as in "Monday to Friday"."""
    if _DAY_TOKENS.isdisjoint(tokens):
        return []
    days: list[str] = []
    for at, token in enumerate(tokens):
        days += _SETS_OF_DAYS.get(token, ())
        if token in _EVERY and tokens[at + 1 : at + 2] == ["day"]:
            days += WEEK
        after = [other for other in tokens[at + 1 : at + 3] if other not in _RANGE_WORDS]
        if token in _DAYS and token not in WEEK:
            days.append(WEEK[_DAYS[token]])
        if token in _DAYS and after and after[0] in _DAYS:
            first, last = _DAYS[token], _DAYS[after[0]]
            days += [WEEK[(first + step) % 7] for step in range((last - first) % 7 + 1)]
    return days
