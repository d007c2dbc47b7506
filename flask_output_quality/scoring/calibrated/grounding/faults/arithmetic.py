"""Finds how a value follows from others: a sum, difference, ratio, percentage or duration.

Given enough operands, nearly any number follows from some of them. So the search starts with the
likeliest few and widens only while the results are too sparse to hit the value by chance. A
value of many digits, such as 26.82%, allows a wide search, and a small round one does not.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from ....text.sentences import Span
from ....text.words import stem, stems_of
from ..values import Value, number_key
from ..values.dates import day_number, minute_of_day, year_month_day
from ..values.units import DAY, MINUTE, PERCENT, UNITS, is_money, may_be_alike
from .support import FALLS, RISES, roundness

# The chance of a hit by accident that a search may run up, with and without a word that asks for
# it.
_CHANCE_IF_CUED, _CHANCE_IF_NOT = 0.12, 0.02
_ALWAYS_SEARCHED = 3
_LONGEST_RUN = 12
_MINUTES_A_DAY = 24 * 60


class Operand(NamedTuple):
    value: Value
    # Where the premise has it, if it does.
    span: Span | None = None
    # Operands that share one of these stand in one sentence, row, column or list.
    series: tuple[object, ...] = ()
    year: int | None = None


class Target(NamedTuple):
    value: Value
    # The place to which it may have been rounded.
    step: float
    may_be_rounded: bool
    # What the operands may be counted in: thousands, where a table says so.
    scales: Sequence[float]
    # The terms of its claim and headings, and of the question.
    said: set[str]
    asked: set[str]
    # The context has another value for the very same thing.
    has_rival: bool
    # The context has this value, but for another thing. Any part follows from its total.
    is_stated: bool

    @property
    def is_precise(self) -> bool:
        """Four digits or more are seldom hit by accident. Zeros at the end do not count."""
        return abs(self.value.amount or 0) >= 1000 * max(self.step, roundness(self.value))

    @property
    def slack(self) -> float:
        """How far a result may lie from it. Decimals are sometimes cut off and not rounded."""
        may_be_cut = self.is_precise and self.step < 1 and not is_money(self.value.unit)
        return self.step if may_be_cut else 0.51 * self.step


Working = tuple[Operand, ...]
Results = Iterator[tuple[float, Working]]
Numbers = list[tuple[float, Operand]]
Pools = Callable[[], Iterable[Sequence[Operand]]]
Operation = Callable[[Numbers, Target], Results]


def find_working(target: Target, in_claim: Sequence[Operand], pools: Pools) -> Working | None:
    """The operands from which the target follows. The likeliest pools come first."""
    asked_for = _operations(target)
    if asked_for and (working := _search(target, asked_for, pools(), _CHANCE_IF_CUED)):
        return working
    usual = [operation for operation in _usual_operations(target) if operation not in asked_for]
    if target.value.is_small_count or not usual:
        return None
    # With the operands beside it, a result needs no word to announce it, in any language.
    if not asked_for and (working := _search(target, usual, [in_claim], _CHANCE_IF_NOT)):
        return working
    is_unexplained = not (asked_for or target.has_rival)
    if not target.is_stated and (target.is_precise or is_unexplained):
        return _search(target, usual, pools(), _CHANCE_IF_NOT)
    return None


def _search(
    target: Target, operations: list[Operation], pools: Iterable[Sequence[Operand]], allowed: float
) -> Working | None:
    wanted, slack = abs(_amount(target.value)), target.slack
    # Results are counted in a window around the target, to tell how densely they lie there.
    reach = wanted / 2 + 4 * slack if target.value.kind == "number" else 240 * slack
    is_rounded = target.may_be_rounded or _averages in operations or _ratios in operations
    tolerance = slack if is_rounded else 1e-6
    nearby: set[int] = set()
    for pool in pools:
        hit = None
        for result, working in _results(operations, pool, target):
            for scale in target.scales:
                gap = abs(result) * scale - wanted
                if abs(gap) <= reach:
                    nearby.add(round(gap / (2 * slack)))
                    hit = hit or (working if abs(gap) <= tolerance else None)
        chance = len(nearby - {0}) * slack / reach
        if chance > allowed and len(pool) > _ALWAYS_SEARCHED:
            return None
        if hit:
            return hit
    return None


def _results(operations: list[Operation], pool: Sequence[Operand], target: Target) -> Results:
    unit = target.value.unit
    numbers: Numbers = []
    for operand in pool:
        amount, own = _amount(operand.value), operand.value.unit
        if unit and own and unit.dimension == own.dimension:
            amount *= own.factor / unit.factor
        numbers.append((amount, operand))
    for operation in operations:
        yield from operation(numbers, target)


def _amount(value: Value) -> float:
    """Minutes for a time, and days for a date."""
    if value.kind == "time":
        return minute_of_day(value)
    if value.kind == "date":
        return day_number(value, usual_year=2000) or 0
    amount = value.amount or 0.0
    return -amount if value.parts and number_key(-amount) in value.parts else amount


def _measures(numbers: Numbers) -> Numbers:
    return [(n, operand) for n, operand in numbers if n and not _is_point(operand.value)]


def _is_point(value: Value) -> bool:
    return value.amount is None or value.is_label


def _like_target(numbers: Numbers, target: Target) -> Numbers:
    unit = target.value.unit
    alike = [(n, o) for n, o in _measures(numbers) if may_be_alike(o.value.unit, unit)]
    # A bare small number is most often a count, unless there is no other that could be a price.
    if unit and not (is_money(unit) and all(o.value.is_small_count for _, o in alike)):
        return [(n, o) for n, o in alike if o.value.unit or not o.value.is_small_count]
    return alike


def _pairs(numbers: Numbers) -> Iterator[tuple[float, float, Working]]:
    for (a, first), (b, second) in permutations(numbers, 2):
        if may_be_alike(first.value.unit, second.value.unit):
            yield a, b, (first, second)


def _groups(numbers: Numbers) -> Iterator[Sequence[tuple[float, Operand]]]:
    """Every pair, every choice from a few, and runs of neighbours in a series."""
    for size in range(2, len(numbers) + 1 if len(numbers) <= 6 else 3):
        yield from combinations(numbers, size)
    if len(numbers) > 6:
        by_series = defaultdict(list)
        for number in numbers:
            for series in number[1].series:
                by_series[series].append(number)
        for members in by_series.values():
            for start, end in combinations(range(len(members) + 1), 2):
                if 3 <= end - start <= _LONGEST_RUN:
                    yield members[start:end]


def _sums(numbers: Numbers, target: Target) -> Results:
    for group in _groups(_like_target(numbers, target)):
        amounts, operands = zip(*group, strict=True)
        yield sum(amounts), operands


def _averages(numbers: Numbers, target: Target) -> Results:
    for total, operands in _sums(numbers, target):
        yield total / len(operands), operands
    if not _CHANGES.isdisjoint(target.said | target.asked):  # between the means of two years each
        yield from ((gap / 2, operands) for gap, operands in _differences(numbers, target))


def _differences(numbers: Numbers, target: Target) -> Results:
    for new, old, operands in _pairs(_like_target(numbers, target)):
        if _may_change(new, old, operands, target):
            yield new - old, operands


def _changes(numbers: Numbers, target: Target) -> Results:
    for new, old, operands in _pairs(_measures(numbers)):
        if _may_change(new, old, operands, target) and not _runs_backwards(operands, target):
            yield 100 * (new - old) / old, operands


def _margins(numbers: Numbers, target: Target) -> Results:
    """The share of an amount that a cost leaves over."""
    for whole, cost, operands in _pairs(_measures(numbers)):
        if whole > abs(cost):
            yield 100 * (whole - abs(cost)) / whole, operands


def _may_change(new: float, old: float, operands: Working, target: Target) -> bool:
    """Does the claim's direction fit?"""
    falls = (target.value.amount or 0) < 0 or not FALLS.isdisjoint(target.said)
    rises = not RISES.isdisjoint(target.said)
    if falls == rises or new < 0 or old < 0:
        return True
    return (new < old) == falls and not _runs_backwards(operands, target)


