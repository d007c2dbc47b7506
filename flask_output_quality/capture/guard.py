"""The host's guard, which may put another response in the place of a scored reply."""

import contextvars
import copy

from flask import Flask, Response
from werkzeug.exceptions import BadRequestKeyError, HTTPException

from flask_output_quality.integration.hooks import Guard
from flask_output_quality.pipeline.entries import NewEntry

from .captured_call import AskGuard

# These describe the original's body, and would be wrong on another.
_BODY_HEADERS = frozenset(
    {
        *("content-length", "content-type", "content-encoding", "content-language"),
        *("content-range", "content-disposition", "content-location", "transfer-encoding"),
        *("etag", "last-modified", "digest", "content-digest", "repr-digest", "content-md5"),
    }
)


def in_this_request(app: Flask, guard: Guard) -> AskGuard:
    """The guard runs on the pool, so that the reply can stop waiting, yet sees the request."""
    request_context = contextvars.copy_context()

    def ask(entries: list[NewEntry]) -> Response | None:
        for entry in entries:
            if (scores := entry.assessment.scores) is None:
                continue
            fields = copy.deepcopy(entry.draft._asdict())  # what is logged is not the guard's
            try:
                answer = app.ensure_sync(guard)(scores, fields)
            except BadRequestKeyError:  # a slip such as `request.args["absent"]`, and no verdict
                raise
            except HTTPException as aborted:
                answer = app.handle_user_exception(aborted)
            if answer is not None:
                return app.make_response(answer)
        return None

    return lambda entries: request_context.run(ask, entries)


def take_the_place_of(original: Response, replacement: Response) -> Response:
    """The host's other hooks have already run, so what they added (CORS, cookies) carries over."""
    headers = replacement.headers.copy()  # the guard may return one object every time
    own = {name.lower() for name in replacement.headers.keys()} - {"set-cookie"}  # noqa: SIM118
    for name, value in original.headers:
        if name.lower() not in own and name.lower() not in _BODY_HEADERS:
            headers.add(name, value)
    response = type(replacement)(replacement.response, replacement.status, headers)
    if "ETag" in original.headers and response.is_sequence:
        response.add_etag()
    response.call_on_close(original.close)
    return response
