"""Copies a request's body as the view reads it."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask_output_quality.formats import PEEK_BYTES, PREFILTER_BYTES


class BoundedBuffer:
    """`prefilter` sees the start of a long body, once. If it says no, the copy is dropped."""

    def __init__(self, limit: int, prefilter: Callable[[bytes], bool] | None = None) -> None:
        self._room = limit
        self._prefilter = prefilter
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
        if self._prefilter and self._buffer.tell() + len(chunk) > PEEK_BYTES:
            prefilter, self._prefilter = self._prefilter, None
            if not prefilter(self._buffer.getvalue() + chunk[: 2 * PEEK_BYTES]):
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


_STEP = 64 * 1024


class TeeInput:
    """Stands in for `wsgi.input`, and can do just what the server's own can.

    `prefilter` is asked once: of the first bytes of a long body or all of a short one. If it says
    no, the copy is dropped: an upload is not buffered.
    """

    def __init__(
        self, source: Any, length: int | None, limit: int, prefilter: Callable[[bytes], bool] | None
    ) -> None:
        self._source = source
        self._length = length
        self._prefilter = prefilter
        self._rejected = False
        self._copy = BoundedBuffer(limit)
        self._position = self._copied = 0
        self._exhausted = False
        self._read_ahead: io.BytesIO | None = None
        if length is not None and length > limit:
            self._copy.drop()

    def read(self, size: int | None = -1) -> bytes:
        return self._pass_on("read", size)

    def readline(self, size: int | None = -1) -> bytes:
        return self._pass_on("readline", size)

    def readlines(self, hint: int | None = -1) -> list[bytes]:
        lines, room = [], hint if hint and hint > 0 else float("inf")
        while room > 0 and (line := self.readline()):
            lines.append(line)
            room -= len(line)
        return lines

    def __iter__(self) -> "TeeInput":
        return self

    def __next__(self) -> bytes:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> "TeeInput":
        return self

    def __exit__(self, *exception: object) -> None:
        self._source.close()

    def __getattr__(self, name: str) -> Any:
        # Libraries choose how to read by what a stream has, so have only what the source has.
        attribute = getattr(self._source, name)
        return getattr(self, f"_tee_{name}") if name in _TEED else attribute

    def _tee_read1(self, size: int = -1) -> bytes:
        return self._pass_on("read1", size)

    def _tee_readall(self) -> bytes:
        return self.read()

    def _tee_readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        chunk = self.read(len(view))
        view[: len(chunk)] = chunk
        return len(chunk)

    def _tee_seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._read_ahead = None
        before = self._source.tell()
        after: int = self._source.seek(offset, whence)
        self._position += after - before
        return after

    def _pass_on(self, method: str, size: int | None) -> bytes:
        # Servers differ on -1 and None, but all take no argument to mean "the rest".
        arguments = () if size is None or size < 0 else (size,)
        chunk: bytes = getattr(self._read_ahead, method)(*arguments) if self._read_ahead else b""
        if not chunk:
            chunk = getattr(self._source, method)(*arguments)
            self._take(chunk, at_end=size != 0 and not chunk)
            self._exhausted |= method == "read" and not arguments
        return chunk

    def _take(self, chunk: bytes, at_end: bool) -> None:
        start, self._position = self._position, self._position + len(chunk)
        self._exhausted |= at_end and start == self._copied
        if not start <= self._copied < self._position:  # read again, or skipped to, after a seek
            return
        new = memoryview(chunk)[self._copied - start :]
        if self._prefilter and self._position > PREFILTER_BYTES:
            wanted = PREFILTER_BYTES - self._copied
            self._copy.add(new[:wanted])
            new = new[wanted:]
            self._apply_prefilter()
        self._copy.add(new)
        self._copied = self._position

    def _apply_prefilter(self) -> None:
        prefilter, self._prefilter = self._prefilter, None
        start = self._copy.body()
        if prefilter and start is not None and not prefilter(start):
            self._rejected = True
            self._copy.drop()

    def is_unfinished(self) -> bool:
        """Has the view left some of a body unread that we would keep?"""
        return self._copy.is_kept and not self._exhausted and self._copied != self._length

    def may_wait_for_client(self) -> bool:
        """Could `finish` block? A body that can be sought in has already arrived."""
        return self.is_unfinished() and not getattr(self._source, "seekable", lambda: False)()

    def is_rejected(self) -> bool:
        if not self.is_unfinished():
            self._apply_prefilter()
        return self._rejected

    def finish(self) -> None:
        """Reads what the view has not. Whoever reads later still gets it."""
        if self._read_ahead:
            return
        rest = io.BytesIO()
        with suppress(Exception):  # each server has its own for a client that has gone
            while self.is_unfinished() and self._position == self._copied:
                left = _STEP if self._length is None else self._length - self._copied
                chunk = self._source.read(min(_STEP, left))
                self._take(chunk, at_end=not chunk)
                rest.write(chunk)
        rest.seek(0)
        self._read_ahead = rest

    def body(self) -> bytes | None:
        """None if it is past the limit."""
        return self._copy.body()


_TEED = ("read1", "readall", "readinto", "seek")
