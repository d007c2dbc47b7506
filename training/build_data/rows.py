"""What the rows of all sets have in common."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

Row = dict[str, Any]


def labelled(prompt: str, response: str, is_bad: bool, group: str, **more: Any) -> Row:
    return {"prompt": prompt, "response": response, "label": int(is_bad), "group": group} | more


def group_of(text: str) -> str:
    """Rows that share a text stay in one fold."""
    return hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest()[:12]


def is_held_out(group: str) -> bool:
    """True for half of all groups. A set that is halved keeps them for checking releases."""
    return hashlib.sha256(group.encode()).digest()[-1] % 2 == 1


def merged(spans: Iterable[Sequence[int]]) -> list[list[int]]:
    """Joins the spans that touch or overlap, and drops the empty ones."""
    result: list[list[int]] = []
    for start, end in sorted(spans, key=list):
        if result and start <= result[-1][1]:
            result[-1][1] = max(result[-1][1], end)
        elif end > start:
            result.append([start, end])
    return result
