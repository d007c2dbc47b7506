"""Cuts a reply into JSON objects: one, or a stream of them as SSE, NDJSON or a JSON array."""

import re
from collections.abc import Iterator

from flask_output_quality._util.deadline import Deadline

from . import event_stream
from .exchange import TooLarge
from .json_text import DECODER, checked_text
from .json_values import JsonObject

# Stands for `data: [DONE]` among the events. Compare by identity.
DONE: JsonObject = {}

_STREAM_TYPES = ("event-stream", "eventstream", "ndjson", "jsonl")
# Hosts often leave a stream's content type at Flask's default, so the bytes decide.
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s{0,65536}+(?:(?P<object>\{)|\[|(?P<sse>data:|event:|id:|retry:|:))"
)
_NEXT = re.compile(r"\{|\[DONE\]|\n(?:event: ?(.*)|id:.*|retry:.*|:.*)")
_DEADLINE_EVERY = 64


def split(
    body: bytes, content_type: str, most_depth: int, deadline: Deadline
) -> tuple[Iterator[JsonObject], bool]:
    """The reply's objects, and whether its framing or its type says that it is a stream.

    The objects stop at the first one that is cut short or damaged.
    """
    if event_stream.starts(body):
        return event_stream.events(body, most_depth, deadline), True
    labelled = any(kind in content_type.lower() for kind in _STREAM_TYPES)
    start = _START.match(body)
    if start is None:
        return iter(()), labelled
    if start["sse"]:
        # Without its field names, an event stream is JSON objects one after another.
        lines = b"\n" + body[start.start("sse") :]
        body = lines.replace(b"\r", b"\n").replace(b"\ndata:", b"\n")
    text = checked_text(body, most_depth)
    return _objects(text, deadline), labelled or not start["object"]


def _objects(text: str, deadline: Deadline) -> Iterator[JsonObject]:
    position = steps = 0
    name = None
    while found := _NEXT.search(text, position):
        steps += 1
        if steps % _DEADLINE_EVERY == 0:
            deadline.check()
        position = found.end()
        if found[0] == "{":
            try:
                event, position = DECODER.raw_decode(text, position - 1)
            except ValueError:
                return
            except RecursionError:
                raise TooLarge from None
            if name:
                event.setdefault("event", name)
                name = None
            yield event
        elif found[0] == "[DONE]":
            yield DONE
        elif found[1] is not None:
            name = found[1].strip()
            if name == "error":  # its data need not be JSON
                yield {"error": name}
