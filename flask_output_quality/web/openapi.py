"""The OpenAPI document, made from the routes' own schemas."""

import re
from importlib.metadata import version
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from flask_output_quality.settings.table import TUNABLES

from .routes import Route, View
from .schemas import service as schemas

_ERRORS = {
    "401": "The token is missing, invalid, expired or revoked.",
    "403": "The token does not allow this.",
    "default": "The message names the cause.",
}


def openapi_document(views: dict[Route, View], server_url: str) -> dict[str, Any]:
    spec = APISpec(
        "Output Quality API",
        version("flask-output-quality"),
        "3.1.0",
        [MarshmallowPlugin()],
        servers=[{"url": server_url or "/"}],
        security=[{"adminToken": []}],
    )
    bearer = {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}
    spec.components.security_scheme("adminToken", bearer)
    for route, view in views.items():
        path = "/admin" + re.sub(r"<(?:path:)?(\w+)>", r"{\1}", route.path)
        spec.path(path, operations={route.method.lower(): _operation(route, view)})
    return spec.to_dict()


def _json(schema: object) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _operation(route: Route, view: View) -> dict[str, Any]:
    reply = route.reply
    content = {kind: {} for kind in reply} if isinstance(reply, tuple) else _json(reply)
    operation: dict[str, Any] = {
        "operationId": view.__name__,
        "summary": view.__doc__,
        "description": route.access.value,
        "parameters": [
            *(_path_parameter(name) for name in re.findall(r"(\w+)>", route.path)),
            {"in": "query", "schema": route.query},
        ],
        "responses": {
            str(route.status): {"description": "Success.", "content": content},
            **{s: {"description": d, "content": _json(schemas.ERROR)} for s, d in _ERRORS.items()},
        },
    }
    if route.body:
        operation["requestBody"] = {"required": True, "content": _json(route.body)}
    return operation


def _path_parameter(name: str) -> dict[str, Any]:
    schema = {"type": "string", **({"enum": list(TUNABLES)} if name == "key" else {})}
    return {"in": "path", "name": name, "required": True, "schema": schema}
