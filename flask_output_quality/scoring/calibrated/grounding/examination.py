"""Compares each claim of a reply with the context, and describes the result in numbers."""

from itertools import groupby, pairwise

from ...result import Sample
from .claims import Claim, find_claims
from .comparison import Comparison
from .conflicts import Conflicts
from .lexicon import Lexicon
from .passages import Context
from .reading import read
from .schedule import DAY_TERMS
from .sentences import LONGEST_SENTENCE, is_question, split_sentences
from .value_support import Support, ValueSupport
from .words import FUNCTION_TOKENS, stems_of

_FIRST_PERSON = stems_of("i me my")
_FRAGMENT_TERMS = 3


class Examination:
    def __init__(self, sample: Sample, lexicon: Lexicon) -> None:
        self.context = context = Context(sample.premise, sample.deadline)
        self._lexicon = lexicon
        self._conflicts = Conflicts(context, lexicon)
        self._question = _last_question(sample.question)
        self._asked = self._question.union(*(p.reading.terms() for p in context.questions))
        self._asked.update(DAY_TERMS[day] for day in self._conflicts.schedule.times)
        self._values = ValueSupport(context, self._asked)
        self.comparisons = [self._compare(c) for c in find_claims(sample.response, sample.deadline)]
        novel = {term for comparison in self.comparisons for term in comparison.novel}
        nearness = lexicon.nearness(novel, context.postings)
        for comparison in self.comparisons:
            sample.deadline.check()
            self._measure_novelty(comparison, nearness)
            self._measure_overlap(comparison)
        self._relate_claims()

    def _compare(self, claim: Claim) -> Comparison:
        context = self.context
        values = [(value, *self._values.find(value, claim.text)) for value in claim.reading.values]
        keys = {value.keys[0]: key for value, _, key in values}
        tokens = [keys.get(t, t) for t in claim.reading.tokens] if keys else claim.reading.tokens
        terms = [token for token in tokens if token not in FUNCTION_TOKENS]
        weights = context.rarity(terms)
        novel = [term for term in terms if term not in weights and term not in self._asked]
        if len(terms) <= _FRAGMENT_TERMS:  # "340 litres." is about whatever was asked
            weights = context.rarity(sorted(self._question)) | weights
        comparison = Comparison(claim, tokens, terms, weights, context.search(weights), novel)
        nearby = [context.passages[i] for i in comparison.passages[:3]] + context.questions[-1:]
        for at, (value, support, key) in enumerate(values):
            if support == Support.MISSING and self._values.is_calculated(value, nearby):
                values[at] = (value, Support.WORKED_OUT, key)
        self._conflicts.look(comparison, values)
        return comparison

    def _measure_novelty(self, comparison: Comparison, nearness: dict[str, float]) -> None:
        """Words that the context lacks, less far as something in it means nearly the same."""
        terms, novel, rarity = comparison.terms, comparison.novel, self._lexicon.rarity
        total = sum(rarity.get(term, 1.0) for term in terms)
        distances = [rarity.get(term, 1.0) * (1 - nearness.get(term, 0.0)) for term in novel]
        is_novel = set(novel).__contains__
        nearby = set().union(*map(self.context.terms_of, comparison.passages[:3]))
        away = [term for term in terms if term not in nearby]
        close_by = self._lexicon.nearness(away, nearby)
        drift = [rarity.get(term, 1.0) * (1 - close_by.get(term, 0.0)) for term in away]
        comparison.features |= {
            "terms": len(terms),
            "novel_terms": len(novel),
            "novel_share": len(novel) / len(terms),
            "asked_share": sum(t not in comparison.weights for t in terms) / len(terms)
            - len(novel) / len(terms),
            "distance": sum(distances),
            "distance_share": sum(distances) / total,
            "farthest": max(distances, default=0.0),
            "drift": sum(drift),
            "drift_share": sum(drift) / total,
            "novel_run": max(
                (len(list(run)) for new, run in groupby(terms, is_novel) if new), default=0
            ),
            "first_person": not _FIRST_PERSON.isdisjoint(comparison.tokens),
        }

    def _measure_overlap(self, comparison: Comparison) -> None:
        """Do the claim's known words stand together in the context, or are they scattered?"""
        context, terms, tokens = self.context, comparison.terms, comparison.tokens
        held = [context.terms_of(index) for index in comparison.passages]
        pairs = set(pairwise(tokens))
        unseen = pairs.difference(
            *(pairwise(context.passages[i].reading.tokens) for i in comparison.passages[:6])
        )
        known_pairs = [
            (a, b)
            for a, b in pairwise(terms)
            if a in comparison.weights and b in comparison.weights
        ]
        apart = sum(not any(a in found and b in found for found in held) for a, b in known_pairs)
        comparison.features |= {
            "best_cover": sum(term in held[0] for term in terms) / len(terms) if held else 0.0,
            "best_used": len(held[0].intersection(terms)) / len(held[0]) if held else 0.0,
            "unseen_pairs": len(unseen),
            "unseen_pair_share": len(unseen) / (len(pairs) or 1),
            "pairs_apart": apart,
            "pairs_apart_share": apart / (len(known_pairs) or 1),
            "context_terms": len(context.postings),
            "field_share": sum(bool(context.passages[i].field) for i in comparison.passages[:3])
            / 3,
        }

    def _relate_claims(self) -> None:
        """Inventions come in runs."""
        shares = [comparison.features["distance_share"] for comparison in self.comparisons]
        mean = sum(shares) / (len(shares) or 1)
        for at, comparison in enumerate(self.comparisons):
            neighbours = shares[max(0, at - 1) : at + 2]
            comparison.features |= {
                "reply_distance": mean,
                "neighbour_distance": sum(neighbours) / len(neighbours),
                "claims": len(shares),
                "position": (at + 0.5) / len(shares),
            }


def _last_question(question: str) -> set[str]:
    start = max(0, len(question) - LONGEST_SENTENCE)
    sentences = [question[a:b] for a, b in split_sentences(question, start, len(question))]
    return next((read(text).terms() for text in reversed(sentences) if is_question(text)), set())
