"""What reports need from an entry, copied out of its JSON into columns."""

import json
from collections import namedtuple
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from flask_output_quality._util.times import to_hour
from flask_output_quality.audit.entry import (
    CALLS,
    CONTENT_ERASED,
    FAILED,
    FEEDBACK,
    LABELLED,
    SECOND_OPINION,
    canonical_json,
    clean_name,
)
from flask_output_quality.scoring.dimensions import DIMENSIONS, NEED_CONTEXT
from flask_output_quality.storage.schema import COST_SCALE, FACT_NAMES, FAILED_CALL, SCALE

from . import tag_sets

#: `schema.py` says what each one means. Those that an entry does not have are None.
Facts: Any = namedtuple("Facts", FACT_NAMES, defaults=[None] * len(FACT_NAMES))  # type: ignore[misc]

#: Signed into each call since 3. It tells which facts the entry's writer worked out.
LOG_FORMAT = 3

_AS_SIGNED = (
    "request_id",
    "reported_model",
    "conversation_id",
    "user_digest",
    "route",
    "last_tool",
)
# Only these skips say something of the call. The others say that we did not look at it.
_SKIPS_THAT_ARE_RATED = (None, "no_text", "incomplete", FAILED_CALL)
# A provider may claim any count, and a sum of many must still fit in 64 bits.
_MOST_TOKENS, _MOST_COST = 2**31 - 1, 10**6


def not_judged_in(metadata: dict[str, Any]) -> dict[str, str]:
    """Why each of an entry's scores that is only a filler could not be judged."""
    quality = metadata.get("quality", {})
    if "not_judged" in quality:
        return dict(quality["not_judged"])
    # An entry of format 1 does not say, and had just this one reason.
    if quality.get("profile") == "calibrated" and quality.get("has_context") is False:
        return dict.fromkeys(NEED_CONTEXT, "no_context")
    return {}


def scores_in(metadata: dict[str, Any]) -> dict[str, float]:
    """By dimension. Only a scored reply has any."""
    stored = metadata.get("output_scores", {})
    return {
        metric: stored[f"{metric}_score"] for metric in DIMENSIONS if f"{metric}_score" in stored
    }


@lru_cache(1024)
def mapping_in(column: str | None) -> Mapping[str, Any]:
    """What the column `not_judged` or `checks` holds."""
    return dict(json.loads(column)) if column else {}


def _text_of(mapping: Mapping[str, Any]) -> str | None:
    return _text_of_pairs(tuple(mapping.items())) if mapping else None


@lru_cache(1024)
def _text_of_pairs(pairs: tuple[tuple[str, Any], ...]) -> str:
    return canonical_json(dict(pairs))


def facts_of(event_type: str, timestamp: str, metadata: dict[str, Any]) -> Any:
    if event_type in (LABELLED, FEEDBACK):
        good = None if metadata["good"] is None else int(metadata["good"])
        about = {"about": metadata["event_id"], "about_metric": metadata["metric"]}
        return Facts(**about | {"about_good": good})
    if event_type in (SECOND_OPINION, CONTENT_ERASED):
        about = {"about": metadata.get("of" if event_type == CONTENT_ERASED else "event_id")}
        return Facts(**about)
    if event_type not in CALLS:
        return Facts()
    quality, not_judged = metadata["quality"], not_judged_in(metadata)
    skipped = FAILED_CALL if event_type == FAILED else metadata.get("scoring_skipped")
    facts = {
        "hour": to_hour(datetime.fromisoformat(timestamp)),
        "profile": quality["profile"],
        "has_context": 0,
        "nli": 0,
        "skipped": skipped,
        "not_judged": _text_of(not_judged),
        **{name: quality.get(name) for name in _AS_SIGNED},
        "tags": tag_sets.id_of(quality.get("reported_tags", {})),
    }
    if not skipped:
        facts |= _of_scores(metadata, not_judged)
        if "log_format" in quality:
            facts["version"] = clean_name(quality.get("profile_version"))
    if "outcome" in quality:  # of an entry of format 1, the rest is unknown
        facts |= _of_call(quality, skipped)
    return Facts(**facts)


def _of_scores(metadata: dict[str, Any], not_judged: dict[str, str]) -> dict[str, Any]:
    units = {metric: round(score * SCALE) for metric, score in scores_in(metadata).items()}
    return {
        "has_context": int(metadata["quality"]["has_context"]),
        "nli": int(metadata["output_scores"]["deberta_used"]),
        **units,
        "lowest": min((units[m] for m in units if m not in not_judged), default=None),
    }


def _of_call(quality: dict[str, Any], skipped: str | None) -> dict[str, Any]:
    outcome, checks = quality["outcome"], quality.get("checks", {})
    facts = {
        "outcome": outcome,
        "latency_ms": quality.get("latency_ms"),
        "checks": _text_of(checks),
        "response_id": quality.get("response_id"),
    }
    # Failures are sampled like the rest, or a low sample rate would make them count many times.
    is_rated = skipped in _SKIPS_THAT_ARE_RATED and not quality.get("sampled_out")
    if is_rated and outcome != "abandoned":
        facts["clean"] = int(outcome in ("answered", "tool_call") and all(checks.values()))
    if not quality.get("choice"):  # each choice's entry repeats the tokens of the whole call
        for name in ("input_tokens", "output_tokens"):
            facts[name] = min(quality[name], _MOST_TOKENS) if name in quality else None
        if "cost" in quality:
            facts["cost"] = round(min(quality["cost"], _MOST_COST) * COST_SCALE)
    return facts
