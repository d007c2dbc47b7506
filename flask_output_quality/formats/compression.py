"""Undoes Content-Encoding without ever holding much more than a limit."""

import json
import re
import sys
import zlib
from collections.abc import Callable
from typing import Protocol

import brotli

from flask_output_quality._util.deadline import Deadline

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_STEP = 16 * 1024
_MOST_LAYERS = 3
# No compressed JSON begins so.
_PLAIN_JSON = re.compile(rb'(?:\xef\xbb\xbf)?[ \t\r\n]{0,64}\{[ \t\r\n]{0,64}"')


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    eof = False
    unused_data = b""

    def __init__(self) -> None:
        self._decompressor = brotli.Decompressor()

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        # The library's limit is loose (it doubles its buffer), so ask for a little at a time.
        output = bytearray()
        while len(output) < max_length:
            piece = self._decompressor.process(data, output_buffer_limit=_STEP)
            if not piece:
                break
            output += piece
            data = b""
        return bytes(output)


def _deflate(start: bytes) -> _Decompressor:
    # HTTP says that "deflate" has a zlib header. Some servers send the bare stream.
    has_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
    return zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)


def _gzip(start: bytes) -> _Decompressor:
    return zlib.decompressobj(16 + zlib.MAX_WBITS)


_CODINGS: dict[str, Callable[[bytes], _Decompressor]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": lambda start: _Brotli(),
    "zstd": lambda start: zstd.ZstdDecompressor(),
}


def decompress(body: bytes, encoding: str, limit: int, deadline: Deadline) -> bytes:
    """The plain body. It stops once past `limit`, so a longer result is only a beginning.

    A body that is cut or damaged gives what could be read. An unknown coding leaves the bytes as
    they are: hosts do pass on such labels as "utf-8" and "none". So does a false label on plain
    JSON, which Flask reads without a look at the label.
    """
    for name in reversed(encoding.lower().split(",")[-_MOST_LAYERS:]):
        if (coding := _CODINGS.get(name.strip())) and not _PLAIN_JSON.match(as_utf8(body[:512])):
            body = _undo(coding, body, limit, deadline)
    return body


def as_utf8(body: bytes) -> bytes:
    """Flask's `get_json` also takes UTF-16 and UTF-32."""
    encoding = json.detect_encoding(body[:4])
    return body if "8" in encoding else body.decode(encoding, "replace").encode()


def _undo(
    coding: Callable[[bytes], _Decompressor], body: bytes, limit: int, deadline: Deadline
) -> bytes:
    pieces: list[bytes] = []
    size = position = 0
    decompressor: _Decompressor | None = None
    while position < len(body) and size <= limit:
        deadline.check()
        data = body[position : position + _STEP]
        decompressor = decompressor or coding(data)
        try:
            pieces.append(decompressor.decompress(data, limit + 1 - size))
        except (zlib.error, brotli.error, zstd.ZstdError):
            break
        size += len(pieces[-1])
        position += len(data)
        if decompressor.eof:  # gzip members and zstd frames may follow one another
            position -= len(decompressor.unused_data)
            decompressor = None
    return b"".join(pieces)
