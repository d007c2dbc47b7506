import json

import pytest


def test_a_printed_token_opens_the_api(gateway):
    gateway.log(org="acme")
    gateway.log(org="globex")

    def get(path, *options):
        token = gateway.cli("token", *options).stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        return gateway.client.get(f"/api/v1/admin/quality/{path}", headers=headers)

    assert get("metrics").json["overall"]["event_count"] == 2
    assert get("metrics", "--org", "acme").json["overall"]["event_count"] == 1
    assert get("prometheus", "--scraper").status_code == 200
    assert get("metrics", "--scraper").status_code == 403
    assert "must name an organisation" in gateway.cli("token", "--org", "").output


def test_token_says_why_there_is_none_without_a_key(make_gateway):
    result = make_gateway(SECRET_KEY=None).cli("token")
    assert result.exit_code == 1
    assert "JWT_SECRET_KEY" in result.output


def test_config_shows_stores_and_removes(gateway):
    key = "output_scoring_timeout_ms"
    assert "output_scoring_mode" in gateway.cli("config").output
    assert gateway.cli("config", key, "900").output == f"{key} = 900 (stored)\n"
    assert gateway.cli("config", key, "--unset").output == f"{key} = 30000 (config)\n"
    changes = [entry["extra_metadata"] for entry in gateway.entries("config.changed")]
    assert [(change["previous"], change["value"]) for change in changes] == [
        (None, 900),
        (900, None),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["output_scoring_timeout_ms", "soon"], "must be a whole number"),
        (["no_such_key"], "must be one of"),
        (["output_scoring_mode", "sync", "--org", "acme"], "only thresholds"),
    ],
)
def test_config_names_what_is_wrong(gateway, arguments, cause):
    result = gateway.cli("config", *arguments)
    assert result.exit_code == 1
    assert cause in result.output


def test_alerts_sends_before_it_exits_and_keeps_names_as_text(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, QUALITY_ALERT_ON_SINGLE_RESPONSE=False)
    gateway.log((1, 1, 0.1, 1), 30, model="m\x1b[2J\nforged line")
    output = gateway.cli("alerts", "--period", "day").output
    assert r'Model "m\u001b[2J\nforged line": toxicity averages 0.1' in output
    assert receiver.wait_for(group_value="overall", period="day", metric="toxicity")


def test_without_auto_migrate_entries_wait_for_upgrade(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_AUTO_MIGRATE=False)
    assert gateway.chat().status_code == 200
    assert gateway.call("/quality/metrics").status_code == 503
    assert "flask output-quality upgrade" in gateway.cli("doctor").output
    assert "have been brought up to date" in gateway.cli("upgrade").output
    assert "are up to date" in gateway.cli("upgrade").output
    assert len(gateway.entries()) == 1


def test_verify_exits_with_one_on_a_changed_log(gateway):
    gateway.log(count=3)
    assert gateway.cli("verify").output == "The audit log is valid: 3 entries.\n"
    gateway.sql("UPDATE output_quality_audit_log SET org_id = 'x' WHERE sequence = 2")
    result = gateway.cli("verify", "--json")
    assert (result.exit_code, json.loads(result.output)["first_invalid_sequence"]) == (1, 2)
