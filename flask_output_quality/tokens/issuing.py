"""Makes a token that this app is known to accept, or says why it accepts none."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import jwt
from flask import Flask, current_app
from flask_jwt_extended import create_access_token
from flask_jwt_extended.config import config as jwt_config
from flask_jwt_extended.default_callbacks import default_encode_key_callback
from flask_jwt_extended.exceptions import (
    RevokedTokenError,
    UserClaimsVerificationError,
    UserLookupError,
)

from flask_output_quality._util.times import utc_now
from flask_output_quality.errors import OutputQualityError

from .decoding import MANAGER, app_with_manager, verified_claims

_REFUSALS = {
    UserLookupError: "its user_lookup_loader knows no such user: name one of its users with"
    " --subject",
    RevokedTokenError: "its token_in_blocklist_loader calls a new token revoked: sign in through"
    " the app instead",
    UserClaimsVerificationError: "its token_verification_loader refuses these claims: add those"
    " that it wants with --claim NAME=VALUE",
}


class NoTokenWorks(OutputQualityError):
    pass


def make_token(app: Flask, subject: str, claims: dict[str, Any], lifetime: timedelta) -> str:
    """The host's loaders expect its own user objects, so they are only the second try."""
    reasons = []
    for encode in (_encode_plainly, _encode_with_the_hosts_loaders):
        try:
            with app_with_manager(app).app_context():
                token = encode(subject, claims, lifetime)
            with request_with(app, token):
                return token
        except OutputQualityError:
            raise
        except Exception as error:  # the host's callbacks may raise anything
            reasons.append(_reason(error))
    raise NoTokenWorks(f"this app accepts no token for {subject!r}, since {reasons[0]}")


@contextmanager
def request_with(app: Flask, token: str) -> Iterator[dict[str, Any]]:
    """Checks the token as an admin's request would, and gives its claims."""
    with app.test_request_context(headers={"Authorization": f"Bearer {token}"}):
        yield verified_claims(app) or {}


def _encode_plainly(subject: str, claims: dict[str, Any], lifetime: timedelta) -> str:
    if jwt_config.is_asymmetric and not _has_private_key():
        raise NoTokenWorks(
            f"this app only checks {jwt_config.algorithm} tokens and has no JWT_PRIVATE_KEY:"
            f" get one, with the claim role={claims['role']}, from whoever issues them"
        )
    now = utc_now()
    standard: dict[str, Any] = {jwt_config.identity_claim_key: subject, "jti": str(uuid.uuid4())}
    standard |= {"type": "access", "fresh": False, "iat": now, "exp": now + lifetime}
    # A manager offers no public way to the key that its loader gives.
    key = current_app.extensions[MANAGER]._encode_key_callback(subject)
    return jwt.encode(standard | _expected_claims() | claims, key, jwt_config.algorithm)


def _encode_with_the_hosts_loaders(
    subject: str, claims: dict[str, Any], lifetime: timedelta
) -> str:
    claims = _expected_claims() | claims
    return str(create_access_token(subject, expires_delta=lifetime, additional_claims=claims))


def _has_private_key() -> bool:
    loader = current_app.extensions[MANAGER]._encode_key_callback
    return bool(current_app.config["JWT_PRIVATE_KEY"]) or loader is not default_encode_key_callback


def _expected_claims() -> dict[str, Any]:
    audience, issuer = jwt_config.decode_audience, jwt_config.decode_issuer
    expected = {"aud": audience if isinstance(audience, str) else list(audience or ())}
    expected["iss"] = issuer if isinstance(issuer, str) else next(iter(issuer or ()), "")
    return {name: value for name, value in expected.items() if value}


def _reason(error: Exception) -> str:
    if reason := _REFUSALS.get(type(error)):
        return reason
    if isinstance(error, jwt.PyJWTError):
        return f"its JWT_* settings refuse a token made with them ({error})"
    return (
        f"one of its JWT loaders raised {type(error).__name__}: {error}. It may need the id of a"
        " real user (--subject) or another claim (--claim NAME=VALUE)"
    )
