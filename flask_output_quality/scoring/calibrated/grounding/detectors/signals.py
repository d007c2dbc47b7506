"""What a detector returns."""

from typing import NamedTuple

from flask_output_quality.scoring.text.sentences import Span


class Finding(NamedTuple):
    """A particular fault, or an operand of a number that was worked out."""

    kind: str
    in_reply: Span
    in_premise: Span | None
    # From 0 to 1. It orders the evidence, and has no part in the score.
    strength: float = 0.0


class Signals:
    __slots__ = ("features", "findings")

    def __init__(self) -> None:
        # One that is left out is 0.
        self.features: dict[str, float] = {}
        self.findings: list[Finding] = []

    def add(self, feature: str, amount: float = 1.0) -> None:
        self.features[feature] = self.features.get(feature, 0.0) + amount

    def raise_to(self, feature: str, level: float) -> None:
        self.features[feature] = max(self.features.get(feature, 0.0), level)

    def found(self, feature: str, finding: Finding) -> None:
        """Raises the feature to the finding's strength."""
        self.raise_to(feature, finding.strength)
        self.findings.append(finding)
