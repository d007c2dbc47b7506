"""Set-ups in which a token must not get more than it was given."""

import warnings

import jwt
import pytest

from tests.support.gateway import API, SECRET_KEY, bearer

NEW_KEY = SECRET_KEY[::-1]


def session_status(gateway, key):
    with warnings.catch_warnings():  # PyJWT warns of a short key
        warnings.simplefilter("ignore")
        token = jwt.encode({"sub": "ada", "role": "quality_admin"}, key)
        headers = {"Authorization": f"Bearer {token}"}
        return gateway.client.get(f"{API}/quality/session", headers=headers).status_code


@pytest.mark.parametrize("fallbacks", [SECRET_KEY, ["", SECRET_KEY]], ids=["text", "with a blank"])
def test_only_a_whole_fallback_key_signs_tokens(make_gateway, fallbacks):
    gateway = make_gateway(SECRET_KEY=NEW_KEY, SECRET_KEY_FALLBACKS=fallbacks)
    assert session_status(gateway, SECRET_KEY[0]) == 401
    assert session_status(gateway, SECRET_KEY) == 200


@pytest.mark.parametrize(("fallback", "is_named"), [("dev", True), (NEW_KEY, False)])
def test_health_names_a_weak_fallback_key(make_gateway, fallback, is_named):
    health = make_gateway(SECRET_KEY_FALLBACKS=[fallback]).get("/quality/health")
    assert ("One of SECRET_KEY_FALLBACKS" in str(health)) is is_named


def test_an_admin_loader_makes_no_admin_of_a_scraper(gateway):
    gateway.quality.admin_loader(lambda claims: claims.get("org_id"))

    def status(route, **claims):
        headers = bearer(org_id="acme", **claims)
        return gateway.client.get(f"{API}/quality/{route}", headers=headers).status_code

    assert status("prometheus", role="quality_metrics") == 200
    assert status("events", role="quality_metrics") == 403
    assert status("events", role="member") == 200
    assert status("events", roles=["quality_metrics", "quality_admin"]) == 200
