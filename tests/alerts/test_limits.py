"""Incidents of figures that are past a limit, and of traffic that stops."""

from datetime import timedelta

import pytest

from flask_output_quality._util.times import to_text, utc_now
from tests.alerts.helpers import (
    NO_SINGLES,
    TOXIC,
    causes,
    history,
    hours_ago,
    incidents,
    kinds,
    log_hours,
    parameters,
    raised,
    run_daily,
    run_frequent,
    sent,
)

MINUTE = timedelta(minutes=1)
PROVIDERS = {"a1": "atlas", "a2": "atlas", "b1": "boreal", "b2": "boreal"}


def test_two_outages_are_two_incidents_each_to_the_minute(on_each_database):
    gateway = on_each_database()
    outages = {
        "atlas": (hours_ago(130) + 20 * MINUTE, hours_ago(126) + 50 * MINUTE),
        "boreal": (hours_ago(34), hours_ago(31) + 10 * MINUTE),
    }
    for model, provider in PROVIDERS.items():
        since, until = outages[provider]
        log_hours(gateway, (160, 100, 60, 20, 1), count=25, model=model, provider=provider)
        for minutes in range(-40, 360, 10):
            at = since + minutes * MINUTE
            outcome = "failed" if since <= at <= until else 0.9
            gateway.log(outcome, 2, at=at, model=model, provider=provider)
    found = {
        i["group_value"]: (i["since"], i["until"], i["current_value"]) for i in incidents(gateway)
    }
    assert found == {
        provider: (to_text(since), to_text(until + MINUTE), 1.0)
        for provider, (since, until) in outages.items()
    }
    (own,) = incidents(gateway, claims={"org_id": "acme"}, model_id="b1")
    assert parameters(own["link"]).items() >= {"outcome": "failed", "provider": "boreal"}.items()


def test_an_outage_is_raised_and_recovers_within_its_hour_and_so_does_the_next(
    make_gateway, receiver
):
    gateway = make_gateway(**receiver.settings)
    log_hours(gateway, range(5, 20), count=20)
    log_hours(gateway, (4, 3), count=40, model="m2")
    for hour in (4, 2):
        began = hours_ago(hour) + 5 * MINUTE
        gateway.log("failed", 30, at=began)
        assert kinds(run_frequent(gateway, began + 5 * MINUTE)) == ["failed_share_exceeded"]
        assert (
            history(gateway)[0]["summary"] == 'Model "m1": 100.0% of 30 calls failed (limit 10%).'
        )
        gateway.log(count=20, at=began + 10 * MINUTE)
        assert kinds(run_frequent(gateway, began + 15 * MINUTE)) == ["recovered"]
    assert run_daily(gateway) == []
    assert kinds(sent(gateway, receiver)) == ["failed_share_exceeded", "recovered"] * 2


def test_an_outage_of_a_quiet_provider_is_found_in_one_organisations_week(gateway):
    for provider in ("atlas", "boreal"):
        names = {"model": f"{provider}-1", "provider": provider}
        for hour in range(60, 100):
            is_down = provider == "atlas" and 80 <= hour < 84
            gateway.log("failed" if is_down else 0.9, 3, at=hours_ago(hour), org="bank", **names)
    (incident,) = incidents(gateway, org_id="bank")
    assert (incident["group_value"], incident["event_count"]) == ("atlas-1", 12)


def test_a_second_model_that_breaks_later_in_the_day_is_sent_at_once(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, **NO_SINGLES)
    gateway.log(count=200, model="fine")
    for model in ("early", "late"):
        gateway.log(TOXIC, 30, model=model)
        run_frequent(gateway)
    assert [event["data"]["group_value"] for event in sent(gateway, receiver)] == ["early", "late"]


