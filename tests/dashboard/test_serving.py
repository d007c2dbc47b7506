"""The dashboard's files, as HTTP sees them."""

import pytest


@pytest.mark.parametrize(
    ("name", "media_type"),
    [
        ("", "text/html"),
        ("static/main.js", "text/javascript"),
        ("static/styles/theme.css", "text/css"),
    ],
)
def test_files_need_no_token_and_carry_a_strict_policy(gateway, name, media_type):
    with gateway.client.get(f"/admin/quality/{name}") as response:
        assert (response.status_code, response.mimetype) == (200, media_type)
        policy = response.content_security_policy
    assert policy.default_src == policy.frame_ancestors == "'none'"
    assert policy.script_src == policy.style_src == policy.connect_src == "'self'"
    assert policy["require-trusted-types-for"] == "'script'"


def test_an_unchanged_file_is_not_sent_again_but_always_asked_after(gateway):
    with gateway.client.get("/admin/quality/static/main.js") as first:
        assert first.cache_control.no_cache
    unchanged = {"If-None-Match": first.headers["ETag"]}
    with gateway.client.get("/admin/quality/static/main.js", headers=unchanged) as second:
        assert second.status_code == 304


@pytest.mark.parametrize("name", ["missing.js", "views", "../__init__.py", "a%00.js"])
def test_nothing_but_its_own_files_is_served(gateway, name):
    response = gateway.client.get(f"/admin/quality/static/{name}")
    assert (response.status_code, response.get_json()["error"]) == (404, "not_found")


@pytest.mark.parametrize(
    "config", [{"OUTPUT_QUALITY_DASHBOARD": False}, {"OUTPUT_QUALITY_ADMIN_PATH": ""}]
)
def test_it_can_be_turned_off_and_the_api_stays(make_gateway, config):
    gateway = make_gateway(**config)
    for path in ("/admin/quality", "/admin/quality/", "/admin/quality/static/main.js"):
        assert gateway.client.get(path).status_code == 404
    assert gateway.get("/quality/metrics")["entries"] == []
