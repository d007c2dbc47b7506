"""What `OutputScorer` needs of a profile."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from .result import Sample, Verdict

if TYPE_CHECKING:
    from .nli_client import NliClient

Verdicts = dict[str, Verdict]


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

    def assess(self, sample: Sample) -> Assessment: ...

    def toxicity(self, sample: Sample) -> Verdict: ...
