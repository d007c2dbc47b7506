"""The smallest part of a text that says something: a clause of a sentence, or a field."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .tokens import Tokens
from .values import Value
from .words import stems_of

Flag = Literal["yes", "no", "unknown"]

_EXCEPTS = stems_of("except excluding unless apart")
_ALL = stems_of("all any every everything everyone anything")
_LISTS = frozenset([",", "and"])
_JOINS = stems_of("but while whereas although though however because if so which when since")
_BREAKS = _EXCEPTS | _LISTS | _JOINS | {";"}
_NEGATORS = stems_of("not non lack unable")
# "Out of stock" and "free of charge" deny, but "4 out of 5" does not.
_NEGATE_WITH_OF = stems_of("out free instead")
# "Not only" and "no more than" deny nothing.
_NO_DENIAL = stems_of("only just more less fewer later earlier")
_LONGEST_ITEM = 3
#: No clause of a text without one of these is negated.
DENIALS = _NEGATORS | _NEGATE_WITH_OF | _EXCEPTS | _ALL


@dataclass(slots=True, eq=False)
class Clause:
    start: int
    end: int
    tokens: list[str]
    terms: set[str] | frozenset[str]
    values: list[Value]
    # Where the offsets of its values count from.
    offset: int
    negated: bool = False
    # It carves something out of the rest of its sentence: "but not on Sundays".
    is_exception: bool = False
    # It only sets a condition: "if it has shipped".
    is_condition: bool = False
    # The rest is for fields only. The key's terms are in order.
    key: tuple[str, ...] | None = None
    flag: Flag | None = None
    text: str = ""

    @property
    def denied(self) -> list[str]:
        """What stands after its negation, which is all of it where there is no such word."""
        places = [at for at, token in enumerate(self.tokens) if token in _NEGATORS]
        return self.tokens[places[0] :] if places else self.tokens


def clauses_of(sentence: Tokens, start: int, end: int) -> list[Clause]:
    """Each has the span of the whole sentence."""
    clauses: list[Clause] = []
    values = sentence.values[::-1]
    for opener, tokens in _cut(sentence.tokens):
        own = [values.pop() for token in tokens if values and token == values[-1].keys[0]]
        if not (terms := Tokens(tokens, own).terms()):
            continue
        clause = Clause(start, end, tokens, terms, own, start, _is_negated(tokens))
        clause.is_condition = opener == "if" and "even" not in sentence.tokens
        if opener in _EXCEPTS or (opener == "but" and _is_the_rest(tokens, clauses)):
            clause.is_exception = True
            clause.negated ^= not (clauses[0].negated if clauses else "not" in sentence.tokens)
        elif clauses:
            clause.is_exception = tokens[0] == "not"
            if opener in _LISTS and len(tokens) <= _LONGEST_ITEM + ("or" in tokens):
                clause.negated |= clauses[-1].negated and "or" in sentence.tokens
        clauses.append(clause)
    return clauses


def _is_the_rest(tokens: list[str], before: list[Clause]) -> bool:
    """As in "every day but Monday"."""
    is_short = len(tokens) <= _LONGEST_ITEM and "not" not in tokens
    return is_short and bool(before) and not _ALL.isdisjoint(before[-1].tokens[-2:])


def _cut(tokens: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each run of tokens, with the word or mark before it."""
    opener, first = "", 0
    for at in [at for at, token in enumerate(tokens[:-1]) if token in _BREAKS]:
        yield opener, tokens[first:at]
        opener, first = tokens[at], at + 1
    yield opener, tokens[first:]


def _is_negated(tokens: list[str]) -> bool:
    if DENIALS.isdisjoint(tokens):
        return False
    padded = ["^", *tokens, "$"]
    return any(
        (token in _NEGATORS and after not in _NO_DENIAL)
        or token in _EXCEPTS  # "Sale items are excluded."
        or (token in _NEGATE_WITH_OF and after == "of" and before[0] != "#")
        for before, token, after in zip(padded, tokens, padded[2:], strict=False)
    )
