"""The two ends of a body: enough to tell what it is, at a cost that its size does not change."""

import re
from contextlib import suppress

import jiter

from flask_output_quality._util.deadline import NO_DEADLINE

from .compression import as_utf8, decompress
from .exchange import Limits, TooLarge
from .json_text import parse
from .json_values import JsonObject

PEEK_BYTES = 8192
# zstd gives nothing until it has a whole block, which is up to 128 KB.
_COMPRESSED_BYTES = 132 * 1024
_SHORT_FIELD = re.compile(rb'"\w{1,32}" ?: ?(?:"[^"\\]{0,256}"|true|false)')


class Peek:
    DEPTH = Limits().json_depth

    def __init__(self, body: bytes | None, encoding: str) -> None:
        self._body = body or b""
        seen = self._body[: _COMPRESSED_BYTES if encoding else PEEK_BYTES]
        plain = decompress(seen, encoding, PEEK_BYTES, NO_DEADLINE)
        self.start = plain[:PEEK_BYTES]
        self.is_partial = body is None or len(seen) < len(body) or len(plain) > PEEK_BYTES
        self.shows_end = body is not None and (not self.is_partial or plain is seen)

    def both_ends(self) -> bytes:
        """The end of a long compressed body cannot be read without all that comes before it."""
        if self.shows_end and len(self._body) > PEEK_BYTES:
            return self.start + self._body[-PEEK_BYTES:]
        return self.start

    def outline(self) -> JsonObject:
        """The object in the body. Of a long one: its start, and the short fields at its end."""
        value, start = None, as_utf8(self.start)
        if not self.is_partial:
            try:
                value = parse(start, self.DEPTH)
            except TooLarge:
                self.is_partial = True
        else:
            with suppress(ValueError):
                value = jiter.from_json(start, partial_mode="trailing-strings")
        outline = value if isinstance(value, dict) else {}
        if self.is_partial and self.start.lstrip().startswith(b"{"):
            # SDKs and `jsonify` write the model's name, and much else, after the text.
            fields = b",".join(_SHORT_FIELD.findall(self._body[-PEEK_BYTES:]))
            return {**(parse(b"{%s}" % fields, PEEK_BYTES) or {}), **outline}
        return outline
