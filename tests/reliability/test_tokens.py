"""The `token` command and our routes, on hosts that have their own ways with tokens."""

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from flask import Flask, abort, request
from flask_jwt_extended import JWTManager

from flask_output_quality.web.blueprint import is_quality_admin_request
from tests.support.gateway import API, bearer

SESSION = f"{API}/quality/session"
_KEY = Ed25519PrivateKey.generate()
PRIVATE = _KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
PUBLIC = _KEY.public_key().public_bytes(
    serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
)


def with_loaders(**loaders):
    def set_up(app):
        manager = JWTManager(app)
        for name, loader in loaders.items():
            getattr(manager, name)(loader)

    return set_up


def session_for(gateway, *options):
    made = gateway.cli("token", *options)
    assert made.exit_code == 0, made.output
    reply = gateway.client.get(SESSION, headers={"Authorization": f"Bearer {made.stdout.strip()}"})
    assert reply.status_code == 200
    return reply.json["subject"], reply.json["org_id"]


@pytest.mark.parametrize(
    ("loaders", "config"),
    [
        ({"user_identity_loader": lambda user: user.id}, {}),
        ({"additional_claims_loader": lambda user: {"plan": user.plan}}, {}),
        ({"additional_claims_loader": lambda user: {"role": "user", "org_id": "x"}}, {}),
        (
            {
                "additional_claims_loader": lambda user: {"v": 2},
                "token_verification_loader": lambda header, claims: claims["v"] == 2,
            },
            {},
        ),
        (
            {
                "encode_key_loader": lambda user: "from a vault" * 4,
                "additional_headers_loader": lambda user: {"kid": "from a vault"},
                "decode_key_loader": lambda header, claims: header["kid"] * 4,
            },
            {},
        ),
        ({}, {"JWT_DECODE_AUDIENCE": "api", "JWT_DECODE_ISSUER": "us"}),
        (None, {"JWT_DECODE_AUDIENCE": ["api", "app"]}),
        ({}, {"JWT_HEADER_NAME": "X-Auth", "JWT_HEADER_TYPE": ""}),
        (None, {"JWT_HEADER_TYPE": "JWT"}),
        ({}, {"JWT_IDENTITY_CLAIM": "uid", "JWT_TOKEN_LOCATION": ["cookies"]}),
        ({}, {"JWT_ALGORITHM": "EdDSA", "JWT_PRIVATE_KEY": PRIVATE, "JWT_PUBLIC_KEY": PUBLIC}),
    ],
)
def test_the_token_works(make_gateway, loaders, config):
    gateway = make_gateway(None if loaders is None else with_loaders(**loaders), **config)
    assert session_for(gateway) == ("admin", None)
    assert session_for(gateway, "--org", "acme", "--subject", "ann") == ("ann", "acme")


def test_the_hosts_own_header_wins_over_a_bearer_key_of_a_proxy(make_gateway):
    gateway = make_gateway(JWT_HEADER_NAME="X-Auth")
    headers = {
        "X-Auth": bearer(role="quality_admin")["Authorization"],
        "Authorization": "Bearer sk-1",
    }
    assert gateway.client.get(SESSION, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("loaders", "config", "cause", "way_out"),
    [
        (
            {"user_lookup_loader": lambda header, claims: {"7": "ann"}.get(claims["sub"])},
            {},
            "user_lookup_loader knows no such user",
            ["--subject", "7"],
        ),
        (
            {"user_lookup_loader": lambda header, claims: int(claims["sub"])},
            {},
            "raised ValueError",
            ["--subject", "7"],
        ),
        (
            {"token_verification_loader": lambda header, claims: claims.get("mfa") is True},
            {},
            "token_verification_loader",
            ["--claim", "mfa=true"],
        ),
        ({"token_in_blocklist_loader": lambda header, claims: True}, {}, "revoked", None),
        ({}, {"JWT_ALGORITHM": "EdDSA", "JWT_PUBLIC_KEY": PUBLIC}, "no JWT_PRIVATE_KEY", None),
        ({}, {"JWT_DECODE_ALGORITHMS": ["HS512"], "JWT_DECODE_LEEWAY": -1e6}, "JWT_*", None),
    ],
)
def test_where_none_works_it_says_why(make_gateway, loaders, config, cause, way_out):
    gateway = make_gateway(with_loaders(**loaders), **config)
    refused = gateway.cli("token")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert cause in refused.stderr
    if way_out:
        assert session_for(gateway, *way_out)


def test_the_admin_loader_is_tried_too(gateway):
    gateway.quality.admin_loader(lambda claims: claims.get("is_staff"))
    assert "admin_loader returns None" in gateway.cli("token").stderr
    assert session_for(gateway, "--claim", "is_staff=true") == ("admin", None)
    for_one = gateway.cli("token", "--claim", "is_staff=true", "--org", "acme")
    assert "admin_loader returns True" in for_one.stderr, "it would have seen every organisation"


def test_no_app_is_built_for_each_request(gateway, monkeypatch):
    gateway.get("/quality/session")
    monkeypatch.setattr(Flask, "__init__", None)
    gateway.get("/quality/session")
    assert jwt.decode(gateway.cli("token").stdout.strip(), options={"verify_signature": False})


@pytest.mark.parametrize("refuse", [lambda: ({"error": "no key"}, 401), lambda: abort(403)])
def test_doctor_finds_a_lock_out_and_one_line_opens_it(make_gateway, refuse):
    def proxy(lets_us_through):
        def check_key():
            if lets_us_through and is_quality_admin_request():
                return None
            return None if request.headers.get("Authorization") == "Bearer sk-1" else refuse()

        return make_gateway(lambda app: app.before_request(check_key))

    assert "is_quality_admin_request()" in proxy(False).cli("doctor").output
    gateway = proxy(True)
    assert "let admins through" in gateway.cli("doctor").output
    assert session_for(gateway)
    assert gateway.client.get("/admin/quality/").status_code == 200
    assert gateway.client.get(SESSION).json["error"] == "unauthorized"
    assert gateway.chat().status_code in (401, 403)
    assert gateway.client.get("/admin/quality/../../v1/models").status_code in (401, 403)
