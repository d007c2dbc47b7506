"""The one shape of our replies and errors."""

import json
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from flask import Response


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        self.status = status
        self.code = code
        self.message = message

    def response(self) -> Response:
        response = json_response({"error": self.code, "message": self.message}, self.status)
        if self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if self.status == 503:
            response.headers["Retry-After"] = "1"
        return response


def refuse_unknown(given: Iterable[str], known: Collection[str], code: str, what: str) -> None:
    """A misspelt filter that was passed over would widen the request to everything."""
    for name in (name[:80] for name in given if name not in known):
        begun = [other for other in known if other.startswith(name.lower())]
        if likely := begun or get_close_matches(name.lower(), known, 1):
            hint = f"did you mean {likely[0]}?"
        else:
            hint = f"this route takes {', '.join(known) or 'none'}"
        raise ApiError(400, code, f"{name!r} is not a {what} of this route; {hint}")


def json_response(body: object, status: int = 200) -> Response:
    """Strict JSON, whatever JSON provider the host has set."""
    return Response(json.dumps(body, allow_nan=False) + "\n", status, mimetype="application/json")
