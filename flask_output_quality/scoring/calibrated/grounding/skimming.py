"""Chooses the blocks of a long text that are worth reading closely."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.text.layout import unescaped
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.tokens import Tokens, read_each
from flask_output_quality.scoring.text.values import Value
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, tokens_of

_BLOCK = 1500
# Where a block may end, best first.
_BREAKS = ("\n\n", "}, {", "},{", "\n- ", "\n  - ", "},\n", "\n", ". ", "。", ", ", " ")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_BLOCKS_A_CLAIM, _BLOCKS_A_VALUE = 3, 2
# A term in more blocks than this says little about which one is meant.
_MOST_BLOCKS_OF_A_TERM = 100
_SHORTEST_ID = 4
_BYTES_A_TERM = 120


class Block(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]

    def size_in_bytes(self) -> int:
        return _BYTES_A_TERM * (len(self.terms) + 2)


class Skim(NamedTuple):
    blocks: list[Block]

    def size_in_bytes(self) -> int:
        return sum(block.size_in_bytes() for block in self.blocks)


class Choice(NamedTuple):
    blocks: set[int]
    # The claims' terms that stand in any block at all.
    terms: set[str]
    # Where each claim starts that is about an id, if every block with that id is read.
    covered: set[int]


def skim(text: str, deadline: Deadline) -> Skim:
    blocks = []
    for start, end in _spans(text):
        deadline.check()
        piece = unescaped(text[start:end])
        terms = set(tokens_of(piece))
        if "-" in piece:  # a reply writes these in words, or names their weekday
            terms.update(*map(Tokens.terms, read_each(list(set(_ISO_DAY.findall(piece))))))
        blocks.append(Block(start, end, frozenset(terms)))
    return Skim(blocks)


def _spans(text: str) -> Iterator[Span]:
    start = 0
    while len(text) - start > _BLOCK:
        places = (text.rfind(mark, start + _BLOCK // 3, start + _BLOCK) for mark in _BREAKS)
        stop = next((place + 1 for place in places if place >= 0), start + _BLOCK)
        yield start, stop
        start = stop
    yield start, len(text)


def choose(blocks: Sequence[Block], claims: Sequence[Passage], deadline: Deadline) -> Choice:
    queries = [_query(claim) for claim in claims]
    wanted = set[str]().union(*queries)
    postings = defaultdict(list)
    for index, block in enumerate(blocks):
        for term in wanted & block.terms:
            postings[term].append(index)
    present = set(postings)
    amounts = [value for claim in claims for value in claim.values if value.amount]
    if unseen := [value for value in amounts if _digits(value) not in postings]:
        postings.update(_rounded_from(blocks, unseen, deadline))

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
                chosen.update(nlargest(_BLOCKS_A_VALUE, holders, key=scores.__getitem__))
    covered = {
        claim.start
        for claim in claims
        if any(chosen.issuperset(postings.get(each, ())) for each in _ids_in(claim))
    }
    return Choice(chosen, present, covered)


def _ids_in(claim: Passage) -> Iterator[str]:
    """Their numbered parts, as a skim has them."""
    for clause in claim.clauses:
        for value in clause.values:
            if value.kind == "id":
                start = clause.offset - claim.start
                tokens = tokens_of(claim.text[start + value.start : start + value.end])
                yield from (t for t in tokens if len(t) >= _SHORTEST_ID and not t.isalpha())


def _query(claim: Passage) -> set[str]:
    """Its terms as a skim has them, which does not read values."""
    query = {*tokens_of(claim.text), *claim.terms, *claim.scope} - FUNCTION_TOKENS
    return query.union([_digits(value) for value in claim.values if value.amount])


def _digits(value: Value) -> str:
    return value.keys[0].lstrip("#-")


def _rounded_from(
    blocks: Sequence[Block], values: list[Value], deadline: Deadline
) -> dict[str, list[int]]:
    """For each value, the blocks with a number that it may be a rounding of."""
    by_step: dict[float, dict[int, str]] = defaultdict(dict)
    for value in values:
        by_step[value.precision][round(abs(value.amount or 0) / value.precision)] = _digits(value)
    found = defaultdict(list)
    for index, block in enumerate(blocks):
        deadline.check()
        terms = [term.replace(",", "") for term in block.terms if "0" <= term[0] <= "9"]
        numbers = [float(term) for term in terms if term.replace(".", "", 1).isdecimal()]
        for step, wanted in by_step.items():
            for steps in wanted.keys() & [round(number / step) for number in numbers]:
                found[wanted[steps]].append(index)
    return found
