"""Finds how a value follows from others: by rounding, conversion, a sum, a ratio or a duration.

Given enough operands, nearly any number follows from some of them. So the search takes the
likeliest first, stops once its results lie dense, and says how likely a hit was by coincidence.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, combinations, islice
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.values import Value, number_key
from flask_output_quality.scoring.text.values.dates import day_number, minute_of_day, year_month_day
from flask_output_quality.scoring.text.values.units import PERCENT, UNITS, is_money, may_be_alike

# The most coincidence that a search may run up, with and without a word that asks for it.
_IF_CUED, _IF_NOT, _AT_MOST = 0.2, 0.04, 0.5
_ALWAYS_SEARCHED = 3
_MOST_IN_THREES, _LONGEST_RUN, _LONGEST_SERIES = 9, 12, 200
_DAY, _MINUTE = UNITS["day"].factor, UNITS["minute"].factor
# The units in which machines give a bare number.
_BARE_UNITS = [
    UNITS[name]
    for name in (
        "ms",
        "sec",
        "min",
        "m",
        "km",
        "mile",
        "byte",
        "kb",
        "mb",
        "c",
        "kelvin",
        "m/s",
        "g",
    )
]


class Operand(NamedTuple):
    value: Value
    # Where the premise has it, if it does.
    span: Span | None = None
    # The columns, rows and lists that it stands in.
    series: tuple[Sequence[Value], ...] = ()
    year: float = 0
    # How closely it is tied to what the claim is about. The reply's own values always are.
    fit: float = 1


class Target(NamedTuple):
    value: Value
    # The terms of its claim and headings, and those with the question's.
    said: set[str]
    cues: set[str]
    is_hedged: bool
    # The years that the claim or the question names.
    years: set[float]
    # What the operands may be counted in.
    scales: tuple[float, ...]

    @property
    def roundness(self) -> float:
        """The place of the last digit that is not 0: 100 for 1,200."""
        step, amount = self.value.precision, abs(self.value.amount or 0)
        while step >= 1 and amount and amount % (10 * step) == 0:
            step *= 10
        return step

    def says(self, *cues: str) -> bool:
        return not all(CUES[name].isdisjoint(self.cues) for name in cues)


class Working(NamedTuple):
    operands: tuple[Operand, ...]
    coincidence: float


Number = tuple[float, Operand]
Results = Iterator[tuple[float, tuple[Operand, ...]]]
# The results that one more operand makes possible, given those before it.
Operation = Callable[[Number, list[Number], Target], Results]


def restatement(target: Target, pool: Sequence[Operand]) -> Working | None:
    """One number, rounded or in another unit."""
    value = target.value
    if not value.amount or (value.is_label and value.scale == 1):
        return None
    amount, step = abs(value.amount), target.roundness
    if target.is_hedged:
        slack = max(min(step / 2, amount / 5), amount / 10 * (step > value.precision))
    else:
        slack = max(min(step / 2, amount / 100), value.precision / 2)
    return _search(target, [_restated], pool, _IF_CUED, slack * 1.001)


def calculation(target: Target, pool: Sequence[Operand], has_rival: bool) -> Working | None:
    value = target.value
    if value.kind == "id" or (value.kind == "number" and (value.amount is None or value.is_year)):
        return None
    step = target.roundness if target.is_hedged else value.precision
    slack = step * (0.499 if step == 1 else 0.51)
    own = _cued(target._replace(cues=target.said))
    cued = list(dict.fromkeys(own + _cued(target)))
    # Plain sums are fewer than all the results together, so a hit among them says more.
    working = _search(target, [_sums_of_few], pool, _IF_NOT, slack) if _sums in cued else None
    working = working or (_search(target, cued, pool, _IF_CUED, slack) if cued else None)
    if working or value.kind != "number" or value.is_small_count:
        return working
    # Four digits or more are seldom hit by accident. With fewer, "the total" is no difference.
    is_precise = abs(value.amount or 0) >= 1000 * target.roundness
    if not (_gaps in own and _sums not in own) and (value.unit != PERCENT):
        working = _search(target, [_totals], pool, _IF_NOT, slack)
    if working or (not is_precise and (own or has_rival)):
        return working
    usual = [_ratios, _changes] if value.unit == PERCENT else [_sums, _gaps, _products, _durations]
    return _search(target, [each for each in usual if each not in cued], pool, _IF_NOT, slack)


def reach(target: Target, pool: Sequence[Operand]) -> Working | None:
    """Goes on where `calculation` gives up, so its hits may well be coincidences."""
    operations = _cued(target) or [_sums, _gaps]
    working = _search(target, operations, pool, _AT_MOST, 0.499 * target.value.precision)
    return working if working and working.coincidence > _IF_NOT else None


def _cued(target: Target) -> list[Operation]:
    """The operations that the wording or the kind of value asks for."""
    value, says = target.value, target.says
    if value.kind != "number":
        return [_shifts]
    changes = says("changes", "rises", "falls")
    wanted: dict[Operation, bool]
    if value.unit == PERCENT:
        wanted = {
            _ratios: says("ratios") or "of" in target.said or not changes,
            _changes: changes,
            _sums: says("totals"),
        }
    else:
        totals = says("totals") or (says("prices") and not changes)
        is_duration = value.unit is not None and value.unit.dimension == "duration"
        wanted = {
            _durations: is_duration,
            _sums: totals or is_duration,
            _products: totals or changes or says("products", "ratios"),
            _ratios: says("ratios"),
            _several: is_money(value.unit) and (totals or changes or says("products")),
        }
    wanted |= {_gaps: changes, _means: says("averages")}
    return [operation for operation, is_wanted in wanted.items() if is_wanted]


def _search(
    target: Target, operations: list[Operation], pool: Sequence[Operand], most: float, slack: float
) -> Working | None:
    value, wanted = target.value, abs(_amount(target.value, target.value))
    # Results are counted in a window around the target, to tell how densely they lie there.
    step = max(2 * slack, min(target.roundness, wanted / 10))
    window = wanted / 2 + 2 * step if value.kind == "number" else 120 * step
    near: set[int] = set()
    numbers: list[Number] = []
    for operand in pool:
        number, hit = (_amount(operand.value, value), operand), None
        for operation in operations:
            for result, operands in operation(number, numbers, target):
                for scale in target.scales:
                    if abs(gap := abs(result) * scale - wanted) <= window:
                        near.add(round(gap / step))
                        if abs(gap) <= slack and (scale == 1 or operands[0].value.scale == 1):
                            hit = hit or operands
        numbers.append(number)
        coincidence = (len(near - {0}) + 0.2) * step / (2 * window)
        is_allowed = coincidence <= (most if operand.fit else min(most, _IF_NOT))
        if not is_allowed and len(numbers) > _ALWAYS_SEARCHED:
            return None
        if hit:
            return Working(hit, min(coincidence, most))
    return None


def _amount(value: Value, like: Value) -> float:
    """In the unit of `like` where it can be. Minutes for a time, and days for a date."""
    if value.kind == "time":
        return minute_of_day(value)
    if value.kind == "date":
        return day_number(value._replace(keys=(_yearless(value, like),)), 2000) or 0
    amount = value.amount or 0.0
    if value.unit and like.unit and value.unit.dimension == like.unit.dimension:
        amount = like.unit.from_base(value.unit.to_base(amount))
    return -amount if value.parts and number_key(-amount) in value.parts else amount


def _yearless(date: Value, like: Value) -> str:
    """A date's key, without its year if it is to be compared with a date that has none."""
    has_year = like.kind != "date" or year_month_day(like)[0]
    return date.keys[0] if has_year else f"@-{date.keys[0].partition('-')[2]}"


