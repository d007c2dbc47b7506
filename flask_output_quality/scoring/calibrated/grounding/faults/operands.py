"""Which numbers a value may have been worked out from, the likeliest first."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from ....cache import TextCache
from ....result import Sample
from ....text.words import stem
from ..comparison import Comparison, Support
from ..source.context import Context, span_in_premise
from ..source.reader import read_text
from ..source.skimming import LONGEST_WHOLE_TURN
from ..values import Value
from ..values.units import is_money
from .arithmetic import Operand
from .placement import Subject
from .slots import Slot, Slots

_POOL_SIZES = (2, 3, 6, 12, 24)
_YEAR = re.compile(r"#(?:19|20)\d\d")
_AVERAGE = stem("average")
_EARLIER_TURNS = 6
_MOST_IN_A_SMALL_CONTEXT = 24


class Operands:
    """For one reply, whose claims are given to it in order."""

    def __init__(self, sample: Sample, context: Context, slots: Slots, cache: TextCache) -> None:
        self._sample = sample
        self._context = context
        self._slots = slots
        self._cache = cache
        # The reply's values that are supported, each with where its claim starts.
        self._in_reply: list[tuple[int, Value, str | None]] = []

    def add(self, claim_start: int, value: Value, key: str | None) -> None:
        """`key` is the value's key in the context. One that was worked out has none."""
        if value.kind != "id":
            self._in_reply.append((claim_start, value, key))

    def pools(
        self, comparison: Comparison, target: Value, subject: Subject, asked: set[str]
    ) -> Iterator[list[Operand]]:
        """In order of size, so that a wide search does not use up the chance of a narrow one."""
        sources = [
            self._from_reply(comparison, target),
            self._from_passages(target, subject, asked),
        ]
        given = self._from_question()
        yield from self._from_turn_that_had(target)
        for size, smaller in zip(_POOL_SIZES, (0, *_POOL_SIZES), strict=False):
            if size == 6:
                sources.append(self._quoted_earlier(target))
            for ranked in sources:
                if len(ranked) > smaller:
                    yield _in_order(ranked[:size]) + given[: size // 2 + 1]
            if size > 2 and sources[0]:  # as for what is left of a stated balance
                for ranked in sources[1:]:
                    yield sources[0][: size // 3] + ranked[:size]
        if is_money(target.unit) and target.precision < 1:
            yield self._amounts_with_cents()

    def in_claim(self, comparison: Comparison) -> list[Operand]:
        return [
            self.placed(value, key, comparison)
            for value, support, key in comparison.values[: _POOL_SIZES[2]]
            if support is Support.STATED and value.kind != "id"
        ]

    def _amounts_with_cents(self) -> list[Operand]:
        """The latest in the context, whatever the words beside them."""
        found: dict[str, Operand] = {}
        for index in reversed(range(len(self._context.passages))):
            for slot in self._slots.of(index):
                if slot.value.precision in (0.01, 0.1):  # JSON writes 9.50 as 9.5
                    found.setdefault(slot.value.keys[0], self._of_slot(slot))
            if len(found) >= _POOL_SIZES[-1]:
                break
        return _in_order(list(found.values()))

    def _from_reply(self, comparison: Comparison, target: Value) -> list[Operand]:
        here = comparison.claim.start + target.start

        def distance(entry: tuple[int, Value, str | None]) -> int:
            gap = here - entry[0] - entry[1].start
            return gap if gap > 0 else -2 * gap  # a result mostly follows its operands

        usable = [e for e in self._in_reply[-200:] if _may_serve(e[1], target) and distance(e)]
        nearest = sorted(usable, key=distance)[: _POOL_SIZES[-1]]
        return [self.placed(value, key, comparison) for _, value, key in nearest]

    def _from_passages(self, target: Value, subject: Subject, asked: set[str]) -> list[Operand]:
        context = self._context
        indices: Iterable[int] = range(len(context.passages))
        if len(context.passages) > _MOST_IN_A_SMALL_CONTEXT:
            indices = context.search(context.weigh(sorted(asked | subject.near)), most=40)
        weights = context.weigh(sorted(asked | subject.near | subject.far))

        def fit(slot: Slot) -> float:
            """A place with fewer other words fits better: "Total" before "Total tax"."""
            matched = sum([weight * slot.level(term) for term, weight in weights.items()])
            return matched / (1 + 0.05 * len(slot.own))

        slots = [slot for index in indices for slot in self._slots.of(index)]
        is_in_period = _period_of(asked | subject.near | subject.far)
        slots = [s for s in slots if _may_serve(s.value, target) and is_in_period(_year_of(s))]
        return list(map(self._of_slot, sorted(slots, key=fit, reverse=True)[: 2 * _POOL_SIZES[-1]]))

    def _from_question(self) -> list[Operand]:
        return [
            Operand(value, span_in_premise(start, passage, value))
            for start, passage in self._context.questions[-1:]
            for value in passage.values
            if not value.is_label
        ]

    @cached_property
    def _earlier_turns(self) -> list[list[Value]]:
        """The values of the model's own last turns, the latest first."""
        turns = [turn for turn in self._sample.turns if turn.role == "assistant"][-_EARLIER_TURNS:]
        texts = [turn.text[:LONGEST_WHOLE_TURN] for turn in reversed(turns)]
        parsed = [self._cache.get(self._sample.org_id, text, read_text) for text in texts]
        return [
            [value for passage in (*each.statements, *each.questions) for value in passage.values]
            for each in parsed
        ]

    def _from_turn_that_had(self, target: Value) -> Iterator[list[Operand]]:
        """A total that is said again has its operands where it was said first."""
        for values in self._earlier_turns:
            keys = [value.keys[0] for value in values]
            if target.keys[0] in keys:
                before = values[: keys.index(target.keys[0])]
                stated = [
                    v for v in before if v.keys[0] in self._context.terms and _may_serve(v, target)
                ]
                yield [self.placed(value, value.keys[0]) for value in stated[-3:]]

    def _quoted_earlier(self, target: Value) -> list[Operand]:
        """What the model has said before is no source, but it shows which amounts are in play."""
        quoted = {
            value.keys[0]: value
            for values in self._earlier_turns
            for value in reversed(values)
            if value.unit and value.keys[0] in self._context.terms and _may_serve(value, target)
        }
        return [self.placed(value, key) for key, value in list(quoted.items())[: _POOL_SIZES[-1]]]

    def placed(self, value: Value, key: str | None, near: Comparison | None = None) -> Operand:
        """A value of the reply, with the place where the context has it."""
        holders = self._context.holders(key)[:20] if key else ()
        best = [index for index in (near.passages if near else ()) if index in holders]
        for index in (*best, *holders)[:1]:
            for slot in self._slots.of(index):
                if key in slot.value.keys:
                    found = self._of_slot(slot)
                    year = found.year if len(holders) == 1 else None
                    # Brackets in a reply are no minus sign, unless the context has them too.
                    signed = value._replace(parts=slot.value.parts)
                    return Operand(signed, found.span, ("reply",), year)
        return Operand(value, None, ("reply",))

    def _of_slot(self, slot: Slot) -> Operand:
        series = (slot.field.record, slot.field.key) if slot.field else (slot.passage,)
        span = self._context.span(slot.passage, slot.value)
        return Operand(slot.value, span, series, _year_of(slot))


def _years_among(terms: Iterable[str]) -> list[int]:
    return [int(term[1:]) for term in terms if _YEAR.fullmatch(term)]


def _year_of(slot: Slot) -> int | None:
    years = _years_among(slot.own.difference(slot.value.keys))
    return years[0] if len(years) == 1 else None


def _period_of(said: set[str]) -> Callable[[int | None], bool]:
    """Whether a year's figures may go into a result for the years that are named."""
    years = _years_among(said)
    if not years:
        return lambda year: True
    # A year's change and its average also draw on the year before.
    first = min(years) - (len(years) == 1 or _AVERAGE in said)
    return lambda year: year is None or first <= year <= max(years)


def _may_serve(value: Value, target: Value) -> bool:
    """Dates and times go only into durations, and into other dates and times."""
    if value.kind == "id" or value.amount == 0:
        return False
    is_duration = target.unit is not None and target.unit.dimension == "duration"
    if value.kind != "number" or value.is_label:
        return is_duration or value.kind == target.kind != "number" or target.is_small_count
    return True


def _in_order(operands: list[Operand]) -> list[Operand]:
    """Neighbours in a series stand side by side again."""
    if any("reply" in operand.series for operand in operands):
        return operands
    return sorted(operands, key=lambda operand: operand.span or (0, 0))
