"""Follows the headings and nested lists of a reply, which say what its short lines are about."""

import re

from ....text.words import FUNCTION_TOKENS
from ..values import Value

_LINE_START = re.compile(
    r"(?P<indent>[ \t]{0,40})(?:(?P<hashes>#{1,6})|(?P<item>[-*•+] |\d+[.)] ))?"
)
_BOLD_LINE = re.compile(r"\*\*[^*\n]{1,120}\*\*:?[ \t]*(?:\n|\Z)")
_PARAGRAPH, _BOLD_HEADING, _HEADING = -1, -2, -10


class Outline:
    def __init__(self, response: str) -> None:
        self._response = response
        self._position = 0
        # The depth and terms of each line that the present one stands under, and then its own.
        self._lines: list[tuple[int, set[str]]] = []
        self._last_ids: frozenset[str] = frozenset()

    def move_to(self, start: int) -> None:
        """To a sentence that starts no earlier than the one before."""
        line_break = self._response.rfind("\n", self._position, start)
        self._position = start
        if line_break >= 0 or not self._lines:
            depth = self._depth(line_break + 1)
            while self._lines and self._lines[-1][0] >= depth:
                self._lines.pop()
            self._lines.append((depth, set()))

    def scope_of(self, tokens: list[str], values: list[Value]) -> frozenset[str]:
        """What a sentence stands under. It then heads what follows."""
        if ids := [value.keys[0] for value in values if value.kind == "id"]:
            self._last_ids = frozenset(ids)
        scope = self._last_ids.union(*[terms for _, terms in self._lines[:-1]])
        depth, _ = self._lines[-1]
        self._lines[-1] = depth, set(tokens) - FUNCTION_TOKENS
        return scope

    def _depth(self, line_start: int) -> int:
        line = _LINE_START.match(self._response, line_start)
        assert line  # every part is optional
        if line["hashes"]:
            return _HEADING + len(line["hashes"])
        if line["item"]:  # a bullet under a number is below it, indented or not
            return 2 * len(line["indent"]) + (not line["item"][0].isdecimal())
        if line["indent"]:
            return 2 * len(line["indent"]) + 1
        return _BOLD_HEADING if _BOLD_LINE.match(self._response, line_start) else _PARAGRAPH
