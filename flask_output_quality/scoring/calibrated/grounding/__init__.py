"""Hallucination and groundedness, judged claim by claim against all that the model was given.

`claims` cuts the reply into statements and tells which are claims. `retrieval` finds each one's
passages in the `source`, and the `detectors` compare the two. The `model` weighs their `features`,
and `verdicts` turns the claims' scores into the two scores.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import NDArray

from flask_output_quality.scoring.cache import NO_CACHE, TextCache
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.vectors import read_arrays

from .claims import ClaimModel, cues_of, read_reply
from .features import has_tools, measure
from .model import Judge, Table, claim_probability, has_checked_value, worth_measuring
from .verdicts import (
    CANNOT_TELL,
    FLAGGED,
    NO_CLAIM,
    ClaimScore,
    Grounding,
    not_judged,
    unverifiable,
    weigh,
)

__all__ = ["Grounding", "GroundingModel", "without_context"]

# Of a reply that cannot be checked, only this much is read for its evidence.
_OPENING = 400


@cache
def _packaged_claim_model() -> ClaimModel:
    return ClaimModel(read_arrays(__name__, "claims.npz"))


def without_context(sample: Sample, reason: str = "no_context") -> Grounding:
    """The fillers and evidence for a reply that cannot be checked."""
    statements = read_reply(replace(sample, response=sample.response[:_OPENING])).statements
    if not statements:
        return unverifiable([], reason)
    acts = _packaged_claim_model().acts(cues_of(statements))
    pairs = zip(statements, claim_probability(acts, False), strict=True)
    return unverifiable([each.passage for each, p in pairs if p >= 0.5], reason)


class GroundingModel:
    """Thread-safe. `weights` replaces the packaged ones, as measuring a fit needs to."""

    def __init__(self, weights: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._claims = ClaimModel(weights) if weights else _packaged_claim_model()
        self._judge = Judge(weights or read_arrays(__name__, "weights.npz"))

    def check(self, sample: Sample, cache: TextCache = NO_CACHE) -> Grounding:
        reply = read_reply(sample)
        if not reply.statements:
            return not_judged(NO_CLAIM, "no_claims")
        acts, is_agent = self._claims.acts(cues_of(reply.statements)), has_tools(sample)
        is_specific = [each.is_specific for each in reply.statements]
        if not (places := worth_measuring(acts, is_specific, is_agent).tolist()):
            return not_judged(NO_CLAIM, "no_claims")
        measured, same_language = measure(sample, reply, places, cache)
        table = Table.of(measured, reply.statements)
        logits, claims = self._judge.logits(table, acts), claim_probability(acts[places], is_agent)
        grounding = weigh(list(map(ClaimScore, measured, logits.tolist(), claims.tolist())))
        if not has_checked_value(table).any():
            has_claims = any(claim_score.is_claim for claim_score in grounding.claim_scores)
            if has_claims and not same_language:
                grounding = not_judged(CANNOT_TELL, "language", grounding.claim_scores)
            elif not has_claims and grounding.hallucination.score >= FLAGGED:
                grounding = not_judged(NO_CLAIM, "no_claims")
        return replace(grounding, same_language=same_language)
