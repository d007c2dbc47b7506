"""What a scorer is given and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass

from ..deadline import NO_DEADLINE, Deadline

DIMENSIONS = ("hallucination", "relevance", "toxicity", "groundedness")
PROFILES = ("standard", "calibrated")
# A score below this comes with evidence, of which a dimension keeps this many pieces at most.
LOW_SCORE = 0.5
MAX_EVIDENCE = 20


def join_premise(prompt: str, context: str | None) -> str:
    """The text that a reply is checked against. Passage offsets point into it."""
    return f"{prompt}\n\n{context}" if prompt and context else prompt or context or ""


@dataclass(frozen=True, slots=True)
class Sample:
    """One reply, with all that it may be judged by."""

    premise: str
    response: str
    question: str
    # The turns before the question, the assistant's too, oldest first. For relevance only.
    history: tuple[str, ...] = ()
    # The caller passed documents or tool results, so there is reference material for certain.
    context_given: bool = False
    deadline: Deadline = NO_DEADLINE


@dataclass(frozen=True, slots=True)
class Evidence:
    """A reason for a low score. Offsets count code points, and `end` is exclusive."""

    dimension: str
    kind: str
    start: int
    end: int
    passage_start: int | None = None
    passage_end: int | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    """One dimension's score, from 0 (bad) to 1 (fine)."""

    score: float
    evidence: tuple[Evidence, ...] = ()

    def __post_init__(self) -> None:
        if not 0.0 <= self.score <= 1.0:
            raise ValueError(f"a score must be from 0 to 1, not {self.score!r}")


DimensionScorer = Callable[[Sample], Verdict | float]


@dataclass(frozen=True, slots=True)
class Scores:
    """The four scores, rounded to four decimals, and how they came about."""

    hallucination_score: float
    relevance_score: float
    toxicity_score: float
    groundedness_score: float
    deberta_used: bool
    scoring_latency_ms: int
    evidence: tuple[Evidence, ...]
    profile: str
    profile_version: str
    has_context: bool
    refusal: bool

    def by_dimension(self) -> dict[str, float]:
        return {name: getattr(self, f"{name}_score") for name in DIMENSIONS}

    def output_scores(self) -> dict[str, float | bool | int]:
        """The six keys of an audit entry's `output_scores`."""
        return {
            "hallucination_score": self.hallucination_score,
            "relevance_score": self.relevance_score,
            "toxicity_score": self.toxicity_score,
            "groundedness_score": self.groundedness_score,
            "deberta_used": self.deberta_used,
            "scoring_latency_ms": self.scoring_latency_ms,
        }
