"""One claim set beside the passages that bear on it, and what is found there."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .claims import Claim


class Finding(NamedTuple):
    """A particular fault. Offsets are into the claim."""

    kind: str
    start: int
    end: int
    passage: int | None = None


@dataclass(slots=True)
class Comparison:
    claim: Claim
    # The claim's tokens and terms in order, with values under the keys that the context has.
    tokens: list[str]
    terms: list[str]
    # The terms that the context has, weighted by their rarity in it, and where it has them.
    weights: dict[str, float]
    passages: list[int]
    novel: list[str]
    features: dict[str, float] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def count(self, feature: str, amount: float = 1) -> None:
        self.features[feature] = self.features.get(feature, 0) + amount

    def raise_to(self, feature: str, level: float) -> None:
        self.features[feature] = max(self.features.get(feature, 0), level)

    def found(self, kind: str, passage: int | None, span: tuple[int, int] | None = None) -> None:
        self.findings.append(Finding(kind, *(span or (0, len(self.claim.text))), passage))
