"""What each value of a text is given for."""

from collections.abc import Iterator
from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS, stems_of
from ..reading import days_meant
from ..source.context import Context
from ..source.passage import Field
from ..values import Value

_JOINTS = stems_of("and but while whereas versus vs compared , ;")
_PRONOUNS = stems_of("it its he his she her they their this")


class Slot(NamedTuple):
    """A value of the context, in its place."""

    value: Value
    passage: int
    field: Field | None
    # The terms of its clause, or of its key and the record's name.
    own: set[str]
    # The terms of its sentence, or of its record.
    about: set[str]

    def level(self, term: str) -> int:
        return 2 if term in self.own else term in self.about


def clauses_of(tokens: list[str], values: list[Value]) -> list[set[str]]:
    """For each value, the terms of its clause. Words before a joint wait for the next value."""
    clauses: list[set[str]] = []
    waiting = iter(values)
    value = next(waiting, None)
    start, count = 0, 0
    for at, token in enumerate([*tokens, ";"]):
        if value and token == value.keys[0]:
            count += 1
            value = next(waiting, None)
        elif count and token in _JOINTS:
            terms = {*tokens[start:at], *days_meant(tokens[start:at])} - FUNCTION_TOKENS
            clauses += [terms] * count
            start, count = at + 1, 0
    return clauses + [set(tokens) - FUNCTION_TOKENS] * (len(values) - len(clauses))


class Slots:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: dict[int, list[Slot]] = {}

    def of(self, index: int) -> list[Slot]:
        if index not in self._known:
            self._known[index] = list(self._read(index))
        return self._known[index]

    def _read(self, index: int) -> Iterator[Slot]:
        passage = self._context.passages[index]
        if not passage.values:
            return
        if field := passage.field:
            for value in passage.values:
                yield Slot(value, index, field, passage.terms, field.record.about)
            return
        about = passage.terms
        if index and passage.tokens[0] in _PRONOUNS:
            about = about | self._context.passages[index - 1].terms
        clauses = clauses_of(passage.tokens, passage.values)
        for value, clause in zip(passage.values, clauses, strict=True):
            yield Slot(value, index, None, clause, about)
