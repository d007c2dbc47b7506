"""Gathers what one value of a claim may have been worked out from, the likeliest first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, zip_longest

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match, Slot
from flask_output_quality.scoring.calibrated.grounding.source import column_of
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.values import Value
from flask_output_quality.scoring.text.values.units import PERCENT

from .arithmetic import Operand, Target, Working, calculation, reach, restatement, year_of
from .expressions import shown_result

_MOST_OPERANDS, _MOST_RESTATED = 28, 200
_YEAR = re.compile(r"#((?:19|20)\d\d)")
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}


class Derivation:
    def __init__(
        self,
        match: Match,
        clause: Clause,
        value: Value,
        subject: Mapping[str, float],
        known: Sequence[Operand],
    ) -> None:
        self._match, self._clause, self._value = match, clause, value
        self._subject, self._known = subject, known

    @cached_property
    def target(self) -> Target:
        match, claim, value = self._match, self._match.claim, self._value
        said = {*claim.tokens, *claim.terms}
        # An item of a list is no answer to the question's "how much more".
        cues = said | (claim.scope if claim.scope and not match.words else match.asked)
        start, end = (at - claim.start for at in match.span(self._clause, value))
        before = self._clause.tokens[: self._clause.tokens.index(value.keys[0])][-2:]
        is_hedged = value.kind == "number" and (
            not CUES["hedges"].isdisjoint(before)
            or claim.text[:start].rstrip().endswith(("~", "≈", "约"))
            or claim.text.startswith(("+", "s"), end)
        )
        # A table's bare figures may stand for thousands or millions, and it mostly says which.
        texts = [text for _, text in match.index.source.texts] if value.scale > 1 else []
        named = [scale for word, scale in _SCALES.items() if any(word in t.under for t in texts)]
        scales = named or (_SCALES.values() if texts else [1e3] * (abs(value.amount or 0) >= 1e6))
        return Target(value, said, cues, is_hedged, set(_years_in(cues)), (1.0, *scales))

    def restated(self) -> Working | None:
        value, match = self._value, self._match
        if not value.amount:
            return None
        beside = [Operand(v) for v in match.claim.values if v.start < value.start and v.unit]
        pool = [*self._from_source[:_MOST_RESTATED], *beside, *self._known[:4]]
        working = restatement(self.target, self._others(pool))
        if working or value.is_small_count:
            return working
        near = [Operand(v) for _, text in match.index.source.texts for v in text.near(value)]
        return restatement(self.target, self._others(near))

    def calculated(self, has_rival: bool) -> Working | None:
        """With `has_rival`, the source has another value for the very same thing."""
        if not (working := self._as_shown() or calculation(self.target, self._pool, has_rival)):
            return None
        operands = [each if each.span else self._placed(each.value) for each in working.operands]
        return working._replace(operands=tuple(operands))

    def reachable(self) -> Working | None:
        return reach(self.target, self._pool)

    def _others(self, pool: Iterable[Operand]) -> list[Operand]:
        """A question's value does not bear itself out."""
        value = self._value
        return [o for o in pool if (o.value.keys, o.value.unit) != (value.keys, value.unit)]

    @cached_property
    def shown(self) -> tuple[float, Sequence[Value]] | None:
        """The result and the operands of the working that the claim itself shows."""
        claim, clause = self._match.claim, self._clause
        text = claim.text[max(0, clause.offset - claim.start) :]
        values = claim.values if clause.key is None else clause.values
        return shown_result(text, values, self._value)

    def _as_shown(self) -> Working | None:
        if not self.shown:
            return None
        (result, operands), value = self.shown, self._value
        factors = (1, 100) if value.unit == PERCENT else (1, value.scale)
        if all(abs(abs(result * f) - abs(value.amount or 0)) >= value.precision for f in factors):
            return None
        return Working(tuple(map(Operand, operands)), 0.0)

    def _placed(self, value: Value) -> Operand:
        found = (each for each in self._from_source if each.value.keys[0] == value.keys[0])
        return next(found, Operand(value))

    @cached_property
    def _from_source(self) -> list[Operand]:
        slots = [slot for slot in self._match.slots if slot.value.kind != "id"]
        operands = [_operand(slot, slot.fit(self._subject)) for slot in slots]
        operands.sort(key=lambda operand: -operand.fit)
        if self._value.unit and self._value.unit.dimension == "duration":
            operands[1:1] = [_operand(slot, 1) for slot in self._match.index.today]
        return operands

    @cached_property
    def _pool(self) -> list[Operand]:
        """The claim's own values and the nearest, then by turns the source's and the reply's."""
        value, under = self._value, self._match.index.under
        own = [v for v in self._match.claim.values if under[v.keys[0]] or v.is_small_count]
        own.sort(key=lambda other: abs(other.start - value.start))
        related = [operand for operand in self._from_source if operand.fit]
        nearest = [each for each in related[:4] if each.fit >= 0.8 * related[0].fit]
        turns = chain(nearest, *zip_longest(related, self._known), self._from_source)
        pool: dict[str, Operand] = {}
        for operand in chain((self._placed(v)._replace(fit=1) for v in own), filter(None, turns)):
            key = operand.value.keys[0]
            if key in pool:
                others = [
                    s for s in operand.series if not any(s is own for own in pool[key].series)
                ]
                pool[key] = pool[key]._replace(series=(*pool[key].series, *others)[:4])
            elif key != value.keys[0] and operand.value.kind != "id" and len(pool) < _MOST_OPERANDS:
                pool[key] = operand
        return list(pool.values())


def _operand(slot: Slot, fit: float) -> Operand:
    value, clause, (passage, part, text, *_) = slot.value, slot.clause, slot.hit
    span = part.span(clause.offset + value.start, clause.offset + value.end)
    column = () if passage.text or passage.is_count else (text.columns[column_of(passage, clause)],)
    years = [*filter(None, map(year_of, clause.values)), *_years_in(clause.key or ())]
    return Operand(value, span, (*column, passage.values), years[0] if len(years) == 1 else 0, fit)


def _years_in(terms: Iterable[str]) -> list[float]:
    return [float(year[1]) for year in map(_YEAR.fullmatch, terms) if year]
