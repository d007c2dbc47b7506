"""Sets each claim of a reply beside the context, and runs the checks on it."""

from functools import cached_property
from itertools import chain

from ...cache import TextCache
from ...result import Sample
from ...text.sentences import LONGEST_SENTENCE, is_question, split_sentences
from ...text.words import FUNCTION_TOKENS
from .comparison import Comparison, Support
from .faults.absences import reports_absence, searched_in_vain
from .faults.exceptions import check_exceptions
from .faults.failures import FailureCheck
from .faults.flags import FlagCheck
from .faults.names import NameCheck
from .faults.overstatements import check_all
from .faults.polarity import OPPOSITES, negation_of
from .faults.reversals import check_reversals
from .faults.support import ValueSupport
from .faults.swaps import Swaps, find_swaps
from .faults.values import ValueCheck
from .lexicon import Lexicon
from .reading import read
from .reply.claim import Claim, Role
from .source.context import Context
from .source.reader import read_text
from .source.skimming import LONGEST_WHOLE_TURN
from .values import is_value

_FRAGMENT_TOKENS = 3
_ROOT_LETTERS = 7
_LAST_TOOL_CALLS = 12


class Examination:
    """Of one reply. Its values are checked at once, since that holds in any language."""

    def __init__(
        self, sample: Sample, claims: list[Claim], lexicon: Lexicon, cache: TextCache
    ) -> None:
        self._sample = sample
        self._lexicon = lexicon
        self._cache = cache
        question = last_question(sample.question)
        self._asked = read(question).terms()
        self._reply_tokens = set(chain.from_iterable(claim.tokens for claim in claims))
        wanted = (self._reply_tokens - FUNCTION_TOKENS) | self._asked
        wanted.update(*[OPPOSITES[term] for term in wanted & OPPOSITES.keys()])
        for claim in claims:
            wanted.update(*[(*value.keys, *value.parts) for value in claim.values])
        texts = [question, *[claim.text for claim in claims]]
        self.context = Context(sample, texts, wanted, cache)
        # Neither supported nor invented: what was asked, and what the model told its tools.
        self._mentioned = self._asked.union(
            *[passage.terms for _, passage in self.context.questions], *_tool_calls(sample, cache)
        )
        self._support = ValueSupport(self.context, self._mentioned, self._reply_tokens)
        self._names = NameCheck(self.context, lexicon)
        self.comparisons = list(map(self._compare, claims))
        self._swaps = list(map(find_swaps, self.comparisons))
        self._check_values()

    def check_statements(self) -> None:
        """The checks that read English."""
        flags = FlagCheck(self.context)
        missing = searched_in_vain(self._sample, self._cache)
        failures = FailureCheck(self._sample, self._asked, self._reply_tokens)
        for comparison, swaps in zip(self.comparisons, self._swaps, strict=True):
            self._sample.deadline.check()
            failures.check(comparison)
            if comparison.claim.role is Role.ASIDE:
                continue
            negation = negation_of(comparison.tokens)
            if reports_absence(comparison, negation, missing):
                comparison.confirm()
                continue
            comparison.features["negations"] = len(negation.heads)
            if comparison.novel:
                self._names.drop_abbreviated(comparison)
            self._names.check(comparison, swaps)
            self._measure_swaps(comparison, swaps)
            flags.check(comparison, negation)
            check_reversals(comparison, negation)
            check_all(comparison, negation)
            check_exceptions(comparison, negation, self._asked, self._sample.response)
            only_asked = self._asked.intersection(comparison.terms) - self.context.terms
            comparison.features["only_asked_share"] = len(only_asked) / len(comparison.terms)

    def forgive_spelled_numbers(self) -> None:
        """A context in another language may have them in words that we cannot read."""
        for comparison in self.comparisons:
            spelled = [
                comparison.in_reply((value.start, value.end))
                for value, support, _ in comparison.values
                if value.spelled and support is Support.MISSING
            ]
            comparison.findings = [f for f in comparison.findings if f.in_reply not in spelled]

    def _compare(self, claim: Claim) -> Comparison:
        self._sample.deadline.check()
        context = self.context
        values = [self._support.find(value, claim) for value in claim.values]
        keys = {value.keys[0]: key for value, _, key in values if key != value.keys[0]}
        tokens = [keys.get(token, token) for token in claim.tokens] if keys else claim.tokens
        terms = [token for token in tokens if token not in FUNCTION_TOKENS]
        weights = context.weigh(terms)
        is_fragment = len(tokens) <= _FRAGMENT_TOKENS or all(map(is_value, weights))
        if (
            is_fragment and values + terms and not claim.scope
        ):  # "340 litres." is about what was asked
            weights = context.weigh(sorted(self._asked)) | weights
        comparison = Comparison(claim, context, values, tokens, terms, weights)
        explained = {key for _, support, key in values if support is Support.ROUGHLY}
        comparison.novel = [
            term
            for term in terms
            if term not in context.terms
            and term not in self._mentioned
            and term not in explained
            and not self._has_root(term)
        ]
        return comparison

    def _has_root(self, term: str) -> bool:
        """Does the context have Singapore for Singaporean, or ID for IDs?"""
        if term[-1] == "s" and term[:-1] in self.context.terms:
            return True
        return len(term) >= _ROOT_LETTERS and term[:_ROOT_LETTERS] in self._roots and term.isalpha()

    @cached_property
    def _roots(self) -> set[str]:
        return {term[:_ROOT_LETTERS] for term in self.context.terms}

    def _check_values(self) -> None:
        check = ValueCheck(self._sample, self.context, self._support, self._asked, self._cache)
        for comparison in self.comparisons:
            check.note_operands(comparison)
        for comparison, swaps in zip(self.comparisons, self._swaps, strict=True):
            self._sample.deadline.check()
            if comparison.values:
                check.check(comparison, swaps)
            if comparison.novel:
                self._names.check_codes(comparison)

    def _measure_swaps(self, comparison: Comparison, swaps: Swaps) -> None:
        """A new word in the place of one that means something else."""
        for term, (passage, others) in swaps.items():
            if term in comparison.novel and not is_value(term):
                nearness = self._lexicon.nearness([term], others).get(term, 0.0)
                comparison.raise_to("swap_distance", (1 - nearness) * comparison.overlap(passage))


def last_question(question: str) -> str:
    """The last sentence that asks, or else a short request as a whole."""
    start = max(0, len(question) - LONGEST_SENTENCE)
    sentences = [question[a:b] for a, b in split_sentences(question, start, len(question))]
    return next(filter(is_question, reversed(sentences)), "")


def _tool_calls(sample: Sample, cache: TextCache) -> list[frozenset[str]]:
    calls = [turn for turn in sample.turns if turn.role == "tool_call"][-_LAST_TOOL_CALLS:]
    texts = [f"{call.name or ''} {call.text[:LONGEST_WHOLE_TURN]}" for call in calls]
    return [cache.get(sample.org_id, text, read_text).terms for text in texts]
