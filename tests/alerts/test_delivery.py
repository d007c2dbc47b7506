import json
import threading
from datetime import timedelta
from email.utils import format_datetime

import pytest

from flask_output_quality import SettingError
from flask_output_quality._util.times import utc_now
from flask_output_quality.alerts import outbox
from tests.alerts.helpers import (
    NO_SINGLES,
    TOXIC,
    history,
    hours_ago,
    kinds,
    run_daily,
    run_frequent,
    sent,
)
from tests.support.waiting import wait_until
from tests.support.webhook_receiver import SECRET, WebhookReceiver


@pytest.fixture
def slow_retries(monkeypatch):
    """Only a test that moves the clock sees a second attempt."""
    monkeypatch.setattr(outbox, "BACK_OFF", (200, 200))


def break_models(gateway, *models):
    gateway.log(count=200, model="fine")
    for model in models:
        gateway.log(TOXIC, 30, model=model)
        run_frequent(gateway)


def names(events):
    return [event["data"].get("group_value", "test") for event in events]


def test_failures_are_retried_under_one_id_and_no_redirect_is_followed(
    on_each_database, receiver, monkeypatch
):
    monkeypatch.setattr(outbox, "BACK_OFF", (0,))
    receiver.statuses = [500, 307]
    gateway = on_each_database(**receiver.settings)
    test = gateway.call("/quality/alerts/test", "POST").json["id"]
    wait_until(lambda: sent(gateway, receiver) and history(gateway)[0]["delivery"] == "delivered")
    assert [attempt["status_code"] for attempt in history(gateway)[0]["deliveries"]] == [
        500,
        307,
        200,
    ]
    assert {(d.path, d.id, d.verified) for d in receiver.deliveries} == {("/hook", test, True)}
    gateway.call("/quality/alerts/test", "POST")
    first_page = gateway.get("/quality/alerts/history", limit=1)
    second_page = gateway.get("/quality/alerts/history", cursor=first_page["next_cursor"])
    assert [alert["id"] for alert in second_page["alerts"]] == [test]


def test_a_test_alert_needs_a_webhook(gateway):
    assert gateway.call("/quality/alerts/test", "POST").status_code == 409


@pytest.mark.parametrize("by_a_test", [False, True])
def test_after_an_outage_the_oldest_arrives_first(
    on_each_database, receiver, slow_retries, by_a_test
):
    receiver.statuses = [503]
    gateway = on_each_database(**receiver.settings, **NO_SINGLES)
    break_models(gateway, "first", "second", "third")
    assert names(sent(gateway, receiver)) == ["first"]
    assert "1 alert could not be delivered" in gateway.cli("doctor").output
    if by_a_test:
        gateway.call("/quality/alerts/test", "POST")
    later = sent(gateway, receiver) if by_a_test else sent(gateway, receiver, minutes=4)
    assert names(later)[1:] == ["test"] * by_a_test + ["first", "second", "third"]


def test_an_alert_that_the_receiver_cannot_take_holds_up_the_others_only_for_minutes(
    make_gateway, receiver, slow_retries
):
    receiver.statuses = [500] * 3
    gateway = make_gateway(**receiver.settings, **NO_SINGLES)
    break_models(gateway, "poison", "second")
    for minutes in (0, 4, 8):
        events = sent(gateway, receiver, minutes=minutes)
    assert names(events) == ["poison"] * 3 + ["second"]


def test_one_that_has_failed_can_be_sent_again_unless_it_is_stale(
    make_gateway, receiver, slow_retries
):
    receiver.statuses = [500] * 3
    gateway = make_gateway(**receiver.settings, **NO_SINGLES)
    break_models(gateway, "stale", "wanted")
    sent(gateway, receiver)
    sent(gateway, receiver, hours=25)
    sent(gateway, receiver, hours=25)
    wanted, stale = history(gateway)
    assert (wanted["delivery"], stale["delivery"]) == ("failed", "failed")
    gateway.log(count=300, model="stale")
    assert kinds(run_frequent(gateway)) == ["recovered"]
    sent(gateway, receiver)

    def retry(alert, **options):
        return gateway.call(f"/quality/alerts/history/{alert['id']}/retry", "POST", **options)

    assert retry(stale).json["error"] == "overtaken"
    assert retry(wanted, claims={"org_id": "acme"}).status_code == 404
    assert retry(wanted).status_code == 202
    sent(gateway, receiver)
    assert (receiver.deliveries[-1].id, history(gateway)[1]["delivery"]) == (
        wanted["id"],
        "delivered",
    )
    assert retry(wanted).json["error"] == "not_failed"


