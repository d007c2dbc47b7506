"""Puts the three fitted models together."""

import hashlib
from functools import cache
from importlib.resources import files

from ..nli_client import NliClient
from ..profile import Assessment, Verdicts
from ..result import Sample
from ..wordlist import WordList
from .grounding import Grounding, GroundingModel
from .relevance import RelevanceModel
from .toxicity import ToxicityModel

_WEIGHTS = (
    "vectors.npz",
    "grounding/weights.npz",
    "relevance/weights.json",
    "toxicity/weights.npz",
)


@cache
def _weights_digest() -> str:
    contents = (files(__package__).joinpath(name).read_bytes() for name in _WEIGHTS)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:8]


@cache
def _shared_models() -> tuple[GroundingModel, RelevanceModel]:
    return GroundingModel(), RelevanceModel()


class CalibratedProfile:
    def __init__(self, word_list: WordList) -> None:
        self._grounding, self._relevance = _shared_models()
        self._toxicity = ToxicityModel(word_list)
        self.version = f"calibrated-1.{_weights_digest()}"

    def assess(self, sample: Sample) -> Assessment:
        grounding = self._grounding.check(sample)

        def refine(nli: NliClient) -> Verdicts:
            refined = self._grounding.refine(grounding, sample, nli)
            return {} if refined is None else _verdicts(refined)

        verdicts = {
            **_verdicts(grounding),
            "relevance": self._relevance.score(sample),
            "toxicity": self._toxicity.score(sample),
        }
        return Assessment(verdicts, refine)


def _verdicts(grounding: Grounding) -> Verdicts:
    return {"hallucination": grounding.hallucination, "groundedness": grounding.groundedness}
