"""One description of each route, from which it is served, guarded and documented."""

import json
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from flask import Response, request
from marshmallow import Schema, ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.watchdog import ADMIN, DatabaseBusy, working_for
from flask_output_quality.storage.rollups.aggregation import names_an_organisation

from .auth import Access, Admin, Orgs, authorise, refuse_other_sites
from .queries import NoQuery
from .responses import ApiError, json_response, refuse_unknown

#: Whether each log named an organisation, when it was last asked.
_names_an_org = weakref.WeakKeyDictionary[Database, bool]()


@dataclass(frozen=True)
class ApiRequest:
    runtime: Runtime
    admin: Admin
    query: dict[str, Any]

    @property
    def org_ids(self) -> Orgs | None:
        """The organisations to show: the one asked for, else the token's own, else all."""
        return self.admin.limit_to(self.query.get("org_id"))


View = Callable[..., dict[str, Any] | Response]


@dataclass(frozen=True)
class Route:
    #: Under `<prefix>/admin`.
    path: str
    #: A schema, or the media types of a reply that is not described further.
    reply: type[Schema] | tuple[str, ...]
    query: type[NoQuery] = NoQuery
    method: str = "GET"
    body: type[Schema] | None = None
    access: Access = Access.ANY_ADMIN
    status: int = 200
    #: False for routes that have something to say while the database is down.
    needs_database: bool = True
    #: Such routes take turns, since each may hold a thread for minutes.
    reads_whole_log: bool = False

    def serve(self, view: View, runtime: Runtime, **path_values: str) -> Response:
        try:
            refuse_other_sites(runtime.options)
            response = self._answer(partial(view, **path_values), runtime)
        except Exception as error:
            response = _as_api_error(error, runtime).response()
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    def _answer(self, view: View, runtime: Runtime) -> Response:
        catch_up = cache(partial(runtime.admit, brief=not self.needs_database))
        with working_for(ADMIN), ExitStack() as turn:
            admin = authorise(runtime, self.access, lambda: self._names_an_org(runtime, catch_up))
            call = ApiRequest(runtime, admin, self.query().parse(request.args))
            if self.needs_database:
                catch_up()
            if self.reads_whole_log and request.is_multithread:
                turn.callback(runtime.admission.admit_to_whole_log())
            reply = view(call)
            response = reply if isinstance(reply, Response) else json_response(reply, self.status)
            if response.is_streamed:
                # The turn also ends if a hook of the host's drops the reply without closing it.
                response.call_on_close(weakref.finalize(response, turn.pop_all().close))
            return response

    def _names_an_org(self, runtime: Runtime, catch_up: Callable[[], None]) -> bool:
        database = runtime.database
        try:
            if not _names_an_org.get(database):
                catch_up()
                _names_an_org[database] = names_an_organisation(database)
        except DatabaseUnavailable:
            if self.needs_database or database not in _names_an_org:
                raise
        return _names_an_org[database]


@dataclass
class Routes:
    views: dict[Route, View] = field(default_factory=dict)

    def add(self, route: Route) -> Callable[[View], View]:
        def register(view: View) -> View:
            self.views[route] = view
            return view

        return register


def _as_api_error(error: Exception, runtime: Runtime) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, DatabaseBusy):
        return ApiError(503, "busy", f"{error}; try again in a moment")
    if isinstance(error, DatabaseUnavailable):
        message = "the audit database is unavailable; /health or `doctor` tells why"
        return ApiError(503, "database_unavailable", message)
    if isinstance(error, HTTPException) and error.code:
        return ApiError(error.code, error.name.lower().replace(" ", "_"), error.description or "")
    runtime.shield.report("the admin API", error)
    return ApiError(500, "internal_error", "something went wrong; the app's log has the cause")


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
