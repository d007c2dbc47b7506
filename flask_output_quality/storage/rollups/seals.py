"""The digest of a day's rollups that a prune entry signs, in each version that was released."""

import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.storage.log.filters import Method
from flask_output_quality.storage.schema import NAMES

from .aggregation import Place

#: A rollup's rows, each with those of its values that are not 0.
Rows = dict[tuple[Place, Method], dict[str, int]]
#: By the name of the rollup.
Day = dict[str, Rows]

CURRENT_VERSION = 2


class Seal(NamedTuple):
    """A prune entry's word: the day's calls up to a sequence add up to these rollups."""

    through_sequence: int = 0
    rollup_digest: str = hashlib.sha256().hexdigest()
    seal_version: int = CURRENT_VERSION


def digest(day: Day, version: int = CURRENT_VERSION) -> str:
    """The same for the same rows, in whatever order."""
    lines = _lines_by_position(day) if version == 1 else _lines_by_name(day)
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def _line(*parts: object) -> str:
    return canonical_json(parts) + "\n"


def _lines_by_name(day: Day) -> Iterator[str]:
    """Empty keys and zeros are left out, so a name or a value that is added changes nothing."""
    for rollup, rows in day.items():
        for (place, method), values in rows.items():
            if values:
                yield _line(rollup, _named(place, method), values)


def _named(place: Place, method: Method) -> dict[str, Any]:
    key = dict(zip(("hour", *NAMES), place, strict=True)) | method._asdict()
    return {name: part for name, part in key.items() if part not in ("", None)}


# What version 1 signed. It is spelled out, since the schema moves on and this must not.
_V1_METRICS = ("hallucination", "relevance", "toxicity", "groundedness")
_V1_SKIPS = ("timeout", "overloaded", "no_text", "incomplete", "too_large", "sampled_out", "error")
_V1_KEYS = ("hour", "org_id", "model_id", "provider", "profile", "has_context", "nli")
_V1_VALUES = (
    "scored",
    *(f"skipped_{reason}" for reason in _V1_SKIPS),
    *(f"sum_{metric}" for metric in _V1_METRICS),
    *(f"squares_{name}" for name in (*_V1_METRICS, "composite", "grounding", "manner")),
    *(f"{metric}_{number}" for metric in _V1_METRICS for number in range(20)),
)
_V1_NO_CONTEXT = canonical_json({"hallucination": "no_context", "groundedness": "no_context"})
#: Rollups that version 1 did not have, and those from which the migration filled them.
_COPIED_FROM = {"daily_by_tags": "daily_by_model", "hourly_by_tags": "hourly_by_model"}


def _lines_by_position(day: Day) -> Iterator[str]:
    """Whatever is not as the migration from format 1 left it adds a line, and so cannot pass."""
    rows = {rollup: _as_in_version_1(its_rows) for rollup, its_rows in day.items()}
    for copy, source in _COPIED_FROM.items():
        if rows.pop(copy) != rows[source]:
            yield _line(copy, "differs")
    for rollup, its_rows in rows.items():
        for row in its_rows:
            yield _line(f"output_quality_{rollup}", *row)


def _as_in_version_1(rows: Rows) -> set[tuple[Any, ...]]:
    """The migration split each row's scored replies from its skipped ones; this joins them."""
    joined: dict[tuple[Any, ...], dict[str, int]] = {}
    for (place, method), values in rows.items():
        named = _named(place, method)
        old_key = tuple(named.pop(name) for name in _V1_KEYS if name in named)
        lacked_context = method[:2] == ("calibrated", 0) and "scored" in values
        expected = {"not_judged": _V1_NO_CONTEXT} if lacked_context else {}
        if named != expected or not values.keys() <= set(_V1_VALUES):
            old_key += ("changed",)
        for name, amount in values.items():
            total = joined.setdefault(old_key, {})
            total[name] = total.get(name, 0) + amount
    return {(*key, *(row.get(name, 0) for name in _V1_VALUES)) for key, row in joined.items()}
