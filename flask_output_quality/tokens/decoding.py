"""Checking JWTs with the host's key, through the host's `JWTManager` if it has one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID
from weakref import WeakKeyDictionary

from flask import Flask, request
from flask_jwt_extended import JWTManager, verify_jwt_in_request
from flask_jwt_extended.config import config as jwt_config
from flask_jwt_extended.default_callbacks import default_decode_key_callback
from jwt import InvalidSignatureError

from flask_output_quality.audit.entry import clean_name
from flask_output_quality.errors import OutputQualityError

#: The role that many apps give to each tenant's own admins.
HOSTS_ADMIN_ROLE = "admin"
REVIEWER_ROLE = "quality_reviewer"
VIEWER_ROLE = "quality_viewer"
#: Opens the Prometheus route and no other.
SCRAPER_ROLE = "quality_metrics"
MANAGER = "flask-jwt-extended"
_KEY_SETTINGS = ("JWT_SECRET_KEY", "JWT_PUBLIC_KEY", "JWT_PRIVATE_KEY", "SECRET_KEY")
#: The first has the current key, and the others one of `SECRET_KEY_FALLBACKS` each.
_stand_ins: WeakKeyDictionary[Flask, list[Flask]] = WeakKeyDictionary()


class NoJwtKey(OutputQualityError):
    def __init__(self) -> None:
        super().__init__(
            "the admin API lets nobody in, since the app has no key for tokens:"
            " set JWT_SECRET_KEY or SECRET_KEY"
        )


def has_key(app: Flask) -> bool:
    # A manager may get its keys from callbacks.
    loader = getattr(app.extensions.get(MANAGER), "_decode_key_callback", None)
    has_loader = loader not in (None, default_decode_key_callback)
    return has_loader or any(app.config.get(name) for name in _KEY_SETTINGS)


def app_with_manager(app: Flask) -> Flask:
    """A manager on the host's app would add error handlers to it, so ours has an app of its own."""
    if not has_key(app):
        raise NoJwtKey
    if MANAGER in app.extensions:
        return app
    if app not in _stand_ins:
        _stand_ins[app] = [_stand_in(app, key) for key in (app.secret_key, *earlier_secrets(app))]
    return _stand_ins[app][0]


def _stand_in(app: Flask, secret_key: str | bytes | None) -> Flask:
    own = Flask(__name__, static_folder=None)
    own.config.update({k: v for k, v in app.config.items() if k.startswith("JWT_")})
    own.secret_key = secret_key
    JWTManager(own)
    return own


def verified_claims(app: Flask) -> dict[str, Any] | None:
    """Of the request's token. Raises what flask-jwt-extended does for a bad one."""
    if app_with_manager(app) is app:
        return _verified_claims()
    for checker in _stand_ins[app]:
        with suppress(InvalidSignatureError), checker.request_context(dict(request.environ)):
            return _verified_claims()
    raise InvalidSignatureError("Signature verification failed")


def _verified_claims() -> dict[str, Any] | None:
    with _bearer_in_the_hosts_header():
        verified = verify_jwt_in_request(locations=["headers"])
    return verified and verified[1]


@contextmanager
def _bearer_in_the_hosts_header() -> Iterator[None]:
    """`Authorization: Bearer` works whatever header the host has chosen: scrapers send it."""
    environ = request.environ
    name = "HTTP_" + jwt_config.header_name.upper().replace("-", "_")
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    as_sent = environ.get(name)
    if scheme != "Bearer" or (as_sent and name != "HTTP_AUTHORIZATION"):
        yield
        return
    environ[name] = f"{jwt_config.header_type or ''} {token}".strip()
    try:
        yield
    finally:
        del environ[name]
        if as_sent is not None:
            environ[name] = as_sent


def orgs_in(value: object) -> tuple[str, ...]:
    """Those of one id or a list of ids; none if it is anything else."""
    ids = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    return tuple(sorted(set(map(clean_name, ids)))) if all(map(_is_org_id, ids)) else ()


def _is_org_id(value: object) -> bool:
    is_id = isinstance(value, str | int | UUID) and not isinstance(value, bool)
    return is_id and bool(str(value).strip())


def earlier_secrets(app: Flask) -> list[str | bytes]:
    earlier = app.config.get("SECRET_KEY_FALLBACKS") or []
    if isinstance(earlier, str | bytes):  # read as a list, each letter would be a key
        earlier = [earlier]
    return list(filter(None, earlier))
