import logging
import os

import pytest
from flask import Flask

from flask_output_quality import OutputQuality, OutputQualityError, SettingError
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("name", "value", "takes"),
    [
        ("OUTPUT_SCORING_ENABLED", "maybe", "true or false"),
        ("OUTPUT_SCORING_TIMEOUT_MS", "0", "a whole number"),
        ("OUTPUT_SCORING_TIMEOUT_MS", True, "a whole number"),
        ("OUTPUT_SCORING_PROFILE", "fancy", "standard, calibrated"),
        ("QUALITY_ALERT_THRESHOLD_TOXICITY", "nan", "from 0 to 1"),
        ("QUALITY_ALERT_THRESHOLD_TOXICITY", 10**400, "from 0 to 1"),
        ("DLP_DEBERTA_VALIDATOR_URL", "deberta:8080", "http://"),
        ("OUTPUT_QUALITY_ALERT_CRON", "daily", "five cron fields"),
        ("OUTPUT_QUALITY_URL_PREFIX", "api", "starts with /"),
        ("OUTPUT_QUALITY_WEBHOOK_SECRET", "hunter2", "whsec_"),
        ("OUTPUT_QUALITY_WEBHOOK_URL", "http://127.0.0.1/hook", "OUTPUT_QUALITY_WEBHOOK_SECRET"),
        ("OUTPUT_QUALITY_DATABASE_URI", "oracle://hunter2", "SQLAlchemy URL"),
        ("OUTPUT_QUALITY_DATABASE_URI", "postgresql+pg8000://127.0.0.1/x", "driver pg8000"),
        ("OUTPUT_QUALITY_BIND_KEY", "missing", "SQLALCHEMY_BINDS"),
        ("OUTPUT_QUALITY_TOXICITY_TERMS", '{"drat": "awful"}', "drat"),
        ("OUTPUT_QUALITY_PROVIDERS", "[1]", "JSON object"),
        ("OUTPUT_QUALITY_STATE_DIR", os.devnull + "/state", "writable"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_setting_stops_start_up_and_is_named(make_gateway, name, value, takes):
    with pytest.raises(SettingError) as raised:
        make_gateway(**{name: value})
    assert name in str(raised.value)
    assert takes in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_stored_beats_config_beats_environment_beats_default(make_gateway, monkeypatch):
    key = "quality_alert_threshold_toxicity"

    def described(gateway):
        setting = gateway.get(f"/config/{key}")
        return setting["value"], setting["source"]

    assert described(make_gateway()) == (0.3, "default")
    monkeypatch.setenv(key.upper(), " 0.4 ")
    assert described(make_gateway()) == (0.4, "environment")
    gateway = make_gateway(**{key.upper(): 0.5})
    assert described(gateway) == (0.5, "config")
    gateway.set(key, "0.6")
    assert described(gateway) == (0.6, "stored")
    gateway.call(f"/config/{key}", "DELETE")
    assert described(gateway) == (0.5, "config")


def test_scoring_is_off_by_default_and_says_how_to_turn_it_on(make_gateway, caplog):
    with caplog.at_level(logging.WARNING):
        gateway = make_gateway(OUTPUT_SCORING_ENABLED=None)
    assert (
        [r for r in caplog.messages if "OUTPUT_SCORING_ENABLED=true" in r] == caplog.messages != []
    )
    gateway.chat()
    assert gateway.entries() == []
    gateway.set("output_scoring_enabled", "true")
    gateway.chat()
    assert len(gateway.entries()) == 1


def test_a_stored_change_reaches_a_worker_on_another_host(on_each_database, tmp_path):
    here = on_each_database(OUTPUT_SCORING_ENABLED=False)
    there = on_each_database(OUTPUT_SCORING_ENABLED=False, OUTPUT_QUALITY_STATE_DIR=tmp_path / "b")
    there.chat()
    here.set("output_scoring_enabled", True)
    wait_until(lambda: there.runtime.is_on)
    there.chat()
    assert len(there.entries()) == 1


def test_force_off_beats_what_is_stored(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_FORCE_OFF="true")
    gateway.set("output_scoring_enabled", True)
    assert gateway.chat().status_code == 200
    assert gateway.record() is None
    assert gateway.entries() == []


def test_a_database_server_needs_a_shared_key(make_gateway):
    with pytest.raises(SettingError, match="OUTPUT_QUALITY_AUDIT_KEYS"):
        make_gateway(SECRET_KEY=None, SQLALCHEMY_DATABASE_URI="postgresql+psycopg://127.0.0.1/x")


def test_with_no_secret_a_key_is_made_once_and_kept_private(make_gateway, caplog):
    first = make_gateway(SECRET_KEY=None)
    first.record()
    first.flush()
    assert first.runtime.folder.key_file.stat().st_mode & 0o777 == 0o600
    assert "audit.key" in caplog.text
    assert make_gateway(SECRET_KEY=None).cli("verify").exit_code == 0
    assert make_gateway().verify()["valid"], "setting SECRET_KEY later must not break the chain"


def test_an_app_takes_one_extension(gateway):
    with pytest.raises(OutputQualityError, match="already"):
        OutputQuality(gateway.app)


def test_using_an_app_that_was_never_set_up_names_the_fix():
    with Flask("bare").app_context(), pytest.raises(OutputQualityError, match="init_app"):
        OutputQuality().flush()
