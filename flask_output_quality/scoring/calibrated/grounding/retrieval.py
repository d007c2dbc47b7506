"""Finds each claim's passages and records."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.calibrated.cues import starts_of
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.values import Value, is_value
from flask_output_quality.scoring.text.values.dates import WEEK
from flask_output_quality.scoring.text.values.units import UNITS
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .claims import Statement
from .lexicon import lexicon
from .source import ROOT_LETTERS, Part, Source, Text

_HITS, _HOLDERS = 8, 12
# Bounds the memory of one array operation.
_CLAIMS_AT_ONCE = 16
_UNIT_TERMS = stems_of(" ".join(UNITS))
_QUESTION_TERMS = 5
# What a term counts for when it is only in the claim's headings, or in the question.
_IN_SCOPE, _IN_QUESTION, _ANSWERS_QUESTION = 0.5, 0.2, 0.9
# No value's fit comes to more than this share of its sentence's score.
_MOST_FIT = 0.55

Query = dict[str, float]


class Hit(NamedTuple):
    passage: Passage
    part: Part
    text: Text
    # Its place among all the source's passages.
    place: int
    # It is a question of the user's, which supports nothing.
    is_asked: bool

    @property
    def span(self) -> Span | None:
        return self.part.span(self.passage.start, self.passage.end)

    def span_of(self, clause: Clause) -> Span | None:
        return self.part.span(clause.start, clause.end)


class Slot:
    """A value of the source in its place. `shared` are the claim's terms that its passage has."""

    __slots__ = ("_shared", "_ties", "clause", "hit", "value")

    def __init__(self, value: Value, clause: Clause, hit: Hit, shared: Sequence[str] = ()) -> None:
        self.value, self.clause, self.hit, self._shared = value, clause, hit, shared
        self._ties: dict[str, float] | None = None

    @property
    def ties(self) -> dict[str, float]:
        """How closely each of the claim's terms is tied to it, up to 1."""
        if self._ties is None:
            self._ties = _ties(self.hit.passage, self.clause, self._shared)
        return self._ties

    def fit(self, subject: Mapping[str, float]) -> float:
        return sum([subject.get(term, 0.0) * tie for term, tie in self.ties.items()])


class Index:
    """The passages of a source, by the terms that one reply needs.

    A set of passages is an integer, with a bit for each place.
    """

    def __init__(self, source: Source, wanted: set[str]) -> None:
        self.source = source
        self.size = 0
        #: The passages that have a term, and those that have it or stand under it.
        self.having, self.under = dict.fromkeys(wanted, 0), dict.fromkeys(wanted, 0)
        self.stated = set(source.skim.terms)
        self._places: list[tuple[Part, Text, int]] = []
        self._hits: dict[int, Hit] = {}
        for part, text in source.texts:
            present = text.under.keys() & wanted
            for term in present:
                self.having[term] |= text.having.get(term, 0) << self.size
                self.under[term] |= text.under[term] << self.size
            self.stated |= present if part.is_own else present - text.asked
            self._places += [(part, text, self.size)] * len(text.passages)
            self.size += len(text.passages)
        self.rarities = dict(zip(wanted, map(lexicon().rarity, wanted), strict=True))
        # A passage counts twice under its own terms, and once under those of its scope.
        self.counts = {t: self.having[t].bit_count() + self.under[t].bit_count() for t in wanted}
        places = 2 * (self.size + 1)
        self.weights = {
            term: (0.3 + self.rarities[term]) * math.log1p(places / (count if count > 2 else 2))
            for term, count in self.counts.items()
        }

    def hit(self, place: int) -> Hit:
        if place not in self._hits:
            part, text, first = self._places[place]
            is_asked = text.is_question[place - first] and not part.is_own
            self._hits[place] = Hit(text.passages[place - first], part, text, place, is_asked)
        return self._hits[place]

    @cached_property
    def rooted(self) -> set[str]:
        """Terms that the source lacks, but that begin as one of its does: Singaporean."""
        long = [t for t in self.under.keys() - self.stated if len(t) >= ROOT_LETTERS]
        roots = {term[:ROOT_LETTERS] for term in long}
        found = set[str]().union(*[roots & text.roots for _, text in self.source.texts if roots])
        return {term for term in long if term[:ROOT_LETTERS] in found}

    @cached_property
    def last_with_values(self) -> list[Hit]:
        hits = map(self.hit, range(self.size - 1, max(-1, self.size - 200), -1))
        return list(islice((hit for hit in hits if hit.passage.values), _HITS))

    @cached_property
    def today(self) -> list[Slot]:
        """The dates with which the system's text opens."""
        hits = [
            hit for hit in map(self.hit, range(min(self.size, 40))) if hit.part.role == "system"
        ]
        clauses = [(c, hit) for hit in hits if hit.passage.values for c in hit.passage.clauses]
        return [Slot(v, c, hit) for c, hit in clauses for v in c.values if v.kind == "date"][:1]

    def search(self, queries: Sequence[Query]) -> Iterator[tuple[NDArray[np.float64], list[Hit]]]:
        """For each query, the score of every passage, and the best of those that match at all."""
        for first in range(0, len(queries), _CLAIMS_AT_ONCE):
            scores = self._scores(queries[first : first + _CLAIMS_AT_ONCE])
            # Of passages that match equally well, the earlier comes first.
            best = (-scores).argsort(kind="stable")[:, :_HITS].tolist()
            for row, places in zip(scores, best, strict=True):
                yield row, [self.hit(place) for place in places if row.item(place)]

    def _scores(self, queries: Sequence[Query]) -> NDArray[np.float64]:
        found = [[term for term in query if self.under[term]] or [""] for query in queries]
        terms, width = list(chain.from_iterable(found)), self.size // 8 + 1
        weights = [q.get(term, 0.0) for q, own in zip(queries, found, strict=True) for term in own]
        sets = [each.get(term, 0) for each in (self.having, self.under) for term in terms]
        packed = np.frombuffer(b"".join([each.to_bytes(width, "little") for each in sets]), "u1")
        bits = np.unpackbits(packed.reshape(2, -1, width), 2, self.size, "little")
        products = (bits[0] + bits[1]) * np.array(weights)[:, None]
        # Rounded, so that the order of adding cannot decide between equal passages.
        scores: NDArray[np.float64] = np.add.reduceat(products, starts_of(found)).round(6)
        return scores


