"""From each claim's doubt to the two scores and their evidence."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ...result import LOW_SCORE, MAX_EVIDENCE, Evidence, Verdict
from ...text.sentences import Span
from .comparison import LIKELY, Comparison, Finding
from .reply.claim import Claim, Role

CANNOT_TELL = 0.5
NO_CLAIM = 0.95
# Each further doubt counts this much less than the one before, so that the faint doubts of a
# hundred sound sentences do not add up to a fault.
DECAY = 0.95


@dataclass(frozen=True, slots=True)
class Doubt:
    comparison: Comparison
    # The log-odds that the claim is unsupported.
    logit: float
    contradicted: bool = False

    @property
    def chance(self) -> float:
        return 1 / (1 + math.exp(-self.logit))

    @property
    def features(self) -> dict[str, float]:
        return self.comparison.features

    @property
    def exact_fault(self) -> bool:
        return self.comparison.certainty >= LIKELY

    @property
    def implied(self) -> bool:
        """Its text is no statement, so NLI has nothing to judge."""
        return self.comparison.claim.role is not Role.ASSERTION

    @property
    def span(self) -> Span:
        return self.comparison.in_reply(None)

    def hypothesis(self) -> str:
        return self.comparison.claim.hypothesis()

    def excerpt(self) -> str:
        comparison = self.comparison
        return comparison.context.excerpt(
            self.hypothesis(), comparison.weights, comparison.passages
        )

    def passage_texts(self) -> list[str]:
        passages = self.comparison.context.passages
        return [passages[index].as_sentence() for index in self.comparison.passages]


def doubt_of(comparison: Comparison, logit: float) -> Doubt:
    """Adds the odds of what an exact check has found, which no good wording can outweigh."""
    if certainty := comparison.certainty:
        logit = math.log(math.exp(logit) + certainty / (1 - certainty))
    return Doubt(comparison, logit)


@dataclass(frozen=True, slots=True)
class Grounding:
    hallucination: Verdict
    groundedness: Verdict
    # What NLI needs to go on from here. Most doubtful first.
    doubts: Sequence[Doubt] = field(default=(), repr=False, compare=False)
    # Whether the reply is in the language of its context.
    same_language: bool = True


def not_judged(filler: float, reason: str, doubts: Sequence[Doubt] = ()) -> Grounding:
    return Grounding(Verdict(filler, not_judged=reason), Verdict(filler, not_judged=reason), doubts)


def chance_of_no_fault(logits: Iterable[float]) -> float:
    ranked = sorted(logits, reverse=True)
    return math.exp(-sum([math.log1p(math.exp(x)) * DECAY**rank for rank, x in enumerate(ranked)]))


def weigh(doubts: Sequence[Doubt]) -> Grounding:
    if not doubts:
        return not_judged(NO_CLAIM, "no_claims")
    doubts = sorted(doubts, key=lambda doubt: -doubt.logit)
    sound = chance_of_no_fault([doubt.logit for doubt in doubts])
    sizes = [len(doubt.comparison.terms) or 1 for doubt in doubts]
    unsupported = sum([doubt.chance * size for doubt, size in zip(doubts, sizes, strict=True)])

    suspects = [doubt for doubt in doubts[:MAX_EVIDENCE] if doubt.chance > 1 - LOW_SCORE]
    if sound < LOW_SCORE:
        suspects = suspects or doubts[:3]
    findings = [finding for doubt in suspects for finding in _faults(doubt)]
    findings += sorted(operand for doubt in doubts for operand in doubt.comparison.operands)
    return Grounding(
        Verdict(sound, _evidence("hallucination", findings)),
        Verdict(
            1 - unsupported / sum(sizes), _evidence("groundedness", map(_whole_claim, suspects))
        ),
        doubts,
    )


def unverifiable(claims: Iterator[Claim], reason: str) -> Grounding:
    """Nothing is supported, and nothing can be shown to be invented."""
    values, sentences = [], []
    for claim in claims:
        if claim.role is Role.ASIDE:
            continue
        sentences.append(Evidence("groundedness", "unverifiable_claim", claim.start, claim.end))
        spans = [(claim.start + value.start, claim.start + value.end) for value in claim.values]
        for span in spans or [(claim.start, claim.end)]:
            values.append(Evidence("hallucination", "unverifiable_claim", *span))
        if len(sentences) == MAX_EVIDENCE:
            break
    hallucination = Verdict(CANNOT_TELL if values else 1.0, tuple(values), reason)
    return Grounding(hallucination, Verdict(0.0, tuple(sentences), reason))


def _faults(doubt: Doubt) -> list[Finding]:
    """The surest first."""
    findings = sorted(doubt.comparison.findings, key=lambda finding: -finding.certainty)
    return findings or [_whole_claim(doubt)]


def _whole_claim(doubt: Doubt) -> Finding:
    comparison = doubt.comparison
    kind = "contradicted_claim" if doubt.contradicted else "unsupported_claim"
    nearest = comparison.context.span(comparison.passages[0]) if comparison.passages else None
    return Finding(kind, doubt.span, nearest)


def _evidence(dimension: str, findings: Iterable[Finding]) -> tuple[Evidence, ...]:
    pieces = (
        Evidence(dimension, each.kind, *each.in_reply, *(each.in_premise or ()))
        for each in findings
    )
    return tuple(dict.fromkeys(islice(pieces, MAX_EVIDENCE)))
