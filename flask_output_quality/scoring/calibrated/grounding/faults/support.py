"""Looks a claim's value up in the context, in whatever way either writes it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ....text.words import stem, stems_of
from ..comparison import ClaimedValue, Support
from ..reply.claim import Claim
from ..source.context import Context
from ..values import Value, is_value, number_key
from ..values.dates import year_month_day
from ..values.ids import shape_of
from ..values.units import PERCENT, Unit, may_be_alike, same_unit

_MOST_HOLDERS = 30
_MOST_BY_CHANCE = 12
_HEDGE = re.compile(
    r"(?:about|around|approx(?:imately|\.)?|roughly|nearly|almost|over|under|than|some|least"
    r"|close to|rund|etwa|environ|unos|aproximadamente|[~≈约]) {0,3}$",
    re.I,
)
# Words that carry a minus sign: a fall of 5 is a change of -5.
FALLS = stems_of(
    "fall drop decline decrease reduce reduction lower less fewer down lose loss shrink shrank "
    "negative minus deficit below under behind slip dip cheaper contract"
)
RISES = stems_of("rise increase grow growth gain higher more up climb jump profit positive")
# Amounts that books enter with either sign.
_EITHER_SIGN = stems_of(
    "refund credit debit back return reimburse owe overdrawn discount save saving withdraw "
    "withdrawal charge pay payment spend spent expense cost outflow used deduct difference fee "
    "purchase transaction transfer west south"
)
_SCALE_TERMS = {stem("thousand"): 1e3, stem("million"): 1e6, stem("billion"): 1e9}
_SCALE_OF_A_TABLE = re.compile(r"in ?(thousands|millions|billions)|(['’$€£]000)", re.I)


def is_hedged(value: Value, text: str) -> bool:
    is_decade = text.startswith("s", value.end)
    return is_decade or bool(_HEDGE.search(text, max(0, value.start - 18), value.start))


def roundness(value: Value) -> float:
    """The place of the last digit that is not 0: 100 for 1,200."""
    step, amount = value.precision, abs(value.amount or 0)
    while step >= 1 and amount and amount % (10 * step) == 0:
        step *= 10
    return step


class ValueSupport:
    def __init__(self, context: Context, mentioned: set[str], reply_terms: set[str]) -> None:
        self._context = context
        self.mentioned = mentioned
        self._reply_terms = reply_terms

    def find(self, value: Value, claim: Claim) -> ClaimedValue:
        terms = self._context.terms
        stated = next((key for key in value.keys if key in terms), None)
        if stated and self._unit_agrees(value, stated):
            return ClaimedValue(value, Support.STATED, stated)
        if value.amount is not None:
            hedged = is_hedged(value, claim.text)
            if key := self._rescaled(value) or self._converted(value):
                return ClaimedValue(value, Support.ROUGHLY if hedged else Support.STATED, key)
            if (opposite := number_key(-value.amount)) in terms and not value.is_small_count:
                agrees = self._sign_is_in_words(value, opposite, claim)
                return ClaimedValue(
                    value, Support.STATED if agrees else Support.OTHER_SIGN, opposite
                )
            if key := self._rounded(value, hedged) or self._without_its_scale(value, claim):
                return ClaimedValue(value, Support.ROUGHLY, key)
            opposite_value = value._replace(amount=-value.amount)
            key = self._rounded(opposite_value, hedged)
            if key and self._sign_is_in_words(value, key, claim):
                return ClaimedValue(value, Support.ROUGHLY, key)
        if not self.mentioned.isdisjoint(value.keys):
            return ClaimedValue(value, Support.MENTIONED, value.keys[0])
        if stated and any(self._holders(stated)):
            return ClaimedValue(value, Support.OTHER_UNIT, stated)
        if key := self._in_parts(value):
            return ClaimedValue(value, Support.ROUGHLY, key)
        return ClaimedValue(value, Support.MISSING, value.keys[0])

    def has_twin(self, value: Value) -> bool:
        """Does the context have another id of the same shape?"""
        return shape_of(value.keys[0]) in self._id_shapes

    @cached_property
    def table_scales(self) -> set[float]:
        """What the context's bare numbers may stand for: "(in thousands)"."""
        found = (m for text in self._context.texts for m in _SCALE_OF_A_TABLE.finditer(text))
        return {_SCALE_TERMS[stem((match[1] or "thousand").lower())] for match in found}

    def _holders(self, key: str) -> Iterator[Value]:
        for index in self._context.holders(key)[:_MOST_HOLDERS]:
            yield from (
                value for value in self._context.passages[index].values if key in value.keys
            )

    def _unit_agrees(self, value: Value, key: str) -> bool:
        if not value.unit:
            return True
        units = [other.unit for other in self._holders(key)]
        if not units:  # the 2 of "address2" or of "2 May" says nothing of two days
            may_be_chance = 1 < abs(value.amount or 0) <= _MOST_BY_CHANCE
            return not may_be_chance or self._is_in_a_measure(key, value)
        return any(not unit or same_unit(unit, value.unit) for unit in units)

    def _is_in_a_measure(self, key: str, value: Value) -> bool:
        """As 2 hours is in "2h 30m"."""
        return any(
            key in other.parts and other.kind == "number" and may_be_alike(other.unit, value.unit)
            for index in self._context.holders(key)[:_MOST_HOLDERS]
            for other in self._context.passages[index].values
        )

    def _sign_is_in_words(self, value: Value, opposite: str, claim: Claim) -> bool:
        if (value.amount or 0) < 0:
            holders = self._context.holders(opposite)[:_MOST_HOLDERS]
            said = set[str]().union(*[self._context.passages[index].terms for index in holders])
            return not (FALLS | _EITHER_SIGN).isdisjoint(said.union(claim.tokens))
        if not FALLS.isdisjoint(claim.tokens):
            return True
        if not RISES.isdisjoint(claim.tokens) or value.unit == PERCENT:
            return False
        return not _EITHER_SIGN.isdisjoint(self._reply_terms)

    def _rescaled(self, value: Value) -> str | None:
        """ "57 million" for the 57 of a table, or "73.3 million" for its 73,260 thousands."""
        amount = value.amount or 0.0
        if value.scale > 1 and (not self.table_scales or value.scale in self.table_scales):
            key = number_key(round(amount / value.scale, 9))
            if any(other.scale == 1 for other in self._holders(key)):
                return key
        if abs(amount) < 1e4:
            return None
        for scale in sorted(self.table_scales):
            slack = min(value.precision / 2, abs(amount) * 0.02) / scale + 1e-9
            for dimension in {None, value.unit and value.unit.dimension}:
                if rounded := self._near(dimension, amount / scale, slack):
                    return rounded
        return None

    def _without_its_scale(self, value: Value, claim: Claim) -> str | None:
        """As in "60.3 + 80.5 = 140.8 million"."""
        if value.scale > 1 or not any(other.scale > 1 for other in claim.values):
            return None
        keys = [number_key(round((value.amount or 0) * other.scale, 3)) for other in claim.values]
        return next((key for key in keys if key in self._context.terms), None)

    def _converted(self, value: Value) -> str | None:
        unit, amount = value.unit, value.amount or 0.0
        if not unit:
            return None
        if unit == PERCENT:
            return self._near(None, amount / 100, 1e-9) if abs(amount) < 100 else None
        slack = min(roundness(value) / 2, abs(amount) * 0.03) * unit.factor + 1e-9
        if unit.dimension == "dollars":
            slack = 1e-9
        found = self._near(unit.dimension, unit.to_base(amount), slack, unless_in=unit)
        in_cents = number_key(round(amount * 100))
        if (
            not found
            and value.precision == 0.01
            and amount >= 10
            and in_cents in self._context.terms
        ):
            return in_cents  # as payment services write amounts
        return found

    def _rounded(self, value: Value, hedged: bool) -> str | None:
        amount, step = value.amount or 0.0, roundness(value)
        if hedged and step > 1:
            slack = abs(amount) * 0.1
        elif hedged or step < 1 or step >= 1e5 or value.unit == PERCENT:
            slack = min((step if hedged or step >= 1e5 else value.precision) / 2, abs(amount) * 0.1)
        else:
            return None
        unit = value.unit
        with_unit = unit and self._near(unit.dimension, unit.to_base(amount), slack * unit.factor)
        return with_unit or self._near(None, amount, slack)

    def _in_parts(self, value: Value) -> str | None:
        known = self._known
        if value.kind == "time":  # "7 am" for "opens at 7", but not for "7 pm"
            return next((k for k in value.parts if any(not v.unit for v in self._holders(k))), None)
        if value.kind == "date":
            return self._date_in_parts(value, known)
        numbers = [part for part in value.parts if is_value(part)]
        if not numbers or not known.issuperset(numbers) or value.scale > 1 or "@" in value.keys[0]:
            return None
        if value.kind == "id" and self.has_twin(value):
            return None
        return numbers[0] if value.kind == "id" or len(numbers) > 1 else None

    def _date_in_parts(self, value: Value, known: set[str]) -> str | None:
        """ "3 May 2021" for "3 May", or for "May 1 to 3", with 2021 somewhere else."""
        year, month, day = year_month_day(value)
        if year and f"#{year}" not in known:
            return None
        yearless = f"@-{month}-{day}"
        if yearless in self.mentioned or any(self._holders(yearless)):
            return yearless
        passages = [passage for _, passage in self._context.questions[-10:]]
        passages += [
            self._context.passages[i] for i in self._context.holders(f"#{day}")[:_MOST_HOLDERS]
        ]
        month_terms = {part for part in value.parts if not is_value(part)}
        for passage in passages:
            has_bare_day = any(other.keys[0] == f"#{day}" for other in passage.values)
            if has_bare_day and not month_terms.isdisjoint(passage.terms):
                return f"#{day}"
        return None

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
            for value in passage.values:
                if value.amount is not None:
                    unit = value.unit
                    base = unit.to_base(value.amount) if unit else value.amount
                    amounts[unit.dimension if unit else None].append((base, value.keys[0], unit))
        for entries in amounts.values():
            entries.sort(key=lambda entry: entry[0])
        return amounts

    @cached_property
    def _known(self) -> set[str]:
        return self._context.terms | self.mentioned

    @cached_property
    def _id_shapes(self) -> set[str]:
        passages = self._context.passages
        keys = {v.keys[0] for passage in passages for v in passage.values if v.kind == "id"}
        return set(map(shape_of, keys))