def find_matches(statements: Sequence[Statement], index: Index, asked: set[str]) -> list["Match"]:
    matches, named = [], list[str]()
    for statement in statements:
        ids = [value.keys[0] for value in statement.passage.values if value.kind == "id"]
        # "It ships on Friday" is about the order that was named last.
        matches.append(Match(statement, index, asked, () if ids or statement.lead >= 0 else named))
        named = ids or named
    for match, found in zip(matches, index.search([each.query for each in matches]), strict=True):
        index.source.deadline.check()
        match.set_beside(*found)
    return matches


class Match:
    """One statement of a reply, beside the passages that bear on it."""

    def __init__(
        self, statement: Statement, index: Index, asked: set[str], before: Collection[str]
    ) -> None:
        """`before` are the ids that the reply named last."""
        self.statement, self.claim, self.index = statement, statement.passage, index
        self.asked = asked
        claim, weights = self.claim, index.weights
        self.terms = [token for token in claim.tokens if token not in FUNCTION_TOKENS]
        self.words = [t for t in self.terms if not is_value(t)] if claim.values else self.terms
        if claim.text.startswith('"'):  # the keys and units of JSON are its schema's words
            own = _UNIT_TERMS.union(*[field.key or () for field in claim.clauses])
            self.words = [word for word in self.words if word in index.stated or word not in own]
        known_words = sum(map(index.stated.__contains__, self.words))
        # "340 litres." is about what was asked. A long question must not outweigh the claim.
        is_fragment = not claim.scope and known_words <= bool(claim.values)
        for_question = _ANSWERS_QUESTION if is_fragment else _IN_QUESTION
        for_question *= min(1, _QUESTION_TERMS / (len(asked) or 1))
        self.query = {term: for_question * weights[term] for term in asked}
        self.query |= {term: _IN_SCOPE * weights[term] for term in (*claim.scope, *before)}
        dates = [part for value in claim.values if value.kind == "date" for part in value.parts]
        self.query |= {term: weights[term] / 3 for term in dates}
        self.query |= {day: weights[day] for day in WEEK if day in claim.terms and day not in dates}
        #: Of each of its own terms.
        self.weights = {term: weights[term] for term in self.terms}
        self.query |= self.weights
        self._fits: dict[int, float] = {}
        self._slots: dict[int, list[Slot]] = {}

    def set_beside(self, scores: NDArray[np.float64], ranked: list[Hit]) -> None:
        self._scores, self._ranked = scores, ranked
        self.hits = [hit for hit in ranked if not hit.is_asked]
        #: How well the best passage fits.
        self.best_fit = self.fit(self.hits[0]) if self.hits else 0.0
        self.is_copy = bool(self.hits) and _is_copy(self.claim, self.hits[0].passage)

    def holders(self, term: str) -> list[Hit]:
        """The best few passages that have a term."""
        places = _places_in(self.index.having.get(term, 0))
        places.sort(key=self._scores.item, reverse=True)
        return list(map(self.index.hit, places[:_HOLDERS]))

    def fit(self, hit: Hit) -> float:
        """The weighted share of the claim's terms that a passage has."""
        if hit.place not in self._fits:
            self._fits[hit.place] = _share(self.weights, hit.passage)
        return self._fits[hit.place]

    def fit_without(self, hit: Hit, terms: Collection[str]) -> float:
        return _share({t: w for t, w in self.weights.items() if t not in terms}, hit.passage)

    def slots_of(self, hit: Hit) -> list[Slot]:
        if hit.place not in self._slots:
            passage = hit.passage
            shared = sorted([t for t in self.query if t in passage.terms or t in passage.scope])
            self._slots[hit.place] = [
                Slot(value, clause, hit, shared)
                for clause in (passage.clauses if passage.values else ())
                for value in clause.values
            ]
        return self._slots[hit.place]

    @cached_property
    def slots(self) -> list[Slot]:
        """The values in its best passages, and where those are few, in the source's last."""
        hits = {hit.place: hit for hit in self._ranked if hit.passage.values}
        for hit in self.index.last_with_values[: _HITS - len(hits)]:
            hits.setdefault(hit.place, hit)
        return list(chain.from_iterable(map(self.slots_of, hits.values())))

    def slots_to_rival(self, fit: float) -> list[Slot]:
        """Those of its best records, and of the sentences that might fit better than this."""
        most = [(hit, _MOST_FIT * self._scores.item(hit.place)) for hit in self._ranked]
        hits = [h for h, bound in most if h.passage.values and (bound > fit or not h.passage.text)]
        return list(chain.from_iterable(map(self.slots_of, hits)))

    def subject_of(self, clause: Clause) -> dict[str, float]:
        """What one clause of the claim is about."""
        subject = self.query.copy()
        for term in (self.claim.terms - clause.terms) & subject.keys():
            subject[term] /= 2.5
        return subject

    def span(self, clause: Clause | None = None, value: Value | None = None) -> Span:
        """Where the reply has the claim, or a value of it."""
        if clause and value and not self.statement.is_answer:
            return clause.offset + value.start, clause.offset + value.end
        return self.claim.start, self.claim.end


