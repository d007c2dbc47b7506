"""Health judges by what happens, and survives what it reports on."""

import logging
import sqlite3
import threading
import time
from contextlib import closing

import pytest
import requests

from tests.support.gateway import API, bearer
from tests.support.nli_stand_in import NliStandIn
from tests.support.servers import serving
from tests.support.waiting import wait_until

LOG = "output_quality_audit_log"
ADMIN = bearer(role="quality_admin")


def check(gateway, name):
    return next(c for c in gateway.get("/quality/health")["checks"] if c["name"] == name)


def test_a_sample_rate_of_zero_is_a_warning(make_gateway):
    assert check(make_gateway(OUTPUT_SCORING_SAMPLE_RATE=0), "scoring")["status"] == "warning"
    assert "0.1% of" in check(make_gateway(OUTPUT_SCORING_SAMPLE_RATE=0.001), "scoring")["detail"]


@pytest.mark.slow
def test_a_locked_database_shows_until_it_is_free(gateway):
    gateway.log()
    gateway.flush()
    path = gateway.runtime.folder.embedded_database
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        gateway.log(count=3)
        wait_until(lambda: check(gateway, "database")["status"] == "warning")
        assert "3 entries wait on this host, the oldest for" in check(gateway, "spool")["detail"]
    wait_until(lambda: gateway.get("/quality/health")["status"] == "ok")


@pytest.mark.slow
def test_a_read_only_database_is_failing(make_gateway, postgresql):
    url = postgresql.new_database()
    assert make_gateway(OUTPUT_QUALITY_DATABASE_URI=url).cli("upgrade").exit_code == 0
    replica = make_gateway(
        OUTPUT_QUALITY_DATABASE_URI=f"{url}+-cdefault_transaction_read_only%3Don"
    )
    replica.chat()
    wait_until(lambda: check(replica, "database")["status"] == "failing")
    assert "read-only" in check(replica, "database")["detail"]


@pytest.mark.slow
def test_another_workers_scoring_backlog_shows(make_gateway):
    busy, asked = make_gateway(OUTPUT_SCORING_MODE="background"), make_gateway()
    go_on = threading.Event()
    busy.quality.scorer("toxicity")(lambda sample: float(go_on.wait(60)))
    try:
        for _ in range(60):
            busy.chat()
        wait_until(lambda: "60 calls wait to be scored" in check(asked, "backlog")["detail"])
        assert check(asked, "backlog")["status"] == "warning"
    finally:
        go_on.set()
    wait_until(lambda: check(asked, "backlog")["status"] == "ok")


def test_the_share_of_replies_that_got_the_model_service(make_gateway):
    with NliStandIn() as nli:
        gateway = make_gateway(DLP_DEBERTA_VALIDATOR_URL=nli.url)
        gateway.log(count=4, deberta_used=False)
        assert check(gateway, "nli")["status"] == "warning"
        assert "output_scoring_timeout_ms" in check(gateway, "nli")["remedy"]
        gateway.log(count=12, deberta_used=True)
        assert check(gateway, "nli")["status"] == "ok"
        assert "75% of judged replies got it (12 of 16" in check(gateway, "nli")["detail"]


def test_a_model_service_that_has_hung_is_not_said_to_answer(make_gateway):
    with NliStandIn() as nli:
        gateway = make_gateway(DLP_DEBERTA_VALIDATOR_URL=nli.url)
        gateway.log(count=5, deberta_used=True)

        with serving(gateway.app) as url:

            def look():
                report = requests.get(f"{url}{API}/quality/health", headers=ADMIN, timeout=30)
                return next(c for c in report.json()["checks"] if c["name"] == "nli")

            wait_until(lambda: "service answers" in look()["detail"])
            nli.delay = 60
            first_look = look()
            assert first_look["status"] == "warning"
            assert "has not answered" in first_look["detail"]


def test_the_services_models_are_named(make_gateway):
    with NliStandIn(tasks={}) as nli:
        found = check(make_gateway(DLP_DEBERTA_VALIDATOR_URL=nli.url), "nli")
    assert "answers, with nli-model." in found["detail"]
    assert "--multilingual" in found["remedy"]


def test_an_error_shows_on_every_worker_and_then_passes(make_gateway, monkeypatch):
    failing, asked = make_gateway(), make_gateway()
    failing.quality.org_loader(lambda: 1 / 0)
    failing.chat()
    failing.quality.close()
    assert "1 internal error, most often in" in check(asked, "errors")["detail"]
    assert asked.get("/quality/health")["status"] == "warning"
    later = time.time() + 12 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert asked.get("/quality/health")["status"] == "ok"
    assert failing.internal_errors()


