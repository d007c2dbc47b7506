"""A text as passages: its sentences, and its records with their fields."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .clauses import DENIALS, Clause, Flag, clauses_of
from .layout import Node, Piece
from .tokens import Tokens, read, read_each
from .values import Value, is_value, number_key
from .values.units import UNITS, Unit
from .words import FUNCTION_TOKENS, stems_of

NOTHING: frozenset[str] = frozenset()

_KEY_BREAK = re.compile(r"[_.]+|(?<=[a-z]{2})(?<!\bWi)(?=[A-Z])(?!(?:Out|Up|Off|Away)\b)")
_FLAG_WORDS: dict[Flag, list[str]] = {
    "yes": ["true", "yes"],
    "no": ["false", "no", ""],
    "unknown": ["null", "none", "n/a"],
}
_FLAGS = {word: flag for flag, words in _FLAG_WORDS.items() for word in words}
_OF_YEARS = stems_of("year date born died founded built opened published released since")
# Bounds what a passage takes over from each record above it, and from them all.
_MOST_HANDED_DOWN, _MOST_SCOPE = 16, 60
_MOST_TALLIES = 8
_KEYS_KEPT, _PIECES_AT_ONCE = 512, 64


@dataclass(slots=True, eq=False)
class Passage:
    """Its offsets count from the start of the text that was read."""

    start: int
    end: int
    node: Node
    # Empty for a record.
    text: str = ""
    tokens: list[str] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)
    values: list[Value] = field(default_factory=list)
    # The terms of the headings, keys and records above it.
    scope: frozenset[str] = NOTHING
    # Of a record, the terms of its values, which tell it from its like.
    about: set[str] | frozenset[str] = NOTHING
    opens: Node | None = None
    # It says how long a list is, which the text shows and does not state.
    is_count: bool = False
    _clauses: list[Clause] | None = None

    @property
    def clauses(self) -> list[Clause]:
        """A sentence is cut up only when asked, since most are never looked at closely."""
        if self._clauses is None:
            self._clauses = clauses_of(Tokens(self.tokens, self.values), self.start, self.end)
        return self._clauses

    @property
    def denies(self) -> bool:
        return not DENIALS.isdisjoint(self.tokens) and any(c.negated for c in self.clauses)

    def add(self, clause: Clause) -> None:
        self.clauses.append(clause)
        self.tokens += clause.tokens
        self.terms |= clause.terms
        self.values += clause.values
        self.end = clause.end


def sentence_at(start: int, text: str, node: Node, parsed: Tokens | None = None) -> Passage:
    parsed = parsed or read(text)
    return Passage(
        start, start + len(text), node, text, parsed.tokens, parsed.terms(), parsed.values
    )


def passages_of(text: str, pieces: list[Piece], deadline: Deadline = NO_DEADLINE) -> list[Passage]:
    """For a text that is `unescaped`."""
    reader = _Reader(text)
    for first in range(0, len(pieces), _PIECES_AT_ONCE):
        deadline.check()
        reader.take(pieces[first : first + _PIECES_AT_ONCE])
    return reader.finish()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._passages: list[Passage] = []
        self._records: dict[Node, Passage] = {}
        # What each record hands down to those inside it: its names, ids and dates.
        self._labels: dict[Node, list[str]] = {}
        self._scopes: dict[Node | None, frozenset[str]] = {None: NOTHING}
        self._tallies: dict[Node, Counter[tuple[str, ...]]] = {}
        self._first_fields: dict[Node, Clause] = {}
        # Values repeat from record to record.
        self._contents: dict[str, tuple[Tokens, frozenset[str]]] = {}

    def take(self, pieces: list[Piece]) -> None:
        text = self._text
        sentences = [text[each.start : each.end] for each in pieces if each.key is None]
        values = {text[p.value_start : p.value_end] for p in pieces if p.key is not None}
        contents = list(values - self._contents.keys())
        parsed = iter(read_each([*contents, *sentences]))
        for content, tokens in zip(contents, parsed, strict=False):
            self._contents[content] = tokens, frozenset(tokens.terms())
        for piece in pieces:
            if piece.key is not None:
                self._take_field(piece, piece.key)
            elif (tokens := next(parsed)).tokens:
                found = sentence_at(piece.start, text[piece.start : piece.end], piece.node, tokens)
                found.opens = piece.opens
                self._passages.append(found)

    def finish(self) -> list[Passage]:
        self._passages += self._counts()
        for passage in self._passages:
            node = passage.node
            if passage.text or passage.is_count:
                passage.scope = self._scope(node)
            else:
                passage.scope = self._scope(node.parent).union(self._terms_of(node.key))
        return self._passages

    def _take_field(self, piece: Piece, name: str) -> None:
        node, path = piece.node, list[str]()
        name = name or node.key * node.is_part
        while node.is_part and node.parent:
            path += _key(node.key)
            node = node.parent
        clause, said = self._field(piece, name, path)
        record = self._records.get(node)
        # In lines that are not indented, a record ends where its first key comes again.
        if record is None or (piece.key and piece.node is node and _restarts(record, clause)):
            record = self._records[node] = Passage(piece.start, piece.end, node, about=set())
            self._passages.append(record)
        record.add(clause)
        record.about |= said
        if piece.key and piece.node is node:
            self._labels.setdefault(node, []).extend(labels_of(clause))
        for listing in (piece.node, node.parent):
            if listing and listing.items:
                self._first_fields.setdefault(listing, clause)
        if node.parent and not clause.values and clause.flag != "unknown":
            self._tallies.setdefault(node.parent, Counter())[tuple(clause.tokens)] += 1

    def _field(self, piece: Piece, name: str, path: list[str]) -> tuple[Clause, frozenset[str]]:
        """With the terms of its value."""
        content, key = self._text[piece.value_start : piece.value_end], _key(name)
        flag = _FLAGS.get(content.lower()) if key else None
        (tokens, values), said = self._content("" if flag else content)
        if len(values) == 1 and values[0].amount and not values[0].unit:
            is_recent = 1950 <= values[0].amount <= 2040
            may_be_year = is_recent or not key or not _OF_YEARS.isdisjoint(key)
            if (unit := _unit_in(name)) or (values[0].is_year and not may_be_year):
                values = [values[0]._replace(unit=unit, may_be_year=may_be_year)]
        negated = flag == "no" or "not" in tokens
        tokens = [*["not"] * (flag == "no"), *key, ":", *tokens]
        clause = Clause(
            *piece[:2], tokens, said.union(key, path), values, piece.value_start, negated
        )
        clause.key, clause.flag, clause.text = key, flag, f"{name}: {content}" if name else content
        return clause, said

    def _content(self, content: str) -> tuple[Tokens, frozenset[str]]:
        if content not in self._contents:
            parsed = read(content)
            self._contents[content] = parsed, frozenset(parsed.terms())
        return self._contents[content]

    def _terms_of(self, key: str) -> frozenset[str]:
        return self._content(key)[1].union(_key(key)) if key else NOTHING

    def _scope(self, node: Node | None) -> frozenset[str]:
        if node and node not in self._scopes:
            above = self._scope(node.parent)
            labels = islice(self._labels.get(node, ()), _MOST_HANDED_DOWN)
            own = self._terms_of(node.key).union(labels)
            self._scopes[node] = own | above if len(above) < _MOST_SCOPE else own
        return self._scopes[node]

    def _counts(self) -> Iterator[Passage]:
        """How many things each list has, and how many of them agree in a field."""
        for node, first in self._first_fields.items():
            passage = Passage(first.start, first.end, node, is_count=True)
            subject = [*_key(node.key)[-4:], *(first.key or ())]
            tallies = self._tallies.get(node, Counter()).most_common(_MOST_TALLIES)
            for tokens, count in chain([((), node.items)], tallies):
                if count > 1 and (not tokens or count < node.items):
                    key = number_key(count)
                    value = Value("number", 0, 0, (key,), amount=count)
                    terms = {*subject, *tokens, key} - FUNCTION_TOKENS
                    passage.add(Clause(first.start, first.end, [key], terms, [value], first.start))
            if passage.values:
                yield passage


@lru_cache(_KEYS_KEPT)
def _key(name: str) -> tuple[str, ...]:
    words = read(_KEY_BREAK.sub(" ", name))
    terms = [token for token in words.tokens if token not in FUNCTION_TOKENS]
    return (*sorted(words.terms().difference(terms)), *terms)


@lru_cache(_KEYS_KEPT)
def _unit_in(name: str) -> Unit | None:
    """A unit is often in the key: capacity_litres."""
    words = _KEY_BREAK.sub(" ", name).lower().split()
    return next(filter(None, map(UNITS.get, reversed(words))), None)


def labels_of(field: Clause) -> list[str]:
    """The terms by which a field may name its record: words, ids and dates, but no measures."""
    said = field.tokens[field.tokens.index(":") + 1 :]
    labels = [token for token in said if not (token in FUNCTION_TOKENS or is_value(token))]
    for value in field.values:
        if value.is_label:
            labels += (value.keys[0], *value.parts * (value.kind == "date"))
    return labels


def _restarts(record: Passage, clause: Clause) -> bool:
    return record.clauses[0].key == clause.key
