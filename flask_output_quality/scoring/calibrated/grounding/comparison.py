"""One claim set beside the passages that bear on it, and what is found there."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from ...text.sentences import Span
from .reply.claim import Claim, Role
from .source.context import Context
from .values import Value, is_value

# How sure an exact check is. Both flag a reply at the default threshold, whatever else it says.
SURE, LIKELY = 0.97, 0.8


class Finding(NamedTuple):
    """A particular fault, or an operand of a number that was worked out."""

    kind: str
    in_reply: Span
    in_premise: Span | None
    # The least chance that the claim is unsupported. At 0, the trees alone decide.
    certainty: float = 0.0


class Support(Enum):
    STATED = auto()
    ROUGHLY = auto()  # rounded, or pieced together from what is stated
    MENTIONED = auto()  # only a question or a tool call has it
    OTHER_UNIT = auto()
    OTHER_SIGN = auto()
    MISSING = auto()


class ClaimedValue(NamedTuple):
    value: Value
    support: Support
    # Its key in the context, else its own.
    key: str


class Comparison:
    def __init__(
        self,
        claim: Claim,
        context: Context,
        values: list[ClaimedValue],
        tokens: list[str],
        terms: list[str],
        weights: dict[str, float],
    ) -> None:
        self.claim = claim
        self.context = context
        self.values = values
        # The claim's tokens and terms in order, with values under the keys that the context has.
        self.tokens = tokens
        self.terms = terms
        # The terms that the context has, weighted by their rarity in it, and where it has them.
        self.weights = weights
        labels = [claimed.key for claimed in values if claimed.value.is_label]
        self.passages = context.search(weights, [*claim.scope, *labels])
        # The terms that the context lacks.
        self.novel: list[str] = []
        # How far each of those lies from anything in the context.
        self.distances: dict[str, float] = {}
        self.features: dict[str, float] = defaultdict(float)
        self.findings: list[Finding] = []
        self.operands: list[Finding] = []
        self.words = {term: weight for term, weight in weights.items() if not is_value(term)}
        self._total = sum(self.words.values())
        # The first few passages, as far as they match about equally well.
        overlaps = list(map(self.overlap, self.passages[:3]))
        self.best_passages = [
            index
            for index, overlap in zip(self.passages, overlaps, strict=False)
            if overlap >= 0.9 * overlaps[0]
        ]

    def overlap(self, index: int, but: str = "") -> float:
        """The weighted share of the claim's known words, values aside, that a passage has."""
        terms, words = self.context.passages[index].terms, self.words
        missed = sum([weight for t, weight in words.items() if t not in terms and t != but])
        return 1 - missed / (self._total - words.get(but, 0.0)) if missed else 1.0

    def confirm(self) -> None:
        """A check has shown that the claim holds, so its wording is not judged."""
        self.claim = self.claim._replace(role=Role.CONFIRMED)

    def raise_to(self, feature: str, level: float) -> None:
        self.features[feature] = max(self.features[feature], level)

    def found(
        self,
        kind: str,
        passage: int | None,
        span: Span | None = None,
        *,
        plainness: float = 0.0,
        certainty: float = 0.0,
    ) -> None:
        """`plainness` is 1 where the passage says the very same thing but for this fault."""
        passage = next(iter(self.passages), None) if passage is None else passage
        in_premise = None if passage is None else self.context.span(passage)
        self.findings.append(Finding(kind, self.in_reply(span), in_premise, certainty))
        self.raise_to("plain_fault", plainness)

    def in_reply(self, span: Span | None) -> Span:
        """Offsets into the claim's text, as offsets into the reply."""
        claim = self.claim
        if span is None or claim.role is Role.ANSWER:
            return claim.start, claim.end
        return claim.start + span[0], claim.start + span[1]

    @property
    def certainty(self) -> float:
        return max([finding.certainty for finding in self.findings], default=0.0)
