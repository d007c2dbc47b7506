"""Claims that all did or none failed, where the context counts 38 of 41."""

import re
from itertools import pairwise, takewhile

from ....text.words import stems_of
from ..comparison import LIKELY, SURE, Comparison
from ..source.passage import Passage
from ..values import is_value
from .polarity import Negation

UNIVERSALS = stems_of("all every everything everyone everybody entire whole always fully")
_SOME = stems_of("some most many several few certain selected")
_SHORTFALLS = stems_of(
    "fail failure failing error reject skip miss missing invalid unsuccessful bounce pending "
    "remaining broken down offline unhealthy undelivered incomplete outstanding"
)
LIMITS = stems_of(
    "except exception exclude unless but apart aside other besides only almost nearly most "
    "however provided long minus less"
)
_PART_OF_A_WHOLE = re.compile(
    r"\b(\d[\d,]{0,12})(?: \w+)? (?:out )?of (?:the )?(\d[\d,]{0,12})\b"
    r"|(?<![\d/])(\d{1,9})/(\d{1,9})(?![\d/])"
)


def check_all(comparison: Comparison, negation: Negation) -> None:
    """ "All passed" or "none failed", where the passages count some that did not."""
    tokens = set(comparison.tokens)
    denies_shortfall = not _SHORTFALLS.isdisjoint(negation.scope)
    is_universal = not UNIVERSALS.isdisjoint(tokens) or "#100" in tokens
    admits = not (
        _SHORTFALLS.isdisjoint(tokens) and LIMITS.isdisjoint(tokens) and "not" not in tokens
    )
    if not denies_shortfall and (admits or not is_universal):
        return
    context = comparison.context
    if is_universal and comparison.passages and _says_only_some(comparison):
        comparison.found("contradicted_count", None, plainness=1, certainty=LIKELY)
        return
    for index in comparison.passages[:3]:
        passage = context.passages[index]
        if not passage.field and comparison.overlap(index) < 0.5:
            continue
        if _is_outdated(index, comparison):
            continue
        for other in range(max(0, index - 4), min(len(context.passages), index + 5)):
            neighbour = context.passages[other]
            is_beside = other == index or _stand_together(passage, neighbour, abs(other - index))
            if is_beside and _counts_a_shortfall(neighbour, tokens, is_own=other == index):
                comparison.found("contradicted_count", other, plainness=1, certainty=SURE)
                return


def _is_outdated(index: int, comparison: Comparison) -> bool:
    """Does a later text count the same things again, as after a second run of the tests?"""
    context = comparison.context
    words = {term for term in context.passages[index].terms if not is_value(term)}
    for later in comparison.passages:
        passage = context.passages[later]
        own_words = {term for term in passage.terms if not is_value(term)}
        is_later = context.text_start(later) > context.text_start(index)
        if is_later and passage.values and own_words <= words and not passage.field:
            return True
    return False


def _says_only_some(comparison: Comparison) -> bool:
    """Does the best passage say the very same, but with "some" in place of "all"?"""
    passage = comparison.context.passages[comparison.passages[0]]
    if not passage.terms >= set(comparison.terms) - UNIVERSALS or UNIVERSALS & passage.terms:
        return False
    ours = {after for token, after in pairwise(comparison.tokens) if token in UNIVERSALS}
    return any(token in _SOME and after in ours for token, after in pairwise(passage.tokens))


def _stand_together(passage: Passage, other: Passage, distance: int) -> bool:
    if passage.field or other.field:
        return bool(passage.field and other.field and passage.field.record is other.field.record)
    return distance <= 2 and len(other.tokens) <= 6


def _counts_a_shortfall(passage: Passage, claimed: set[str], is_own: bool) -> bool:
    counts = [v for v in passage.values if v.amount and not v.unit and not v.is_label]
    if passage.field:
        return bool(counts) and not _SHORTFALLS.isdisjoint(passage.field.key_terms)
    tokens = passage.tokens
    for value in counts:
        at = tokens.index(value.keys[0])
        after = takewhile(
            lambda token: token != "," and not is_value(token), tokens[at + 1 : at + 4]
        )
        is_labelled = tokens[max(0, at - 1) : at] == [":"] and tokens[at - 2] in _SHORTFALLS
        if is_labelled or not _SHORTFALLS.isdisjoint(after):
            return True
    for match in _PART_OF_A_WHOLE.finditer(passage.text if is_own else ""):
        part, whole = (int(number.replace(",", "")) for number in match.groups() if number)
        if part < whole and f"#{part}" not in claimed and (match[1] or whole > 12):
            return True
    return False
