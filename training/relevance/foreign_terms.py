"""How telling each common run of letters is, in the languages that the public sets have."""

import math
from collections import Counter, defaultdict
from pathlib import Path

from flask_output_quality.scoring.calibrated.relevance.foreign import terms_of
from training.relevance.conversation_sets import fold_of
from training.scoring_fit import corpus

# A term in fewer topics than this may be those topics' own.
_FEWEST_TOPICS = 3

TermsByTopic = dict[str, dict[tuple[str, str], set[str]]]


def terms_by_topic(data: Path) -> TermsByTopic:
    """For each language, and each set and group, the terms of its prompts and replies."""
    found: TermsByTopic = defaultdict(lambda: defaultdict(set))
    for row in corpus.load(data, "language/language_confusion"):
        texts = [row["prompt"]] * (row["task"] == "monolingual")
        for text in texts + [row["response"]] * (not row["label"]):
            found[row["language"]]["", str(row["group"])].update(terms_of(text, {}).weights)
    for row in corpus.load(data, "conversations/mt_bench"):
        for turn in row["messages"] if row["language"] != "en" else ():
            found[row["language"]]["mt_bench", row["group"]].update(
                terms_of(turn["content"], {}).weights
            )
    return found


def term_weights(found: TermsByTopic, without_fold: int | None = None) -> dict[str, float]:
    """A term weighs what it does in the language that uses it most."""
    weights: dict[str, float] = {}
    for topics in found.values():
        kept = [terms for topic, terms in topics.items() if fold_of(*topic) != without_fold]
        for term, count in Counter(term for terms in kept for term in terms).items():
            if count >= _FEWEST_TOPICS:
                weight = round((math.log(len(kept) / count) / math.log(len(kept))) ** 2, 2)
                weights[term] = min(weight, weights.get(term, 1.0))
    return dict(sorted(weights.items()))
