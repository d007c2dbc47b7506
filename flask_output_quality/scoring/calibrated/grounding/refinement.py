"""Second opinions on claims from an NLI model."""

import math

from ...nli_client import Entailment, Pair
from .comparison import Comparison
from .verdicts import Doubt

# Past the most doubtful few, another answer hardly moves a score.
MOST_CLAIMS = 32


def pair_for(comparison: Comparison) -> Pair:
    hypothesis = comparison.claim.hypothesis()
    premise = comparison.context.excerpt(hypothesis, comparison.weights, comparison.passages)
    return premise, hypothesis


def second_stage_features(doubt: Doubt, answer: Entailment) -> dict[str, float]:
    return doubt.comparison.features | {
        "first_stage": doubt.logit,
        "not_entailed": -_logit(answer.entailment),
        "contradicted": _logit(answer.contradiction),
    }


def _logit(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
