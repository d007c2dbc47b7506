"""The values in a reply's tool calls."""

import json
from collections.abc import Iterator

from flask_output_quality.scoring.result import Sample

from .reply_text import opening


def argument_values(sample: Sample) -> Iterator[tuple[str, str]]:
    """Each text or whole number, with its argument's name. Arguments that are no JSON are text."""
    for call in sample.tool_calls:
        try:
            pending = [("", json.loads(call.arguments, strict=False))]
        except (ValueError, RecursionError):
            pending = [("", call.arguments)]
        while pending:
            name, value = pending.pop()
            if isinstance(value, dict):
                pending += reversed(value.items())
            elif isinstance(value, list):
                pending += [(name, item) for item in reversed(value)]
            elif type(value) in (str, int):
                yield name, str(value)


def text_in_calls(sample: Sample) -> str:
    return opening("\n".join(value for _, value in argument_values(sample)))
