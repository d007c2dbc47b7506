"""All that a reply may rest on: the prompt, the tools' definitions and the model's own turns."""

import json
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial, update_wrapper
from itertools import compress, pairwise
from operator import not_
from typing import NamedTuple

from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.layout import pieces_of, unescaped
from flask_output_quality.scoring.text.passages import Passage, passages_of
from flask_output_quality.scoring.text.sentences import Span, is_question
from flask_output_quality.scoring.text.values import Value

from .claims import LONGEST_REQUEST
from .skimming import Choice, choose, skim

# A turn up to this long is read whole, and so is kept for the next call.
LONGEST_WHOLE_TURN = 12_000
_MOST_IN_WHOLE_TURNS = 60_000
ROOT_LETTERS = 5
_MOST_NEAR = 40
# Measured with tracemalloc on prose, JSON and tables, and rounded up.
_BYTES_A_PASSAGE, _BYTES_A_TERM, _BYTES_A_TOKEN = 1500, 480, 130


class Text:
    """One turn, document or block, parsed and indexed."""

    def __init__(self, text: str) -> None:
        text = unescaped(text)
        self.passages = passages_of(text, pieces_of(text))
        self.is_question = [is_question(passage.text) for passage in self.passages]
        # By term, a bit for each passage that has it, and for each that has it or stands under it.
        having: dict[str, int] = {}
        scopes: dict[frozenset[str], int] = defaultdict(int)
        for at, passage in enumerate(self.passages):
            bit = 1 << at
            scopes[passage.scope] |= bit
            for term in passage.terms:
                having[term] = having[term] | bit if term in having else bit
        self.having, self.under = having, having.copy() if any(scopes) else having
        for scope, bits in scopes.items():
            for term in scope:
                self.under[term] = self.under.get(term, 0) | bits
        # Asking a thing does not make it so.
        self.asked = set[str]().union(*[p.terms for p in compress(self.passages, self.is_question)])
        if self.asked:
            stating = compress(self.passages, map(not_, self.is_question))
            self.asked.difference_update(*[passage.terms for passage in stating])

    @cached_property
    def roots(self) -> frozenset[str]:
        return frozenset([term[:ROOT_LETTERS] for term in self.under])

    @cached_property
    def columns(self) -> dict[object, list[Value]]:
        columns: dict[object, list[Value]] = defaultdict(list)
        for passage in self.passages:
            for field in () if passage.text else passage.clauses:
                columns[column_of(passage, field)] += field.values[:1]
        return columns

    def near(self, value: Value) -> list[Value]:
        """Its numbers that are within half of this one."""
        amount = abs(value.amount or 0)
        first, last = (bisect(self._numbers, amount * share, key=_size) for share in (0.5, 1.5))
        found = self._numbers[first:last]
        # The nearest comes last, so that a search has met all the others by then.
        return sorted(found, key=lambda other: -abs(_size(other) - amount))[-_MOST_NEAR:]

    @cached_property
    def _numbers(self) -> list[Value]:
        numbers = {v.keys[0]: v for p in self.passages for v in p.values if v.amount}
        return sorted(numbers.values(), key=_size)

    def size_in_bytes(self) -> int:
        parts = [
            _BYTES_A_TERM * len(each.terms)
            + _BYTES_A_TOKEN * (len(each.tokens) + len(each.scope) // 4)
            for each in self.passages
        ]
        return _BYTES_A_PASSAGE * len(parts) + sum(parts)


def _size(value: Value) -> float:
    return abs(value.amount or 0)


def column_of(passage: Passage, field: Clause) -> object:
    """The same for the fields that have one key in the records of one list."""
    return passage.node.parent, field.key


class Part(NamedTuple):
    """A stretch of the source."""

    content: str
    # A turn's role, or "definition", "history", or "request" for a short turn of the user's.
    role: str
    # Where the premise has it. The model's own turns and the tools' definitions are not there.
    start: int | None = None

    @property
    def is_own(self) -> bool:
        return self.role in ("assistant", "tool_call", "history")

    def span(self, start: int, end: int) -> Span | None:
        return None if self.start is None else (self.start + start, self.start + end)


class Source:
    def __init__(self, sample: Sample, claims: Sequence[Passage], cache: TextCache) -> None:
        """Of a long source, only what bears on the claims is read closely."""
        parts, self.skim, self.unread = _to_read(sample, claims, cache)
        self.deadline = sample.deadline
        self.texts: list[tuple[Part, Text]] = []
        for part in parts:
            sample.deadline.check()
            self.texts.append((part, cache.get(sample.org_id, part.content, Text)))

    def unread_for(self, claim: Passage) -> float:
        """The share that was only skimmed, unless all that bears on the claim was read."""
        return 0.0 if claim.start in self.skim.covered else self.unread


def _to_read(
    sample: Sample, claims: Sequence[Passage], cache: TextCache
) -> tuple[list[Part], Choice, float]:
    """With what a skim of the long turns found, and the share of the source left unread."""
    parts = list(_parts(sample))
    skim_text = update_wrapper(partial(skim, deadline=sample.deadline), skim)
    room, blocks, owners = _MOST_IN_WHOLE_TURNS, [], []
    chosen: dict[tuple[int, int], Part] = {}
    for number, part in reversed(list(enumerate(parts))):
        if len(part.content) <= min(room, LONGEST_WHOLE_TURN):
            chosen[number, 0] = part
            room -= len(part.content)
        else:
            found = cache.get(sample.org_id, part.content, skim_text).blocks
            blocks += found
            owners += [number] * len(found)
    choice = choose(blocks, claims, sample.deadline) if blocks else Choice(set(), set(), set())
    for index in choice.blocks:
        (content, role, offset), (start, end, _) = parts[owners[index]], blocks[index]
        at = None if offset is None else offset + start
        chosen[owners[index], start] = Part(content[start:end], role, at)
    sizes = [sum(len(part.content) for part in each) for each in (chosen.values(), parts)]
    return [chosen[place] for place in sorted(chosen)], choice, 1 - sizes[0] / (sizes[1] or 1)


def _parts(sample: Sample) -> Iterator[Part]:
    for name, schema in (sample.demands.tools or {}).items():
        description = sample.demands.tool_descriptions.get(name, "")
        yield Part(f"{name}\n{description}\n{json.dumps(schema or '')}", "definition")
    if not sample.turns:
        yield from (Part(turn, "history") for turn in sample.history)
    premise, roles = sample.premise, dict[int, str]()
    edges = {0, len(premise)}
    for turn in sample.turns:
        if turn.start is None:
            yield Part(f"{turn.name}\n{turn.text}" if turn.name else turn.text, turn.role)
        elif turn.start + len(turn.text) <= len(premise):
            edges.update((turn.start, turn.start + len(turn.text)))
            roles[turn.start] = turn.role
    if not sample.turns and (start := premise.rfind(sample.question)) >= 0:
        edges.update((start, start + len(sample.question)))
        roles[start] = "user" if sample.question else "document"
    for start, end in pairwise(sorted(edges)):
        role = roles.get(start, "document")
        if role == "user" and end - start <= LONGEST_REQUEST and len(edges) > 2:
            role = "request"
        if end - start > 2 or not premise[start:end].isspace():
            yield Part(premise[start:end], role, start)
