"""Rules out most bodies that are no LLM request, without parsing them."""

import re
from collections.abc import Iterable, Sequence

from flask_output_quality._util.deadline import NO_DEADLINE

from .apis import BUILT_IN
from .compression import as_utf8, decompress
from .wire_format import WireFormat

PREFILTER_BYTES = 64 * 1024

# Fields that can be long enough to push a request's telling key out of sight.
_LONG_FIELDS = (
    *("system", "instructions", "systemInstruction", "system_instruction", "documents", "suffix"),
    *("tools", "toolConfig", "functions", "response_format", "generationConfig", "images"),
    *("chat_history", "preamble"),
)
# Every built-in format's reply, and the first events of its stream, have one of these.
_REPLY_KEYS = (
    *("choices", "object", "type", "event_type", "candidates", "promptFeedback", "output", "steps"),
    *("stop_reason", "finish_reason", "completionReason", "is_finished", "generation_id", "done"),
    *("messageStart", "contentBlockDelta"),
)
_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")


class Prefilter:
    def __init__(self, formats: Sequence[WireFormat]) -> None:
        keys = {key for wire_format in formats for key in wire_format.request_keys}
        self._any_object = not all(wire_format.request_keys for wire_format in formats)
        self._in_whole = _any_key(keys)
        self._in_reply = _any_key(_REPLY_KEYS) if all(f in BUILT_IN for f in formats) else None
        self._in_start = _any_key(keys.union(_LONG_FIELDS))

    def passes(self, start: bytes, encoding: str) -> bool:
        plain = decompress(start, encoding, PREFILTER_BYTES, NO_DEADLINE) if encoding else start
        is_cut = max(len(start), len(plain)) >= PREFILTER_BYTES
        plain = as_utf8(plain)
        if not _OBJECT.match(plain):
            return is_cut and not plain  # zstd may need more than this to give anything
        keys = self._in_start if is_cut else self._in_whole
        return self._any_object or keys.search(plain) is not None

    def passes_as_reply(self, body: bytes) -> bool:
        if self._in_reply is None or not _OBJECT.match(body):
            return True
        return self._in_reply.search(body, 0, PREFILTER_BYTES) is not None


def _any_key(keys: Iterable[str]) -> re.Pattern[bytes]:
    return re.compile(rb'"(?:%s)"\s*:' % b"|".join(re.escape(key.encode()) for key in keys))
