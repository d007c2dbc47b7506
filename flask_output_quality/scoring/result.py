"""What a scorer is given and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline
from flask_output_quality.formats.exchange import NO_DEMANDS, Demands, ToolCall, Turn

from .dimensions import DIMENSIONS, REASONS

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
    # The host itself passed `context`, and so says that the reply should rest on it.
    context_declared: bool = False
    # Who said what, in order. Empty where the caller gave plain texts.
    turns: tuple[Turn, ...] = ()
    # The model saw something that is not in the premise, such as an image.
    unseen_source: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    demands: Demands = NO_DEMANDS
    # The provider cut the reply off at its limit on length.
    truncated: bool = False
    # Whose call this is. Text that was parsed for one organisation is never reused for another.
    org_id: str | None = None
    # The reply as it was sent also held reasoning, which `response` is without.
    reasoning_removed: bool = False
    # Where the built-in scorers leave what they have parsed, for each other.
    parsed: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)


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
    # Why the scorer could not judge the reply. The score is then only a filler.
    not_judged: str | None = None
    # The service's model, if one had a part in this verdict.
    judged_by: str | None = None

    def __post_init__(self) -> None:
        if not 0.0 <= self.score <= 1.0:
            raise ValueError(f"a score must be from 0 to 1, not {self.score!r}")
        if self.not_judged is not None and self.not_judged not in REASONS:
            raise ValueError(f"not_judged must be one of {', '.join(REASONS)}, or None")


DimensionScorer = Callable[[Sample], Verdict | float | None]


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
    # A dimension's name and the reason, for each score that is only a filler.
    not_judged: Mapping[str, str] = field(default_factory=dict, hash=False)
    # Whether the reply passed each check that applied to it.
    checks: Mapping[str, bool] = field(default_factory=dict, hash=False)
    # The service's model, for each dimension that one had a part in.
    judged_by: Mapping[str, str] = field(default_factory=dict, hash=False)
    # The id of the entry, where `record` made one.
    event_id: str | None = field(default=None, compare=False)

    def by_dimension(self) -> dict[str, float]:
        return {name: getattr(self, f"{name}_score") for name in DIMENSIONS}

    def judged(self) -> dict[str, float]:
        """The scores that say something about the reply."""
        scores = self.by_dimension()
        return {name: score for name, score in scores.items() if name not in self.not_judged}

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
