"""Reads the JSON body of an admin's request."""

import json
from typing import Any

from flask import request
from marshmallow import Schema, ValidationError
from werkzeug.exceptions import RequestEntityTooLarge

from .errors import ApiError, refuse_unknown

MAX_BODY_BYTES = 16 * 1024


def read_body(schema: type[Schema], example: str, query: type[Schema] = Schema) -> dict[str, Any]:
    try:
        body = json.loads(_body())
        if isinstance(body, dict):
            for name in body.keys() & query().fields:
                raise ApiError(400, "invalid_body", f"{name} belongs in the query string")
            refuse_unknown(body, schema().fields, "invalid_body", "body key")
        return dict(schema().load(body))
    except ValidationError as error:
        name, problems = next(iter(error.messages_dict.items()))
        cause = f"{name} {problems[0]}; " if name in schema().fields else ""
    except (ValueError, RecursionError):
        cause = ""
    raise ApiError(400, "invalid_body", f"{cause}the body must be JSON such as {example}")


def _body() -> bytes:
    """Refuses a long body without reading it all, also where no length is announced."""
    length = request.content_length
    if (length or 0) <= MAX_BODY_BYTES:
        unannounced = request.stream.read(MAX_BODY_BYTES + 1) if length is None else b""
        body = unannounced or request.get_data()  # a hook of the host's may have read it already
        if len(body) <= MAX_BODY_BYTES:
            return body
    raise RequestEntityTooLarge(f"the body is over {MAX_BODY_BYTES // 1024} KiB")
