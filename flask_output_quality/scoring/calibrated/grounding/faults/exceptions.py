"""A rule that is claimed for what it leaves out, or for everything."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS, stem, stems_of
from ..comparison import LIKELY, Comparison
from ..source.passage import Passage
from .overstatements import LIMITS, UNIVERSALS
from .polarity import Negation, negation_of, opposites_of

_EXCEPTION = re.compile(
    r"\b(?:except(?:ing)?|(?<=.{12})excluding|unless|other than|apart from|with the exception of"
    r"|but not (?:to|for|on|in|at|if|when)|(?:do|does) not apply to)\b",
    re.I,
)
_HINTS = stems_of("except excluding unless other apart exception apply but")
_MARKERS = stems_of("except excluding unless apart exception")
_MARKING_PAIRS = {("other", "than"), ("but", "not"), ("not", stem("apply"))}
_LONGEST_RULE = 12
_ANY = UNIVERSALS | stems_of("any anything anyone regardless")
_SAYS_YES = re.compile(r"\W{0,9}(?:yes|sure|of course|certainly|absolutely)\b", re.I)


class LimitedRule(NamedTuple):
    tokens: list[str]
    # The terms that only the exception has.
    excepted: set[str]

    def leaves_out(self, terms: set[str]) -> bool:
        """Do the terms name the exception, or one of a short list of them?"""
        named = len(terms & self.excepted)
        return named > 1 or (named == 1 and len(self.excepted) <= 4)


def limited_rule(passage: Passage) -> LimitedRule | None:
    tokens = passage.tokens
    if _HINTS.isdisjoint(tokens) or not _EXCEPTION.search(passage.text):
        return None
    for at, pair in enumerate(pairwise(tokens)):
        if pair[0] in _MARKERS or pair in _MARKING_PAIRS:
            after = tokens[at + 1 + (pair in _MARKING_PAIRS) :]
            clause = list(takewhile(lambda token: token not in (",", ";", "which"), after))
            rule = tokens[:at] if at > 2 else after[len(clause) :]
            return LimitedRule(rule, set(clause).difference(FUNCTION_TOKENS, rule))
    return None


def check_exceptions(
    comparison: Comparison, negation: Negation, asked: set[str], response: str
) -> None:
    is_free_wording = len(comparison.novel) > 2 or len(comparison.terms) > _LONGEST_RULE
    if is_free_wording or not LIMITS.isdisjoint(comparison.tokens):
        return
    for index in comparison.passages[:2]:
        rule = limited_rule(comparison.context.passages[index])
        if not (rule and rule.excepted and _restates(comparison, negation, rule, index)):
            continue
        is_for_the_exception = rule.leaves_out(set(comparison.terms))
        is_too_wide = not _ANY.isdisjoint(comparison.tokens) or (
            rule.leaves_out(asked) and _SAYS_YES.match(response)
        )
        if is_for_the_exception or (is_too_wide and not _has_any_of(response, rule.excepted)):
            comparison.found("omitted_exception", index, plainness=1, certainty=LIKELY)


def _restates(comparison: Comparison, negation: Negation, rule: LimitedRule, index: int) -> bool:
    said = set(comparison.terms)
    restated = said.intersection(rule.tokens)
    shared = said & comparison.context.passages[index].terms
    if not restated or len(shared) < 2 or 2 * len(shared) <= len(said):
        return False
    if any(opposites_of(term).intersection(rule.tokens) for term in said - restated):
        return False
    # "Non-sale items", and "if it is not damaged".
    if any(a in ("not", "non") and b in rule.excepted for a, b in pairwise(comparison.tokens)):
        return False
    return negation_of(rule.tokens).scope.isdisjoint(restated) == negation.scope.isdisjoint(
        restated
    )


def _has_any_of(response: str, terms: set[str]) -> bool:
    """Another sentence may give the exception. A stem's last letter may not be its word's."""
    opening = response[:4000].lower()
    return any(term[:-1] in opening for term in terms if len(term) > 3)
