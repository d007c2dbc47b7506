"""Chooses what to read closely: all of a usual prompt, and the promising blocks of a long one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from ....._util.deadline import Deadline
from ....result import Sample
from ....text.sentences import Span
from ....text.words import FUNCTION_TOKENS, tokens_of

# A turn up to this long is read whole, and so is kept for the next call.
LONGEST_WHOLE_TURN = 12_000
_MOST_IN_WHOLE_TURNS = 60_000
_BLOCK = 1200
# Where a block may end, best first.
_BREAKS = ("\n\n", "}, {", "},{", "},\n", "\n", ". ", "。", ", ", " ")
_BLOCKS_A_CLAIM = 4
_BLOCKS_A_NUMBER = 2
# A term in more blocks than this says little about which one is meant.
_MOST_BLOCKS_OF_A_TERM = 100


class Selection(NamedTuple):
    spans: list[Span]
    # The claims' terms that stand anywhere in the blocks, whether those were chosen or not.
    glimpsed: set[str]


def select(sample: Sample, wanted: Sequence[str]) -> Selection:
    """`wanted` are the texts for which passages will be looked for."""
    whole: list[Span] = []
    blocks: list[Span] = []
    room = _MOST_IN_WHOLE_TURNS
    for start, end in reversed(_turn_spans(sample)):
        if end - start <= min(room, LONGEST_WHOLE_TURN):
            whole.append((start, end))
            room -= end - start
        else:
            blocks += _blocks(sample.premise, start, end)
    if not blocks:
        return Selection(whole[::-1], set())
    blocks.sort()
    chosen, glimpsed = _skim(sample.premise, blocks, wanted, sample.deadline)
    return Selection(sorted([*whole, *[blocks[index] for index in chosen]]), glimpsed)


def _turn_spans(sample: Sample) -> list[Span]:
    """The premise, cut at the edges of its turns."""
    edges = {0, len(sample.premise)}
    for turn in sample.turns:
        if turn.start is not None and turn.start + len(turn.text) <= len(sample.premise):
            edges.update((turn.start, turn.start + len(turn.text)))
    spans = pairwise(sorted(edges))
    return [(a, b) for a, b in spans if b - a > 2 or not sample.premise[a:b].isspace()]


def _blocks(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > _BLOCK:
        places = (text.rfind(mark, start + _BLOCK // 3, start + _BLOCK) for mark in _BREAKS)
        stop = next((place + 1 for place in places if place >= 0), start + _BLOCK)
        yield start, stop
        start = stop
    yield start, end


def _skim(
    text: str, blocks: list[Span], wanted: Sequence[str], deadline: Deadline
) -> tuple[set[int], set[str]]:
    queries = [set(tokens_of(each)) - FUNCTION_TOKENS for each in dict.fromkeys(wanted)]
    for query in queries:
        query |= {term.replace(",", "") for term in query}  # JSON has 1200 for 1,200
    all_terms = set[str]().union(*queries)
    postings = defaultdict(list)
    for index, (start, end) in enumerate(blocks):
        deadline.check()
        for term in all_terms.intersection(tokens_of(text[start:end])):
            postings[term].append(index)

    chosen = {0, len(blocks) - 1}  # where instructions and questions stand
    for query in queries:
        deadline.check()
        scores: Counter[int] = Counter()
        terms = sorted(query & postings.keys())
        for term in terms:
            weight = math.log(1 + len(blocks) / len(postings[term]))
            scores.update(dict.fromkeys(postings[term][:_MOST_BLOCKS_OF_A_TERM], weight))
        chosen.update(nlargest(_BLOCKS_A_CLAIM, scores, key=scores.__getitem__))
        for term in terms:
            if not term.isalpha():
                holders = postings[term][:_MOST_BLOCKS_OF_A_TERM]
                chosen.update(nlargest(_BLOCKS_A_NUMBER, holders, key=scores.__getitem__))
    return chosen, set(postings)