def _runs_backwards(operands: Working, target: Target) -> bool:
    new_year, old_year = operands[0].year, operands[1].year
    is_reversed = bool(new_year and old_year and new_year < old_year)
    return is_reversed and _COMPARES.isdisjoint(target.said | target.asked)


def _ratios(numbers: Numbers, target: Target) -> Results:
    factor = 100 if target.value.unit == PERCENT else 1
    for (a, first), (b, second) in permutations(_measures(numbers), 2):
        yield factor * a / b, (first, second)


def _shares_of_a_total(numbers: Numbers, target: Target) -> Results:
    """Each member of a series, such as a column, against a sum that is not stated."""
    by_series = defaultdict(list)
    for number in _measures(numbers):
        if number[1].value.unit != PERCENT:
            for series in number[1].series:
                by_series[series].append(number)
    for members in by_series.values():
        amounts, operands = zip(*members, strict=True)
        if len(members) > 1 and min(amounts) > 0:
            yield from ((100 * amount / sum(amounts), operands) for amount in amounts)


def _products(numbers: Numbers, target: Target) -> Results:
    """An amount by a count or a rate, or with a share of it added or taken off."""
    is_area = not _AREAS.isdisjoint(target.said)
    for amount, first in _like_target(numbers, target):
        for factor, second in _measures(numbers):
            unit = second.value.unit
            if unit == PERCENT:
                for share in (factor, 100 + factor, 100 - factor):
                    yield amount * share / 100, (first, second)
            elif first is not second and (
                is_area or not (unit and may_be_alike(unit, first.value.unit))
            ):
                yield amount * factor, (first, second)


def _multiples(numbers: Numbers, target: Target) -> Results:
    """For two passengers or three nights, which the writer may have counted."""
    for amount, operand in _like_target(numbers, target):
        if operand.value.unit and len(numbers) > _ALWAYS_SEARCHED:
            yield from ((amount * count, (operand,)) for count in (2, 3, 4))


