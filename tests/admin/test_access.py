import re
from datetime import timedelta

import jwt
import pytest
from flask import Flask
from flask_jwt_extended import JWTManager
from flask_wtf import CSRFProtect

from flask_output_quality._util.times import utc_now
from tests.support.gateway import API, bearer, token

METRICS = f"{API}/quality/metrics"
GLOBAL_ONLY = (
    "verify",
    "health",
    "store_setting",
    "remove_setting",
    "send_test_alert",
    "correction",
    "learn",
    "undo_learning",
)


def test_every_route_refuses_strangers_and_shows_a_tenant_nothing_of_another(
    make_gateway, receiver
):
    gateway = make_gateway(**receiver.settings, OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.log(0.1, 40, org="secret-org", model="secret-model", provider="secret-provider")
    gateway.log(0.8, org="acme")
    gateway.set("quality_alert_threshold_toxicity", 0.93, org_id="secret-org")
    secret_alert = gateway.get("/quality/alerts")["open_alerts"][0]
    values = {
        "event_id": gateway.entries()[0]["event_id"],
        "conversation_id": gateway.entries()[0]["extra_metadata"]["quality"]["conversation_id"],
        "alert_id": secret_alert["id"],
        "key": "quality_alert_threshold_toxicity",
    }
    calls = [
        (
            rule.endpoint,
            method,
            re.sub(r"<(?:path:)?(\w+)>", lambda name: values[name[1]], rule.rule),
        )
        for rule in gateway.app.url_map.iter_rules()
        for method in rule.methods - {"OPTIONS", "HEAD"}
        # The dashboard's files are the same for everyone, and hold no data.
        if rule.endpoint.startswith("output_quality.") and "dashboard" not in rule.endpoint
    ]
    assert len(calls) > 30
    tenant = bearer(role="admin", org_id="acme")
    for endpoint, method, path in calls:

        def ask(headers, method=method, path=path, **query):
            if path.endswith("/compare"):
                query |= {"a": "model:m1", "b": "provider:p1"}
            if path.endswith(("/review", "/agreement", "/skip")) or (
                path.endswith("/label") and method != "PUT"
            ):
                query["metric"] = "hallucination"
            label = {"metric": "hallucination", "good": True} if method == "PUT" else None
            label = {"hours": 1} if label and path.endswith("/mute") else label
            label = {"text": "A note"} if path.endswith("/note") else label
            label = {"event_id": values["event_id"]} if path.endswith("/erasures") else label
            return gateway.client.open(
                path, json=label, method=method, headers=headers, query_string=query
            )

        assert (ask({}).status_code, ask({}).json["error"]) == (401, "unauthorized"), path
        assert ask(bearer(role="user")).json["error"] == "forbidden", path
        scraper_may = endpoint.endswith("prometheus")
        assert ask(bearer(role="quality_metrics")).status_code == (200 if scraper_may else 403)
        is_foreign = re.search(f"evt_|conv_|erasures|{values['alert_id']}", path)
        expected = 403 if endpoint.endswith(GLOBAL_ONLY) else 404 if is_foreign else 200
        assert ask(tenant).status_code == expected, path
        for query in ({}, {"group_by": "org"}, {"org_id": "secret-org"}, {"org_id": ""}):
            shown = ask(tenant, **query).text
            assert not re.search(
                r"secret-|(count|scored).: 4[01],| 4[01]\.0\n|: 0\.93[,}]", shown
            ), (path, query)


@pytest.mark.parametrize(
    "authorization",
    [
        "Bearer",
        "Bearer not.a.token",
        "Basic YWRtaW46YWRtaW4=",
        f"Bearer {token(role='admin', exp=utc_now() - timedelta(hours=1))}",
        f"Bearer {token(role='admin', type='refresh')}",
        f"Bearer {token(role='admin', sub=7)}",
        f"Bearer {jwt.encode({'sub': 'x', 'role': 'admin'}, 'another key' * 4)}",
        f"Bearer {jwt.encode({'sub': 'x', 'role': 'admin'}, None, 'none')}",
    ],
    ids=["empty", "malformed", "basic", "expired", "refresh", "bad sub", "wrong key", "unsigned"],
)
def test_any_bad_token_is_401(gateway, authorization):
    response = gateway.client.get(METRICS, headers={"Authorization": authorization})
    assert (response.status_code, response.json["error"]) == (401, "unauthorized")


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({"roles": ["user", "admin"]}, 200),
        ({"role": "admin", "org_id": 7}, 200),
        ({"roles": "administrator"}, 403),
        ({"roles": "admin"}, 403),
        ({"role": "Admin"}, 403),
        *(({"role": "admin", "org_id": org}, 403) for org in (None, "", " ", True, [], [""])),
    ],
)
def test_claims(gateway, claims, status):
    assert gateway.client.get(METRICS, headers=bearer(**claims)).status_code == status