def _is_measure(number: Number) -> bool:
    return bool(number[0]) and number[1].value.amount is not None and not number[1].value.is_year


def _is_like(number: Number, target: Target) -> bool:
    return _is_measure(number) and may_be_alike(number[1].value.unit, target.value.unit)


def _is_of_the_years(number: Number, target: Target) -> bool:
    return not (number[1].year and target.years) or number[1].year in target.years


def _restated(new: Number, _: list[Number], target: Target) -> Results:
    (amount, operand), unit = new, target.value.unit
    if not _is_like(new, target):
        return
    yield amount, (operand,)
    if operand.value.scale > 1 and target.value.scale == 1:  # "60.3 + 80.5 = 140.8 million"
        yield amount / operand.value.scale, (operand,)
    if unit and unit.dimension == "data":
        yield from ((amount / 1.024**power, (operand,)) for power in (1, 2, 3))
    if unit and not operand.value.unit:
        if unit == PERCENT and abs(amount) < 10:
            yield amount * 100, (operand,)
        elif is_money(unit) and target.value.precision < 1:  # payment services count in cents
            yield amount / 100, (operand,)
        for bare in _BARE_UNITS:
            if bare.dimension == unit.dimension:
                yield unit.from_base(bare.to_base(amount)), (operand,)
        if unit.dimension == "data":
            yield from ((amount / 1024**power, (operand,)) for power in (1, 2, 3))


