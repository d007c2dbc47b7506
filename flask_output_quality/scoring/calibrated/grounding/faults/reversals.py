"""Claims that say the reverse of a passage."""

import re

from ....text.words import FUNCTION_TOKENS, stem
from ..comparison import Comparison
from ..source.passage import Passage
from .exceptions import limited_rule
from .polarity import NEGATIVE_WORDS, OPPOSITES, Negation, negation_of, opposites_of
from .support import FALLS, RISES

_REACH = 3
# What is pending now can still be delivered or approved later.
_PENDING = stem("pending")
_REQUEST = re.compile(r"please (?!note)|i(?:'d| would)? (?:want|need|like to)\b", re.I)


def check_reversals(comparison: Comparison, ours: Negation) -> None:
    context = comparison.context
    if opposed := _opposite_fields(comparison, ours):
        comparison.found("contradicted_field", opposed[0], plainness=1)
    best = [
        index for index in comparison.best_passages if _states_something(context.passages[index])
    ]
    best = [i for i in best if not ours.heads.isdisjoint(context.passages[i].terms)] or best
    # Of passages that match equally well, one that agrees settles it.
    findings = []
    for index in best:
        findings.append(_reversal(comparison, ours, index))
        if not findings[-1][1]:
            return
    if findings:
        feature, plainness = min(findings, key=lambda finding: finding[1])
        comparison.raise_to(feature, plainness)
        if feature != "polarity":  # which is only a hint
            comparison.found("contradicted_claim", best[0], plainness=plainness)


def _states_something(passage: Passage) -> bool:
    """A flag has a check of its own, and "please cancel it" does not say that it is cancelled."""
    return not (passage.field.flag if passage.field else _REQUEST.match(passage.text))


def _opposite_fields(comparison: Comparison, ours: Negation) -> list[int]:
    """Fields whose whole value is the opposite of a word that the context lacks."""
    context = comparison.context
    return [
        index
        for term in comparison.novel
        if term in OPPOSITES and term not in ours.scope and "will" not in comparison.tokens
        for other in sorted(OPPOSITES[term].difference(comparison.terms))
        for index in context.holders(other)[:_REACH]
        if context.passages[index].field and context.passages[index].tokens[-2:] == [":", other]
    ]


def _reversal(comparison: Comparison, ours: Negation, index: int) -> tuple[str, float]:
    """The feature for how a passage reverses the claim, and how alike they otherwise are."""
    passage = comparison.context.passages[index]
    known, terms = passage.terms, set(comparison.terms)
    theirs = negation_of(passage.tokens)
    shared = terms & known
    opposed = [
        (term, other)
        for term in terms - known
        for other in opposites_of(term) & known
        if other not in terms and not (other == _PENDING and "will" in comparison.tokens)
    ]
    if not opposed and ours.scope.isdisjoint(shared) == theirs.scope.isdisjoint(shared):
        return "polarity", 0.0
    if (rule := limited_rule(passage)) and rule.leaves_out(terms):
        return "polarity", 0.0  # the reverse of a rule is right for its exception
    if comparison.operands and (RISES | FALLS).isdisjoint(known):
        return "polarity", 0.0  # as when the end is worked out from the start
    reworded = max(0, len(comparison.novel) - 1) / len(comparison.terms)
    fit = comparison.overlap(index) * (1 - reworded)
    if passage.field and ours.heads & shared and not comparison.novel:
        fit = 1.0  # a record's other fields hold the rest of the claim
    if opposed:
        flipped = [(t, o) for t, o in opposed if (t in ours.scope) == (o in theirs.scope)]
        if any(_aligned(comparison, term, index, other) for term, other in flipped):
            return "opposite", fit
        return "polarity", fit / 2 * bool(flipped)  # else "not open" for "closed"
    negated, other_side, plain = (
        (ours, theirs, known) if ours.scope & shared else (theirs, ours, terms)
    )
    # "Avoid it" and "unused" are negative without a negator.
    is_implied = any(t in NEGATIVE_WORDS or t.startswith(("un", "non")) for t in plain - shared)
    if is_implied or other_side.heads:
        return "polarity", fit / 2
    if any(_aligned(comparison, head, index, head) for head in negated.heads & shared):
        return "negation", fit
    return "polarity", fit * len(negated.scope & shared) / len(negated.scope)


def _aligned(comparison: Comparison, term: str, index: int, other: str) -> bool:
    """Do a claim's term and a passage's have a neighbour in common?"""
    passage = comparison.context.passages[index]
    if len(comparison.terms) == 1 or passage.field:
        return True
    theirs = [token for token in passage.tokens if token not in FUNCTION_TOKENS]
    return not _around(comparison.terms, term, 1).isdisjoint(_around(theirs, other, _REACH))


def _around(terms: list[str], term: str, reach: int) -> set[str]:
    if term not in terms:
        return set()
    at = terms.index(term)
    return set(terms[max(0, at - reach) : at + reach + 1]) - {term}
