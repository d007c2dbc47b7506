"""Copies a streamed reply as it goes by."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import Any

from .request_state import STREAMING, RequestState
from .tee_input import BoundedBuffer


class StreamEnd(Enum):
    FINISHED = auto()
    #: The host's iterable raised.
    BROKEN = auto()
    #: The client left.
    CLOSED = auto()


class TeeReply:
    """Passes each chunk on as it comes. A class, since a generator can miss its `close()`.

    `on_end` is called once at most, and must not raise.
    """

    def __init__(
        self,
        source: Iterable[Any],
        copy: BoundedBuffer,
        state: RequestState,
        on_end: Callable[[StreamEnd], None],
    ) -> None:
        self._source = source
        self._iterator: Iterator[Any] | None = None
        self._copy = copy
        self._watch = state
        self._origin = state.origin
        self._on_end: Callable[[StreamEnd], None] | None = on_end

    def __iter__(self) -> "TeeReply":
        return self

    def __next__(self) -> Any:
        token = STREAMING.set(self._watch)
        try:
            if self._iterator is None:
                self._iterator = iter(self._source)
            chunk = next(self._iterator)
        except BaseException as stop:
            self._end(StreamEnd.FINISHED if isinstance(stop, StopIteration) else StreamEnd.BROKEN)
            raise
        finally:
            STREAMING.reset(token)
        try:
            self._copy.add(chunk)
            if self._origin.first_chunk_ms is None and len(chunk):
                self._origin.first_chunk_ms = self._watch.hosts_milliseconds()
        except (TypeError, BufferError):  # not bytes: the server will say what it makes of that
            self._end(StreamEnd.BROKEN)
        return chunk

    def close(self) -> None:
        try:
            if hasattr(self._source, "close"):
                self._source.close()
        finally:
            self._end(StreamEnd.CLOSED)

    def _end(self, how: StreamEnd) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end:
            on_end(how)
            self._copy.drop()
