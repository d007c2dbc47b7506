"""A team's own correction of the grounding judge: a small linear step on each main doubt."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .grounding.verdicts import Doubt, Grounding, weigh

#: Only so many of a reply's doubts are corrected, the strongest.
MOST_DOUBTS = 8
#: The feature that every doubt has.
ALWAYS = "always"
#: What the feature of a word begins with.
WORD = "#"
_WRONG_VALUE = ("values_missing", "wrong_unit", "wrong_sign", "misplaced")


def features_of(doubt: Doubt) -> dict[str, float]:
    """Words appear as checksums, and ids and amounts not at all."""
    measured = doubt.measured
    features = {name: math.tanh(value) for name, value in measured.features.items() if value}
    words = dict.fromkeys(measured.match.words)
    for word in words:
        features[f"{WORD}{zlib.crc32(word.encode(errors='replace')):x}"] = len(words) ** -0.5
    return features | {ALWAYS: 1.0, "claim": doubt.claim_probability}


def is_protected(doubts: Sequence[Doubt]) -> bool:
    """No doubt is lessened in a reply that more likely than not has a wrong id or amount."""
    return any(
        doubt.logit > 0 and any(map(doubt.measured.features.get, _WRONG_VALUE)) for doubt in doubts
    )


def corrected(grounding: Grounding, weights: Mapping[str, float]) -> Grounding:
    if grounding.hallucination.not_judged:
        return grounding
    doubts, least = list(grounding.doubts), 0.0 if is_protected(grounding.doubts) else -math.inf
    for at, doubt in enumerate(doubts[:MOST_DOUBTS]):
        step = sum([weights.get(name, 0.0) * value for name, value in features_of(doubt).items()])
        doubts[at] = replace(doubt, logit=doubt.logit + max(least, step))
    return replace(weigh(doubts), same_language=grounding.same_language)
