"""A bounded copy of the bytes that pass."""

import io
from collections.abc import Callable
from typing import Any

from flask_output_quality.formats import GLANCE_BYTES


class Copy:
    """`screen` is asked once about the start of a long body. If it says no, the copy is dropped."""

    def __init__(self, limit: int, screen: Callable[[bytes], bool] | None = None) -> None:
        self._room = limit
        self._screen = screen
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
        if self._screen and self._buffer.tell() + len(chunk) > GLANCE_BYTES:
            screen, self._screen = self._screen, None
            if not screen(self._buffer.getvalue() + chunk[: 2 * GLANCE_BYTES]):
                self._room = -1
        if self._room < 0:
            self.drop()
        else:
            self._buffer.write(chunk)

    def drop(self) -> None:
        self._buffer = None

    def body(self) -> bytes | None:
        """None if it went past the limit, or was dropped."""
        return None if self._buffer is None else self._buffer.getvalue()
