"""Is the reply supported by the prompt?"""

from typing import TYPE_CHECKING

from flask_output_quality.scoring.result import LOW_SCORE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.keywords import Words, share

if TYPE_CHECKING:
    from flask_output_quality.scoring.nli_client import NliClient

_NLI_CHARS = 2000


def by_keywords(sample: Sample, premise: Words, response: Words) -> Verdict:
    found = share(len(response.keywords & premise.keywords), len(response.keywords))
    return _verdict(0.3 + 0.7 * min(1.0, 2 * found), "few_shared_keywords", sample.response)


def by_entailment(sample: Sample, nli: "NliClient") -> Verdict | None:
    """None if the service gave no usable answer in time."""
    hypothesis = sample.response[:_NLI_CHARS]
    answers = nli.judge([(sample.premise[:_NLI_CHARS], hypothesis)], sample.deadline)
    if not answers:
        return None
    score = answers[0].entailment - 0.5 * answers[0].contradiction
    return _verdict(max(0.0, min(1.0, score)), "not_entailed", hypothesis)


def _verdict(score: float, kind: str, judged: str) -> Verdict:
    if score >= LOW_SCORE:
        return Verdict(score)
    return Verdict(score, (Evidence("groundedness", kind, 0, len(judged)),))
