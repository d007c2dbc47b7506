"""What each role may do, on every route; lists of organisations; and requests from other sites."""

import re

import jwt
import pytest
import requests

from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.web import routes
from tests.support.gateway import API, SECRET_KEY, bearer
from tests.support.servers import serving

METRICS = f"{API}/quality/metrics"
# Every other route is closed to them, so a new one is too until it is listed here.
FOR_VIEWERS = {
    *("metrics", "model-comparison", "timeseries", "distribution", "compare", "agreement"),
    *("alerts", "history", "incidents", "events", "<event_id>", "export"),
    *("session", "openapi.json", "config", "<key>"),
    *("conversations", "<path:conversation_id>", "causes"),
}
FOR_REVIEWERS = {"review", "labels", "label", "skip", "cases", "note"}


def status(gateway, path=METRICS, **claims):
    return gateway.client.get(path, headers=bearer(**claims)).status_code


def answers(gateway, event_id, **claims):
    """Of every route, by its method and the last part of its path."""
    values = {"event_id": event_id, "key": "quality_alert_threshold_toxicity"}
    found = {}
    for rule in (rule for rule in gateway.app.url_map.iter_rules() if rule.rule.startswith(API)):
        path = re.sub(r"<(?:path:)?(\w+)>", lambda name: values.get(name[1], "any"), rule.rule)
        name = rule.rule.rpartition("/")[2]
        query = {"metric": "toxicity"} if name in ("review", "agreement", "skip") else {}
        query |= {"a": "model:m1", "b": "provider:p1"} if name == "compare" else {}
        for method in rule.methods - {"OPTIONS", "HEAD"}:
            options = {"method": method, "headers": bearer(**claims), "query_string": query}
            with gateway.client.open(path, **options) as response:
                found[method, name] = response.status_code, response.text
    return found


@pytest.mark.parametrize("role", ["quality_viewer", "quality_reviewer"])
def test_a_lesser_role_opens_its_own_routes_alone(make_gateway, role):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record(response="The password is swordfish.", org_id="acme")
    event_id = gateway.entries()[0]["event_id"]
    found, is_reviewer = answers(gateway, event_id, role=role), role == "quality_reviewer"
    for (method, name), (code, _) in found.items():
        may = (method == "GET" and name in FOR_VIEWERS) or (is_reviewer and name in FOR_REVIEWERS)
        assert (code != 403) == may, (method, name)
    assert any("swordfish" in text for _, text in found.values()) == is_reviewer


