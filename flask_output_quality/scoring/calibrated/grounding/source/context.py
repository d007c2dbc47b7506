"""What a prompt states, and the search for the passages that bear on a claim."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest

from ....cache import TextCache
from ....result import Sample
from ....text.sentences import Span
from ..values import Value
from .passage import Passage
from .reader import read_text
from .skimming import select

# A term in more passages than this says little about which one is meant.
_MOST_POSTINGS = 200
_CANDIDATES = 12
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 220, 720


class Context:
    """A passage is known by its index in `passages`."""

    def __init__(
        self, sample: Sample, wanted_texts: Sequence[str], wanted_terms: set[str], cache: TextCache
    ) -> None:
        """Only the wanted terms are indexed at once, which is far less work than all."""
        self.passages: list[Passage] = []
        self.questions: list[tuple[int, Passage]] = []
        self._starts: list[int] = []
        self.texts: list[str] = []
        spans, self.terms = select(sample, wanted_texts)
        postings = defaultdict(list)
        for start, end in spans:
            sample.deadline.check()
            self.texts.append(sample.premise[start:end])
            text = cache.get(sample.org_id, self.texts[-1], read_text)
            if present := wanted_terms & text.terms:
                for index, passage in enumerate(text.statements, len(self.passages)):
                    for term in present & passage.terms:
                        postings[term].append(index)
            self.passages += text.statements
            self._starts += [start] * len(text.statements)
            self.questions += [(start, question) for question in text.questions]
            self.terms |= text.terms
        self._postings = dict(postings)
        self._wanted_terms = wanted_terms
        self._other_postings: dict[str, list[int]] | None = None

    def holders(self, term: str) -> Sequence[int]:
        """The passages that have a term, in order."""
        if term in self._wanted_terms or term not in self.terms:
            return self._postings.get(term, ())
        if self._other_postings is None:
            self._other_postings = defaultdict(list)
            for index, passage in enumerate(self.passages):
                for other in passage.terms:
                    self._other_postings[other].append(index)
        return self._other_postings.get(term, ())

    def span(self, index: int, value: Value | None = None) -> Span:
        """Where a passage stands in the premise, or a value of it, if that can be told."""
        return span_in_premise(self._starts[index], self.passages[index], value)

    def text_start(self, index: int) -> int:
        """Where the turn or document of a passage starts in the premise."""
        return self._starts[index]

    def is_flag(self, index: int) -> bool:
        field = self.passages[index].field
        return bool(field and field.flag)

    def weigh(self, terms: Iterable[str]) -> dict[str, float]:
        """Those of the terms that some passage has, each weighted by its rarity among them."""
        count, indexed = len(self.passages), self._postings.get
        return {
            term: math.log(1 + count / len(holders))
            for term in terms
            if term in self.terms and (holders := indexed(term) or self.holders(term))
        }

    def search(
        self, weights: dict[str, float], about: Iterable[str] = (), most: int = _CANDIDATES
    ) -> list[int]:
        """The passages that share most with the weighted terms, best first.

        Among fields, those come first whose records are `about` the same things.
        """
        scores: dict[int, float] = defaultdict(float)
        common = []
        for term, weight in weights.items():
            holders = self._postings.get(term) or self.holders(term)
            if len(holders) > _MOST_POSTINGS:
                common.append(term)
                continue
            for index in holders:
                scores[index] += weight
        if common:
            found: Sequence[int] = nlargest(_MOST_POSTINGS, scores, key=scores.__getitem__)
            found = found or self.holders(max(common, key=weights.__getitem__))[:_MOST_POSTINGS]
            scores = {
                index: scores[index] + sum(weights[t] for t in common if self._holds(index, t))
                for index in found
            }
        if subjects := set(about):
            for index in scores:
                if field := self.passages[index].field:
                    scores[index] += 0.3 * len(subjects & field.record.about)
        # Sorting is stable, so of passages that match equally well the earlier comes first.
        return sorted(sorted(scores), key=scores.__getitem__, reverse=True)[:most]

    def _holds(self, index: int, term: str) -> bool:
        holders = self.holders(term)
        return holders[bisect_right(holders, index) - 1] == index

    def excerpt(self, claim: str, weights: dict[str, float], candidates: list[int]) -> str:
        """A short premise for NLI: the passages that together cover most of a claim."""
        room = min(_LONGEST_EXCERPT, _SHORTEST_EXCERPT + 2 * len(claim))
        ranked = self._by_what_each_adds(weights, candidates)
        best = ranked[0] if ranked else 0
        chosen: dict[str, int] = {}
        for index in (*ranked, best, best - 1, best + 1):
            if 0 <= index < len(self.passages):
                text = self.passages[index].as_sentence()
                if text not in chosen and (not chosen or len(text) <= room):
                    chosen[text] = index
                    room -= len(text)
        return " ".join(sorted(chosen, key=chosen.__getitem__))

    def _by_what_each_adds(self, weights: dict[str, float], candidates: list[int]) -> list[int]:
        left, ranked = dict(weights), []
        shared = {at: sorted(self.passages[at].terms.intersection(left)) for at in candidates}
        while shared:
            ranked.append(max(shared, key=lambda index: sum(map(left.__getitem__, shared[index]))))
            for term in shared.pop(ranked[-1]):
                left[term] /= 5  # not to zero: a second passage may contradict the first
        return ranked


def span_in_premise(text_start: int, passage: Passage, value: Value | None = None) -> Span:
    start, end = text_start + passage.start, text_start + passage.end
    is_verbatim = len(passage.text) == end - start
    return (start + value.start, start + value.end) if value and is_verbatim else (start, end)