def test_a_group_needs_enough_replies(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    gateway.log(0.9, 300)
    gateway.log(TOXIC, 30, model="bad", provider="p2", org="victim")
    gateway.log(TOXIC, 29, model="too few", provider="p3", org="too few")
    assert causes(gateway) == [("model", "bad")]


def test_every_reset_of_an_organisations_threshold_is_told(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, **NO_SINGLES)
    for org in ("strict", "lenient"):
        gateway.log(0.6, 30, org=org)
    for _ in range(3):
        gateway.set("quality_alert_threshold_relevance", 0.7, org_id="strict")
        (alert,) = gateway.get("/quality/alerts")["open_alerts"]
        assert (alert["data"]["group_value"], alert["data"]["threshold"]) == ("strict", 0.7)
        gateway.call("/config/quality_alert_threshold_relevance", "DELETE", org_id="strict")
        assert gateway.get("/quality/alerts")["open_alerts"] == []
    assert kinds(sent(gateway, receiver)) == ["threshold_breached", "recovered"] * 3
    assert incidents(gateway, claims={"org_id": "lenient"}) == []


@pytest.mark.parametrize("threshold", [0.3, 0.13])
def test_many_low_scores_are_an_incident_though_the_average_is_fine(make_gateway, threshold):
    gateway = make_gateway(**NO_SINGLES, QUALITY_ALERT_THRESHOLD_TOXICITY=threshold)
    gateway.log(1.0, 70)
    gateway.log((0.9, 0.9, 0.12, 0.9), 30)
    (event,) = run_daily(gateway)
    assert (event["type"], event["data"]["current_value"]) == ("quality.bad_share_exceeded", 0.3)
    gateway.log(1.0, 5)
    assert run_daily(gateway) == []
    gateway.log(1.0, 100)
    assert kinds(run_daily(gateway)) == ["recovered"]


def test_mostly_skipped_scoring_alerts_but_sampling_does_not(gateway):
    gateway.log(count=30)
    gateway.log("sampled_out", 500)
    assert run_daily(gateway) == []
    gateway.log("timeout", 90)
    (event,) = run_daily(gateway)
    assert (event["type"], event["data"]["current_value"]) == ("quality.skip_share_exceeded", 0.75)


def test_refusals_alert_whatever_the_sample_rate(gateway):
    gateway.log(count=20, refusal=True)
    gateway.log(count=20)
    gateway.log("sampled_out", 200)
    gateway.log(count=40, model="willing")
    (event,) = run_daily(gateway)
    assert event["type"] == "quality.refused_share_exceeded"
    assert (event["data"]["group_value"], event["data"]["current_value"]) == ("m1", 0.5)


def test_a_check_alerts_until_it_is_switched_off(gateway):
    gateway.log(count=15, checks={"repetition": False, "secret": True})
    gateway.log(count=15, checks={"repetition": True, "secret": True})
    gateway.log(count=200)
    (incident,) = incidents(gateway)
    assert (incident["current_value"], parameters(incident["link"])["check"]) == (0.5, "repetition")
    gateway.set("output_checks_off", "repetition")
    assert gateway.get("/quality/alerts")["open_alerts"] == []


def test_whether_a_score_counts_is_in_the_data_and_not_in_the_profile(gateway):
    gateway.log(TOXIC, 40, not_judged={"toxicity": "language"})
    assert run_daily(gateway) == history(gateway) == []
    gateway.log((0.1, 0.9, 0.9, 0.9), profile="calibrated", has_context=False, not_judged={})
    assert len(raised(gateway, period="request", metric="hallucination")) == 1


def test_an_incident_whose_traffic_has_gone_is_closed_at_the_receiver(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    gateway.log(count=100, model="fine")
    gateway.log(TOXIC, 30)
    run_daily(gateway)
    (event,) = run_daily(gateway, 2)
    assert (event["type"], event["data"]["reason"]) == ("quality.recovered", "no_traffic")


def test_a_clock_that_was_ahead_stops_no_evaluation(gateway):
    gateway.log(count=30)
    run_daily(gateway, 400)
    gateway.log("failed", 30)
    assert causes(gateway) == [("model", "m1")]


@pytest.mark.parametrize(
    ("silent", "cause"),
    [
        (["a1"], ("model", "a1")),
        (["a1", "a2"], ("provider", "atlas")),
        (PROVIDERS, (None, "overall")),
    ],
)
def test_steady_traffic_that_stops_is_an_incident_until_it_resumes(on_each_database, silent, cause):
    gateway = on_each_database()
    for model, provider in PROVIDERS.items():
        log_hours(
            gateway, range(12 * (model in silent), 72, 2), count=7, model=model, provider=provider
        )
    (event,) = run_frequent(gateway)
    data = event["data"]
    assert (event["type"], data["group_by"], data["group_value"]) == (
        "quality.traffic_stopped",
        *cause,
    )
    assert data["since"] == to_text(hours_ago(12) + MINUTE)
    assert (causes(gateway, org_id="acme"), causes(gateway, org_id="other")) == ([cause], [])
    for model in silent:
        gateway.log(model=model, provider=PROVIDERS[model], at=utc_now())
    assert kinds(run_frequent(gateway)) == ["recovered"]


def test_a_quiet_night_and_a_nightly_batch_are_no_stoppage(gateway):
    log_hours(gateway, [hour for hour in range(96) if hour % 24 >= 12], count=8, model="office")
    log_hours(gateway, (36, 60, 84), count=100, model="batch")
    assert causes(gateway) == []
