"""Gathers a call's two bodies, and rules out cheaply most requests that call no model."""

from dataclasses import replace

from flask_output_quality.formats import FILTER_STATUSES, PEEK_BYTES, FormatRegistry, RawCall

from .request_state import RequestState
from .tee_input import BoundedBuffer

_REMEMBERED_PATHS = 64
_NEVER_AN_ANSWER = ("audio/", "image/", "video/", "application/pdf", "application/zip")


def is_media(call: RawCall) -> bool:
    return call.reply_content_type.startswith(_NEVER_AN_ANSWER)


class Bodies:
    def __init__(self, formats: FormatRegistry, max_reply_bytes: int) -> None:
        self._formats = formats
        self._max_reply_bytes = max_reply_bytes
        self._paths_with_calls: set[str] = set()

    def serves_calls(self, path: str) -> bool:
        return path in self._paths_with_calls or self._formats.for_path(path) is not None

    def reply_copy(self, call: RawCall, state: RequestState) -> BoundedBuffer:
        """Where the request shows nothing, a long reply is kept only if it begins as a model's."""
        is_read = (state.reads_bodies or state.prompt) and not state.response
        if not is_read or call.has_error_status() or is_media(call):
            return BoundedBuffer(0)
        if state.may_be_asked():
            return BoundedBuffer(self._max_reply_bytes)

        def begins_as_a_reply(start: bytes) -> bool:
            return bool(self._formats.peek(replace(call, request_body=b"", reply_body=start)))

        return BoundedBuffer(self._max_reply_bytes, begins_as_a_reply)

    def fill_in(self, call: RawCall, state: RequestState, reply: BoundedBuffer) -> bool:
        """False where it is already certain to be no LLM call."""
        if state.response is not None:  # the model has answered, whatever the view made of that
            call.reply_body, call.reply_content_type, call.reply_encoding = state.response, "", ""
            call.status, call.ended, call.described = 200, True, True
            state.add_request(call)
            return True
        if not (state.reads_bodies or state.prompt) or is_media(call):
            return False
        call.reply_body = b"" if call.has_error_status() else reply.body()
        if state.has_unread_body() and not self._formats.peek(call):
            return False
        state.add_request(call)
        is_recorded = state.recorded_id is not None and not state.may_be_asked()
        return not is_recorded and self._is_worth_reading(call)

    def _is_worth_reading(self, call: RawCall) -> bool:
        """A peek sees all of a short reply, and spares other routes the pool and its queue."""
        if call.request_body == b"" and not self._formats.prefilter_reply(call.reply_body or b"{}"):
            return False
        is_long = len(call.reply_body or b"") > PEEK_BYTES or bool(call.reply_encoding)
        is_likely = call.request_body != b"" and call.status not in FILTER_STATUSES
        if is_likely and (is_long or self.serves_calls(call.path)):
            return True
        if self._formats.peek(call) is None:
            return False
        if len(self._paths_with_calls) < _REMEMBERED_PATHS:
            self._paths_with_calls.add(call.path)
        return True