@pytest.mark.parametrize("form", ["seconds", "date", "enormous"])
def test_retry_after_holds_back_every_alert(make_gateway, receiver, form):
    in_an_hour = format_datetime(utc_now() + timedelta(hours=1), usegmt=True)
    wait = {"seconds": "3600", "date": in_an_hour, "enormous": "9" * 5000}[form]
    receiver.statuses, receiver.answer_headers = [429], {"Retry-After": wait}
    gateway = make_gateway(**receiver.settings)
    alerting = gateway.runtime.services.alerting
    with alerting.outbox._locks.get()[None]:  # so that both are queued before the first is sent
        for _ in range(2):
            gateway.call("/quality/alerts/test", "POST")
    sent(gateway, receiver)
    assert len(sent(gateway, receiver, minutes=50)) == 1
    assert len(sent(gateway, receiver, hours=25)) == 3


def test_a_retry_after_that_cannot_be_read_is_passed_over(make_gateway, receiver, slow_retries):
    receiver.statuses, receiver.answer_headers = [503], {"Retry-After": "soon"}
    gateway = make_gateway(**receiver.settings)
    gateway.call("/quality/alerts/test", "POST")
    sent(gateway, receiver)
    assert len(sent(gateway, receiver, minutes=4)) == 2


def test_a_wait_that_was_set_while_the_clock_was_ahead_holds_nothing_back(make_gateway, receiver):
    gateway = make_gateway(**receiver.settings, **NO_SINGLES)
    receiver.statuses, receiver.answer_headers = [429], {"Retry-After": "60"}
    sent(gateway, receiver, days=400)
    gateway.call("/quality/alerts/test", "POST")
    assert len(sent(gateway, receiver)) == 1
    break_models(gateway, "after")
    assert names(sent(gateway, receiver, days=0)) == ["test", "after"]


def test_after_a_410_alerts_wait_until_a_test_gets_through(on_each_database, receiver):
    receiver.statuses = [410]
    gateway = on_each_database(**receiver.settings, **NO_SINGLES)
    break_models(gateway, "first", "second")
    assert names(sent(gateway, receiver, hours=5)) == ["first"]
    assert [alert["delivery"] for alert in history(gateway)] == ["pending", "failed"]
    gateway.call("/quality/alerts/test", "POST")
    assert names(sent(gateway, receiver)) == ["first", "test", "second"]


def test_slack_says_since_when_and_links_to_the_replies_and_a_name_stays_text(
    make_gateway, receiver
):
    gateway = make_gateway(
        **NO_SINGLES,
        OUTPUT_QUALITY_WEBHOOK_URL=receiver.url,
        OUTPUT_QUALITY_WEBHOOK_FORMAT="slack",
        OUTPUT_QUALITY_PUBLIC_URL="http://127.0.0.1:8000/",
    )
    gateway.log(TOXIC, 30, at=hours_ago(5), model="a|b> <!here>")
    run_daily(gateway)
    body = next(b for b in sent(gateway, receiver) if b["text"].startswith("Model"))
    assert f"It began on {hours_ago(5):%Y-%m-%d at about %H}:00 UTC." in body["text"]
    assert "&lt;!here&gt;" in body["text"] and "<" not in body["text"]
    assert body["blocks"][0]["text"] == {"type": "plain_text", "text": body["text"], "emoji": False}
    link = body["blocks"][1]["text"]["text"]
    assert link.startswith("<http://127.0.0.1:8000/admin/quality/?view=replies&amp;metric=toxicity")
    assert [link.count(mark) for mark in "<|>"] == [1, 1, 1]


