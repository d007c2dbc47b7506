"""Keeps a bounded copy of the bytes that pass: the request's body, and a streamed reply."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any


class Copy:
    def __init__(self, limit: int) -> None:
        self._room = limit
        self._chunks: list[bytes] | None = []

    def add(self, chunk: bytes) -> None:
        self._room -= len(chunk)
        if self._room < 0:
            self._chunks = None
        elif self._chunks is not None:
            self._chunks.append(chunk)

    def body(self) -> bytes | None:
        """None if it went past the limit."""
        return None if self._chunks is None else b"".join(self._chunks)


class TeeInput:
    """Stands in for `wsgi.input`, however the view reads it."""

    def __init__(self, source: IO[bytes], copy: Copy) -> None:
        self._source = source
        self._copy = copy

    def read(self, *size: int) -> bytes:
        chunk = self._source.read(*size)
        self._copy.add(chunk)
        return chunk

    def readline(self, *size: int) -> bytes:
        line = self._source.readline(*size)
        self._copy.add(line)
        return line

    def readlines(self, hint: int = -1) -> list[bytes]:
        return list(self)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.readline, b"")


class TeeReply:
    """Passes each chunk on as it comes. A class, since a generator can miss its `close()`."""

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
        self._copy.add(chunk.encode(errors="replace") if isinstance(chunk, str) else bytes(chunk))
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
