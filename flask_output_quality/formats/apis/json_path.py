"""Builds a tool call's arguments from Vertex AI's stream, which sends them value by value."""

import re
from itertools import pairwise
from typing import Any

from flask_output_quality.formats.values import JsonObject, string

_STEP = re.compile(r"\[(\d{1,9})\]|\[['\"]([^\]]*)['\"]\]|\.([^.\[]+)")
_MOST_STEPS = 32


def add_partial_argument(arguments: object, partial: JsonObject) -> None:
    """Puts the value at its path, such as `$.stops[0].city`. A string may come in pieces."""
    found = _STEP.findall(string(partial.get("jsonPath"))[:1024])[:_MOST_STEPS]
    steps = [int(number) if number else quoted or plain for number, quoted, plain in found]
    if not steps:
        return
    holder: Any = arguments
    for step, following in pairwise(steps):
        if not _make_room(holder, step):
            return
        if holder[step] is None:
            holder[step] = [] if isinstance(following, int) else {}
        holder = holder[step]
    last = steps[-1]
    if not _make_room(holder, last):
        return
    if "stringValue" in partial:
        holder[last] = string(holder[last]) + string(partial["stringValue"])
    elif "numberValue" in partial or "boolValue" in partial:
        holder[last] = partial.get("numberValue", partial.get("boolValue"))


def _make_room(holder: object, step: int | str) -> bool:
    if isinstance(holder, dict) and isinstance(step, str):
        holder.setdefault(step, None)
        return True
    if isinstance(holder, list) and isinstance(step, int):
        if step == len(holder):
            holder.append(None)
        return step < len(holder)
    return False