def test_a_list_of_organisations_sees_those_and_no_other(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.log(0.8, 2, org="acme")
    gateway.log(0.8, 3, org="globex")
    gateway.log(0.1, 40, org="secret-org", model="secret-model")
    gateway.record(org_id="secret-org", conversation_id="any")
    assert gateway.get("/quality/conversations/any")["totals"]["org_id"] == "secret-org"
    gateway.set("quality_alert_threshold_toxicity", 0.93, org_id="secret-org")
    gateway.get("/quality/alerts")
    claims = {"role": "quality_admin", "org_id": ["acme", "globex"]}
    found = answers(gateway, gateway.entries()[-1]["event_id"], **claims)
    for (method, name), (code, text) in found.items():
        assert "secret-" not in text, name
        if method == "GET" and name in FOR_VIEWERS:
            assert code == (404 if name.endswith("_id>") else 200), name
    assert found["PUT", "<key>"][0] == found["GET", "health"][0] == 403

    def seen(**query):
        return gateway.get("/quality/metrics", claims=claims, **query)["overall"]["calls"]

    assert (seen(), seen(org_id="globex"), len(gateway.entries(claims=claims))) == (5, 3, 5)
    assert gateway.call("/quality/metrics", claims=claims, org_id="secret-org").status_code == 403


def test_the_hosts_admin_sees_everything_only_while_there_are_no_tenants(on_each_database):
    gateway = on_each_database()
    headers = bearer(role="admin", tenant_id="globex")
    gateway.record()
    with serving(gateway.app) as url:
        assert requests.get(url + METRICS, headers=headers).status_code == 200
        gateway.record(org_id="acme")
        refusal = requests.get(url + METRICS, headers=headers)
    assert refusal.status_code == 403
    assert re.search("OUTPUT_QUALITY_ORG_CLAIM.*quality_admin", refusal.json()["message"])
    assert {code for code, _ in answers(gateway, "evt_1", role="admin").values()} == {403}
    assert status(gateway, roles=["admin", "quality_viewer"]) == 200

    confined = on_each_database(OUTPUT_QUALITY_ORG_CLAIM="tenant_id")
    assert confined.client.get(METRICS, headers=headers).json["overall"]["calls"] == 0
    renamed = on_each_database(OUTPUT_QUALITY_ADMIN_ROLE="admin")
    assert (status(renamed, role="admin"), status(renamed, role="quality_admin")) == (200, 403)


def test_while_the_log_cannot_be_asked_its_last_answer_holds_and_no_answer_refuses(
    gateway, monkeypatch
):
    def down(database):
        raise DatabaseUnavailable("it is down")

    health = f"{API}/quality/health"
    with monkeypatch.context() as patch:
        patch.setattr(routes, "names_an_organisation", down)
        assert status(gateway, health, role="admin") == 503
    assert status(gateway, health, role="admin") == 200
    monkeypatch.setattr(routes, "names_an_organisation", down)
    assert (status(gateway, health, role="admin"), status(gateway, role="admin")) == (200, 503)


def test_an_admin_loader_may_give_a_list_and_a_lesser_role_stays_lesser(gateway):
    gateway.quality.admin_loader(lambda claims: claims.get("of"))

    def session(**claims):
        found = gateway.client.get(f"{API}/quality/session", headers=bearer(**claims)).json
        return found.get("role"), found.get("orgs")

    assert session(of=["b", "a"]) == ("admin", ["a", "b"])
    assert session(of=True, role="quality_viewer") == ("viewer", None)
    assert session(of=[]) == session(role="quality_viewer") == (None, None)


def test_the_command_makes_each_role(gateway):
    def claims(*options):
        return jwt.decode(gateway.cli("token", *options).stdout.strip(), SECRET_KEY, ["HS256"])

    assert claims()["role"] == "quality_admin"
    for role in ("admin", "reviewer", "viewer", "metrics"):
        assert (
            claims("--role", role)["role"]
            == claims("--role", f"quality_{role}")["role"]
            == f"quality_{role}"
        )
    assert claims("--org", "a", "--org", "b")["org_id"] == ["a", "b"]
    assert claims("--role", "reviewer")["sub"] != claims("--role", "reviewer")["sub"]
    assert gateway.cli("token", "--role", "owner").exit_code == 2


def test_a_scraper_is_never_advised_to_get_an_admins_role(make_gateway):
    gateway = make_gateway(JWT_ALGORITHM="EdDSA", JWT_PUBLIC_KEY="only the issuer can sign")
    advice = gateway.cli("token", "--scraper").stderr
    assert ("role=quality_metrics" in advice, "admin," in advice.partition("since")[2]) == (
        True,
        False,
    )


def test_a_token_outlasts_a_new_secret_key_while_the_old_one_is_a_fallback(make_gateway):
    rotated = {"SECRET_KEY": SECRET_KEY[::-1]}
    assert status(make_gateway(**rotated, SECRET_KEY_FALLBACKS=[SECRET_KEY]), role="admin") == 200
    assert status(make_gateway(**rotated), role="admin") == 401


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.test"}, 200),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "https://blog.localhost"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Origin": "https://console.test"}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "http://gateway.test", "X-Forwarded-Host": "gateway.test"}, 200),
        ({"Origin": "http://localhost.other.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_apps_own_site_and_trusted_ones_get_in(make_gateway, headers, code):
    gateway = make_gateway(OUTPUT_QUALITY_TRUSTED_ORIGINS="https://console.test/")
    path, headers = f"{API}/config/output_scoring_enabled", headers | bearer(role="quality_admin")
    assert gateway.client.put(path, json={"value": False}, headers=headers).status_code == code
    assert gateway.get("/config/output_scoring_enabled")["value"] is (code == 403)