def _places_in(passages: int) -> list[int]:
    places = []
    while passages:
        places.append(place := passages.bit_length() - 1)
        passages ^= 1 << place
    return places[::-1]


def _share(weights: Mapping[str, float], passage: Passage) -> float:
    own, scope = passage.terms, passage.scope
    found = sum([weight for term, weight in weights.items() if term in own or term in scope])
    return found and found / sum(weights.values())


def _ties(passage: Passage, clause: Clause, shared: Sequence[str]) -> dict[str, float]:
    # A record's other values say which one it is, and its other keys say little.
    nearby = 0.2
    if passage.text:
        # "and 915 in 2022" goes on from before.
        goes_on = all(t in FUNCTION_TOKENS or t in WEEK or is_value(t) for t in clause.tokens)
        nearby = 0.85 if goes_on else 0.4
        if any(map(_is_time, shared)) and any(map(_is_time, clause.terms)):
            # It has a day or year of its own.
            shared = [term for term in shared if term in clause.terms or not _is_time(term)]
    ties = {}
    for term in shared:
        if term in clause.terms:
            ties[term] = 1.0
        else:
            ties[term] = 0.9 if term in passage.about else nearby if term in passage.terms else 0.7
    return ties


def _is_copy(claim: Passage, passage: Passage) -> bool:
    """Word for word, and under the same headings."""
    tokens = claim.tokens
    if not passage.text and not any(field.key for field in passage.clauses):
        # A block from the middle of a long table has no headings.
        tokens = [
            token for field in claim.clauses for token in field.tokens[len(field.key or ()) :]
        ]
    if tokens != passage.tokens or not claim.scope <= passage.scope:
        return False
    return [value.unit for value in claim.values] == [value.unit for value in passage.values]


def _is_time(term: str) -> bool:
    return term in WEEK or (len(term) == 5 and term.startswith(("#19", "#20")))