def test_each_receiver_is_told_only_of_what_it_matches(on_each_database, receiver):
    matches = {
        "bank": {"org_id": "bank"},
        "clinic": {"org_id": "clinic"},
        "model": {"model_id": "bad"},
        "other-model": {"model_id": "good"},
        "tag": {"tag": "feature:chat"},
        "other-tag": {"tag": "feature:search"},
        "metric": {"metric": "toxicity"},
        "other-metric": {"metric": "relevance"},
    }
    receivers = [
        {"url": f"{receiver.url}/{n}", "secret": SECRET, "match": m} for n, m in matches.items()
    ]
    gateway = on_each_database(
        OUTPUT_QUALITY_WEBHOOKS=json.dumps(receivers), OUTPUT_QUALITY_TAGS="feature"
    )
    for org, toxicity in (("secret-shop", 0.0), ("bank", 0.2)):
        gateway.log((0.9, 0.9, toxicity, 0.9), 30, org=org, model="bad", tags={"feature": "chat"})
    for org in ("secret-shop", "bank", "clinic"):
        gateway.log(count=20, org=org, model="good", tags={"feature": "search"})
        gateway.log(count=20, org=org, model="good", tags={"feature": "chat"})
    run_daily(gateway)
    sent(gateway, receiver)
    heard = {}
    for delivery in receiver.deliveries:
        assert delivery.verified
        heard.setdefault(delivery.path.rpartition("/")[2], []).append(delivery.event["data"])
    periods = {name: [data["period"] for data in events] for name, events in heard.items()}
    assert periods == {name: ["request", "incident"] for name in ("bank", "model", "tag", "metric")}
    assert [data["current_value"] for data in heard["bank"]] == [0.2, 0.2]
    assert "secret" not in json.dumps([heard["bank"], history(gateway, {"org_id": "bank"})])


def test_a_receiver_that_hangs_holds_up_no_other(make_gateway, receiver):
    with WebhookReceiver() as hung:
        hung.gate = threading.Event()
        gateway = make_gateway(
            **hung.settings, OUTPUT_QUALITY_WEBHOOKS=[{"url": receiver.url, "secret": SECRET}]
        )
        gateway.call("/quality/alerts/test", "POST")
        wait_until(lambda: hung.deliveries)
        gateway.log(TOXIC)
        gateway.flush()
        assert receiver.wait_for(period="request")
        assert len(hung.deliveries) == 1
        hung.gate.set()
        assert len(sent(gateway, hung)) == 2


def test_apprise_gets_an_alert_in_words(make_gateway, receiver):
    pytest.importorskip("apprise")
    url = receiver.url.replace("http", "json")
    gateway = make_gateway(
        **NO_SINGLES, OUTPUT_QUALITY_WEBHOOKS=[{"url": url, "format": "apprise"}]
    )
    break_models(gateway, "bad")
    (body,) = sent(gateway, receiver)
    assert body["message"].startswith(
        'Model "bad": toxicity averages 0.1 (threshold 0.3). It began'
    )
    assert [alert["delivery"] for alert in history(gateway)] == ["delivered", "none"]


def test_a_recovery_resolves_its_pagerduty_incident(make_gateway, receiver, monkeypatch):
    pagerduty = pytest.importorskip("apprise.plugins.pagerduty")
    monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", receiver.url)
    monkeypatch.setattr(pagerduty.NotifyPagerDuty, "request_rate_per_sec", 0)
    url = "pagerduty://integration@key?image=no"
    gateway = make_gateway(
        **NO_SINGLES, OUTPUT_QUALITY_WEBHOOKS=[{"url": url, "format": "apprise"}]
    )
    break_models(gateway, "mended", "broken")
    gateway.log(count=300, model="mended")
    run_frequent(gateway)
    events = sent(gateway, receiver)
    assert [event["event_action"] for event in events] == ["trigger", "trigger", "resolve"]
    assert events[0]["dedup_key"] == events[2]["dedup_key"] != events[1]["dedup_key"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"url": "http://127.0.0.1/hunter2"}, r"\[0\].secret must be whsec_"),
        ({"url": "hunter2", "format": "slack"}, r"\[0\].url must be an http"),
        ({"url": "hunter2://", "format": "apprise"}, "(?i)apprise"),
        (
            {"url": "http://127.0.0.1/hunter2", "secret": SECRET, "match": {"org": "a"}},
            "org.*Unknown",
        ),
        ({"url": "http://127.0.0.1/hunter2", "secret": SECRET, "match": {"org_id": ""}}, "org_id"),
        ({"url": "http://127.0.0.1/hunter2", "format": "slack", "match": {"tag": "a:b"}}, "_TAGS"),
        ("http://127.0.0.1/hunter2", "a JSON list of receivers"),
    ],
)
def test_a_bad_receiver_is_refused_at_start_up_with_its_cause(make_gateway, given, cause):
    with pytest.raises(SettingError, match=cause) as refusal:
        make_gateway(OUTPUT_QUALITY_WEBHOOKS=[given])
    assert "hunter2" not in str(refusal.value)
