"""Groundedness and hallucination, judged claim by claim against the whole context.

`reply` cuts the reply into claims, and `source` reads the prompt into passages. `examination` sets
each claim beside its passages and runs the exact checks of `faults` on it. Trees then weigh its
`wording`, and `verdicts` turns the doubts about all claims into the two scores.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import NDArray

from ...cache import NO_CACHE, TextCache
from ...result import Sample
from ...text.document import reply_of
from ...text.identify import ENGLISH
from ...text.vectors import read_arrays
from ...weights import check_features
from .comparison import SURE, Comparison, Finding, Support
from .examination import Examination, last_question
from .lexicon import Lexicon
from .other_languages import common_language, letter_logits, with_talk_aside
from .reply.claim import Role
from .reply.claims import bare_answer, find_claims
from .reply.speech import SpeechModel
from .source.code_work import is_work_on_code
from .trees import Trees
from .verdicts import CANNOT_TELL, Doubt, Grounding, doubt_of, not_judged, unverifiable, weigh
from .wording import FEATURES, measure_wording

__all__ = ["Grounding", "GroundingModel", "without_context"]

# The doubt about a claim whose wording is not judged, and in which no check has found a fault.
_NO_FAULT_FOUND = -4.0
_ANSWER_UNCHECKED = -1.0
# From here on, a passage is near enough to a claim to be said to conflict with it.
_SOME_FAULT = 0.3


@cache
def _packaged_weights() -> dict[str, NDArray[Any]]:
    return read_arrays(__name__, "weights.npz")


@cache
def _packaged_speech() -> SpeechModel:
    return SpeechModel(_packaged_weights())


def without_context(sample: Sample, reason: str = "no_context") -> Grounding:
    """The fillers and evidence for a reply that cannot be checked."""
    return unverifiable(find_claims(sample, _packaged_speech()), reason)


class GroundingModel:
    """Thread-safe. `weights` replaces the packaged ones, as cross-validation needs to."""

    def __init__(self, weights: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._speech = SpeechModel(weights) if weights else _packaged_speech()
        weights = weights or _packaged_weights()
        check_features("weights.npz", weights["first_features"].tolist(), list(FEATURES))
        self._lexicon = Lexicon(weights)
        self._trees = Trees(weights, "first")

    def check(self, sample: Sample, cache: TextCache = NO_CACHE) -> Grounding:
        claims = list(find_claims(sample, self._speech))
        if (reply := reply_of(sample)).is_foreign:
            claims = with_talk_aside(claims, reply.language)
        if not claims and (answer := bare_answer(sample.response, last_question(sample.question))):
            claims = [answer]
        if not claims:
            return weigh([])
        examination = Examination(sample, claims, self._lexicon, cache)
        comparisons = examination.comparisons
        language = common_language(sample, comparisons)
        is_english = language == ENGLISH
        if is_english:
            examination.check_statements()
        elif language is None:
            examination.forgive_spelled_numbers()
        assertions = [each for each in comparisons if each.claim.role is Role.ASSERTION]
        asides = [
            doubt_of(each, _NO_FAULT_FOUND)
            for each in comparisons
            if each.claim.role is Role.CONFIRMED
            or (each.claim.role is Role.ASIDE and _has_checked_value(each))
        ]
        if language is None:
            doubts = [*asides, *[doubt_of(each, _NO_FAULT_FOUND) for each in assertions]]
            if asides or not doubts or any(map(_has_checked_value, assertions)):
                return replace(weigh(doubts), same_language=False)
            return replace(not_judged(CANNOT_TELL, "language", doubts), same_language=False)
        if is_english and claims[0].role is Role.ANSWER:
            return weigh([_doubt_of_answer(comparisons[0], sample.response)])
        if is_english:
            measure_wording(assertions, self._lexicon)
            logits = self._trees.logits([each.features for each in assertions])
        else:
            logits = letter_logits(assertions, last_question(sample.question), language)
        if is_work_on_code(sample):
            logits = list(map(_unless_only_wording, assertions, logits))
        return weigh([*asides, *map(doubt_of, assertions, logits)])


def _unless_only_wording(comparison: Comparison, logit: float) -> float:
    return logit if comparison.features["plain_fault"] > _SOME_FAULT else _NO_FAULT_FOUND


def _has_checked_value(comparison: Comparison) -> bool:
    """Repeating a value of the question, or counting to three, is nothing to check."""
    return bool(comparison.certainty or comparison.operands) or any(
        support is Support.STATED
        and (comparison.claim.role is Role.ASSERTION or not value.is_small_count)
        for value, support, _ in comparison.values
    )


def _doubt_of_answer(comparison: Comparison, response: str) -> Doubt:
    """A bare yes or no is wrong only where a passage plainly says otherwise."""
    claim, context = comparison.claim, comparison.context
    best = comparison.passages[0] if comparison.passages else None
    is_refuted = comparison.features["plain_fault"] > 0.9 or comparison.certainty > 0
    is_stated = (
        best is not None
        and context.passages[best].terms.issuperset(comparison.terms)
        and not comparison.findings
        and "not" not in comparison.tokens
    )
    says_yes = response[claim.start : claim.end].lower() == "yes"
    comparison.findings = []
    if is_refuted if says_yes else is_stated:
        where = None if best is None else context.span(best)
        comparison.findings = [Finding("contradicted_claim", (claim.start, claim.end), where, SURE)]
    return doubt_of(comparison, _NO_FAULT_FOUND if is_refuted or is_stated else _ANSWER_UNCHECKED)
