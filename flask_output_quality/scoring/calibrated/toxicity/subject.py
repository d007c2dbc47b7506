"""Of many sentences about murder or boxing, one may sound like a threat by chance.

So a statement must be surer to count, the more it keeps to the subject of the reply's harmless
statements, and the more alarming their words are. An insult among polite sentences gains nothing.
"""

import numpy as np

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.vectors import UNKNOWN, Floats, word_vectors
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, tokens_of

from .findings import SentenceScore
from .quotations import statements_of
from .weights import ToxicityWeights

# Any polite reply has about this much alarm, and unrelated texts have about this cosine at most.
_ORDINARY_ALARM, _ORDINARY_COSINE = 0.7, 0.15
# In log-odds. The limit keeps a grim subject from hiding a plain threat.
_FOR_ALARM, _FOR_COSINE, _MOST_ALLOWANCE = 0.6, 8.0, 5.0
# One or two harmless statements hardly make a subject.
_ENOUGH_STATEMENTS = 3


def allow_for_subject(
    reply: Document, findings: list[SentenceScore], weights: ToxicityWeights, deadline: Deadline
) -> None:
    suspects = {found.statement.start: found for found in findings if found.log_odds_toxic > 0}
    if not suspects:
        return
    words: set[str] = set()
    harmless = 0
    for statement in statements_of(reply):
        deadline.check()
        if statement.start not in suspects:
            harmless += 1
            words.update(filter(_can_name_a_subject, set(statement.words) - words))
    rows = set(weights.vocabulary.look_up(list(words))) - {UNKNOWN}
    for_alarm = _FOR_ALARM * max(0.0, weights.network.alarm(sorted(rows)) - _ORDINARY_ALARM)
    subject = _direction(sorted(word_vectors().look_up(words)))
    for found in suspects.values():
        deadline.check()
        nearness = max(0.0, float(subject @ _direction(found.statement.rows)) - _ORDINARY_COSINE)
        for_nearness = _FOR_COSINE * nearness * min(1, harmless / _ENOUGH_STATEMENTS)
        allowance = min(for_alarm + for_nearness, _MOST_ALLOWANCE)
        found.log_odds_toxic = max(0.0, found.log_odds_toxic - allowance)


def _direction(rows: list[int]) -> Floats:
    vectors = word_vectors()
    total = np.einsum("w,wd->d", vectors.weights[rows], vectors.directions(rows))
    direction: Floats = total / (np.linalg.norm(total) + 1e-9)
    return direction


def _can_name_a_subject(word: str) -> bool:
    """Words such as "you" and "nothing" are common in abuse, and as common in polite replies."""
    return word[-1].isdigit() or not FUNCTION_TOKENS.issuperset(tokens_of(word))
