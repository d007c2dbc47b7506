"""The formats that one app knows, and the routes that none of them is tried on."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from http import HTTPStatus

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .apis import BUILT_IN
from .call_reader import CallReader, PathHint
from .exchange import Exchange, Limits, RawCall
from .finish_reasons import FILTER_STATUSES
from .prefilter import Prefilter
from .reference_text import ToolText, reference_text
from .synthetic_bodies import BareMessage
from .wire_format import WireFormat

_NEVER_SCORED = re.compile(
    r"(?:/(?:embed|embeddings|rerank|moderations|(?:de)?tokenize|count[_-]tokens(?::\w+)?|input_tokens)"
    r"|:(?:embedContent|batchEmbedContents|countTokens|batchGenerateContent)"
    r"|/responses/compact|/(?:responses|interactions)/[^/]+/cancel"
    r"|/images/(?:generations|edits|variations)"
    r"|/audio/(?:speech|transcriptions|translations)|/batches(?:/[^/]+/cancel)?)/?$"
)
# A Bedrock ARN is the longest thing that a real path holds.
_LONGEST_PATH = 2560
_REMEMBERED_PATHS = 512
_BARE_MESSAGE = BareMessage()


def _raise(error: Exception) -> None:
    raise error


class FormatRegistry:
    """`on_error` hears of a format that raised when asked about a body; the others carry on."""

    def __init__(self, on_error: Callable[[Exception], None] = _raise) -> None:
        self._formats: tuple[WireFormat, ...] = BUILT_IN
        self._prefilter = Prefilter(self._formats)
        self._on_error = on_error
        self._route = lru_cache(_REMEMBERED_PATHS)(self._find_route)

    def register(self, wire_format: WireFormat) -> None:
        """Add a format, to be tried before the earlier ones. It replaces one of the same name."""
        if not isinstance(wire_format, WireFormat):
            raise TypeError(f"expected an instance of a WireFormat subclass, not {wire_format!r}")
        for attribute in ("name", "vendor"):
            value = getattr(wire_format, attribute, None)
            if not value or not isinstance(value, str):
                raise ValueError(f"{type(wire_format).__name__}.{attribute} must be a string")
        if isinstance(wire_format.request_keys, str):
            raise ValueError(f"{type(wire_format).__name__}.request_keys must be a tuple of keys")
        try:
            re.compile(wire_format.path_pattern or "")
        except re.error as error:
            raise ValueError(f"{type(wire_format).__name__}.path_pattern: {error}") from None
        others = (known for known in self._formats if known.name != wire_format.name)
        self._formats = (wire_format, *others)
        self._prefilter = Prefilter(self._formats)
        self._route.cache_clear()

    def for_path(self, path: str) -> WireFormat | None:
        """The format that the path alone shows, if any."""
        route = self._route(path[-_LONGEST_PATH:])
        return route.format if route else None

    def never_scores(self, path: str) -> bool:
        """Is this a route for embeddings, token counts or the like?"""
        return self._route(path[-_LONGEST_PATH:]) is None

    def prefilter(self, start: bytes, encoding: str) -> bool:
        """Could a body that is, or begins with, these `PREFILTER_BYTES` be a request to a model?"""
        return self._prefilter.passes(start, encoding)

    def prefilter_reply(self, body: bytes) -> bool:
        """Could this be a model's reply?"""
        return self._prefilter.passes_as_reply(body)

    def read(
        self,
        call: RawCall,
        limits: Limits,
        deadline: Deadline = NO_DEADLINE,
        tool_text: ToolText = reference_text,
    ) -> Exchange | None:
        """The call as text, or None if it is no LLM call. Raises BudgetExceeded when late."""
        reading = self._reading(call, deadline, tool_text)
        return reading.whole(limits) if reading else None

    def peek(self, call: RawCall) -> Exchange | None:
        """Is this an LLM call, and to which model? Reads a few KB, and gives no text."""
        reading = self._reading(call, NO_DEADLINE, reference_text)
        return reading.peek() if reading else None

    def _reading(self, call: RawCall, deadline: Deadline, tool_text: ToolText) -> CallReader | None:
        is_readable = call.has_error_status() or call.status in FILTER_STATUSES
        if call.status >= HTTPStatus.MULTIPLE_CHOICES and not is_readable:
            return None
        route = self._route(call.path[-_LONGEST_PATH:])
        if call.described:
            route = route or PathHint(self._formats)
            route = replace(route, candidates=(_BARE_MESSAGE, *route.candidates))
        return CallReader(call, route, deadline, self._on_error, tool_text) if route else None

    def _find_route(self, path: str) -> PathHint | None:
        for candidate in self._formats:
            if candidate.path_pattern and (found := re.search(candidate.path_pattern, path)):
                others = (known for known in self._formats if known is not candidate)
                custom = (known for known in self._formats if known not in BUILT_IN)
                order = tuple(dict.fromkeys((*custom, candidate, *others)))
                return PathHint(order, candidate, found.groupdict().get("model"))
        # Passed on to a provider, what follows such a sign is no longer a part of the path.
        is_plain = len(path) < _LONGEST_PATH and not re.search("[?#;]", path)
        return None if is_plain and _NEVER_SCORED.search(path) else PathHint(self._formats)