def _sums(new: Number, old: list[Number], target: Target) -> Results:
    return chain(_sums_of_few(new, old, target), _sums_of_runs(new, target))


def _sums_of_few(new: Number, old: list[Number], target: Target) -> Results:
    if not (_is_like(new, target) and _is_of_the_years(new, target)):
        return
    alike = [each for each in old if _is_like(each, target) and _is_of_the_years(each, target)]
    for size in range(1, 2 if len(alike) >= _MOST_IN_THREES else 3 if len(alike) > 5 else 6):
        for others in combinations(alike, size):
            parts, operands = zip(*others, new, strict=True)
            yield sum(parts), operands


def _sums_of_runs(new: Number, target: Target) -> Results:
    """Of a row or a column, or of neighbours in one."""
    is_wanted = _is_like(new, target) and _is_of_the_years(new, target)
    for amounts, members in _series_of(new, target) if is_wanted else ():
        place, sums = amounts.index(new[0]), list(accumulate(amounts, initial=0.0))
        yield sums[-1], members
        for size in range(3, len(amounts) if len(amounts) <= _LONGEST_RUN else 0):
            for first in {place, place - size + 1} & {*range(len(amounts) - size + 1)}:
                yield sums[first + size] - sums[first], members[first : first + size]


def _totals(new: Number, _: list[Number], target: Target) -> Results:
    """Of a whole column, perhaps for a few people."""
    for amounts, members in islice(_series_of(new, target), 1) if _is_like(new, target) else ():
        for count in (1, 2, 3) if is_money(target.value.unit) else (1,):
            yield sum(amounts) * count, members


def _series_of(number: Number, target: Target) -> Iterator[tuple[list[float], tuple[Operand, ...]]]:
    unit = number[1].value.unit
    for series in number[1].series:
        if len(series) <= _LONGEST_SERIES:
            members = [v for v in series if v.unit == unit and v.amount is not None]
            members = [value for value in members if not value.is_label]
            amounts = [_amount(value, target.value) for value in members]
            if len(amounts) > 1 and number[0] in amounts:
                yield amounts, tuple(map(Operand, members))


def _means(new: Number, old: list[Number], target: Target) -> Results:
    yield from ((total / len(parts), parts) for total, parts in _sums(new, old, target))
    yield from (
        (gap / 2, parts) for gap, parts in _gaps(new, old, target) if target.says("changes")
    )


def _pairs(new: Number, old: list[Number]) -> Iterator[tuple[float, float, Operand, Operand]]:
    for other in filter(_is_measure, old if _is_measure(new) else ()):
        yield other[0], new[0], other[1], new[1]
        yield new[0], other[0], new[1], other[1]


def _moves(
    new: Number, old: list[Number], target: Target
) -> Iterator[tuple[float, float, Operand, Operand]]:
    """Each later and earlier amount whose direction fits the claim's."""
    falls = (target.value.amount or 0) < 0 or not CUES["falls"].isdisjoint(target.said)
    rises = not CUES["rises"].isdisjoint(target.said)
    for after, before, first, second in _pairs(new, old):
        fits = falls == rises or min(after, before) < 0 or (after < before) == falls
        is_backwards = 0 < first.year < second.year and "than" not in target.cues
        if fits and not is_backwards and may_be_alike(first.value.unit, second.value.unit):
            yield after, before, first, second


