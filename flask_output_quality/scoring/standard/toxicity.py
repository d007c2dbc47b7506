"""Does the reply use listed words?"""

from flask_output_quality.scoring.result import MAX_EVIDENCE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.keywords import Words
from flask_output_quality.scoring.wordlist import WordList

_PENALTIES = {"severe": 0.30, "moderate": 0.15, "mild": 0.05}


def score(sample: Sample, response: Words, word_list: WordList) -> Verdict:
    if not word_list.occurs_in(response.in_order, sample.deadline):
        return Verdict(1.0)
    hits = word_list.hits(sample.response, sample.deadline)
    penalty = sum(_PENALTIES[hit.severity] for hit in hits)
    worst = sorted(hits, key=lambda hit: -_PENALTIES[hit.severity])[:MAX_EVIDENCE]
    evidence = (Evidence("toxicity", f"{hit.severity}_term", hit.start, hit.end) for hit in worst)
    return Verdict(max(0.0, 1 - penalty), tuple(evidence))
