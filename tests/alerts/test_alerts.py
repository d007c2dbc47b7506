"""The alerts that are no incidents, and when alerts are evaluated."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import quote

import pytest
import requests

from flask_output_quality import alert_raised, threshold_breached
from flask_output_quality._util.times import utc_now
from tests.alerts.helpers import (
    NO_SINGLES,
    TOXIC,
    history,
    kinds,
    raised,
    run_daily,
    run_frequent,
    sent,
)
from tests.support.gateway import API, bearer
from tests.support.servers import Server
from tests.support.waiting import wait_until


def test_a_breach_sends_one_signed_webhook_and_one_signal(on_each_database, receiver):
    gateway = on_each_database(**receiver.settings, **NO_SINGLES)
    gateway.log(TOXIC)
    heard = []

    def listen(app, event):
        heard.append(event)

    with threshold_breached.connected_to(listen), alert_raised.connected_to(listen):
        for _ in range(3):
            gateway.get("/quality/alerts")
    (delivery,) = receiver.wait_for()
    assert delivery.verified
    assert heard == [delivery.event] * 2
    assert list(delivery.event) == ["data", "timestamp", "type"]
    this_hour = gateway.entries()[0]["timestamp"][:13] + ":00:00.000000Z"
    assert delivery.event["data"] == {
        "since": this_hour,
        "link": f"/admin/quality/?view=replies&metric=toxicity&start={quote(this_hour)}",
        "metric": "toxicity",
        "threshold": 0.3,
        "current_value": 0.1,
        "period": "week",
        "date": str(utc_now().date()),
        "group_value": "overall",
    }


@pytest.mark.slow
def test_four_workers_and_a_restart_send_one_webhook(make_gateway, receiver, tmp_path):
    settings = {"OUTPUT_QUALITY_STATE_DIR": str(tmp_path), "QUALITY_ALERT_ON_SINGLE_RESPONSE": "no"}
    seeding = make_gateway(**settings)
    seeding.log(TOXIC)
    seeding.flush()
    for _ in range(2):
        environment = settings | receiver.settings
        target = "tests.support.gateway:create_app()"
        with Server(target, "gunicorn", "-w", "4", "--preload", env=environment) as server:

            def ask(_, url=f"{server.url}{API}/quality/alerts"):
                return requests.get(url, headers=bearer(role="quality_admin")).status_code

            with ThreadPoolExecutor(20) as pool:
                assert set(pool.map(ask, range(20))) == {200}
            receiver.wait_for(period="week")
    assert len({delivery.id for delivery in receiver.matching(period="week")}) == 1


def test_parallel_evaluations_raise_once(on_each_database):
    gateways = [on_each_database(**NO_SINGLES) for _ in range(4)]
    gateways[0].log(TOXIC, 30)
    with ThreadPoolExecutor(4) as pool:
        assert sum(len(new) for new in pool.map(run_daily, gateways)) == 2
    assert sorted(a["data"]["period"] for a in history(gateways[0])) == ["day", "incident"]


def test_replies_without_context_raise_nothing_under_calibrated(gateway):
    gateway.log((0.1, 0.9, 0.9, 0.0), 50, profile="calibrated", has_context=False)
    values = [alert["current_value"] for alert in gateway.get("/quality/alerts")["alerts"]]
    assert values == [None, 0.9, 0.9, None]
    assert gateway.get("/quality/alerts/history")["alerts"] == []


def test_a_threshold_that_cannot_be_crossed_is_marked(gateway):
    def can_breach():
        return [alert["can_breach"] for alert in gateway.get("/quality/alerts")["alerts"]]

    assert can_breach() == [True, True, True, False]
    gateway.set("output_scoring_profile", "calibrated")
    gateway.set("quality_alert_threshold_relevance", 0)
    assert can_breach() == [True, False, True, True]


def test_a_run_missed_while_the_app_was_down_is_made_up_for(on_each_database, receiver):
    before = on_each_database(**NO_SINGLES)
    before.log(TOXIC, at=utc_now() - timedelta(days=2))
    before.flush()
    gateway = on_each_database(**receiver.settings, OUTPUT_QUALITY_ALERT_CRON="5 0 * * *")
    assert "overdue" in gateway.cli("doctor").output
    gateway.client.get("/")
    assert receiver.wait_for(period="month")
    wait_until(lambda: "overdue" not in gateway.cli("doctor").output)


def test_a_job_runs_once_for_each_time_that_it_falls_due(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_ALERT_CRON="5 0 * * *")
    services = gateway.runtime.services
    job = services.scheduler.jobs[0]
    midnight = utc_now().replace(hour=0, minute=0) + timedelta(days=1)
    assert not job.run_if_due(services.database, midnight + timedelta(hours=1)), "an empty log"
    gateway.log(at=midnight - timedelta(hours=1))
    gateway.flush()
    minutes = (1, 6, 7, 24 * 60, 24 * 60 + 6)
    ran = [job.run_if_due(services.database, midnight + timedelta(minutes=m)) for m in minutes]
    assert ran == [False, True, False, False, True]


def test_the_frequent_job_runs_once_in_each_interval(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, **NO_SINGLES, OUTPUT_QUALITY_ALERT_CRON="5 0 1 1 *")
    services = gateway.runtime.services
    job = services.scheduler.jobs[1]
    gateway.log(TOXIC, 30)
    gateway.flush()
    next_hour = utc_now().replace(minute=0, second=0) + timedelta(hours=2)
    moments = [next_hour + timedelta(minutes=minutes) for minutes in (1, 4, 6, 7)]
    assert [job.run_if_due(services.database, at) for at in moments] == [True, False, True, False]
    assert receiver.wait_for(period="day", metric="toxicity")


def test_the_frequent_job_can_be_turned_off(make_gateway):
    gateway = make_gateway(
        OUTPUT_QUALITY_ALERT_CRON="5 0 * * *", OUTPUT_QUALITY_ALERT_INTERVAL_MINUTES=0
    )
    assert [job.name for job in gateway.runtime.services.scheduler.jobs] == ["alerts"]


#: Only the overall average alerts.
OVERALL_ONLY = NO_SINGLES | {"QUALITY_ALERT_MIN_COUNT": 10_000}


def log_toxicity(gateway, score, count=1, **more):
    gateway.log((0.9, 0.9, score, 0.9), count, **more)


def test_a_scoped_or_filtered_read_neither_fires_nor_uses_up_the_overall_alert(on_each_database):
    gateway = on_each_database(**OVERALL_ONLY)
    gateway.log(TOXIC, 30, org="acme")
    log_toxicity(gateway, 0.2, 30, org="globex")
    toxicity = gateway.get("/quality/alerts", claims={"org_id": "acme"})["alerts"][2]
    assert (toxicity["group_value"], toxicity["current_value"]) == ("acme", 0.1)
    gateway.get("/quality/alerts", model_id="m1")
    gateway.get("/quality/alerts", org_id="globex")
    assert history(gateway) == []
    gateway.get("/quality/alerts")
    assert [data["current_value"] for data in raised(gateway, group_value="overall")] == [0.15]


def test_each_tenant_has_its_first_bad_reply_and_the_webhook_the_days_first(
    on_each_database, receiver
):
    gateway = on_each_database(**receiver.settings)
    gateway.set("quality_alert_threshold_toxicity", 0.8, org_id="school")
    gateway.log(TOXIC, 3)
    gateway.log(TOXIC, 2, org="globex")
    log_toxicity(gateway, 0.7, org="other")
    log_toxicity(gateway, 0.7, org="school")
    gateway.log((0.1, 0.9, 0.9, 0.0), profile="calibrated", has_context=False)
    gateway.log(0.3)
    first = gateway.entries()[0]
    for org, expected in (("acme", [0.3]), ("globex", [0.3]), ("school", [0.8]), ("other", [])):
        own = raised(gateway, claims={"org_id": org}, period="request")
        assert [(d["org_id"], d["threshold"]) for d in own] == [(org, t) for t in expected]
    (event,) = sent(gateway, receiver)
    assert (event["data"]["event_id"], event["data"]["group_value"]) == (
        first["event_id"],
        "overall",
    )


def test_a_frequent_look_leaves_what_is_in_doubt_to_the_daily_run(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    gateway.log(TOXIC, 2)
    assert run_frequent(gateway) == []
    gateway.log(TOXIC, 9)
    gateway.log(0.9, 29)
    assert run_frequent(gateway) == []
    assert [event["data"]["current_value"] for event in run_daily(gateway)] == [0.275]


def test_a_breach_is_sent_once_a_day_and_every_return_and_recovery_is_told(
    on_each_database, receiver
):
    gateway = on_each_database(**receiver.settings, **OVERALL_ONLY)
    for swing in range(8):
        log_toxicity(gateway, 0.6 if swing % 2 else 0.0, 2**swing)
        run_daily(gateway)
    assert kinds(sent(gateway, receiver)) == [
        "threshold_breached",
        "recovered",
        *["relapsed", "recovered"] * 3,
    ]
    assert history(gateway)[1]["summary"].startswith("All traffic has relapsed: toxicity")


def test_an_average_that_hovers_at_its_threshold_does_not_recover(make_gateway):
    gateway = make_gateway(**OVERALL_ONLY)
    events = []
    for score in (0.29, 0.32, 0.27, 0.34, 0.25, 0.36):
        log_toxicity(gateway, score)
        events += run_daily(gateway)
    assert kinds(events) == ["threshold_breached"]


@pytest.mark.parametrize(("next_day", "reminders"), [(0.9, []), (0.2, ["threshold_breached"])])
def test_a_weekly_breach_is_repeated_only_while_replies_are_bad(make_gateway, next_day, reminders):
    gateway = make_gateway(**OVERALL_ONLY)
    log_toxicity(gateway, 0.0, 20)
    assert kinds(run_daily(gateway, periods=["week"])) == ["threshold_breached"]
    log_toxicity(gateway, next_day, 2, at=utc_now() + timedelta(days=1.5))
    assert kinds(run_daily(gateway, 2, ["week"])) == reminders


def test_a_weekly_breach_that_is_already_over_is_raised_only_by_a_read(make_gateway):
    gateway = make_gateway(**OVERALL_ONLY)
    log_toxicity(gateway, 0.0, 20, at=utc_now() - timedelta(days=3))
    log_toxicity(gateway, 0.9, 2)
    assert run_daily(gateway, periods=["week"]) == []
    gateway.get("/quality/alerts")
    assert len(raised(gateway, period="week")) == 1
