"""Writes a document or a tool's result as plain text, the same whichever format carried it."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

from .exchange import TooLarge
from .json_text import parse

# Keys that only say "here is the text".
_NO_LABEL = frozenset(["", "content", "output", "result", "snippet", "text"])
_CONTAINERS = (dict, list)
_WORDS = {None: "null", True: "true", False: "false"}
_MOST_DEPTH = 64
_MOST_INDENT = 16
# A reply that quotes 12.50 is checked against 12.50, not 12.5.
_AS_WRITTEN = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)

#: Gives what `reference_text` would for a tool's result, perhaps from a cache.
ToolText = Callable[[object], str]


def document_text(value: object, title: object = None) -> str:
    text = reference_text(value)
    return f"title: {title}\n{text}" if text and title and isinstance(title, str) else text


def reference_text(value: object) -> str:
    """Text as it is. JSON, parsed or in a string, as `key: value` lines without escapes."""
    if not isinstance(value, str):
        return "" if value is None else _as_lines(value)
    parsed = None
    if value.startswith(("{", "[")):
        with suppress(TooLarge):
            parsed = parse(value.encode("utf-8", "replace"), _MOST_DEPTH, _AS_WRITTEN)
    return value if parsed is None else _as_lines(parsed)


def _as_lines(whole: object) -> str:
    """Indented as YAML is, so that each record's fields stay together.

    A loop, where recursion could run out of stack.
    """
    lines = []
    # The entries that are left of each open container, and how far they are indented.
    unfinished: list[tuple[Iterator[tuple[str, Any]], str]] = [(iter([("", whole)]), "")]
    starts_an_item = False
    while unfinished:
        entries, indent = unfinished[-1]
        for key, value in entries:
            if value == "":
                continue
            has_label = key not in _NO_LABEL
            margin = f"{indent[2:]}- " if starts_an_item else indent
            if not isinstance(value, _CONTAINERS):
                text = _WORDS[value] if value is None or isinstance(value, bool) else value
                if has_label:
                    text = f"{key}: {text}"
                lines.append(f"{margin}{text}" if key or not indent else f"{indent}- {text}")
                starts_an_item = False
                continue
            is_item = not key and len(unfinished) > 1 and isinstance(value, dict) and len(value) > 1
            if has_label:
                lines.append(f"{margin}{key}:")
            if has_label or is_item:
                indent, starts_an_item = f"{indent}  "[:_MOST_INDENT], is_item
            inner = value.items() if isinstance(value, dict) else zip(repeat(""), value)
            unfinished.append((iter(inner), indent))
            break
        else:
            unfinished.pop()
            starts_an_item = False
    return "\n".join(lines)
