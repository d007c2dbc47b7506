import pytest

from flask_output_quality._util.times import HOUR, to_text
from tests.alerts.helpers import (
    NO_SINGLES,
    causes,
    hours_ago,
    incidents,
    kinds,
    log_hours,
    parameters,
    run_daily,
    run_frequent,
)

FALLEN_TO = {"bank": 0.4, "shop": 0.6, "clinic": 0.9}


@pytest.fixture
def fallen(on_each_database):
    """Model "mini" fell 60 hours ago for two organisations. "large" and "clinic" are well."""
    gateway = on_each_database(**NO_SINGLES)
    for org, relevance in FALLEN_TO.items():
        names = {"org": org, "model": "mini", "provider": "cheap"}
        log_hours(gateway, range(64, 180, 4), count=2, **names)
        log_hours(gateway, range(0, 61, 4), relevance, count=3, **names)
        log_hours(gateway, range(0, 180, 4), count=2, org=org, model="large", provider="dear")
    return gateway


def test_an_incident_has_the_figures_of_the_chosen_replies(fallen):
    (event,) = run_daily(fallen)
    (whole,) = incidents(fallen)
    assert (whole["type"], whole["until"]) == ("quality.regression_detected", None)
    assert (whole["id"], whole["since"]) == (event["data"]["incident_id"], to_text(hours_ago(60)))
    for key in ("metric", "group_by", "group_value", "baseline_value", "current_value", "affects"):
        assert whole[key] == event["data"][key]
    assert (whole["baseline_value"], whole["current_value"]) == pytest.approx(
        (0.9, 0.633), abs=0.01
    )
    for org in ("bank", "shop"):
        for query in ({"org_id": org, "model_id": "mini"}, {"claims": {"org_id": org}}):
            (own,) = incidents(fallen, **query)
            assert own["current_value"] == pytest.approx(FALLEN_TO[org], abs=0.01)
            assert (own["id"], own["affects"]) == (whole["id"], [])
            assert f"to {own['current_value']:.3f}" in own["summary"]
            assert parameters(own["link"]).items() >= {"org": org, "model": "mini"}.items()

    (part,) = incidents(fallen, start=to_text(hours_ago(100)), end=to_text(hours_ago(53)))
    assert part["event_count"] == 2 * 9
    assert parameters(part["link"])["end"] == to_text(hours_ago(53))
    for query in (
        {"model_id": "large"},
        {"provider": "dear"},
        {"claims": {"org_id": "clinic"}},
        {"start": to_text(hours_ago(170)), "end": to_text(hours_ago(61))},
    ):
        assert incidents(fallen, **query) == [], query

    fallen.set("quality_alert_on_regression", False)
    assert fallen.get("/quality/alerts")["open_alerts"] == []
    assert "its rule was changed" in fallen.get("/quality/alerts/history")["alerts"][0]["summary"]


def test_falls_that_ended_before_anyone_looked_are_listed_apart_and_wake_nobody(gateway):
    for hour in range(0, 240, 2):
        log_hours(gateway, [hour], 0.5 if 120 < hour <= 144 or 48 < hour <= 60 else 0.9, count=8)
    assert run_daily(gateway) == []
    spans = sorted((incident["since"], incident["until"]) for incident in incidents(gateway))
    expected = [(144, 121), (60, 49)]
    assert spans == [
        (to_text(hours_ago(since)), to_text(hours_ago(until))) for since, until in expected
    ]
    assert incidents(gateway, period="day") == []


def test_a_fall_is_raised_within_hours_repeated_daily_and_recovers_once(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    log_hours(gateway, range(72, 170), count=4)
    assert run_frequent(gateway, hours_ago(71)) == []
    log_hours(gateway, range(40, 72), 0.7, count=12)
    log_hours(gateway, range(40), count=6)
    (opening,) = run_frequent(gateway, hours_ago(68) - HOUR / 2)
    assert opening["data"]["since"] == to_text(hours_ago(71))
    assert run_frequent(gateway, hours_ago(44)) == [], "reminders are for the daily run"
    (reminder,) = run_daily(gateway, -43 / 24)
    assert run_daily(gateway, -43 / 24) == []
    (recovery,) = run_frequent(gateway, hours_ago(34))
    assert kinds([opening, reminder, recovery]) == ["regression_detected"] * 2 + ["recovered"]
    assert len({event["data"]["incident_id"] for event in (opening, reminder, recovery)}) == 1
    assert recovery["data"]["until"] == to_text(hours_ago(39))
    assert recovery["data"]["current_value"] == pytest.approx(0.9, abs=0.02)
    assert run_daily(gateway) == []


def test_a_gradual_fall_is_one_incident_from_near_the_top_of_its_slope(gateway):
    for hour in range(0, 300, 2):
        log_hours(gateway, [hour], min(0.9, 0.4 + hour * 0.005), count=4)
    (incident,) = incidents(gateway)
    assert to_text(hours_ago(105)) < incident["since"] < to_text(hours_ago(80))
    assert incident["baseline_value"] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(
    "change", [{"deberta_used": True}, {"profile": "calibrated"}, {"profile_version": "2"}]
)
def test_another_method_or_version_is_no_regression(gateway, change):
    log_hours(gateway, (96, 72), count=30, **change)
    log_hours(gateway, (3, 2), 0.6, count=30)
    assert causes(gateway) == []


def test_a_version_that_finds_more_refusals_is_no_regression(gateway):
    log_hours(gateway, (96, 72), count=200)
    log_hours(gateway, (3, 2), count=160, profile_version="2")
    log_hours(gateway, (3, 2), count=40, profile_version="2", refusal=True)
    assert causes(gateway) == []


def test_another_mix_of_judged_replies_is_no_regression(gateway):
    poems = {"has_context": False, "not_judged": {"hallucination": "open_task"}}
    small_talk = {"has_context": False, "not_judged": {"hallucination": "no_context"}}
    for hour, poem_count in ((80, 30), (7, 90)):
        log_hours(gateway, [hour], 0.6, poem_count, **poems)
        log_hours(gateway, [hour], 0.9, 120 - poem_count, **small_talk)
    assert causes(gateway) == []


def test_after_28_days_a_lower_level_is_the_usual_one(gateway):
    log_hours(gateway, range(96, 240, 24), count=30)
    log_hours(gateway, range(-24 * 30, 96, 24), 0.7, count=30)
    run_daily(gateway)
    (event,) = run_daily(gateway, 27)
    assert (event["type"], event["data"]["reason"]) == ("quality.recovered", "new_normal")
    assert run_daily(gateway, 28) == run_daily(gateway, 30) == []


def log_with_rare_faults(gateway, hours, **names):
    """One reply in 24 is bad."""
    for hour in hours:
        gateway.log(0.99, 3, at=hours_ago(hour), **names)
        gateway.log((0.99, 0.99 * bool(hour % 6), 0.99, 0.99), at=hours_ago(hour), **names)


def test_a_short_past_that_had_no_bad_reply_by_chance_makes_no_regression(gateway):
    for hour in range(192, 216, 2):
        gateway.log(0.99, 4, at=hours_ago(hour))
    log_with_rare_faults(gateway, range(168))
    assert causes(gateway, period="month") == []


def test_one_bad_reply_is_not_the_cause_of_a_slight_fall(gateway):
    log_hours(gateway, range(30, 170, 2), count=8, org="large")
    log_hours(gateway, range(0, 30, 2), 0.87, count=16, org="large")
    log_hours(gateway, range(31, 170, 2), count=1, org="small", model="other")
    log_hours(gateway, [27], 0.05, count=1, org="small", model="other")
    assert causes(gateway) == [("model", "m1")]