def _for_another_period(numbers: Numbers, target: Target) -> Results:
    """A year's rent from a month's, or the reverse."""
    factors = [factor for term in target.said | target.asked for factor in _PERIODS.get(term, ())]
    for amount, operand in _like_target(numbers, target):
        yield from ((amount * factor, (operand,)) for factor in sorted(factors))


def _durations(numbers: Numbers, target: Target) -> Results:
    unit = target.value.unit or DAY
    counts_years = target.value.unit in (None, UNITS["year"])
    for (a, first), (b, second) in permutations(numbers, 2):
        kinds, operands = (first.value.kind, second.value.kind), (first, second)
        if kinds == ("time", "time") and target.value.unit:
            is_overnight = (b < a and "overnight" in target.said) or a - b > _MINUTES_A_DAY / 2
            if b > a or is_overnight:
                yield (b - a) % _MINUTES_A_DAY * MINUTE.factor / unit.factor, operands
        if counts_years and 0 < _year(first.value) < _year(second.value):
            yield _year(second.value) - _year(first.value), operands
        if kinds == ("date", "date") and 0 < a < b:
            yield (b - a) * DAY.factor / unit.factor, operands
            if unit == DAY:  # with both the first day and the last
                yield b - a + 1, operands


def _year(value: Value) -> float:
    if value.kind == "date":
        return year_month_day(value)[0]
    return (value.amount or 0) if value.is_year else 0


def _later_or_earlier(numbers: Numbers, target: Target) -> Results:
    """A time or date that lies a stated duration from another."""
    value = target.value
    step = MINUTE if value.kind == "time" else DAY
    for point, first in numbers:
        if first.value.kind != value.kind:
            continue
        if value.kind == "date":  # either may have no year
            usual_year = year_month_day(value)[0] or 2000
            point = day_number(first.value, usual_year) or 0
            point += _amount(value) - (
                day_number(value, year_month_day(first.value)[0] or 2000) or 0
            )
        for _, second in numbers:
            unit = second.value.unit
            if unit and unit.dimension == "duration":
                shift = unit.to_base(second.value.amount or 0) / step.factor
                for result in (point + shift, point - shift):
                    yield result % _MINUTES_A_DAY if step == MINUTE else result, (first, second)


_PERIODS = {
    **dict.fromkeys(stems_of("year yearly annual annually"), (4, 12, 52)),
    **dict.fromkeys(stems_of("month monthly"), (1 / 12,)),
}
_TOTALS = stems_of(
    "total sum altogether overall combined together plus both aggregate subtotal all add"
)
_PRICES = stems_of("cost come pay charge including")
_CHANGES = (
    RISES
    | FALLS
    | stems_of(
        "difference differ change refund save saving remain left balance due extra additional gap "
        "net exceed after owe back short discount off variance add improve ahead"
    )
)
_COMPARES = stems_of("than difference compared")
_AREAS = stems_of("area square")
_AVERAGES = stems_of("average mean")
_RATIOS = stems_of("ratio proportion share fraction per each multiple")
_TIMES = stem("times")  # which is also that of "time"
_SHARES = _RATIOS | stems_of("account represent constitute make margin rate total")


def _operations(target: Target) -> list[Operation]:
    """Those that the wording or the kind of value asks for."""
    value, cues = target.value, target.said | target.asked
    if value.kind != "number":
        return [_later_or_earlier]
    operations: list[Operation] = []
    if not _AVERAGES.isdisjoint(cues):
        operations += [_averages, _ratios] if "per" in cues else [_averages]
    if not _CHANGES.isdisjoint(cues):
        operations += [_differences, _changes if value.unit == PERCENT else _products]
    may_be_a_price = value.unit is None or is_money(value.unit)
    is_priced = may_be_a_price and _PRICES & cues and _CHANGES.isdisjoint(target.said)
    if is_priced or not _TOTALS.isdisjoint(cues):
        operations += [_sums] if value.unit == PERCENT else [_sums, _products, _multiples]
    if is_money(value.unit) and not cues.isdisjoint(_PERIODS):
        operations.append(_for_another_period)
    if value.unit == PERCENT:
        if _CHANGES.isdisjoint(target.said) or not _SHARES.isdisjoint(cues):
            operations.append(_ratios)
        if "of" in target.said or not _SHARES.isdisjoint(cues):
            operations.append(_shares_of_a_total)
        return [*operations, _margins] if "margin" in cues else operations
    if not _RATIOS.isdisjoint(cues) or (_TIMES in cues and not value.unit):
        operations += [_ratios, _products]
    if not _AREAS.isdisjoint(cues):
        operations.append(_products)
    is_duration = value.unit is not None and value.unit.dimension == "duration"
    if is_duration or (not value.unit and not stems_of("night age old").isdisjoint(cues)):
        return [_durations, *(operations or [_sums])]
    return list(dict.fromkeys(operations))


def _usual_operations(target: Target) -> list[Operation]:
    if target.value.kind != "number":
        return []
    if target.value.unit == PERCENT:
        return [_ratios, _changes]
    if target.value.unit:
        return [_sums, _differences, _products]
    return [_sums, _differences, _products, _durations]
