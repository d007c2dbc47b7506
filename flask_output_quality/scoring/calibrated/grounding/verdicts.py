"""From the claims' scores to the reply's two scores and their evidence."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from flask_output_quality.scoring.calibrated.network import probability
from flask_output_quality.scoring.result import LOW_SCORE, MAX_EVIDENCE, Evidence, Verdict
from flask_output_quality.scoring.text.passages import Passage

from .detectors.signals import Finding
from .features import Measured

CANNOT_TELL = 0.5
NO_CLAIM = 0.95
# A reply with no likely claim is still judged if that flags it at the default threshold.
FLAGGED = 0.3
# Each further claim counts this much less than the one before, so that the small risks of a
# hundred sound sentences do not add up to a fault.
DECAY = 0.85
_DERIVED = "derived_number"
_WRONG_VALUE = ("values_missing", "wrong_unit", "wrong_sign")


@dataclass(frozen=True, slots=True)
class ClaimScore:
    measured: Measured
    # The log-odds that the statement is a claim, and is unsupported.
    logit: float
    # The probability that it is a claim at all.
    claim_probability: float
    contradicted: bool = False

    @property
    def is_claim(self) -> bool:
        return self.claim_probability >= 0.5

    @property
    def size(self) -> int:
        match = self.measured.match
        return (len(match.terms) or 1) * (1 + match.statement.copies)

    @property
    def has_wrong_value(self) -> bool:
        """A value is missing or contradicted, and that alone flags the reply."""
        is_flagged = probability(-self.logit) < FLAGGED
        return is_flagged and any(map(self.measured.features.get, _WRONG_VALUE))


@dataclass(frozen=True, slots=True)
class Grounding:
    hallucination: Verdict
    groundedness: Verdict
    # What NLI needs to go on from here. Most doubtful first.
    claim_scores: Sequence[ClaimScore] = field(default=(), repr=False, compare=False)
    # Whether the reply is in the language of its context.
    same_language: bool = True


def not_judged(filler: float, reason: str, claim_scores: Sequence[ClaimScore] = ()) -> Grounding:
    return Grounding(
        Verdict(filler, not_judged=reason), Verdict(filler, not_judged=reason), claim_scores
    )


def probability_of_no_fault(logits: Iterable[float]) -> float:
    ranked = sorted(logits, reverse=True)
    return math.exp(-sum([math.log1p(math.exp(x)) * DECAY**rank for rank, x in enumerate(ranked)]))


def weigh(claim_scores: Sequence[ClaimScore]) -> Grounding:
    claim_scores = sorted(claim_scores, key=lambda claim_score: -claim_score.logit)
    sound = probability_of_no_fault([claim_score.logit for claim_score in claim_scores])
    probabilities = [probability(claim_score.logit) for claim_score in claim_scores]
    sizes = [
        claim_score.size * max(claim_score.claim_probability, fault, 1e-3)
        for claim_score, fault in zip(claim_scores, probabilities, strict=True)
    ]
    supported = 1 - sum(map(math.prod, zip(probabilities, sizes, strict=True))) / sum(sizes)

    worst = zip(claim_scores[:MAX_EVIDENCE], probabilities, strict=False)
    suspects = [claim_score for claim_score, fault in worst if fault > 1 - LOW_SCORE]
    if sound < LOW_SCORE:
        suspects = suspects or claim_scores[:3]
    findings = [finding for claim_score in suspects for finding in _faults(claim_score)]
    operands = [
        each
        for claim_score in claim_scores
        for each in claim_score.measured.findings
        if each.kind == _DERIVED
    ]
    findings += sorted(each for each in operands if each.in_premise)
    return Grounding(
        Verdict(sound, _evidence("hallucination", findings)),
        Verdict(supported, _evidence("groundedness", map(_whole_claim, suspects))),
        claim_scores,
    )


def unverifiable(claims: Sequence[Passage], reason: str) -> Grounding:
    """Nothing is supported, and nothing can be shown to be invented."""
    values, sentences = [], []
    for claim in claims[:MAX_EVIDENCE]:
        sentences.append(Evidence("groundedness", "unverifiable_claim", claim.start, claim.end))
        spans = [(c.offset + v.start, c.offset + v.end) for c in claim.clauses for v in c.values]
        for span in spans or [(claim.start, claim.end)]:
            values.append(Evidence("hallucination", "unverifiable_claim", *span))
    hallucination = Verdict(CANNOT_TELL if values else 1.0, tuple(values), reason)
    return Grounding(hallucination, Verdict(0.0, tuple(sentences), reason))


def _faults(claim_score: ClaimScore) -> list[Finding]:
    """The surest first."""
    findings = [each for each in claim_score.measured.findings if each.kind != _DERIVED]
    return sorted(findings, key=lambda finding: -finding.strength) or [_whole_claim(claim_score)]


def _whole_claim(claim_score: ClaimScore) -> Finding:
    match = claim_score.measured.match
    kind = "contradicted_claim" if claim_score.contradicted else "unsupported_claim"
    return Finding(kind, match.span(), next(filter(None, (hit.span for hit in match.hits)), None))


def _evidence(dimension: str, findings: Iterable[Finding]) -> tuple[Evidence, ...]:
    pieces = (
        Evidence(dimension, each.kind, *each.in_reply, *(each.in_premise or ()))
        for each in findings
    )
    return tuple(dict.fromkeys(islice(pieces, MAX_EVIDENCE)))
