"""Acknowledging and muting, as the receivers hear it."""

from datetime import timedelta

import pytest

from flask_output_quality._util.times import utc_now
from flask_output_quality.alerts import outbox
from tests.alerts.helpers import (
    NO_SINGLES,
    TOXIC,
    history,
    incidents,
    kinds,
    run_daily,
    run_frequent,
    sent,
)
from tests.support.webhook_receiver import SECRET

BANK = {"org_id": "bank"}


@pytest.fixture
def broken(on_each_database, receiver, monkeypatch):
    """One model is bad for two tenants, today and for days to come. The bank has a receiver."""
    monkeypatch.setattr(outbox, "BACK_OFF", (200,))
    own = {"url": f"{receiver.url}/bank", "secret": SECRET, "match": BANK}
    gateway = on_each_database(**receiver.settings, **NO_SINGLES, OUTPUT_QUALITY_WEBHOOKS=[own])
    for org in ("bank", "shop"):
        for day in range(4):
            gateway.log(TOXIC, 20, org=org, at=utc_now() + timedelta(days=day))
            gateway.log(0.9, 30, org=org, model="good", at=utc_now() + timedelta(days=day))
    return gateway


def change(gateway, what, method="PUT", claims=None, **body):
    (incident,) = incidents(gateway)
    path = f"/quality/alerts/{incident['id']}/{what}"
    return gateway.call(path, method, json=body or None, claims=claims)


def heard(gateway, receiver, **later):
    """By the operator and by the bank, since the last time."""
    sent(gateway, receiver, **later)
    new, receiver.deliveries[:] = list(receiver.deliveries), []
    return [kinds(d.event for d in new if d.path == path) for path in ("/hook", "/hook/bank")]


BREACH, RECOVERY = ["threshold_breached"], ["recovered"]


def test_an_acknowledged_incident_keeps_its_mark_and_sends_only_its_recovery(broken, receiver):
    assert change(broken, "acknowledgement").json["acknowledged_by"] == "tester"
    assert heard(broken, receiver) == [BREACH, BREACH]
    assert run_daily(broken, 1) == []
    assert incidents(broken)[0]["acknowledged_by"] == "tester"
    assert incidents(broken, claims=BANK)[0]["acknowledged_by"] == "the operator"
    change(broken, "acknowledgement", "DELETE")
    run_daily(broken, 1)
    assert heard(broken, receiver, days=1) == [BREACH, BREACH]
    change(broken, "acknowledgement")
    broken.set("quality_alert_threshold_toxicity", 0.05)
    assert heard(broken, receiver) == [RECOVERY, RECOVERY]
    notes = broken.entries("quality.alert_acknowledged")
    assert [note["extra_metadata"]["group_value"] for note in notes] == ["m1"] * 2
    assert broken.verify()["valid"]


def test_a_mute_holds_back_reminders_which_go_as_soon_as_it_ends(broken, receiver):
    incidents(broken)
    heard(broken, receiver)
    muted = change(broken, "mute", hours=25).json
    assert (
        muted["muted_until"] == broken.entries("quality.alert_muted")[0]["extra_metadata"]["until"]
    )
    run_daily(broken, 1)
    assert heard(broken, receiver, days=1) == [[], []]
    assert history(broken)[0]["delivery"] == "muted"
    assert heard(broken, receiver, hours=25, minutes=1) == [[], []]
    run_frequent(broken, utc_now() + timedelta(hours=25, minutes=1))
    assert heard(broken, receiver) == [BREACH, BREACH]


def test_what_was_queued_is_not_delivered_while_muted(broken, receiver):
    receiver.statuses = [500, 500]
    incidents(broken)
    heard(broken, receiver)
    change(broken, "mute", hours=1)
    assert heard(broken, receiver, minutes=10) == [[], []]
    assert change(broken, "mute", "DELETE").json["muted_until"] is None
    assert heard(broken, receiver) == [BREACH, BREACH]


def test_a_recovery_during_a_mute_is_sent(broken, receiver):
    incidents(broken)
    heard(broken, receiver)
    change(broken, "mute", hours=168)
    broken.log(count=400, org="bank")
    run_frequent(broken)
    assert heard(broken, receiver) == [RECOVERY, RECOVERY]


@pytest.mark.parametrize(("what", "body"), [("mute", {"hours": 48}), ("acknowledgement", {})])
def test_a_tenant_silences_only_what_goes_to_it(broken, receiver, what, body):
    incidents(broken)
    heard(broken, receiver)
    assert change(broken, what, claims={"org_id": "stranger"}, **body).status_code == 404
    assert change(broken, what, claims=BANK | {"role": "quality_viewer"}, **body).status_code == 403
    own = change(broken, what, claims=BANK, **body).json
    assert own["muted_until"] or own["acknowledged_by"]
    for claims in (None, {"org_id": "shop"}):
        (incident,) = incidents(broken, claims=claims)
        assert incident["muted_until"] is incident["acknowledged_by"] is None
    run_daily(broken, 1)
    assert heard(broken, receiver, days=1) == [BREACH, []]


def test_a_tenant_cannot_undo_the_operators_mute(broken):
    change(broken, "mute", hours=5)
    assert change(broken, "mute", "DELETE", claims=BANK).json["muted_by"] == "the operator"


def test_a_bad_request_to_mute_is_refused_with_its_cause(broken):
    for hours in (0, 721, "nan", True):
        assert "up to 720" in change(broken, "mute", hours=hours).json["message"], hours
    assert broken.call("/quality/alerts/x%00/mute", "PUT", json={"hours": 1}).status_code == 404
    assert broken.entries("quality.alert_muted") == []
