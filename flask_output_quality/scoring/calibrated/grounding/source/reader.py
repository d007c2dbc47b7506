"""Reads one turn, document or block of a prompt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....text.sentences import Span, is_question, split_sentences
from ..reading import read
from .key_lines import find_key_lines, read_key_lines
from .passage import Passage
from .records import scan, unescape
from .tables import find_tables, read_table

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# Measured with tracemalloc on prose, JSON and tables, and rounded up.
_BYTES_A_PASSAGE, _BYTES_A_TERM, _BYTES_A_CHARACTER = 1100, 190, 8


class ReadText(NamedTuple):
    statements: list[Passage]
    # Kept apart, since asking a thing does not make it so.
    questions: list[Passage]
    # Of the statements.
    terms: frozenset[str]

    def size_in_bytes(self) -> int:
        return sum(
            _BYTES_A_PASSAGE
            + _BYTES_A_TERM * max(len(passage.terms), len(passage.tokens))
            + _BYTES_A_CHARACTER * len(passage.text)
            for passage in (*self.statements, *self.questions)
        )


def read_text(text: str) -> ReadText:
    statements, questions = [], []
    for passage in _passages(text):
        if passage.field or not is_question(passage.text):
            statements.append(passage)
        else:
            questions.append(passage)
    terms = frozenset[str]().union(*[passage.terms for passage in statements])
    return ReadText(statements, questions, terms)


def _passages(text: str) -> Iterator[Passage]:
    """JSON is looked for first, then tables, then lines with keys. The rest is prose."""
    for piece in scan(text):
        if isinstance(piece, Passage):
            yield piece
        elif piece.is_escaped:
            yield from _sentences(text, piece.start, piece.end, is_escaped=True)
        else:
            position = piece.start
            for table in find_tables(text, piece.start, piece.end):
                yield from _outside_tables(text, position, table.start)
                yield from _with_prose_read(text, read_table(table))
                position = table.end
            yield from _outside_tables(text, position, piece.end)


def _outside_tables(text: str, start: int, end: int) -> Iterator[Passage]:
    for first, last in find_key_lines(text, start, end):
        yield from _sentences(text, start, first)
        yield from _with_prose_read(text, read_key_lines(text, first, last))
        start = last
    yield from _sentences(text, start, end)


def _with_prose_read(text: str, parts: Iterator[Passage | Span]) -> Iterator[Passage]:
    for part in parts:
        if isinstance(part, Passage):
            yield part
        else:
            yield from _sentences(text, *part)


def _sentences(text: str, start: int, end: int, is_escaped: bool = False) -> Iterator[Passage]:
    for first, last in split_sentences(text, start, end):
        sentence = unescape(text[first:last]) if is_escaped else text[first:last]
        if _LETTER_OR_DIGIT.search(sentence) and (parsed := read(sentence)).tokens:
            yield Passage(first, last, sentence, parsed.tokens, parsed.terms(), parsed.values)
