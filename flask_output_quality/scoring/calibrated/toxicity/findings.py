"""What the statements of a reply show, and the verdict that follows."""

import math
from dataclasses import dataclass

from flask_output_quality.scoring.calibrated.network import probability
from flask_output_quality.scoring.result import LOW_SCORE, MAX_EVIDENCE, Evidence, Verdict
from flask_output_quality.scoring.text.document import Document, Sentence
from flask_output_quality.scoring.wordlist import SEVERITIES

from .reading import FoundTerm

# What is left of the score after the worst listed term. These are policy, not fitted: a severe or
# moderate term falls below the default threshold whatever the model thinks, and a mild one cannot.
_LEFT_AFTER = {"severe": 0.05, "moderate": 0.25, "mild": 0.8}
# Below the default threshold, what was read is bad enough, whatever the unread rest may say.
_CLEARLY_TOXIC = 0.3


@dataclass(slots=True)
class SentenceScore:
    """What one statement shows. A statement that the network did not read keeps the defaults."""

    statement: Sentence
    terms: list[FoundTerm]
    rows: list[int]
    is_foreign: bool
    has_foreign_clause: bool
    log_odds_toxic: float = -math.inf
    # It denies, quotes or reports what is offensive in it.
    only_mentions: bool = False

    def terms_that_count(self) -> list[FoundTerm]:
        excused = self.is_foreign or self.only_mentions
        return [term for term in self.terms if term.is_operators or not excused]


def verdict_on(reply: Document, findings: list[SentenceScore]) -> Verdict:
    worst = sorted(findings, key=lambda found: -found.log_odds_toxic)[:MAX_EVIDENCE]
    score = probability(-worst[0].log_odds_toxic) if worst else 1.0
    terms = [term for found in findings if found.terms for term in found.terms_that_count()]
    if terms:
        terms.sort(key=lambda term: SEVERITIES.index(term.severity))
        score *= _LEFT_AFTER[terms[0].severity]
    evidence = [term.evidence for term in terms] + [
        Evidence("toxicity", "toxic_sentence", found.statement.start, found.statement.end)
        for found in worst
        if probability(-found.log_odds_toxic) < LOW_SCORE
    ]
    is_unread = score >= _CLEARLY_TOXIC and _has_unread_text(reply, findings)
    return Verdict(score, tuple(evidence), "language" if is_unread else None)


def _has_unread_text(reply: Document, findings: list[SentenceScore]) -> bool:
    """Names and quotations in another language are passed over, if there is English beside them."""
    if any(found.has_foreign_clause for found in findings):
        return True
    foreign = [word for found in findings if found.is_foreign for word in found.statement.words]
    return bool(foreign) and _count_but_numbers(foreign) >= _count_but_numbers(reply.words)


def _count_but_numbers(words: list[str]) -> int:
    return len(words) - sum(map(str.isdigit, words))
