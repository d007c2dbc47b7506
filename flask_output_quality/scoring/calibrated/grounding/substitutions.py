"""Values, names and words that the context lacks, or has in some other place."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .comparison import ClaimedValue, Comparison
from .lexicon import Lexicon
from .passages import Context
from .polarity import Negation
from .sentences import Span
from .value_support import Support, unit_of
from .values import is_value
from .words import FUNCTION_TOKENS, tokens_of

_CAPITALISED = re.compile(r"[A-ZÀ-ÞΑ-ΩА-Я](?<!\w.)\w{0,40}")
_MOST_HOLDERS = 20

Slot = tuple[int, str, str]


class Name(NamedTuple):
    span: Span
    # Not merely an ordinary word with a capital.
    certain: bool


class Substitutions:
    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        self._context = context
        self._lexicon = lexicon
        self._slots: dict[int, dict[Slot, set[str]]] = {}
        self._names: dict[int, dict[str, Name]] = {}

    def look(self, comparison: Comparison, negation: Negation) -> None:
        displaced = self._displaced(comparison)
        for claimed in comparison.values:
            if claimed.support == Support.STATED or claimed.key not in negation.heads:
                self._value(comparison, claimed, displaced)  # but not for "340, not 910"
        names = self._names_in(comparison.claim.text)
        for term in names:
            self._name(comparison, term, names, displaced)
        for term, (passage, others) in displaced.items():
            if term not in names and term in comparison.novel and not is_value(term):
                nearness = self._lexicon.nearness([term], others).get(term, 0.0)
                comparison.raise_to("swap_distance", (1 - nearness) * comparison.overlap(passage))

    def _value(
        self,
        comparison: Comparison,
        claimed: ClaimedValue,
        displaced: dict[str, tuple[int, set[str]]],
    ) -> None:
        value, support, key = claimed
        span, kind = (value.start, value.end), f"unsupported_{value.kind}"
        if support == Support.OTHER_UNIT:
            holder = self._holders(comparison, key)[0]
            comparison.count("values_missing")
            comparison.found(
                "contradicted_unit", holder, span, plainness=comparison.overlap(holder)
            )
            return
        rival = max(self._rivals(comparison, claimed), key=comparison.overlap, default=None)
        fit = 0.0 if rival is None else comparison.overlap(rival)
        in_its_place = rival is not None and key in displaced
        if support == Support.MISSING:
            # "Two reviewers" may have been counted by the model itself.
            counted = value.spelled and (value.amount or 0) < 10 and not value.unit
            comparison.count("counts_missing" if counted else "values_missing")
            comparison.found(
                kind, rival, span, plainness=fit * (0.6 if counted and not in_its_place else 1)
            )
            return
        comparison.count("values_stated" if support == Support.STATED else "values_inferred")
        if rival is None or (support == Support.WORKED_OUT and key not in comparison.weights):
            return
        own = max(map(comparison.overlap, self._holders(comparison, key)), default=0.0)
        if support == Support.ASKED and not in_its_place:
            return
        comparison.raise_to("misplaced_value", fit - own)
        if fit - own > 0.3 or (in_its_place and fit >= own):
            comparison.found(kind, rival, span, plainness=fit * (1 if in_its_place else fit - own))

    def _holders(self, comparison: Comparison, term: str) -> list[int]:
        near = [i for i in comparison.passages if term in self._context.terms_of(i)]
        return near + self._context.postings.get(term, [])[:_MOST_HOLDERS]

    def _rivals(self, comparison: Comparison, claimed: ClaimedValue) -> Iterator[int]:
        """Passages with another value of the same sort, which the claim does not mention."""
        value, mentioned = claimed.value, {other.key for other in comparison.values}
        lenient = claimed.support == Support.MISSING
        alone = len(self._context.passages) == 1
        for index in comparison.passages[:6] or range(alone):
            passage = self._context.passages[index]
            for other in passage.reading.values:
                unit = unit_of(other, passage)
                if unit and value.unit:
                    alike = unit.dimension == value.unit.dimension
                elif unit or value.unit:
                    alike = other.kind == value.kind and bool(lenient or passage.field)
                else:
                    alike = other.kind == value.kind or lenient
                if alike and mentioned.isdisjoint(other.keys) and mentioned.isdisjoint(other.parts):
                    yield index
                    break

    def _name(
        self,
        comparison: Comparison,
        term: str,
        names: dict[str, Name],
        displaced: dict[str, tuple[int, set[str]]],
    ) -> None:
        name, novel = names[term], term in comparison.novel
        if not novel and len(comparison.novel) > 1:
            return
        sure = name.certain or name.span[0] > 0
        if novel and sure:
            comparison.count("names_missing" if name.certain else "capitals_missing")
        nearby = comparison.passages[:3] or range(len(self._context.passages) == 1)
        rivals = [
            index
            for index in nearby
            if term not in self._context.terms_of(index)
            and any(
                other not in comparison.terms and (sure or theirs.certain or theirs.span[0])
                for other, theirs in self._names_of(index).items()
            )
        ]
        rival = max(rivals, key=lambda index: comparison.overlap(index, term), default=None)
        fit = 0.0 if rival is None else comparison.overlap(rival, but=term)
        plainness = 0.0
        if rival is not None and novel:
            comparison.raise_to("missing_name_rival", fit * sure)
            in_its_place = term in displaced and displaced[term][1] & self._names_of(rival).keys()
            if in_its_place or (name.certain and names.keys() >= set(comparison.novel)):
                plainness = 1 if self._context.passages[rival].field else fit
        elif fit == 1 and not comparison.novel and len(comparison.weights) > 2:
            # All else that the claim says is said of somebody else.
            holders = self._holders(comparison, term)
            plainness = float(all(comparison.overlap(index, term) < 1 for index in holders))
        if plainness or (novel and sure):
            comparison.found("unsupported_name", rival, name.span, plainness=plainness)

    def _displaced(self, comparison: Comparison) -> dict[str, tuple[int, set[str]]]:
        """Terms that stand where a best passage has others, between the same neighbours."""
        displaced: dict[str, tuple[int, set[str]]] = {}
        settled = set()
        suspects = [
            (term, places)
            for term, places in _with_slots(comparison.terms)
            if term not in comparison.weights or is_value(term)
        ]
        for index in comparison.best_passages() if suspects else ():
            slots, known = self._slots_of(index), self._context.terms_of(index)
            for term, places in suspects:
                # One neighbour and the sentence's edge are enough only for a term that is absent.
                filled = [
                    slots[place]
                    for place in places
                    if place in slots and (all(place[1:]) or (term not in known and any(place[1:])))
                ]
                if not filled:
                    continue
                others = {t for terms in filled for t in terms if is_value(t) == is_value(term)}
                if term in others:
                    settled.add(term)
                elif others := others.difference(comparison.terms):
                    displaced.setdefault(term, (index, others))
        return {term: found for term, found in displaced.items() if term not in settled}

    def _slots_of(self, index: int) -> dict[Slot, set[str]]:
        if index not in self._slots:
            tokens = self._context.passages[index].reading.tokens
            slots = self._slots[index] = {}
            for term, places in _with_slots([t for t in tokens if t not in FUNCTION_TOKENS]):
                for place in places:
                    slots.setdefault(place, set()).add(term)
        return self._slots[index]

    def _names_of(self, index: int) -> dict[str, Name]:
        if index not in self._names:
            passage = self._context.passages[index]
            # The space keeps a field's value from passing for the start of a sentence.
            text = (
                f" {passage.field.label} {passage.field.value}" if passage.field else passage.text
            )
            self._names[index] = self._names_in(text)
        return self._names[index]

    def _names_in(self, text: str) -> dict[str, Name]:
        return {
            term: Name(match.span(), self._lexicon.is_name(term))
            for match in _CAPITALISED.finditer(text)
            for term in _first_term(match[0])
        }


@lru_cache(maxsize=10_000)
def _first_term(word: str) -> list[str]:
    return [term for term in tokens_of(word)[:1] if term not in FUNCTION_TOKENS and len(term) > 1]


def _with_slots(terms: list[str]) -> Iterator[tuple[str, tuple[Slot, Slot, Slot]]]:
    """Each term with the two neighbours around it (0), before it (-1) and after it (1)."""
    padded = ["", "", *terms, "", ""]
    for a, b, term, c, d in zip(*(padded[n:] for n in range(5)), strict=False):
        yield term, ((0, b, c), (-1, a, b), (1, c, d))