def test_the_hosts_blocklist_applies_and_its_cookies_do_not(make_gateway):
    revoked = set()

    def set_up(app):
        JWTManager(app).token_in_blocklist_loader(lambda header, claims: claims["id"] in revoked)

    gateway = make_gateway(set_up, JWT_TOKEN_LOCATION=["cookies", "headers"])
    gateway.client.set_cookie("access_token_cookie", token(role="admin", id="other"))
    headers = bearer(role="admin", id="one")
    assert gateway.client.get(METRICS, headers=headers).status_code == 200
    revoked.add("one")
    assert gateway.client.get(METRICS, headers=headers).status_code == 401
    assert gateway.client.get(METRICS).status_code == 401
    assert gateway.call("/quality/metrics").status_code == 401, "the blocklist raises: no id"
    assert gateway.internal_errors() == {"checking a token": 1}


def test_a_host_without_a_manager_gains_none_and_no_error_handlers(gateway):
    assert gateway.call("/quality/metrics").status_code == 200
    assert "flask-jwt-extended" not in gateway.app.extensions
    assert not any(gateway.app.error_handler_spec[None].values())


def test_with_no_key_nobody_gets_in_and_the_log_says_why(make_gateway, caplog):
    assert make_gateway(SECRET_KEY=None).call("/quality/metrics").status_code == 401
    assert "set JWT_SECRET_KEY" in caplog.text


def test_an_admin_loader_decides_and_one_that_fails_lets_nobody_in(gateway):
    gateway.log(org="acme")
    gateway.log(org="globex")
    gateway.quality.admin_loader(lambda claims: claims["scope"])

    def count(**claims):
        response = gateway.client.get(METRICS, headers=bearer(**claims))
        return response.json["overall"]["event_count"] if response.status_code == 200 else None

    scopes = (True, "acme", None, False, "", 1, {"all": True})
    assert [count(scope=scope) for scope in scopes] == [2, 1, None, None, None, 0, None]
    assert count(role="admin") is None
    assert gateway.internal_errors() == {"the admin_loader": 1}


def test_organisations_compare_exactly(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_ORG_CLAIM="tenant")
    orgs = ["Acme", "acme", "acme ", "acmé", "x" * 300 + "1", "x" * 300 + "2", "a\x00", "a\ufffd"]
    for number, org in enumerate(orgs, start=1):
        gateway.log(count=number, org=org)
    assert len(gateway.get("/quality/metrics", group_by="org")["entries"]) == len(orgs)
    for number, org in enumerate(orgs, start=1):
        claims = {"tenant": org}
        assert gateway.get("/quality/metrics", claims=claims)["overall"]["event_count"] == number
        assert len(gateway.entries(claims=claims)) == number


def test_routes_move_and_take_a_trailing_slash(make_gateway):
    def status(gateway, path):
        return gateway.client.get(path, headers=bearer(role="admin")).status_code

    default = make_gateway()
    assert status(default, f"{METRICS}/") == status(default, "/admin/quality/metrics") == 200
    moved = make_gateway(OUTPUT_QUALITY_URL_PREFIX="/ops/", OUTPUT_QUALITY_ADMIN_PATH="")
    assert status(moved, "/ops/admin/quality/metrics") == 200
    assert status(moved, METRICS) == status(moved, "/admin/quality/metrics") == 404
    assert status(make_gateway(OUTPUT_QUALITY_URL_PREFIX=""), "/admin/quality/metrics") == 200


@pytest.mark.parametrize("hosts_first", [True, False])
def test_a_colliding_route_of_the_hosts_wins_and_is_reported(make_gateway, caplog, hosts_first):
    def add_route(app: Flask):
        app.get(f"{API}/config/<name>")(lambda name: f"the host's {name}")

    gateway = make_gateway(add_route if hosts_first else None)
    if not hosts_first:
        add_route(gateway.app)
    assert [gateway.client.get(f"{API}/config/x").text for _ in range(2)] == ["the host's x"] * 2
    assert caplog.text.count("OUTPUT_QUALITY_URL_PREFIX") == 1
    assert "takes the place of ours" in gateway.cli("doctor").output


def test_a_wrong_method_gets_our_error_on_our_routes_and_the_hosts_on_its_own(make_gateway):
    gateway = make_gateway(lambda app: app.errorhandler(405)(lambda error: ("the host's", 405)))
    response = gateway.call("/quality/metrics", "POST")
    assert (response.status_code, response.json["error"]) == (405, "method_not_allowed")
    assert gateway.client.get("/v1/chat/completions").text == "the host's"
    assert gateway.client.options(METRICS).data == b""


def test_csrf_protection_lets_an_admin_write_and_still_guards_the_host(gateway):
    CSRFProtect(gateway.app)
    gateway.set("output_scoring_timeout_ms", 900)
    assert gateway.client.put("/api/v1/admin/config/output_scoring_timeout_ms").status_code == 401
    assert gateway.chat().status_code == 400
