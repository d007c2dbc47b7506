"""A sentence as tokens, terms and values."""

import re
from typing import NamedTuple

from .values import VALUE_WORDS, Value, find_values
from .words import FUNCTION_TOKENS, tokens_of

_DIGIT = re.compile(r"\d")


class Reading(NamedTuple):
    # In order, with each value as one token, its first key.
    tokens: list[str]
    values: tuple[Value, ...]

    def terms(self) -> set[str]:
        """Everything that the sentence can vouch for."""
        terms = set(self.tokens) - FUNCTION_TOKENS
        for value in self.values:
            terms.update(value.keys, value.parts)
        return terms


def read(text: str) -> Reading:
    tokens = tokens_of(text)
    may_be_spelled = not VALUE_WORDS.isdisjoint(tokens)
    if not (may_be_spelled or _DIGIT.search(text)):
        return Reading(tokens, ())
    values = tuple(find_values(text, may_be_spelled))
    if values:
        tokens, position = [], 0
        for value in values:
            tokens += tokens_of(text[position : value.start])
            tokens.append(value.keys[0])
            position = value.end
        tokens += tokens_of(text[position:])
    return Reading(tokens, values)
