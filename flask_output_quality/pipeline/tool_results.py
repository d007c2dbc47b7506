"""An agent sends all its earlier tool results with each turn, and each is parsed only once."""

import sys
from typing import NamedTuple

from flask_output_quality.formats.reference_text import reference_text
from flask_output_quality.scoring.cache import TextCache

# A shorter result is parsed as quickly as it is looked up.
_SHORTEST_KEPT = 200


class _AsLines(NamedTuple):
    text: str

    def size_in_bytes(self) -> int:
        return sys.getsizeof(self) + sys.getsizeof(self.text)


def cached_tool_text(cache: TextCache, org_id: str | None, result: object) -> str:
    if isinstance(result, str) and len(result) >= _SHORTEST_KEPT and result[0] in "{[":
        return cache.get(org_id, result, _as_lines).text
    return reference_text(result)


def _as_lines(result: str) -> _AsLines:
    return _AsLines(reference_text(result))
