"""The OpenAPI document, made from the routes' own schemas."""

import inspect
import re
from importlib.metadata import version
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from flask_output_quality.settings.table import TUNABLES

from .routes import Route, View
from .schemas import service as schemas

_ABOUT = """\
The routes under `quality/` are also served beside the dashboard. Where one of ours has the path of
one of the app's own, the app's wins. Organisations' ids must match exactly, and a token with an
empty claim sees nothing. A figure that is not known is null.

`date_from` and `date_to` include both days, and replace `period` only together. A window that
begins or ends in a pruned day takes in all of that day. There a share below a threshold is counted
in steps of 0.05, and the good share uses the lowest of the thresholds.

On one UTC day, reports count up to 100 models, 100 values of each tag and 500 combinations of tags
for each organisation. Those that it used the day before have as much room again. Further calls
count under `(other)`, but `events` and the export still find them by their own names. A report
lists the 200 busiest models, providers or tag values. Its `coverage` says how many calls were
scored, skipped or failed, why scores were not judged, and which versions scored them.

A body may have up to 16 KiB. A 503 comes with `Retry-After`. These are the codes in `error`:

- 400: `invalid_period`, `invalid_date_range`, `invalid_group_by`, `invalid_parameter`,
  `invalid_value`, `invalid_body`, `not_scored`, `no_text`
- 401 and 403: `unauthorized`, `forbidden`, `cross_site`
- 404: `not_found`, `unknown_setting`, `unknown_alert`
- 409: `no_webhook`, `not_failed`, `overtaken`, `cannot_learn`
- 503: `database_unavailable`, or `busy` while too many admin requests wait
- Others: `method_not_allowed`, `request_entity_too_large`, `internal_error`, `not_installed`
"""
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
        info={"description": _ABOUT},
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
    summary, _, details = (inspect.getdoc(view) or "").partition("\n\n")
    operation: dict[str, Any] = {
        "operationId": view.__name__,
        "summary": summary,
        "description": f"{route.access.value}\n\n{details}".strip(),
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