def test_a_guard_shows_what_it_misses_and_how_often_it_failed_open(gateway):
    assert "guard" not in gateway.cli("doctor").output
    gateway.runtime.hooks.guard = lambda scores, entry: None
    assert "Streams, and replies in background mode, are not" in gateway.cli("doctor").output
    assert check(gateway, "guard")["status"] == "ok"
    gateway.runtime.shield.count("guard_late", 2)
    gateway.runtime.shield.report("the guard", ValueError())
    assert "failed open 3 times" in check(gateway, "guard")["detail"]
    gateway.set("output_scoring_mode", "background")
    assert "No reply is guarded" in check(gateway, "guard")["detail"]
    assert gateway.internal_errors() == {"the guard": 1}


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"SECRET_KEY": "x"}, "SECRET_KEY signs admins' tokens"),
        ({"SECRET_KEY": "please-change-me-in-production"}, "SECRET_KEY signs the audit log"),
        ({"JWT_SECRET_KEY": b"short"}, "JWT_SECRET_KEY signs"),
        ({"OUTPUT_QUALITY_AUDIT_KEYS": "dev"}, "OUTPUT_QUALITY_AUDIT_KEYS signs the audit log"),
    ],
)
@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_a_weak_key_is_named_at_the_start_and_by_doctor(make_gateway, caplog, config, named):
    lines = make_gateway(**config).cli("doctor").output.splitlines()
    assert any(line.startswith("warning keys") and named in line for line in lines)
    assert any(r.levelno == logging.WARNING and named in r.message for r in caplog.records)


def test_a_weak_key_that_only_verifies_is_no_fault(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_AUDIT_KEYS="9f2c41d07be35a68c1d4,dev")
    assert check(gateway, "keys")["status"] == "ok"


def test_a_check_that_does_not_exist_cannot_be_switched_off(make_gateway):
    gateway = make_gateway(OUTPUT_CHECKS_OFF="repetitoin")
    assert "'repetitoin'" in check(gateway, "settings")["detail"]
    refused = gateway.call("/config/output_checks_off", "PUT", json={"value": "secret,linkz"})
    assert (refused.status_code, "'linkz'" in refused.json["message"]) == (400, True)
    gateway.runtime.hooks.checks["mine"] = lambda sample: True
    gateway.set("output_checks_off", "secret,mine")
    assert check(gateway, "settings")["status"] == "ok"


@pytest.mark.parametrize("value", ["{", '"often"', "NaN", "null", "[]", b"\xff"])
def test_a_damaged_settings_row_is_passed_over_and_can_be_mended(gateway, value):
    key = "output_scoring_sample_rate"
    gateway.set(key, 0.5)
    gateway.sql("UPDATE output_quality_settings SET value = :value", value=value)
    assert key in check(gateway, "settings")["detail"]
    assert gateway.get(f"/config/{key}")["value"] == 1
    gateway.chat()
    assert "output_scores" in gateway.entries()[0]["extra_metadata"]
    assert gateway.verify()["problem"] == "settings"
    assert gateway.cli("config", key, "--unset").exit_code == 0
    assert check(gateway, "settings")["status"] == "ok"
    assert gateway.verify()["valid"]


def statuses_of_every_read(gateway, event_id):
    paths = [
        rule.rule.replace("<event_id>", event_id)
        for rule in gateway.app.url_map.iter_rules()
        if rule.rule.startswith(API) and "GET" in rule.methods
    ]
    found = {}
    for path in (*paths, f"{API}/audit/export?format=csv", f"{API}/quality/events?order=worst"):
        if "<" not in path:
            reply = gateway.client.get(path, headers=bearer(role="quality_admin"))
            found[path.removeprefix(API)] = reply.status_code
            assert reply.text or path.endswith(("/labels", "/cases"))  # no label or text here
    return found


@pytest.mark.parametrize("keep", [0, 100, 3 * 4096])
def test_a_damaged_database_file_gives_no_500(gateway, keep):
    gateway.log(count=3)
    event_id = gateway.entries()[0]["event_id"]
    gateway.quality.close()
    path = gateway.runtime.folder.embedded_database
    path.write_bytes(path.read_bytes()[:keep].ljust(path.stat().st_size, b"\xa5"))
    assert gateway.chat().status_code == 200
    assert set(statuses_of_every_read(gateway, event_id).values()) <= {200, 400, 503}
    assert check(gateway, "database")["status"] == "failing"
    assert gateway.cli("doctor").exit_code == gateway.cli("verify").exit_code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("extra_metadata", '{"output_scores": null, "quality": null}'),
        ("extra_metadata", '{"output_scores": {"toxicity_score": NaN}, "quality": {}}'),
        ("extra_metadata", '{"output_scores": {"a": 1e999}}'),
        ("extra_metadata", '{"output_scores": [1], "quality": {"checks": 3, "tags": "\\ud800"}}'),
        ("extra_metadata", '{"output_scores": {"x": 1}, "quality": {"not_judged": 7}}'),
        ("extra_metadata", '{"scoring_skipped": "\\ud800", "quality": "x"}'),
        ("extra_metadata", "[1"),
        ("extra_metadata", b"\xff"),
        ("model_id", b"\xff"),
        ("key_id", b"\xff"),
        ("timestamp", "yesterday"),
        ("toxicity", "high"),
    ],
)
def test_a_damaged_entry_gives_no_500_and_breaks_no_export(gateway, column, value):
    gateway.log(count=3)
    event_id = gateway.entries()[1]["event_id"]
    gateway.sql(f"UPDATE {LOG} SET {column} = :value WHERE sequence = 2", value=value)
    statuses = statuses_of_every_read(gateway, event_id)
    assert [path for path, status in statuses.items() if status >= 500] == []
    assert len(gateway.call("/audit/export", format="csv").text.splitlines()) == 4
    assert len(gateway.entries()) == 3
    assert gateway.verify()["first_invalid_sequence"] == 2
