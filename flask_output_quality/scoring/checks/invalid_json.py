"""JSON was asked for, and the reply does not parse or does not fit the request's schema."""

import json
import re
from typing import NoReturn

from flask_output_quality.scoring.result import Sample

from .faults import Faults
from .schemas import SchemaJudge


def _refuse(constant: str) -> NoReturn:
    raise ValueError("not a JSON number")


# Python's parser also takes NaN and Infinity, which others refuse.
STRICT = json.JSONDecoder(parse_constant=_refuse)

_OPENS_AS_JSON = re.compile(r'\s*(?:```json\s*)?(?=\{\s*["\']|\[\s*\{)')
_NAMES_JSON = re.compile("json|JSON|Json")


def check(sample: Sample) -> Faults:
    # Words before a tool call are not the answer whose form was asked for.
    if not sample.response or sample.tool_calls:
        return None
    try:
        return _as_demanded(sample) if sample.demands.wants_json else _as_asked_in_words(sample)
    except RecursionError:
        return None


def _as_demanded(sample: Sample) -> Faults:
    """The request's own setting promises its caller that the whole reply will parse."""
    if sample.reasoning_removed:
        return [(0, len(sample.response))]
    begun = _begun_by_the_app(sample)
    try:
        value = STRICT.decode(begun + sample.response)
    except ValueError as error:
        return [_place(error, sample.response, len(begun))]
    if sample.demands.json_schema is None:
        return []
    fits = SchemaJudge(sample.deadline).fits(value, sample.demands.json_schema)
    if fits is None:
        return None
    return [] if fits else [(0, len(sample.response))]


def _as_asked_in_words(sample: Sample) -> Faults:
    """A prompt may allow words after the JSON, so only the value that opens the reply is read."""
    opening = _OPENS_AS_JSON.match(sample.response)
    if not opening or not _NAMES_JSON.search(sample.premise):
        return None
    try:
        STRICT.raw_decode(sample.response, opening.end())
    except ValueError as error:
        return [_place(error, sample.response)]
    return []


def _begun_by_the_app(sample: Sample) -> str:
    """An app may write the opening of the JSON itself, as the request's last turn."""
    last = sample.turns[-1] if sample.turns else None
    if last and last.role == "assistant" and last.text.lstrip().startswith(("{", "[")):
        return "" if _parses(sample.response) else last.text
    return ""


def _parses(text: str) -> bool:
    try:
        STRICT.decode(text)
    except ValueError:
        return False
    return True


def _place(error: ValueError, text: str, shift: int = 0) -> tuple[int, int]:
    if not isinstance(error, json.JSONDecodeError):
        return 0, len(text)
    start = max(min(error.pos - shift, len(text) - 1), 0)
    return start, start + 1
