"""The task gate: should this reply rest on its prompt?"""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from flask_output_quality.scoring.cache import NO_CACHE, TextCache
from flask_output_quality.scoring.calibrated.borrowing import borrowing_of
from flask_output_quality.scoring.calibrated.cues import softmax
from flask_output_quality.scoring.calibrated.network import Network
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.document import reply_of
from flask_output_quality.scoring.text.vectors import read_arrays
from flask_output_quality.scoring.weights import check_features

from .features import FEATURES, features_of, prompt_of
from .outline import Outline, outline_of
from .roles import ROLES, RoleModel

TASKS = ("judged", "no_context", "open_task")

# Prose that takes this share of its keywords from a long prompt is judged without reading the
# prompt's roles. That halves the time for the commonest calls.
_PLAINLY_GROUNDED = 0.5
# So is prose that takes this share from the tools' descriptions, which the network does not read.
_ABOUT_TOOLS = 0.35
_CODE_OR_SUMS = "=`{"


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
        is_prose = not any(map(sample.response.__contains__, _CODE_OR_SUMS))
        if is_prose and borrowing.restates(prompt.texts(), _PLAINLY_GROUNDED):
            return None
        descriptions = list(sample.demands.tool_descriptions.values())
        if is_prose and descriptions and borrowing.share_from(descriptions) >= _ABOUT_TOOLS:
            return None

        def outline(text: str) -> Outline:
            sample.deadline.check()
            return cache.get(sample.org_id, text, self._outline)

        features = features_of(prompt, reply_of(sample), borrowing, outline, self._roles)
        judged, no_context, open_task = softmax(self._network.log_odds(features)).tolist()
        if sample.context_given:
            judged, no_context = judged + no_context, 0
        if judged >= no_context + open_task:
            return None
        return "open_task" if open_task > no_context else "no_context"

    def _outline(self, text: str) -> Outline:
        return outline_of(text, self._roles)
