"""The task gate: should this reply rest on its prompt?"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from ...cache import NO_CACHE, TextCache
from ...result import Sample
from ...text.document import reply_of
from ...text.vectors import read_arrays
from ...weights import check_features
from ..borrowing import borrowing_of
from ..network import Network
from .features import FEATURES, features_of, has_code, prompt_of, share_of_working, with_working
from .outline import Outline, outline_of, size_of
from .roles import ROLES, Floats, RoleModel, softmax

TASKS = ("judged", "no_context", "open_task")


def _peaks_in_request(*roles: str) -> list[int]:
    return [FEATURES.index(f"request_{role}_peak") for role in roles]


_ASKS_FOR_NEW = _peaks_in_request("create", "assess")
_ASKS_OF_KNOWLEDGE = _peaks_in_request("question")
_SETS_A_TASK = _peaks_in_request("fact", "given", "solve", "play")
_ASKS_OPENLY = _peaks_in_request("create", "assess", "solve", "question", "play")
_ASKS_OF_A_SOURCE = _peaks_in_request("consult", "enquiry")
_FACTS, _GIVENS = (
    [at for at, name in enumerate(FEATURES) if name.endswith(f"{role}_peak")]
    for role in ("fact", "given")
)
_DOCUMENTS = FEATURES.index("documents")
# A reply that takes this share of its keywords from a long prompt is judged, whatever was asked.
_PLAINLY_GROUNDED = 0.5
_BRIEF_REPLY_BYTES = 200
# Even a worked solution has sentences that read as something else.
_MOST_WORKING = 0.8
# A request this long is nearly always a pasted document.
_PASTED_CHARACTERS = 1500


class TaskGate:
    """Thread-safe. `weights` replaces the packaged ones, which training/task_gate makes."""

    def __init__(self, weights: Mapping[str, NDArray[Any]] | None = None) -> None:
        weights = weights or read_arrays(__name__, "weights.npz")
        check_features("task/weights.npz", weights["roles"].tolist(), ROLES)
        self._network = Network("task/weights.npz", weights, FEATURES)
        self._roles = RoleModel(weights)

    def reason_not_to_judge(self, sample: Sample, cache: TextCache = NO_CACHE) -> str | None:
        """None for a reply that is to be checked against the prompt."""
        if sample.unseen_source:
            return "unseen_source"
        if sample.context_declared or any(turn.role == "tool" for turn in sample.turns):
            return None
        if sample.context_given and not sample.turns:
            return None
        prompt, borrowing = prompt_of(sample), borrowing_of(sample)
        if borrowing.restates(prompt.texts(), _PLAINLY_GROUNDED) and not has_code(sample.response):
            return None

        def outline(text: str) -> Outline:
            sample.deadline.check()
            return cache.get(sample.org_id, text, self._outline)

        features = features_of(prompt, sample.response, borrowing, 0, outline)
        bar = _sure_enough(sample, features)
        # The reply's sentences are read only if they could change the outcome.
        chances = self._chances(sample, features, [0, _MOST_WORKING])
        if (chances[0][0] >= bar) != (chances[1][0] >= bar):
            working = share_of_working(reply_of(sample), self._roles)
            chances = self._chances(sample, features, [working])
        judged, no_context, open_task = chances[0]
        if judged >= bar:
            return None
        return _reason(sample, features, open_task > no_context)

    def _chances(
        self, sample: Sample, features: Floats, shares_of_working: list[float]
    ) -> list[tuple[float, float, float]]:
        """The chance of each of `TASKS`, for each share."""
        rows = softmax(self._network.log_odds(with_working(features, shares_of_working))).tolist()
        if sample.context_given:
            return [(judged + no_context, 0, open_task) for judged, no_context, open_task in rows]
        return list(map(tuple, rows))

    def _outline(self, text: str) -> Outline:
        return outline_of(text, self._roles)


def _reason(sample: Sample, features: Floats, seems_open: bool) -> str:
    """Where the request is plainly of one kind, that decides between the two reasons."""
    if sample.context_given or features[_ASKS_FOR_NEW].max() > 0.5:
        return "open_task"
    if features[_ASKS_OF_KNOWLEDGE].max() > 0.5 > features[_SETS_A_TASK].max():
        return "no_context"
    return "open_task" if seems_open else "no_context"


def _sure_enough(sample: Sample, features: Floats) -> float:
    """The chance of being a task on documents from which a reply is judged.

    A long reply to a short request is all but sure to be flagged if it is judged by mistake. For
    other replies, the bar moves with what the request itself sounds like.
    """
    if size_of(sample.response) > _BRIEF_REPLY_BYTES and len(sample.question) <= _PASTED_CHARACTERS:
        return 0.7
    states_something = max(features[_DOCUMENTS], *(features[_FACTS] + features[_GIVENS]))
    has_a_source = min(features[_ASKS_OF_A_SOURCE].max(), states_something)
    return 0.3 + 0.25 * float(features[_ASKS_OPENLY].max() - has_a_source)
