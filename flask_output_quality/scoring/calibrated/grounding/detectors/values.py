"""Is each value of a claim stated, stated for this thing, or worked out?"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from rapidfuzz.distance import OSA

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match, Slot
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.sentences import is_question
from flask_output_quality.scoring.text.values import Value, is_value, number_key
from flask_output_quality.scoring.text.values.units import (
    PERCENT,
    is_money,
    may_be_alike,
    same_unit,
)

from . import placement
from .arithmetic import Operand, Working
from .derivation import Derivation
from .signals import Finding, Signals

_SORTS = ("id", "code", "money", "measure", "number", "count", "date", "time", "year")
FEATURES = {
    "values_stated": 0,
    "values_worked_out": 0,
    "coincidence": 1,
    "values_disclaimed": 0,
    "values_unread": -1,
    "values_missing": 1,
    **{f"missing_{sort}": 1 for sort in _SORTS},
    # Of a missing value: how well another fits in its place, and whether that is one slip away.
    "missing_rival": 1,
    "missing_twin": 1,
    "missing_digits": 0,
    **{f"missing_{how}": -1 for how in ("hedged", "spelled", "supposed", "calculated")},
    # A search too wide to prove anything did reach it.
    "missing_reachable": -1,
    # An id or an amount that is neither hedged, supposed nor within reach.
    "plain_id": 1,
    "plain_amount": 1,
    # Only the user's question has it, and the source has another in its place.
    "asked_rival": 1,
    "wrong_unit": 1,
    "wrong_sign": 1,
}
# What a formula may hold of its own: a percentage's base, the days of a year.
_CONSTANTS = (100, 365, 60, 24, 1000)
_PLACEHOLDER = re.compile("00000|12345")
_OPERATORS = ("=", "×", "÷", " / ", " * ", "≈")
# A rival that fits this well is the very value that the claim is about.
_IN_ITS_PLACE = 0.7
_LIKE_RECORDS = 5


def detect(
    match: Match, known: Sequence[Operand], counts: frozenset[float], worked_out: Set[str]
) -> Signals:
    """`known` are the reply's values that hold so far, and `counts` the lengths of its lists.

    A value that it has `worked_out` once may be repeated without its working.
    """
    signals = Signals()
    for clause in match.claim.clauses:
        for value in clause.values:
            _Check(match, clause, value, known, signals).run(counts, worked_out)
    return signals


def _is_alike(value: Value, other: Value) -> bool:
    """Could the one stand in the other's place?"""
    if value.kind == "id":
        return other.kind == "id" and len(value.keys[0]) == len(other.keys[0])
    is_of_a_kind = value.kind == other.kind and value.is_label == other.is_label
    return is_of_a_kind and value.is_year == other.is_year and may_be_alike(value.unit, other.unit)


def _subject_of(value: Value, clause: Clause, match: Match) -> dict[str, float]:
    """What a value is given for: the claim's terms, less those of its other such values."""
    subject = match.subject_of(clause)
    for beside in match.claim.clauses:
        alike = [other for other in beside.values if other is value or _is_alike(value, other)]
        for other in alike:
            for key in (*other.keys, *other.parts):
                subject.pop(key, None)
        if alike and beside is not clause:
            for term in (beside.terms - clause.terms) & subject.keys():
                subject[term] /= 2
    return subject


