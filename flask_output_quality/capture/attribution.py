"""Whose call this is."""

from collections.abc import Mapping
from contextlib import suppress

import jwt
from flask import Flask, Request, g
from flask_jwt_extended import get_jwt
from flask_jwt_extended.exceptions import JWTExtendedException

from flask_output_quality._util.shield import Shield
from flask_output_quality.integration.hooks import Hooks
from flask_output_quality.tokens import decoding


class Attribution:
    def __init__(self, app: Flask, hooks: Hooks, org_claim: str) -> None:
        self._app = app
        self._hooks = hooks
        self._org_claim = org_claim

    def org(self, request: Request, shield: Shield) -> str | None:
        """Never from a header that the client chose."""
        if self._hooks.org_loader:
            with shield("the org_loader"):
                if (loaded := self._app.ensure_sync(self._hooks.org_loader)()) is not None:
                    return str(loaded)
        with shield("finding the organisation"):
            org_id = g.get("org_id")
            if org_id is None:
                org_id = self._claimed_org(request)
            if org_id is not None:
                return str(org_id)
        return None

    def _claimed_org(self, request: Request) -> object:
        claim = self._org_claim
        with suppress(RuntimeError):  # the view has verified no token
            return get_jwt().get(claim)
        bearer = request.environ.get("HTTP_AUTHORIZATION", "").rpartition(" ")[2]
        if not bearer.startswith("eyJ"):
            return None
        with suppress(jwt.PyJWTError, JWTExtendedException, decoding.NoJwtKey):
            # Only to spare the host's blocklist a look-up for a token that names no organisation.
            if claim in jwt.decode(bearer, options={"verify_signature": False}):
                # In a context of its own, the host's callbacks touch neither `g` nor its session.
                with self._app.app_context():
                    return (decoding.verified_claims(self._app) or {}).get(claim)
        return None


def request_id(request: Request, reply_headers: Mapping[str, str]) -> str | None:
    found = g.get("request_id") or request.environ.get("HTTP_X_REQUEST_ID")
    found = found or reply_headers.get("x-request-id") or reply_headers.get("request-id")
    return str(found) if found else None
