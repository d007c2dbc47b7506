"""Finds each claim's passages and records."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.values import Value, is_value
from flask_output_quality.scoring.text.values.dates import WEEK
from flask_output_quality.scoring.text.values.units import UNITS
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .claims import Statement
from .lexicon import lexicon
from .source import Part, Source, Text

_HITS, _SORTED_AT_ONCE = 8, 100
_HOLDERS = 3
_UNIT_TERMS = stems_of(" ".join(UNITS))
_QUESTION_TERMS = 5
_NOWHERE = np.zeros(0, np.intp)
# What a term counts for when it is only in the claim's headings, or in the question.
_IN_SCOPE, _IN_QUESTION, _ANSWERS_QUESTION = 0.5, 0.2, 0.9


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


class Slot(NamedTuple):
    """A value of the source in its place."""

    value: Value
    clause: Clause
    hit: Hit
    # How closely each of the claim's terms is tied to it, up to 1.
    ties: Mapping[str, float]

    def fit(self, subject: Mapping[str, float]) -> float:
        return sum([subject.get(term, 0.0) * tie for term, tie in self.ties.items()])


class Index:
    """The passages of a source, by the terms that one reply needs."""

    def __init__(self, source: Source, wanted: set[str]) -> None:
        self.source = source
        self.size = 0
        self._places: list[tuple[Part, Text, int]] = []
        postings: dict[str, list[int]] = defaultdict(list)
        self.stated = set(source.glimpsed)
        for part, text in source.texts:
            present = wanted & text.index.keys()
            for term in present:
                postings[term] += [self.size + at for at in text.index[term]]
            self.stated |= present if part.is_own else present - text.asked
            self._places += [(part, text, self.size)] * len(text.passages)
            self.size += len(text.passages)
        self.postings = {term: np.array(places) for term, places in postings.items()}
        rarity = lexicon().rarity
        self.weights = {
            term: (0.3 + rarity(term))
            * math.log(1 + 2 * (self.size + 1) / max(2, len(self.postings.get(term, ()))))
            for term in wanted
        }

    def hit(self, index: int) -> Hit:
        part, text, first = self._places[index]
        is_asked = text.is_question[index - first] and not part.is_own
        return Hit(text.passages[index - first], part, text, index, is_asked)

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
        return [Slot(v, c, hit, {}) for c, hit in clauses for v in c.values if v.kind == "date"][:1]

    def scores(self, query: Mapping[str, float]) -> NDArray[np.float64]:
        terms = [term for term in query if term in self.postings]
        if not terms:
            return np.zeros(0)
        lists = [self.postings[term] for term in terms]
        weights = np.array([query[term] for term in terms]).repeat(list(map(len, lists)))
        places = np.concatenate(lists)
        # Rounded, so that the order of adding cannot decide between equal passages.
        return np.bincount(places, weights, self.size).astype(np.float64).round(6)


class Match:
    """One statement of a reply, beside the passages that bear on it."""

    def __init__(
        self, statement: Statement, index: Index, asked: set[str], before: Iterable[str]
    ) -> None:
        """`before` are the ids and dates that the reply named last."""
        self.statement, self.claim, self.index = statement, statement.passage, index
        self.asked = asked
        claim, weights = self.claim, index.weights
        self.terms = [token for token in claim.tokens if token not in FUNCTION_TOKENS]
        self.words = [term for term in self.terms if not is_value(term)]
        if claim.text.startswith('"'):  # the keys and units of JSON are its schema's words
            own = _UNIT_TERMS.union(*[field.key or () for field in claim.clauses])
            self.words = [word for word in self.words if word in index.stated or word not in own]
        known_words = sum(word in index.stated for word in self.words)
        # "340 litres." is about what was asked. A long question must not outweigh the claim.
        is_fragment = not claim.scope and known_words <= bool(claim.values)
        for_question = _ANSWERS_QUESTION if is_fragment else _IN_QUESTION
        for_question *= min(1, _QUESTION_TERMS / (len(asked) or 1))
        #: What the claim is about, beside its own words.
        self.setting = {term: for_question * weights[term] for term in asked}
        self.setting |= {term: _IN_SCOPE * weights[term] for term in (*claim.scope, *before)}
        dates = [part for value in claim.values if value.kind == "date" for part in value.parts]
        self.query = self.setting | {term: weights[term] / 3 for term in dates}
        self.query |= {day: weights[day] for day in WEEK if day in claim.terms and day not in dates}
        self._weights = [(term, weights[term]) for term in dict.fromkeys(self.terms)]
        self.query.update(self._weights)
        self._scores = index.scores(self.query)
        self._ranked = self._best(np.flatnonzero(self._scores), _HITS)
        self.hits = [hit for hit in self._ranked if not hit.is_asked]
        #: How well the best passage fits.
        self.best_fit = self.fit(self.hits[0]) if self.hits else 0.0
        self.is_copy = bool(self.hits) and _is_copy(claim, self.hits[0].passage)
        self._slots: dict[int, list[Slot]] = {}

    def _best(self, places: Iterable[int], count: int) -> list[Hit]:
        """Of passages that match equally well, the earlier comes first."""
        if not len(self._scores):
            return []
        among = np.asarray(places, np.intp)
        if len(among) > _SORTED_AT_ONCE:
            scores = self._scores[among]
            among = among[scores >= np.partition(scores, -count)[-count]]
        order = np.argsort(-self._scores[among], kind="stable")[:count]
        return list(map(self.index.hit, among[order].tolist()))

    def holders(self, term: str) -> list[Hit]:
        """The best few passages that have a term."""
        places = list(dict.fromkeys(self.index.postings.get(term, _NOWHERE).tolist()))
        best = self._best(places, 4 * _HOLDERS) or map(self.index.hit, places[: 4 * _HOLDERS])
        return [hit for hit in best if term in hit.passage.terms]

    def fit(self, hit: Hit, but: Collection[str] = ()) -> float:
        """The weighted share of the claim's terms that a passage has."""
        own, scope = hit.passage.terms, hit.passage.scope
        weights = [pair for pair in self._weights if pair[0] not in but] if but else self._weights
        found = sum([weight for term, weight in weights if term in own or term in scope])
        return found and found / sum([weight for _, weight in weights])

    def slots_of(self, hit: Hit) -> list[Slot]:
        if hit.place not in self._slots:
            self._slots[hit.place] = [
                Slot(value, clause, hit, ties)
                for clause, ties in self._ties(hit.passage)
                for value in clause.values
            ]
        return self._slots[hit.place]

    @cached_property
    def slots(self) -> list[Slot]:
        """The values in its best passages, and where those are few, in the source's last."""
        hits = {hit.place: hit for hit in self._ranked if hit.passage.values}
        for hit in self.index.last_with_values[: _HITS - len(hits)]:
            hits.setdefault(hit.place, hit)
        return [slot for hit in hits.values() for slot in self.slots_of(hit)]

    def _ties(self, passage: Passage) -> Iterable[tuple[Clause, dict[str, float]]]:
        if not passage.values:
            return
        wanted = self.query.keys()
        shared = sorted(wanted & passage.terms)
        # A record's other values say which one it is, and its other keys say little.
        around = dict.fromkeys(sorted(wanted & passage.scope), 0.7)
        around |= dict.fromkeys(shared, 0.4 if passage.text else 0.2)
        around |= dict.fromkeys(sorted(wanted & passage.about), 0.9)
        for clause in [clause for clause in passage.clauses if clause.values]:
            ties = around
            if passage.text and all(
                t in FUNCTION_TOKENS or t in WEEK or is_value(t) for t in clause.tokens
            ):
                ties = around | dict.fromkeys(shared, 0.85)  # "and 915 in 2022" goes on from before
            if passage.text and any(map(_is_time, clause.terms)):  # it has a day or year of its own
                ties = {term: tie for term, tie in ties.items() if not _is_time(term)}
            yield clause, ties | {term: 1.0 for term in shared if term in clause.terms}

    def subject_of(self, clause: Clause) -> dict[str, float]:
        """What one clause of the claim is about."""
        return {
            term: weight if term in clause.terms or term not in self.claim.terms else weight / 2.5
            for term, weight in self.query.items()
        }

    def span(self, clause: Clause | None = None, value: Value | None = None) -> Span:
        """Where the reply has the claim, or a value of it."""
        if clause and value and not self.statement.is_answer:
            return clause.offset + value.start, clause.offset + value.end
        return self.claim.start, self.claim.end


def _is_copy(claim: Passage, passage: Passage) -> bool:
    """Word for word, and under the same headings."""
    tokens = claim.tokens
    if not passage.text and not any(field.key for field in passage.clauses):
        # A block from the middle of a long table has no headings.
        tokens = [
            token for field in claim.clauses for token in field.tokens[len(field.key or ()) :]
        ]
    units = [[value.unit for value in each.values] for each in (claim, passage)]
    return tokens == passage.tokens and units[0] == units[1] and claim.scope <= passage.scope


def _is_time(term: str) -> bool:
    return term in WEEK or (len(term) == 5 and term.startswith(("#19", "#20")))
