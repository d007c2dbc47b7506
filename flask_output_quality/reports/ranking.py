"""Ranks models, and ties those that cannot be told from any other in their place."""

from typing import Any

from flask_output_quality.scoring.dimensions import DIMENSIONS

from . import estimates
from .calls import call_figures, good_share, rounded
from .summary import Summary

#: Fewer replies than this give no ranking.
MIN_EVENTS = 10
#: What each value of `rank_by` sorts by.
RANKINGS = {"all": "composite_score", "good_share": "good_share"}
_MOST_NAMED = 3


def ranked_models(groups: dict[str, Summary], rank_by: str) -> list[dict[str, Any]]:
    """Those that have too little to be ranked by come last, with no rank."""
    described = [_described(model_id, group) for model_id, group in groups.items()]
    # A model that fails or refuses every call has no scores, but it has a good share.
    listed = [
        (model, measures[rank_by])
        for model, measures in described
        if model["event_count"] >= MIN_EVENTS or measures[rank_by]
    ]
    key = RANKINGS[rank_by]
    listed.sort(key=lambda pair: (pair[1] is None, -(pair[0][key] or 0), pair[0]["model_id"]))
    tied: list[Any] = []
    rank, previous = 0, None
    for place, (model, measure) in enumerate(listed, start=1):
        if measure is None:
            break
        if not tied or any(better.is_ahead_of(measure) for better in tied):
            tied, rank = [], place
        tied.append(measure)
        model["rank"] = rank
        if previous:
            previous["versus_next"] = "tied" if previous["rank"] == rank else "ahead"
        previous = model
    return [model for model, _ in listed]


def _described(model_id: str, group: Summary) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's row, and for each ranking its measure, or None where it has too few replies."""
    good = good_share(group)
    composite = estimates.composite(group) if group.scored >= MIN_EVENTS else None
    model = {
        "model_id": model_id,
        **group.averages(),
        **call_figures(group),
        "composite_score": composite.value if composite else None,
        "composite_interval": rounded(composite.interval()) if composite else None,
        "rank": None,
        "versus_next": None,
    }
    return model, {"all": composite, "good_share": good if good.whole >= MIN_EVENTS else None}


def ranking_warnings(models: list[dict[str, Any]]) -> list[str]:
    """Where some of the ranked models were not judged on a score on which others were."""
    scored = [model for model in models if model["rank"] and model["event_count"]]
    lacking: dict[tuple[str, ...], list[str]] = {}
    for metric in DIMENSIONS:
        names = tuple(m["model_id"] for m in scored if not m[f"{metric}_judged_count"])
        if 0 < len(names) < len(scored):
            lacking.setdefault(names, []).append(metric)
    return [
        f"These models were judged on different scores: no reply of {_some_of(names)} was judged"
        f" on {' or '.join(metrics)}."
        for names, metrics in lacking.items()
    ]


def _some_of(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" or {more} more" if more > 0 else "")
