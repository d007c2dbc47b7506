"""Does the reply address the question, at a fitting length?"""

from flask_output_quality.scoring.result import LOW_SCORE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.keywords import Words, share


def score(sample: Sample, question: Words, response: Words) -> Verdict:
    smaller = min(len(question.keywords), len(response.keywords))
    overlap = share(len(question.keywords & response.keywords), smaller)
    asked, answered = max(1, len(question.in_order)), max(1, len(response.in_order))
    brevity = answered / min(20, asked / 10)
    bulk = (200 + 4 * asked) / answered
    terms = {"few_shared_keywords": overlap, "too_short": brevity, "too_long": bulk}
    relevance = 0.6 * overlap + 0.4 * min(1.0, brevity, bulk)
    if relevance >= LOW_SCORE:
        return Verdict(relevance)
    faults = [kind for kind, term in terms.items() if term < LOW_SCORE]
    return Verdict(
        relevance, tuple(Evidence("relevance", kind, 0, len(sample.response)) for kind in faults)
    )
