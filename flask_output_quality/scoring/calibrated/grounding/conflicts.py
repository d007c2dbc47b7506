"""Looks for places where a claim departs from its passages: values, names, polarity, hours."""

import re
from collections.abc import Iterator
from functools import cached_property

from .comparison import Comparison
from .lexicon import Lexicon
from .passages import Context
from .polarity import Flag, Negation, flags_by_term, negation_of, opposites_of
from .schedule import Schedule
from .sentences import Span
from .value_support import Support, unit_of
from .values import Value
from .words import FUNCTION_TOKENS, tokens_of

_CAPITALISED = re.compile(r"\b[^\W\d_a-zß-ÿа-я\u0590-\uffff]\w{0,40}")
_MOST_HOLDERS = 20
_EDGE = ["", ""]


def names_in(text: str, lexicon: Lexicon) -> Iterator[tuple[str, Span, bool]]:
    """Capitalised terms, and whether each is a name for sure or only capitalised."""
    for match in _CAPITALISED.finditer(text):
        for term in tokens_of(match[0])[:1]:
            if lexicon.is_name(term) or match.start() > 1:
                if term not in FUNCTION_TOKENS:
                    yield term, match.span(), lexicon.is_name(term)


class Conflicts:
    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        self._context = context
        self._lexicon = lexicon

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self._context)

    @cached_property
    def _flags(self) -> dict[str, list[Flag]]:
        return flags_by_term(self._context)

    def look(self, comparison: Comparison, values: list[tuple[Value, Support, str]]) -> None:
        negation = negation_of(comparison.tokens)
        comparison.count("negations", len(negation.heads))
        names = {
            term: (span, sure)
            for term, span, sure in names_in(comparison.claim.text, self._lexicon)
        }
        self._values(comparison, values, negation)
        self._names(comparison, names)
        self._fields(comparison, negation)
        right, wrong = self.schedule.check(comparison.claim.reading)
        comparison.count("days_right", right)
        comparison.count("days_wrong", len(wrong))
        if wrong:
            comparison.found("contradicted_hours", wrong[0])
        if comparison.passages:
            spans = {key: (v.start, v.end) for v, _, key in values}
            self._swaps(comparison, spans | {term: span for term, (span, _) in names.items()})
            self._polarity(comparison, negation)

    def _overlap(self, comparison: Comparison, index: int) -> float:
        """The share of the claim's known words, values aside, that a passage has."""
        words = [(t, w) for t, w in comparison.weights.items() if t[0] not in "#@"]
        terms = self._context.terms_of(index)
        return sum(w for t, w in words if t in terms) / (sum(w for _, w in words) or 1)

    def _values(
        self, comparison: Comparison, values: list[tuple[Value, Support, str]], negation: Negation
    ) -> None:
        claimed = {key for _, _, key in values}
        for value, support, key in values:
            if key in negation.heads and support != Support.STATED:
                continue  # "340 litres, not 910"
            soft = value.spelled and (value.amount or 0) < 10 and not value.unit
            comparison.count(
                "counts_missing"
                if soft and support == Support.MISSING
                else f"values_{support.name.lower()}"
            )
            rival, where = max(
                (
                    (self._overlap(comparison, i), i)
                    for i in self._rivals(comparison, value, claimed)
                ),
                default=(0.0, None),
                key=lambda pair: pair[0],
            )
            span = (value.start, value.end)
            if support == Support.OTHER_UNIT:
                comparison.found("contradicted_unit", self._context.postings[key][0], span)
            elif support == Support.MISSING:
                comparison.raise_to("missing_value_rival", rival)
                comparison.found(f"unsupported_{value.kind}", where, span)
            elif rival:
                holders = self._context.postings.get(key, [])[:_MOST_HOLDERS]
                holders += [i for i in comparison.passages if key in self._context.terms_of(i)]
                own = max((self._overlap(comparison, i) for i in holders), default=0.0)
                if holders or support == Support.ASKED:
                    comparison.raise_to("misplaced_value", rival - own)
                    if rival - own > 0.2:
                        comparison.found(f"unsupported_{value.kind}", where, span)

    def _rivals(self, comparison: Comparison, value: Value, claimed: set[str]) -> Iterator[int]:
        """Passages with another value of the same sort, which the claim does not mention."""
        for index in comparison.passages[:6]:
            passage = self._context.passages[index]
            for other in passage.reading.values:
                unit = unit_of(other, passage)
                if unit and value.unit:
                    alike = unit.dimension == value.unit.dimension
                else:
                    alike = other.kind == value.kind or not (unit or value.unit)
                if alike and claimed.isdisjoint(other.keys) and claimed.isdisjoint(other.parts):
                    yield index
                    break

    def _names(self, comparison: Comparison, names: dict[str, tuple[Span, bool]]) -> None:
        if not names:
            return
        context, best = self._context, next(iter(comparison.passages), None)
        nearby = set().union(*map(context.terms_of, comparison.passages[:2]))
        absent = {term: name for term, name in names.items() if term not in nearby}
        has_rival = (
            bool(absent)
            and best is not None
            and any(
                term not in comparison.terms
                and not context.passages[best].reading.tokens[:1] == [""]
                for term, _, _ in names_in(context.passages[best].text, self._lexicon)
            )
        )
        for term, (span, sure) in absent.items():
            if term in comparison.novel:
                comparison.count("names_missing" if sure else "capitals_missing")
                comparison.found("unsupported_name", best, span)
            if has_rival and best is not None:
                feature = "missing_name_rival" if term in comparison.novel else "misplaced_name"
                comparison.raise_to(feature, self._overlap(comparison, best))

    def _swaps(self, comparison: Comparison, spans: dict[str, Span]) -> None:
        """A term that stands where the best passage has another, between the same neighbours."""
        best = comparison.passages[0]
        theirs = [
            t for t in self._context.passages[best].reading.tokens if t not in FUNCTION_TOKENS
        ]
        known = self._context.terms_of(best)
        suspects = {term for term in comparison.terms if term not in known or term in spans}
        if not suspects:
            return
        slots: dict[tuple[int, str, str], set[str]] = {}
        for term, places in _places(theirs):
            for place in places:
                slots.setdefault(place, set()).add(term)
        for term, places in _places(comparison.terms):
            if term not in suspects:
                continue
            if term in known or term not in spans:
                places = [p for p in places if (p[1] and p[2]) or (p[0] == 0 and term not in known)]
            filled = set().union(*(slots.get(p, ()) for p in places if p[1] or p[2]))
            is_value = term[0] in "#@"
            others = {t for t in filled if (t[0] in "#@") == is_value}
            if term not in known:
                others.difference_update(comparison.terms)
            if not others or term in filled or (is_value and term in known and term not in theirs):
                continue
            if term in spans:
                comparison.count("swapped_values" if is_value else "swapped_names")
                kind = "unsupported_number" if is_value else "unsupported_name"
                comparison.found(kind, best, spans[term])
            else:
                comparison.count("swapped_words")
                nearness = self._lexicon.nearness([term], others).get(term, 0.0)
                comparison.raise_to("swap_distance", 1 - nearness)

    def _polarity(self, comparison: Comparison, ours: Negation) -> None:
        context, best = self._context, comparison.passages[0]
        if (field := context.passages[best].field) and field.flag:
            return
        terms, known = set(comparison.terms), context.terms_of(best)
        overlap = self._overlap(comparison, best)
        # Of passages that match equally well, one that agrees settles it.
        equals = [
            i for i in comparison.passages[:3] if self._overlap(comparison, i) >= overlap * 0.9
        ]
        negations = [negation_of(context.passages[i].reading.tokens) for i in equals]
        theirs = negations[0]
        opposed = [
            (term, other)
            for term in terms.difference(*map(context.terms_of, equals))
            for other in (opposites_of(term) & known) - terms
        ]
        if any((term in ours.scope) == (other in theirs.scope) for term, other in opposed):
            comparison.raise_to("opposite", overlap)
            comparison.found("contradicted_claim", best)
        elif opposed:
            return  # "not open" for "closed"
        shared = terms & known
        if ours.scope & shared and not any(n.scope & shared for n in negations):
            comparison.raise_to("negation_added", overlap)
            comparison.raise_to("negation_added_head", overlap * bool(ours.heads & shared))
            comparison.found("contradicted_claim", best)
        elif not ours.scope & shared and all(n.scope & shared for n in negations):
            comparison.raise_to(
                "negation_dropped", overlap * len(theirs.scope & shared) / len(theirs.scope)
            )
            if theirs.heads & shared:
                comparison.raise_to("negation_dropped_head", overlap)
                comparison.found("contradicted_claim", best)

    def _fields(self, comparison: Comparison, negation: Negation) -> None:
        terms = set(comparison.terms)
        for term in dict.fromkeys(comparison.terms):
            denied = term in negation.scope
            if not (flags := self._flags.get(term)):
                flags = next(
                    (
                        self._flags[t]
                        for t in (term[2:],)
                        if term[:2] in ("un", "in") and t in self._flags
                    ),
                    None,
                )
                denied = not denied or term in negation.scope
                if not flags:
                    continue
            fits = {flag: len(flag.qualifiers & terms) for flag in flags[: _MOST_HOLDERS * 10]}
            meant = [flag for flag, fit in fits.items() if fit == max(fits.values())]
            if any(flag.state == ("no" if denied else "yes") for flag in meant):
                comparison.count("fields_right")
                continue
            flag = meant[0]
            fault = "field_unknown" if flag.state == "unknown" else "field_wrong"
            # The same word in prose may be what the claim rests on.
            in_prose = len(self._context.postings.get(term, ())) > len(flags)
            comparison.count(f"{fault}_but_in_prose" if in_prose else fault)
            comparison.count("field_denied", denied)
            comparison.raise_to("field_fit", fits[flag])
            kind = "unsupported_field" if flag.state == "unknown" else "contradicted_field"
            comparison.found(kind, flag.passage)


def _places(terms: list[str]) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    """Each term with its two neighbours around it (0), before it (-1) and after it (1)."""
    padded = _EDGE + terms + _EDGE
    for a, b, term, c, d in zip(*(padded[n:] for n in range(5)), strict=False):
        yield term, [(0, b, c), (-1, a, b), (1, c, d)]
