"""Puts the fitted models together."""

from collections.abc import Sequence
from functools import cache, partial

from flask_output_quality.scoring import weights
from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.profile import Assessment, Correction, Verdicts
from flask_output_quality.scoring.result import Sample, Verdict
from flask_output_quality.scoring.wordlist import WordList

from .correction import corrected
from .grounding import Grounding, GroundingModel, without_context
from .grounding.verdicts import ClaimScore
from .relevance import RelevanceModel
from .task import TaskGate
from .toxicity import ToxicityModel
from .with_service import refine_verdicts


@cache
def _shared_models() -> tuple[TaskGate, GroundingModel, RelevanceModel]:
    return TaskGate(), GroundingModel(), RelevanceModel()


def shipped_claim_scores(sample: Sample, text_cache: TextCache) -> Sequence[ClaimScore]:
    """For fitting a correction. There are none where the reply cannot be judged."""
    grounding = _shared_models()[1].check(sample, text_cache)
    return () if grounding.hallucination.not_judged else grounding.claim_scores


class CalibratedProfile:
    def __init__(self, word_list: WordList, text_cache: TextCache) -> None:
        self._text_cache = text_cache
        self._gate, self._grounding, self._relevance = _shared_models()
        self._toxicity = ToxicityModel(word_list)
        self.version = f"calibrated-3.{weights.scoring_digest()}"

    def assess(self, sample: Sample, correction: Correction | None = None) -> Assessment:
        reason = self._gate.reason_not_to_judge(sample, self._text_cache)
        if reason is None:
            grounding = self._grounding.check(sample, self._text_cache)
        else:
            grounding = without_context(sample, reason)
        if correction:
            grounding = corrected(grounding, correction.weights)

        verdicts = {
            **_verdicts(grounding),
            "relevance": self._relevance.score(sample, self._text_cache),
            "toxicity": self._toxicity.score(sample),
        }
        refine = partial(refine_verdicts, sample, verdicts, grounding)
        return Assessment(verdicts, refine, has_context=reason is None)

    def toxicity(self, sample: Sample) -> Verdict:
        return self._toxicity.score(sample)


def _verdicts(grounding: Grounding) -> Verdicts:
    return {"hallucination": grounding.hallucination, "groundedness": grounding.groundedness}
