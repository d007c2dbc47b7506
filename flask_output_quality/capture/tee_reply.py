"""Copies a streamed reply as it goes by."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .copy import Copy


class TeeReply:
    """Passes each chunk on as it comes. A class, since a generator can miss its `close()`.

    `on_end` is called once, with whether the source reached its end. It must not raise.
    """

    def __init__(self, source: Iterable[Any], copy: Copy, on_end: Callable[[bool], None]) -> None:
        self._source = source
        self._iterator: Iterator[Any] | None = None
        self._copy = copy
        self._on_end: Callable[[bool], None] | None = on_end

    def __iter__(self) -> "TeeReply":
        return self

    def __next__(self) -> Any:
        try:
            if self._iterator is None:
                self._iterator = iter(self._source)
            chunk = next(self._iterator)
        except BaseException as stop:
            self._end(isinstance(stop, StopIteration))
            raise
        try:
            self._copy.add(chunk)
        except (TypeError, BufferError):  # not bytes: the server will say what it makes of that
            self._end(False)
        return chunk

    def close(self) -> None:
        try:
            if hasattr(self._source, "close"):
                self._source.close()
        finally:
            self._end(False)

    def _end(self, reached_end: bool) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end:
            on_end(reached_end)
            self._copy.drop()