class _Check:
    def __init__(
        self, match: Match, clause: Clause, value: Value, known: Sequence[Operand], signals: Signals
    ) -> None:
        self._match, self._clause, self._value = match, clause, value
        self._signals = signals
        self._subject = _subject_of(value, clause, match)
        self._before = clause.tokens[: clause.tokens.index(value.keys[0])]
        self._span = match.span(clause, value)
        self._derivation = Derivation(match, clause, value, self._subject, known)

    def run(self, counts: frozenset[float], worked_out: Set[str]) -> None:
        value, signals, derivation = self._value, self._signals, self._derivation
        holders = list(self._holders())
        stated = [slot for slot in holders if not slot.hit.is_asked and self._unit_agrees(slot)]
        if stated:
            signals.add("values_stated")
            self._check_place(stated)
        elif (value.amount in counts and not value.unit) or self._is_pieced_together():
            signals.add("values_stated")
        elif working := derivation.restated():
            self._restated(working)
        elif working := derivation.calculated(self._rival[1] >= _IN_ITS_PLACE):
            self._worked_out(working)
        elif value.keys[0] in worked_out and not holders:
            signals.add("values_worked_out")
        elif self._is_disclaimed():
            signals.add("values_disclaimed")
        elif self._sums_up_unread_rows():
            signals.add("values_unread")
        else:
            self._report(holders)

    def _holders(self) -> Iterator[Slot]:
        value, match = self._value, self._match
        for key in value.keys:
            for hit in match.holders(key):
                for slot in match.slots_of(hit):
                    # A date vouches for its day, but not for so many days, nor an id for a count.
                    is_part = key in slot.value.parts and (not value.unit or slot.value.unit)
                    is_chance = slot.value.kind == "id" and value.is_small_count
                    if key in slot.value.keys or (is_part and not is_chance):
                        yield slot

    def _unit_agrees(self, slot: Slot) -> bool:
        own, other = self._value.unit, slot.value.unit
        if self._value.keys[0] in slot.value.parts:
            return may_be_alike(own, other)
        return not (own and other) or same_unit(own, other)

    def _is_pieced_together(self) -> bool:
        """As "3 May 2021" is from "3 May" and 2021, or 50% is from "half"."""
        value, stated = self._value, self._match.index.stated
        if value.kind == "number" and value.keys[0] in stated:
            hits = self._match.holders(value.keys[0])
            return not hits or not all(any(map(self._has_key, h.passage.values)) for h in hits)
        parts = [part for part in value.parts if is_value(part)]
        if value.kind == "date":
            day = [part for part in parts if part.startswith("@-")]
            year = [part for part in parts if part[0] == "#" and len(part) == 5]
            return stated.issuperset(day[:1] + year) or self._has_day_and_month(year)
        if value.kind == "time":  # "7 am" for "opens at 7", but not for "7 pm"
            bare = [s for s in self._match.slots if not (s.value.unit or s.hit.passage.is_count)]
            return any(slot.value.keys[0] in parts for slot in bare)
        is_known = bool(parts) and stated.issuperset(value.parts) and "@" not in value.keys[0]
        return is_known and (len(parts) > 1 or value.kind == "id") and not self._has_twin()

    def _has_key(self, other: Value) -> bool:
        return self._value.keys[0] in other.keys or self._value.keys[0] in other.parts

    def _has_day_and_month(self, year: list[str]) -> bool:
        days = {part for part in self._value.parts if part[0] == "#"}.difference(year)
        months = {part for part in self._value.parts[:4] if part.isalpha()}
        return self._match.index.stated.issuperset(year) and any(
            slot.value.keys[0] in days and not months.isdisjoint(slot.clause.terms)
            for slot in self._match.slots
        )

    @cached_property
    def _rivals(self) -> list[Slot]:
        return self._rivals_among(self._match.slots)

    def _rivals_among(self, slots: list[Slot]) -> list[Slot]:
        """Other values of the source that could stand in this one's place."""
        value = self._value
        alike = [s for s in slots if s.value.kind == value.kind and _is_alike(value, s.value)]
        return [slot for slot in alike if not (slot.hit.is_asked or self._has_key(slot.value))]

    @cached_property
    def _rival(self) -> tuple[Slot | None, float]:
        """The one that fits best of those that the claim leaves out, and how well."""
        said = self._match.claim.terms
        rivals = [slot for slot in self._rivals if slot.value.keys[0] not in said]
        rival = max(rivals, key=lambda slot: slot.fit(self._subject), default=None)
        return rival, placement.share(rival, self._subject, self._match) if rival else 0.0

    def _has_twin(self) -> bool:
        """Is a value that the claim leaves out one slip of the pen away?"""
        others = {slot.value.keys[0] for slot in self._rivals} - self._match.claim.terms
        return any(OSA.distance(self._value.keys[0], each, score_cutoff=1) == 1 for each in others)

    def _check_place(self, holders: list[Slot]) -> None:
        # The model itself may have set it beside other things, and the words beside an operand or
        # the 12 of "9 of 12" do not say what it is for.
        is_whole = self._before[-1:] == ["of"] and any(map(is_value, self._before[-3:]))
        is_aside = is_whole or self._clause.is_exception
        if is_aside or self._has_formula() or any(slot.hit.part.is_own for slot in holders):
            return
        slots = self._match.slots_to_rival(max([slot.fit(self._subject) for slot in holders]))
        rivals = [s for s in self._rivals_among(slots) if s.value.keys != holders[0].value.keys]
        if not rivals:
            return
        found = placement.detect(self._span, holders, rivals, self._subject, self._match)
        if not found.features or self._is_disclaimed():
            return
        is_cued = found.findings and self._derivation.target.says("totals", "changes", "averages")
        if is_cued and (working := self._derivation.calculated(has_rival=True)):
            self._worked_out(working)
            return
        self._signals.raise_to("partly_misplaced", found.features.pop("partly_misplaced", 0.0))
        if found.features["misplaced"] > self._signals.features.get("misplaced", 0.0):
            self._signals.features |= found.features
        self._signals.findings += found.findings

    def _is_disclaimed(self) -> bool:
        """It is denied, given as an example, or a formula's constant."""
        value, claim = self._value, self._match.claim
        is_constant = value.is_small_count or (value.amount in _CONSTANTS and not value.unit)
        if self._match.statement.is_marked_false or (is_constant and self._has_formula()):
            return True
        if self._match.statement.is_answer:
            return self._clause.negated
        if value.amount == 1 and self._before[-1:] == [":"] and self._clause.key is None:
            return True  # a ratio of 3:1
        is_cued = not CUES["disclaimers"].isdisjoint(self._before[-2:])
        is_example = "e.g." in claim.text[: self._span[0] - claim.start][-24:]
        is_example |= bool(_PLACEHOLDER.search(value.keys[0]) and {"such", "lik"} & {*self._before})
        return is_example or (is_cued and not self._derivation.target.is_hedged)

    def _sums_up_unread_rows(self) -> bool:
        """It is a total or an average beside the records of a list that was only skimmed."""
        match, target = self._match, self._derivation.target
        if self._value.is_label or not match.index.source.unread_for(match.claim):
            return False
        keys = Counter(slot.clause.key for slot in self._rivals if not slot.hit.passage.text)
        return max(keys.values(), default=0) >= _LIKE_RECORDS and target.says("totals", "averages")

    def _has_formula(self) -> bool:
        return any(map(self._match.claim.text.__contains__, _OPERATORS))

    def _restated(self, working: Working) -> None:
        (source,) = working.operands
        slots = [slot for slot in self._match.slots if slot.value is source.value]
        is_flipped = ((source.value.amount or 0) < 0) != ((self._value.amount or 0) < 0)
        if slots and is_flipped and not self._says_the_sign(slots[0]):
            # Most texts have a small number by chance, so it may not be the one that is meant.
            kind = "unsupported_number" if self._value.is_small_count else "contradicted_sign"
            self._signals.found("wrong_sign", Finding(kind, self._span, source.span, 1))
            return
        self._worked_out(working)
        if slots:
            self._check_place(slots)

    def _says_the_sign(self, source: Slot) -> bool:
        """A fall of 5 is a change of -5, and a payment of 5 is an entry of -5."""
        value, other, claim = self._value, source.value, self._match.claim
        said = claim.terms.union(claim.tokens, claim.scope)
        if (value.amount or 0) < 0:
            said.update(source.clause.tokens)
        is_converted = value.unit and other.unit and value.unit != other.unit  # 14°F is -10°C
        if is_converted or number_key(-(other.amount or 0)) in other.parts or CUES["falls"] & said:
            return True
        return value.unit != PERCENT and not CUES["rises"] & said and bool(CUES["outflows"] & said)

    def _worked_out(self, working: Working) -> None:
        self._signals.add("values_worked_out")
        self._signals.raise_to("coincidence", working.coincidence)
        spans = dict.fromkeys(each.span for each in working.operands if each.span) or [None]
        self._signals.findings += [Finding("derived_number", self._span, span) for span in spans]

    def _report(self, holders: list[Slot]) -> None:
        value, signals, (rival, fit) = self._value, self._signals, self._rival
        if other := next((slot for slot in holders if not slot.hit.is_asked), None):
            span = other.hit.span_of(other.clause)
            signals.found("wrong_unit", Finding("contradicted_unit", self._span, span, 1))
            return
        is_answer = self._match.statement.is_answer
        kind = "contradicted_claim" if is_answer else f"unsupported_{value.kind}"
        finding = Finding(kind, self._span, rival.hit.span_of(rival.clause) if rival else None, fit)
        if holders:
            if rival and bool(rival.value.unit) <= bool(value.unit):
                signals.found("asked_rival", finding)
            return
        target, sort, tokens = self._derivation.target, _sort_of(value), self._match.claim.tokens
        is_supposed = not CUES["suppositions"].isdisjoint(tokens[: tokens.index(value.keys[0])])
        is_calculated = target.says("totals", "changes", "ratios", "averages")
        may_be_reached = sort in ("money", "measure", "number") and (
            is_calculated or fit < _IN_ITS_PLACE
        )
        working = self._derivation.reachable() if may_be_reached else None
        # "≈" does not excuse a sum that the claim spells out and gets wrong.
        is_hedged = target.is_hedged and not self._derivation.shown
        signals.add("values_missing")
        signals.add(f"missing_{sort}")
        for how, level in {
            "rival": fit,
            "twin": self._has_twin(),
            "digits": len(value.keys[0].strip("#@-0.").replace(".", "")),
            "hedged": is_hedged,
            "spelled": value.spelled,
            "supposed": is_supposed,
            "calculated": is_calculated,
            "reachable": 1 - working.coincidence if working else 0,
        }.items():
            signals.raise_to(f"missing_{how}", level)
        if not (working or is_supposed or is_hedged or value.spelled):
            signals.add("plain_id", sort == "id")
            # A time with nothing in its place may only be proposed.
            is_stated_time = sort == "time" and not is_question(self._match.claim.text)
            is_changed_time = is_stated_time and (fit > _IN_ITS_PLACE or self._has_twin())
            signals.add("plain_amount", is_changed_time or sort in ("money", "measure", "number"))
        strength = 0.5 + fit / 2 if sort in ("count", "code") else 1.0
        signals.findings.append(finding._replace(strength=strength))


def _sort_of(value: Value) -> str:
    if value.kind == "id":
        is_plain = "@" in value.keys[0] or sum(map(str.isdecimal, value.keys[0])) >= 3
        return "id" if is_plain else "code"
    if value.kind != "number":
        return value.kind
    if value.is_label:
        return "year" if value.is_year else "id"
    if value.unit:
        return "money" if is_money(value.unit) else "measure"
    return "count" if value.is_small_count or value.spelled else "number"
