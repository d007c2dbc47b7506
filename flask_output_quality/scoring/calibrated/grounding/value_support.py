"""Decides whether the context vouches for a value."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import permutations

from .passages import Context, Passage
from .units import UNITS, Unit, same_unit
from .values import Value

_MOST_HOLDERS = 50
_MOST_OPERANDS = 6
_HEDGE = re.compile(
    r"(?:about|around|approximately|roughly|nearly|almost"
    r"|over|under|than|some|least|close to|~) ?$",
    re.I,
)


class Support(Enum):
    STATED = auto()
    WORKED_OUT = auto()  # rounded, pieced together or calculated from what is stated
    ASKED = auto()  # only a question has it
    OTHER_UNIT = auto()
    MISSING = auto()


def unit_of(value: Value, passage: Passage) -> Unit | None:
    """A field's unit is often in its key: `capacity_litres`."""
    if value.unit or not passage.field:
        return value.unit
    return next(filter(None, map(UNITS.get, reversed(passage.field.key.lower().split()))), None)


def _converts(given: Value, to: Value) -> bool:
    if not (given.unit and to.unit) or given.unit.dimension != to.unit.dimension:
        return False
    gap = given.unit.to_base(given.amount or 0) - to.unit.to_base(to.amount or 0)
    return abs(gap) <= to.step * to.unit.factor and given.unit != to.unit


def _is_figure_of_speech(value: Value, claim: str) -> bool:
    """As in "4 out of 5", "seven days a week" and "a few thousand"."""
    before, after = claim[: value.start].lower(), claim[value.end :].lower()
    if value.amount == 7:
        return after.startswith((" a week", " per week"))
    if value.spelled and before.endswith(("few ", "several ", "multi-")):
        return True
    return value.amount in (5, 10) and before.endswith("out of ")


class ValueSupport:
    def __init__(self, context: Context, question_terms: set[str]) -> None:
        self._context = context
        self._question_terms = question_terms

    def find(self, value: Value, claim: str) -> tuple[Support, str]:
        """How a claim's value is supported, and its key in the context, else its own."""
        postings = self._context.postings
        stated = next((key for key in value.keys if key in postings), None)
        if stated and self._unit_agrees(value, stated):
            return Support.STATED, stated
        if value.amount is not None:
            hedged = bool(_HEDGE.search(claim, max(0, value.start - 16), value.start))
            hedged |= claim.startswith("s", value.end)  # the 1970s
            if key := self._converted(value) or self._rounded(value, hedged):
                return Support.WORKED_OUT if hedged else Support.STATED, key
        if _is_figure_of_speech(value, claim):
            return Support.WORKED_OUT, value.keys[0]
        if stated:
            return Support.OTHER_UNIT, stated
        if key := self._in_parts(value):
            return Support.WORKED_OUT, key
        asked = not self._question_terms.isdisjoint(value.keys)
        return Support.ASKED if asked else Support.MISSING, value.keys[0]

    def is_calculated(self, value: Value, beside: list[Value], passages: list[Passage]) -> bool:
        """Is it a value beside it in other units, or a sum, difference or product of two nearby?"""
        if value.unit and any(_converts(other, value) for other in beside):
            return True
        amounts = {v.amount for p in passages for v in p.reading.values if v.amount}
        if value.amount is None or value.amount <= 12 or len(amounts) > _MOST_OPERANDS:
            return False  # a small number is a sum of something by chance
        results = (r for a, b in permutations(amounts, 2) for r in (a + b, a - b, a * b))
        return any(math.isclose(value.amount, result) for result in results)

    def _unit_agrees(self, value: Value, key: str) -> bool:
        if not value.unit:
            return True
        units = [unit_of(other, passage) for other, passage in self._holders(key)]
        return not units or any(not unit or same_unit(unit, value.unit) for unit in units)

    def _holders(self, key: str) -> Iterator[tuple[Value, Passage]]:
        for index in self._context.postings[key][:_MOST_HOLDERS]:
            passage = self._context.passages[index]
            yield from ((value, passage) for value in passage.reading.values if key in value.keys)

    def _in_parts(self, value: Value) -> str | None:
        postings = self._context.postings
        if value.kind == "time":  # "7 am" for "opens at 7", but not for "7 pm"
            bare = (key for key in value.parts if key in postings)
            return next((k for k in bare if any(not v.unit for v, _ in self._holders(k))), None)
        if value.kind == "date":  # "3 May 2021" for "3 May", with 2021 somewhere else
            year, month, day = value.keys[0][1:].split("-")
            if f"#{year}" in postings and (key := f"@-{month}-{day}") in postings:
                return key if any(self._holders(key)) else None
        return None

    def _converted(self, value: Value) -> str | None:
        unit, amount = value.unit, value.amount or 0.0
        if not unit:
            return None
        if unit.dimension == "share" and (key := self._near(None, amount / 100, 1e-9)):
            return key if amount < 100 else None
        slack = min(value.step / 2, abs(amount) * 0.03) * unit.factor + 1e-9
        return self._near(unit.dimension, unit.to_base(amount), slack, unless_in=unit)

    def _rounded(self, value: Value, hedged: bool) -> str | None:
        amount = value.amount or 0.0
        if hedged and value.step > 1:
            slack = abs(amount) * 0.1
        elif hedged or value.step < 1 or value.step >= 1e5:
            slack = min(value.step / 2, abs(amount) * 0.1)
        else:
            return None
        unit = value.unit
        with_unit = unit and self._near(unit.dimension, unit.to_base(amount), slack * unit.factor)
        return with_unit or self._near(None, amount, slack)

    def _near(
        self, dimension: str | None, amount: float, slack: float, unless_in: Unit | None = None
    ) -> str | None:
        entries = self._amounts.get(dimension, [])
        at = bisect_left(entries, amount - slack, key=lambda entry: entry[0])
        for found, key, unit in entries[at : at + _MOST_HOLDERS]:
            if found <= amount + slack and (unless_in is None or unit != unless_in):
                return key
        return None

    @cached_property
    def _amounts(self) -> dict[str | None, list[tuple[float, str, Unit | None]]]:
        """The context's numbers by dimension, in base units and in order."""
        amounts: dict[str | None, list[tuple[float, str, Unit | None]]] = defaultdict(list)
        for passage in self._context.passages:
            for value in passage.reading.values:
                if value.amount is not None:
                    unit = unit_of(value, passage)
                    base = unit.to_base(value.amount) if unit else value.amount
                    amounts[unit.dimension if unit else None].append((base, value.keys[0], unit))
        for entries in amounts.values():
            entries.sort(key=lambda entry: entry[0])
        return amounts
