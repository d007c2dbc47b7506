"""Terms of a claim that stand where a passage has others, between the same neighbours."""

from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS
from ..comparison import Comparison
from ..values import is_value

# A claim with more new words than this is a free paraphrase, with no neighbours to go by.
_MOST_NOVEL = 5
_MOST_SUSPECTS = 20
# The places of two neighbours: on both sides, both before, or both after.
_NEIGHBOURS = ((-1, 1), (1, -1), (-1, -2), (1, 2))
_EDGE = ["", ""]


class Swap(NamedTuple):
    passage: int
    # What the passage has in the term's place.
    others: set[str]


Swaps = dict[str, Swap]


def find_swaps(comparison: Comparison) -> Swaps:
    ours = [*_EDGE, *comparison.terms, *_EDGE]
    suspects = {claimed.key for claimed in comparison.values}
    if len(comparison.novel) <= _MOST_NOVEL:
        suspects.update(comparison.novel)
    if not suspects:
        return {}
    passages = comparison.context.passages
    sequences = {
        index: [*_EDGE, *[t for t in passages[index].tokens if t not in FUNCTION_TOKENS], *_EDGE]
        for index in comparison.best_passages
    }
    swaps: Swaps = {}
    for at in [at for at, term in enumerate(ours) if term in suspects][:_MOST_SUSPECTS]:
        term, found = ours[at], []
        for index, theirs in sequences.items():
            others = _in_place_of(ours, at, theirs, passages[index].terms)
            if term in others:
                break
            if others := others.difference(ours):
                found.append(Swap(index, others))
        else:
            if found:
                swaps[term] = found[0]
    return swaps


def _in_place_of(ours: list[str], at: int, theirs: list[str], their_terms: set[str]) -> set[str]:
    """An edge of the sentence counts as a neighbour only if the passage lacks our term."""
    others: set[str] = set()
    for near, far in _NEIGHBOURS:
        first, second = ours[at + near], ours[at + far]
        if first in their_terms and (second or ours[at] not in their_terms):
            for place in [i - near for i, term in enumerate(theirs) if term == first]:
                if theirs[place] and theirs[place + far] == second:
                    others.add(theirs[place])
    return {other for other in others if is_value(other) == is_value(ours[at])}
