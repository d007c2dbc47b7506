"""Who is asking, and what they may see. Whatever is in doubt is refused."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any
from urllib.parse import urlsplit

from flask import request
from flask_jwt_extended.exceptions import JWTExtendedException
from jwt import ExpiredSignatureError, PyJWTError

from flask_output_quality.audit.entry import clean_name
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.settings.table import Options
from flask_output_quality.tokens import decoding

from .responses import ApiError

Orgs = tuple[str, ...]


class Access(Enum):
    """Who may use a route. The values are for the OpenAPI document."""

    VIEWER = "For viewers, reviewers and admins."
    REVIEWER = "For reviewers and admins."
    ANY_ADMIN = "For admins."
    GLOBAL_ADMIN = "For admins of all organisations."
    ADMIN_OR_SCRAPER = "For admins and scrapers."


_ROLES_WITH = {
    Access.VIEWER: ("viewer", "reviewer", "admin"),
    Access.REVIEWER: ("reviewer", "admin"),
    Access.ANY_ADMIN: ("admin",),
    Access.GLOBAL_ADMIN: ("admin",),
    Access.ADMIN_OR_SCRAPER: ("admin", "scraper"),
}


@dataclass(frozen=True)
class Admin:
    subject: str
    #: "admin", "reviewer", "viewer" or "scraper".
    role: str
    #: The organisations that this token sees; None for all.
    orgs: Orgs | None

    def may(self, access: Access) -> bool:
        is_too_narrow = access is Access.GLOBAL_ADMIN and self.orgs is not None
        return self.role in _ROLES_WITH[access] and not is_too_narrow

    def limit_to(self, asked_for: str | None) -> Orgs | None:
        if asked_for is None:
            return self.orgs
        if self.orgs is not None and asked_for not in self.orgs:
            raise _forbidden("this token is for another organisation")
        return (asked_for,)


def authorise(runtime: Runtime, access: Access, log_names_an_org: Callable[[], bool]) -> Admin:
    claims = _claims(runtime)
    subject = clean_name(claims.get(runtime.app.config.get("JWT_IDENTITY_CLAIM", "sub")))
    roles = _roles(claims)
    if access is Access.ADMIN_OR_SCRAPER and decoding.SCRAPER_ROLE in roles:
        return Admin(subject, "scraper", _claimed_orgs(runtime, claims))
    if runtime.hooks.admin_loader:
        orgs = _loaded_orgs(runtime, claims)
        is_admin = runtime.options.admin_role in roles or decoding.HOSTS_ADMIN_ROLE in roles
        # A loader that goes by the subject or the organisation would let a scraper's token in.
        otherwise = "scraper" if decoding.SCRAPER_ROLE in roles else "admin"
        role = "admin" if is_admin else _lesser_role(roles) or otherwise
    else:
        orgs = _claimed_orgs(runtime, claims)
        role = _role(runtime, roles, orgs, log_names_an_org)
    admin = Admin(subject, role, orgs)
    if admin.may(access):
        return admin
    if role == "admin":
        raise _forbidden("this concerns all organisations, and the token is not for all")
    raise _forbidden(f"a {role} may not do this: {_ROLES_WITH[access][0]} role required")


def _claims(runtime: Runtime) -> dict[str, Any]:
    claims, why = None, "send a valid admin token as `Authorization: Bearer <token>`"
    try:
        claims = decoding.verified_claims(runtime.app)
    except ExpiredSignatureError:
        why = "the token has expired"
    except (JWTExtendedException, PyJWTError):
        pass
    except decoding.NoJwtKey as error:
        runtime.shield.log_rarely("jwt", logging.ERROR, "Refused a request: %s", error)
    except Exception as error:  # the host's blocklist or user loader
        runtime.shield.report("checking a token", error)
    if not claims:
        raise ApiError(401, "unauthorized", why)
    return claims


def _roles(claims: dict[str, Any]) -> list[object]:
    roles = claims.get("roles")
    return [claims.get("role"), *(roles if isinstance(roles, list) else ())]


def _lesser_role(roles: list[object]) -> str | None:
    if decoding.REVIEWER_ROLE in roles:
        return "reviewer"
    return "viewer" if decoding.VIEWER_ROLE in roles else None


def _role(
    runtime: Runtime, roles: list[object], orgs: Orgs | None, log_names_an_org: Callable[[], bool]
) -> str:
    options, is_hosts_admin = runtime.options, decoding.HOSTS_ADMIN_ROLE in roles
    if options.admin_role in roles or (is_hosts_admin and (orgs or not log_names_an_org())):
        return "admin"
    if role := _lesser_role(roles):
        return role
    if is_hosts_admin:  # perhaps one tenant's, whose organisation is in a claim unknown to us
        raise _forbidden(
            f"the log names organisations, and this admin's token has no {options.org_claim} claim."
            " To confine it, set OUTPUT_QUALITY_ORG_CLAIM to the claim that names its organisation."
            f" To see them all, use the role {options.admin_role}, which"
            " OUTPUT_QUALITY_ADMIN_ROLE renames"
        )
    raise _forbidden("admin role required")


def _claimed_orgs(runtime: Runtime, claims: dict[str, Any]) -> Orgs | None:
    claim = runtime.options.org_claim
    if claim not in claims:
        return None
    if orgs := decoding.orgs_in(claims[claim]):
        return orgs
    raise _forbidden(f"the token's {claim} claim must name organisations, or be left out")


def _loaded_orgs(runtime: Runtime, claims: dict[str, Any]) -> Orgs | None:
    scope = None
    with runtime.shield("the admin_loader"):
        if loader := runtime.hooks.admin_loader:
            scope = runtime.app.ensure_sync(loader)(claims)
    if scope is True:
        return None
    if orgs := decoding.orgs_in(scope):
        return orgs
    raise _forbidden("admin role required")


def _forbidden(message: str) -> ApiError:
    return ApiError(403, "forbidden", message)


def refuse_other_sites(options: Options) -> None:
    if _is_from_another_site(options):
        message = "this request comes from another site; OUTPUT_QUALITY_TRUSTED_ORIGINS allows one"
        raise ApiError(403, "cross_site", message)


def _is_from_another_site(options: Options) -> bool:
    origin = request.headers.get("Origin")
    trusted = map(urlsplit, filter(None, (*options.trusted_origins, options.public_url)))
    if origin in [f"{url.scheme}://{url.netloc}".lower() for url in trusted]:
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP, browsers send only the origin. Other clients send neither.
    own_hosts = (request.host, request.headers.get("X-Forwarded-Host"))
    return origin is not None and origin.partition("://")[2] not in own_hosts
