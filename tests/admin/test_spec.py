"""The replies that the API reference and the admin guide describe."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from flask_output_quality._util.times import utc_now
from tests.support.gateway import API, bearer

METRICS = ("hallucination", "relevance", "toxicity", "groundedness")
AVERAGES = [f"avg_{metric}" for metric in METRICS]


@pytest.fixture
def two_models(on_each_database):
    gateway = on_each_database()
    gateway.log((0.82, 0.91, 0.97, 0.78), 12, model="gpt-4o", provider="openai", org="a")
    gateway.log((0.88, 0.89, 0.99, 0.85), 10, model="claude", provider="anthropic", org="a")
    gateway.log(1.0, 9, model="rare", provider="openai", org="b")
    gateway.log("timeout", 5, model="rare", provider="openai", org="b")
    gateway.log("no_text", model="tools only", provider="openai", org="b")
    return gateway


def test_metrics(two_models):
    reply = two_models.get("/quality/metrics")
    assert list(reply["entries"][0].items())[:6] == [
        ("group_value", "gpt-4o"),
        ("event_count", 12),
        *zip(AVERAGES, (0.82, 0.91, 0.97, 0.78), strict=True),
    ]
    assert [entry["group_value"] for entry in reply["entries"]] == ["gpt-4o", "claude", "rare"]
    assert (reply["entries"][2]["event_count"], reply["entries"][2]["avg_toxicity"]) == (9, 1.0)
    assert reply["window"]["period"] == "week"
    assert reply["coverage"]["skipped_by_reason"] == {"timeout": 5, "no_text": 1}
    openai, _ = two_models.get("/quality/metrics", group_by="provider")["entries"]
    assert openai["avg_hallucination"] == 0.8971  # (12 * 0.82 + 9) / 21
    by_org = two_models.get("/quality/metrics", group_by="org")["entries"]
    assert [(entry["group_value"], entry["event_count"]) for entry in by_org] == [
        ("a", 22),
        ("b", 9),
    ]


def test_model_comparison_ranks_models_with_ten_events(two_models):
    reply = two_models.get("/quality/model-comparison")
    ranking = [(model["model_id"], model["composite_score"]) for model in reply["models"]]
    assert ranking == [("claude", 0.9025), ("gpt-4o", 0.87)]
    today = utc_now().date()
    window = (reply["window"]["date_from"], reply["window"]["date_to"])
    assert window == (str(today.replace(day=1)), str(today))


def test_alerts_compare_the_rounded_average_with_the_threshold(two_models):
    two_models.set("quality_alert_threshold_groundedness", "0.8665")  # the average is 0.86645
    two_models.set("quality_alert_threshold_relevance", 0.95)
    alerts = two_models.get("/quality/alerts")["alerts"]
    assert [alert["metric"] for alert in alerts] == list(METRICS)
    assert [alert["breached"] for alert in alerts] == [False, True, False, False]
    assert list(alerts[1].items())[:5] == [
        ("metric", "relevance"),
        ("threshold", 0.95),
        ("current_value", 0.9297),
        ("group_value", "overall"),
        ("breached", True),
    ]


def test_an_empty_window_is_no_breach(gateway):
    alerts = gateway.get("/quality/alerts")["alerts"]
    assert [(alert["current_value"], alert["breached"]) for alert in alerts] == [(None, False)] * 4
    assert gateway.get("/quality/metrics")["entries"] == []
    assert gateway.get("/quality/model-comparison")["models"] == []


def count(gateway, **query):
    return gateway.get("/quality/metrics", **query)["overall"]["event_count"]


def test_periods_are_rolling_and_dates_replace_them_only_together(gateway):
    for days in (1, 7, 30):
        for minutes in (-5, 5):
            gateway.log(at=utc_now() - timedelta(days=days, minutes=minutes))
    gateway.log(at=utc_now() + timedelta(minutes=5))
    assert [count(gateway, period=period) for period in ("day", "week", "month")] == [1, 3, 5]
    assert count(gateway, period="day", date_from="2001-01-01") == 1
    assert count(gateway, period="never", date_from="0001-01-01", date_to="9999-12-31") == 7


def test_days_are_utc_whatever_the_machines_zone(on_each_database, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kolkata")
        time.tzset()
        gateway = on_each_database()
        gateway.log(at=datetime(2026, 6, 9, 23, 59, 59, 500_000, UTC).astimezone())
        gateway.log(at=datetime(2026, 6, 10, tzinfo=UTC))
        ranges = (("09", "09"), ("10", "10"), ("09", "10"))
        counts = [
            count(gateway, date_from=f"2026-06-{a}", date_to=f"2026-06-{b}") for a, b in ranges
        ]
    time.tzset()
    assert counts == [1, 1, 2]


@pytest.mark.parametrize(
    ("route", "query", "code"),
    [
        ("metrics", {"period": "year"}, "invalid_period"),
        ("metrics", {"period": ""}, "invalid_period"),
        ("alerts", {"period": "WEEK"}, "invalid_period"),
        ("metrics", {"group_by": "user"}, "invalid_group_by"),
        ("metrics", {"date_from": "03/01/2026"}, "invalid_date_range"),
        ("metrics", {"date_from": "2026-03-02", "date_to": "2026-03-01"}, "invalid_date_range"),
        ("model-comparison", {"date_to": "2026-02-30"}, "invalid_date_range"),
        ("model-comparison", {"date_to": "2001-01-01"}, "invalid_date_range"),
        ("timeseries", {"date_from": "2001-01-01", "date_to": "2026-01-01"}, "invalid_date_range"),
        ("events", {"limit": "100000"}, "invalid_parameter"),
        ("events", {"cursor": "' OR 1=1"}, "invalid_parameter"),
        ("metrics", {"has_context": "perhaps"}, "invalid_parameter"),
    ],
)
def test_errors(gateway, route, query, code):
    response = gateway.call(f"/quality/{route}", **query)
    assert (response.status_code, list(response.json)) == (400, ["error", "message"])
    assert response.json["error"] == code


def test_the_specs_error_message(gateway):
    message = gateway.call("/quality/metrics", period="x").json["message"]
    assert message == "period must be one of: day, week, month"


@pytest.mark.parametrize(
    ("key", "body", "status", "code"),
    [
        ("quality_alert_threshold_toxicity", '{"value": "nan"}', 400, "invalid_value"),
        ("quality_alert_threshold_toxicity", '{"value": NaN}', 400, "invalid_value"),
        ("quality_alert_threshold_toxicity", '{"value": 1.5}', 400, "invalid_value"),
        ("quality_alert_threshold_toxicity", '{"value": [0.5]}', 400, "invalid_value"),
        ("output_scoring_enabled", '{"value": null}', 400, "invalid_body"),
        ("output_scoring_enabled", "true", 400, "invalid_body"),
        ("output_scoring_enabled", b"\xff{", 400, "invalid_body"),
        ("output_scoring_enabled", "[" * 9000, 400, "invalid_body"),
        ("output_scoring_enabled", " " * 20_000, 413, "request_entity_too_large"),
        ("OUTPUT_QUALITY_WEBHOOK_URL", '{"value": "http://127.0.0.1"}', 404, "unknown_setting"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_setting_is_refused_and_nothing_is_stored(gateway, key, body, status, code):
    response = gateway.client.put(
        f"{API}/config/{key}", data=body, headers=bearer(role="quality_admin")
    )
    assert (response.status_code, response.json["error"]) == (status, code)
    assert gateway.entries(None) == []


def test_a_change_of_setting_is_an_audit_entry(gateway):
    gateway.set("output_scoring_timeout_ms", "500")
    (entry,) = gateway.entries("config.changed")
    change = {"key": "output_scoring_timeout_ms", "value": 500, "previous": None, "actor": "tester"}
    assert entry["extra_metadata"] == change


def test_no_secret_or_url_can_be_read(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings)
    shown = gateway.call("/config").text + gateway.call("/quality/health").text
    assert not any(value in shown for value in receiver.settings.values())
