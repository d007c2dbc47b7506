"""The `standard` profile: four fixed formulas over keywords, claims and a word list."""

from dataclasses import replace
from typing import TYPE_CHECKING

from flask_output_quality.scoring.profile import Assessment, Correction, Verdicts
from flask_output_quality.scoring.result import Sample, Verdict
from flask_output_quality.scoring.text.keywords import Words
from flask_output_quality.scoring.wordlist import WordList

from . import groundedness, hallucination, relevance, toxicity
from .context import has_context

if TYPE_CHECKING:
    from flask_output_quality.scoring.nli_client import NliClient


class StandardProfile:
    version = "standard-1"

    def __init__(self, word_list: WordList) -> None:
        self._word_list = word_list

    def assess(self, sample: Sample, correction: Correction | None = None) -> Assessment:
        premise = Words.of(sample.premise, sample.deadline)
        response = Words.of(sample.response, sample.deadline)
        asked_all = sample.question == sample.premise
        question = premise if asked_all else Words.of(sample.question, sample.deadline)
        claims = hallucination.check_claims(sample, premise)

        def grounding(grounded: Verdict) -> Verdicts:
            return {
                "groundedness": grounded,
                "hallucination": hallucination.score(claims, grounded.score),
            }

        def refine(nli: "NliClient") -> Verdicts:
            from flask_output_quality.scoring.nli_client import models_of

            grounded = groundedness.by_entailment(sample, nli)
            if grounded is None:
                return {}
            model = models_of(nli, sample.deadline)["nli"]
            verdicts = grounding(grounded).items()
            return {name: replace(verdict, judged_by=model) for name, verdict in verdicts}

        verdicts = {
            **grounding(groundedness.by_keywords(sample, premise, response)),
            "relevance": relevance.score(sample, question, response),
            "toxicity": toxicity.score(sample, response, self._word_list),
        }
        return Assessment(verdicts, refine, has_context(sample))

    def toxicity(self, sample: Sample) -> Verdict:
        return toxicity.score(sample, Words.of(sample.response, sample.deadline), self._word_list)
