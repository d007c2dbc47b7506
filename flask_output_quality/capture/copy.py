"""A bounded copy of the bytes that pass."""

import io
from typing import Any


class Copy:
    def __init__(self, limit: int) -> None:
        self._room = limit
        # One buffer, not a list of chunks: a chunk of one byte would cost forty.
        self._buffer: io.BytesIO | None = io.BytesIO()

    @property
    def is_kept(self) -> bool:
        return self._buffer is not None

    def add(self, chunk: Any) -> None:
        if self._buffer is None:
            return
        if isinstance(chunk, str):
            chunk = chunk.encode(errors="replace")
        self._room -= len(chunk)
        if self._room < 0:
            self.drop()
        else:
            self._buffer.write(chunk)

    def drop(self) -> None:
        self._buffer = None

    def body(self) -> bytes | None:
        """None if it went past the limit, or was dropped."""
        return None if self._buffer is None else self._buffer.getvalue()
