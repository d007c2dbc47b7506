"""A team's own correction of the grounding judge: a small linear step on each main doubt."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .grounding.verdicts import ClaimScore, Grounding, weigh

#: Only so many of a reply's doubts are corrected, the strongest.
MOST_DOUBTS = 8
#: The feature that every doubt has.
ALWAYS = "always"
#: What the feature of a word begins with.
WORD = "#"
_WRONG_VALUE = ("values_missing", "wrong_unit", "wrong_sign", "misplaced")


def features_of(claim_score: ClaimScore) -> dict[str, float]:
    """Words appear as checksums, and ids and amounts not at all."""
    measured = claim_score.measured
    features = {name: math.tanh(value) for name, value in measured.features.items() if value}
    words = dict.fromkeys(measured.match.words)
    for word in words:
        features[f"{WORD}{zlib.crc32(word.encode(errors='replace')):x}"] = len(words) ** -0.5
    return features | {ALWAYS: 1.0, "claim": claim_score.claim_probability}


def is_protected(claim_scores: Sequence[ClaimScore]) -> bool:
    """No doubt is lessened in a reply that more likely than not has a wrong id or amount."""
    return any(
        claim_score.logit > 0 and any(map(claim_score.measured.features.get, _WRONG_VALUE))
        for claim_score in claim_scores
    )


def corrected(grounding: Grounding, weights: Mapping[str, float]) -> Grounding:
    if grounding.hallucination.not_judged:
        return grounding
    claim_scores = list(grounding.claim_scores)
    least = 0.0 if is_protected(claim_scores) else -math.inf
    for at, claim_score in enumerate(claim_scores[:MOST_DOUBTS]):
        features = features_of(claim_score)
        step = sum([weights.get(name, 0.0) * value for name, value in features.items()])
        claim_scores[at] = replace(claim_score, logit=claim_score.logit + max(least, step))
    return replace(weigh(claim_scores), same_language=grounding.same_language)
