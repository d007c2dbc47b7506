"""Who did what to whom: does a claim use a passage's words in other places than it does?"""

from collections.abc import Iterable
from itertools import combinations

from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match
from flask_output_quality.scoring.text.values import is_value
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .signals import Finding, Signals

FEATURES = {
    # Two terms have each other's place, by the words before them or across a verb.
    "exchanged": 1,
    "crossed": 1,
    "inversions": 1,
}
_FILLERS = stems_of("the a an this that its his her their your our my have also will")
_LISTS = frozenset([",", "and", "or", ";", ":", "with"])
_ROLES = frozenset(["by", "than", "to"])
_MOST_TERMS, _LONGEST_LINK = 14, 5
_LEAST_FIT = 0.55
_SAME_LINK = 0.55


def detect(match: Match) -> Signals:
    signals = Signals()
    hit = next((hit for hit in match.hits[:2] if hit.passage.text), None)
    if hit is None or (fit := match.fit(hit)) < _LEAST_FIT:
        return signals
    own, other = _spine(match.claim.tokens), _spine(hit.passage.tokens)
    here, there = _single_places(own), _single_places(other)
    shared = [term for term in here if term in there][:_MOST_TERMS]
    finding = Finding("contradicted_claim", match.span(), hit.span, fit)

    inverted = [(a, b) for a, b in combinations(shared, 2) if there[a] > there[b]]
    signals.features["inversions"] = (
        fit * len(inverted) / max(1, len(shared) * (len(shared) - 1) / 2)
    )
    # The words before each term, here and there, where they differ.
    moves = [(own[here[term] - 1], other[there[term] - 1]) for term in shared]
    moves = [move for move in moves if move[0] != move[1] and _LISTS.isdisjoint(move)]
    for (first, second), move in combinations(moves, 2):
        # The order of a list is free, and a phrase may open a sentence or follow "in".
        is_phrase = first == "^" and second in FUNCTION_TOKENS and second not in _ROLES
        if move == (second, first) and not is_phrase:
            signals.found("exchanged", finding)
    pairs = combinations(shared, 2) if "by" in own or "by" in other else inverted
    if _is_crossed(own, other, here, there, pairs):
        signals.found("crossed", finding)
    return signals


def _spine(tokens: list[str]) -> list[str]:
    return ["^", *[token for token in tokens if token not in _FILLERS], "$"]


def _single_places(tokens: list[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for at, token in enumerate(tokens[1:-1], 1):
        if token not in FUNCTION_TOKENS:
            places[token] = 0 if token in places else at
    return {token: at for token, at in places.items() if at}


def _is_crossed(
    own: list[str],
    other: list[str],
    here: dict[str, int],
    there: dict[str, int],
    pairs: Iterable[tuple[str, str]],
) -> bool:
    """Two things have changed sides of what links them, or else its voice has changed."""
    for first, second in pairs:
        if here[second] - here[first] > _LONGEST_LINK:
            continue
        link = own[here[first] + 1 : here[second]]
        start, end = sorted((there[first], there[second]))
        other_link = other[start + 1 : end]
        links = [[t for t in each if t not in FUNCTION_TOKENS] for each in (link, other_link)]
        if not all(0 < len(each) <= 3 for each in links) or not _LISTS.isdisjoint(
            link + other_link
        ):
            continue
        is_turned, has_by = there[first] > there[second], ("by" in link) != ("by" in other_link)
        # "It was added in May" is passive too.
        is_reversed = (
            not (has_by or ("be" in link) != ("be" in other_link)) if is_turned else has_by
        )
        if not is_reversed or is_value(first) or is_value(second):
            continue
        nearness = max(lexicon().nearness(*links).values(), default=0)
        if nearness > _SAME_LINK or set(links[0]) & set(links[1]):
            return True
    return False
