"""Whose call this is."""

from contextlib import suppress

from flask import Response, g, request
from flask_jwt_extended import get_jwt

from ..runtime import Runtime
from .annotations import Annotations


def organisation(runtime: Runtime, annotations: Annotations) -> object:
    """Never from a header that the client chose."""
    org_id = annotations.org_id
    if org_id is None and runtime.hooks.org_loader:
        with runtime.guard("the org_loader"):
            org_id = runtime.app.ensure_sync(runtime.hooks.org_loader)()
    if org_id is None:
        org_id = g.get("org_id")
    if org_id is None:
        with suppress(RuntimeError):  # the view has verified no token
            org_id = get_jwt().get(runtime.options.org_claim)
    # As text now: a lazy or database-backed object must not cross to another thread.
    return org_id if org_id is None else str(org_id)


def request_id(response: Response) -> str | None:
    found = g.get("request_id") or request.headers.get("X-Request-Id")
    found = found or response.headers.get("X-Request-Id") or response.headers.get("Request-Id")
    return str(found) if found else None
