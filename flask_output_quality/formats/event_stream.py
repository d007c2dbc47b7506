"""AWS's binary event stream, which Bedrock streams in."""

import struct
import zlib
from collections.abc import Iterator

from flask_output_quality._util.deadline import Deadline

from .json_text import parse
from .json_values import JsonObject, dig, from_base64

_PRELUDE = struct.Struct(">III")
_CHECKSUM_SIZE = 4
_MOST_HEADER_BYTES = 128 * 1024
# By a header value's type. Types 6 and 7, bytes and strings, carry their own length.
_VALUE_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}


def starts(body: bytes, at: int = 0) -> bool:
    """Is there a frame's prelude here, with the right checksum?"""
    checksum = body[at + 8 : at + _PRELUDE.size]
    return checksum == zlib.crc32(body[at : at + 8]).to_bytes(_CHECKSUM_SIZE)


def events(body: bytes, most_depth: int, deadline: Deadline) -> Iterator[JsonObject]:
    """Each frame as boto3 gives it, `{event name: payload}`, up to the first damaged one."""
    position = 0
    while starts(body, position):
        deadline.check()
        length, header_length, _ = _PRELUDE.unpack_from(body, position)
        payload_start = _PRELUDE.size + header_length
        if header_length > _MOST_HEADER_BYTES or length < payload_start + _CHECKSUM_SIZE:
            return
        checksum_start = position + length - _CHECKSUM_SIZE
        frame = body[position:checksum_start]
        position += length
        if zlib.crc32(frame).to_bytes(_CHECKSUM_SIZE) != body[checksum_start:position]:
            return
        headers = _headers(frame[_PRELUDE.size : payload_start])
        if headers.get(b":message-type", b"event") != b"event":
            yield {"error": "exception"}
            continue
        name = headers.get(b":event-type", b"").decode("utf-8", "replace")
        payload = parse(frame[payload_start:], most_depth)
        if name != "chunk":
            yield {name: payload}
        elif isinstance(own := parse(from_base64(dig(payload, "bytes")), most_depth), dict):
            yield own  # InvokeModel wraps the events of the model's own format


def _headers(data: bytes) -> dict[bytes, bytes]:
    headers = {}
    position = 0
    while position < len(data):
        type_at = position + 1 + data[position]
        if type_at >= len(data):
            break
        value_at = type_at + 1
        size = _VALUE_SIZES.get(data[type_at])
        if size is None:
            size = int.from_bytes(data[value_at : value_at + 2])
            value_at += 2
        headers[data[position + 1 : type_at]] = data[value_at : value_at + size]
        position = value_at + size
    return headers
