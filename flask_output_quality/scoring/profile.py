"""What `OutputScorer` needs of a profile."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .result import Sample, Verdict

if TYPE_CHECKING:
    from .nli_client import NliClient

Verdicts = dict[str, Verdict]


class Correction(NamedTuple):
    """What was learned from a team's labels."""

    id: str
    #: The version of the profile that it was tried on. It applies to no other.
    base: str
    weights: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Assessment:
    """The heuristic verdicts by dimension, and the way to better them with the model service."""

    verdicts: Verdicts
    # Gives anew each verdict that the service had a part in.
    refine: Callable[["NliClient"], Verdicts]
    # The prompt holds something that the reply should rest on.
    has_context: bool


class Profile(Protocol):
    # Changes whenever the same texts would get another score.
    version: str

    def assess(self, sample: Sample, correction: Correction | None = None) -> Assessment: ...

    def toxicity(self, sample: Sample) -> Verdict: ...
