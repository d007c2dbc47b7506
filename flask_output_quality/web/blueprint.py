"""Puts our routes on the host's app, and leaves all else about it as it was."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Blueprint, Flask, Response, request, request_started
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.routing import Rule

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.shield import log
from flask_output_quality.integration.runtime import Runtime

from . import (
    alert_views,
    audit_views,
    config_views,
    conversation_views,
    dashboard,
    event_views,
    label_views,
    learning_views,
    report_views,
    service_views,
    text_views,
)
from .auth import Access
from .openapi import openapi_document
from .responses import ApiError
from .routes import ApiRequest, Route, Routes

_routes = Routes()
for _module in (
    report_views,
    alert_views,
    event_views,
    conversation_views,
    text_views,
    label_views,
    learning_views,
    service_views,
    config_views,
    audit_views,
):
    _routes.views.update(_module.routes.views)


@_routes.add(
    Route(
        "/quality/openapi.json", ("application/json",), access=Access.VIEWER, needs_database=False
    )
)
def openapi(call: ApiRequest) -> dict[str, Any]:
    """The OpenAPI document."""
    return openapi_document(_routes.views, request.script_root + call.runtime.options.url_prefix)


def is_quality_admin_request() -> bool:
    """Whether the current request is for our admin API or dashboard.

    A `before_request` function that asks for the app's own key can let these pass: the API
    checks its own tokens, and the dashboard's files hold no data.
    """
    return request.url_rule is not None and is_ours(request.url_rule)


def install(runtime: Runtime) -> None:
    app, options = runtime.app, runtime.options
    blueprint = Blueprint(BLUEPRINT_NAME, __name__)
    api_root = f"{options.url_prefix}/admin"
    for route, view in _routes.views.items():
        paths = {api_root + route.path: f"api_{view.__name__}"}
        if options.admin_path and route.path.startswith("/quality/"):
            paths.setdefault(
                options.admin_path + route.path.removeprefix("/quality"), view.__name__
            )
        for path, endpoint in paths.items():
            serve = partial(route.serve, view, runtime)
            blueprint.add_url_rule(
                path, endpoint, serve, methods=[route.method], strict_slashes=False
            )
    if options.admin_path and options.dashboard:
        dashboard.add_routes(blueprint, options.admin_path, api_root)
    blueprint.before_app_request(partial(_refuse_wrong_method, app))
    app.register_blueprint(blueprint)

    _settle_collisions(runtime)
    # The host may add routes and extensions until its first request.
    settled = Lazy(lambda: _fit_in(runtime, blueprint))

    def on_request(sender: Flask, **_: object) -> None:
        settled.get()

    # Signals hold receivers weakly; this way the app alone keeps ours alive.
    app.extensions[f"{BLUEPRINT_NAME}.on_request"] = request_started.connect(on_request, app)


def _settle_collisions(runtime: Runtime) -> bool:
    collisions = give_way(runtime.app)
    for collision in collisions:
        log.error("%s", collision)
    runtime.route_collisions += collisions
    return bool(collisions)


def _fit_in(runtime: Runtime, blueprint: Blueprint) -> bool:
    with runtime.shield("checking routes"), suppress(HTTPException):
        # Flask-WTF would refuse our writes. `refuse_other_sites` guards them instead.
        if exempt := getattr(runtime.app.extensions.get("csrf"), "exempt", None):
            exempt(blueprint)
        if _settle_collisions(runtime) and (urls := runtime.app.create_url_adapter(request)):
            request.url_rule, arguments = urls.match(return_rule=True)
            request.view_args = dict(arguments)
    return True


def _refuse_wrong_method(app: Flask) -> Response | None:
    """Routing fails before any blueprint is chosen, so its error handlers never see a 405."""
    refusal = request.routing_exception
    if not isinstance(refusal, MethodNotAllowed):
        return None
    allowed = sorted(set(refusal.valid_methods or ()) - {"OPTIONS"})
    urls = app.create_url_adapter(request)
    with suppress(HTTPException):
        if urls and allowed and is_ours(urls.match(method=allowed[0], return_rule=True)[0]):
            message = f"this route takes {', '.join(allowed)}"
            response = ApiError(405, "method_not_allowed", message).response()
            response.allow.update(refusal.valid_methods or ())
            return response
    return None


BLUEPRINT_NAME = "output_quality"


def is_ours(rule: Rule) -> bool:
    return str(rule.endpoint).startswith(f"{BLUEPRINT_NAME}.")


def _shape(rule: Rule) -> tuple[object, ...]:
    return re.sub(r"<(?!path:)[^>]*>", "<>", rule.rule).rstrip("/"), rule.subdomain or "", rule.host


def give_way(app: Flask) -> list[str]:
    """Takes the colliding methods off our rules, and describes each collision."""
    rules = list(app.url_map.iter_rules())
    ours: dict[tuple[object, ...], list[Rule]] = {}
    for rule in filter(is_ours, rules):
        ours.setdefault(_shape(rule), []).append(rule)
    collisions = {}
    for theirs in (rule for rule in rules if not is_ours(rule)):
        for rule in ours.get(_shape(theirs), ()):
            methods = rule.methods or set()
            shared = methods & (theirs.methods or methods)
            if shared - {"OPTIONS"}:
                methods -= shared
                is_api = ".api_" in rule.endpoint
                setting = "OUTPUT_QUALITY_URL_PREFIX" if is_api else "OUTPUT_QUALITY_ADMIN_PATH"
                collisions[theirs.rule] = (
                    f"The app's own route {theirs.rule} takes the place of ours;"
                    f" set {setting} to move ours."
                )
    return list(collisions.values())