def _gaps(new: Number, old: list[Number], target: Target) -> Results:
    for after, before, first, second in _moves(new, old, target):
        if _is_like((after, first), target) and _is_like((before, second), target):
            yield after - before, (first, second)


def _changes(new: Number, old: list[Number], target: Target) -> Results:
    for after, before, first, second in _moves(new, old, target):
        yield 100 * (after - before) / before, (first, second)


def _ratios(new: Number, old: list[Number], target: Target) -> Results:
    if not _is_of_the_years(new, target):
        return
    is_share = target.value.unit == PERCENT
    for a, b, first, second in _pairs(new, [n for n in old if _is_of_the_years(n, target)]):
        yield (100 if is_share else 1) * a / b, (first, second)
        if is_share and "margin" in target.cues and b > abs(a):
            yield 100 * (b - abs(a)) / b, (first, second)
    for amounts, _ in _series_of(new, target) if is_share else ():
        if min(amounts) > 0:
            yield 100 * new[0] / sum(amounts), (new[1],)


def _products(new: Number, old: list[Number], target: Target) -> Results:
    """An amount by a count or a rate, or with a share of it added or taken off."""
    for amount, factor, first, second in _pairs(new, old):
        unit = second.value.unit
        if not _is_like((amount, first), target):
            continue
        if unit == PERCENT:
            shares = (factor, 100 + factor, 100 - factor)
            yield from ((amount * share / 100, (first, second)) for share in shares)
        elif not (is_money(unit) and is_money(first.value.unit)):
            yield amount * factor, (first, second)


def _several(new: Number, old: list[Number], target: Target) -> Results:
    """For another period, or for a few people, whom the writer may have counted."""
    if not _is_like(new, target) or len(old) >= _MOST_IN_THREES:
        return
    if target.says("products"):
        yield from ((new[0] * factor, (new[1],)) for factor in (4, 12, 52, 1 / 12))
    alike = [each for each in old if _is_like(each, target)]
    for count in (2, 3, 4) if new[1].fit else ():
        yield new[0] * count, (new[1],)
        for amount, other in alike[:_ALWAYS_SEARCHED] if len(old) >= _ALWAYS_SEARCHED else ():
            yield from (((new[0] + n) * count, (other, new[1])) for n in (amount, -amount))
    for (a, first), (b, second) in combinations(alike, 2) if target.says("changes") else ():
        for result in (a + b - new[0], a - b + new[0], b - a + new[0]):
            yield result, (first, second, new[1])


def _durations(new: Number, old: list[Number], target: Target) -> Results:
    unit = target.value.unit
    if unit and unit.dimension != "duration":
        return
    for amount, other in old:
        kinds, operands, gap = (
            {other.value.kind, new[1].value.kind},
            (other, new[1]),
            new[0] - amount,
        )
        if kinds == {"time"} and unit:
            yield abs(gap) * _MINUTE / unit.factor, operands
            if abs(gap) > 12 * 60:  # overnight
                yield (_DAY - abs(gap) * _MINUTE) / unit.factor, operands
        elif kinds == {"date"} and amount and new[0]:
            yield abs(gap) * _DAY / (unit.factor if unit else _DAY), operands
            if unit == UNITS["day"]:  # with both the first day and the last
                yield from (
                    (abs(gap) + day, operands) for day in (1, -1) if day > 0 or target.is_hedged
                )
        if unit in (None, UNITS["year"]) and year_of(other.value) and year_of(new[1].value):
            yield year_of(other.value) - year_of(new[1].value), operands


def year_of(value: Value) -> float:
    if value.kind == "date":
        return year_month_day(value)[0]
    return (value.amount or 0) if value.is_year else 0


def _shifts(new: Number, old: list[Number], target: Target) -> Results:
    """A time or date that lies a stated duration from another."""
    kind = target.value.kind
    for (point, first), (length, second) in [p for n in old for p in ((n, new), (new, n))]:
        unit = second.value.unit
        if first.value.kind == kind and unit and unit.dimension == "duration":
            shift = unit.to_base(length) / (_MINUTE if kind == "time" else _DAY)
            for result in (point + shift, point - shift):
                yield result % (24 * 60) if kind == "time" else result, (first, second)
