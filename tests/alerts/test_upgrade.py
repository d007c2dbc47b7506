"""Alerts that earlier versions left open, muted or unsent."""

import hashlib
import json

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from flask_output_quality._util.times import HOUR, to_text, utc_now
from flask_output_quality.alerts import presentation
from flask_output_quality.storage.schema import VERSION_TABLE
from flask_output_quality.storage.stores import incident_store
from tests.alerts.helpers import NO_SINGLES, TOXIC, history, incidents, kinds, run_daily, sent
from tests.support import format_2

CONDITION = ["quality.threshold_breached", None, "overall", "toxicity", "day"]


def digest(parts):
    return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).hexdigest()


def leave_an_alert_as_version_0_1_did(url, now):
    data = {"metric": "toxicity", "threshold": 0.3, "current_value": 0.1, "period": "day"}
    data |= {"date": str(now.date()), "group_value": "overall"}
    body = json.dumps({"type": CONDITION[0], "timestamp": to_text(now), "data": data})
    unsent = {"id": "msg_" + "0" * 26, "identity": digest([*CONDITION, data["date"]])}
    unsent |= {"delivery": "pending", "attempts": 7, "next_attempt": to_text(now + HOUR)}
    still_open = {"condition_id": digest(CONDITION), "period": "day", "since": to_text(now)}
    engine = sa.create_engine(url)
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", "flask_output_quality:storage/migrations")
        command.upgrade(config, "0001")
        for name, row in (("alerts", unsent), ("open_alerts", still_open)):
            table = sa.Table(f"output_quality_{name}", sa.MetaData(), autoload_with=connection)
            connection.execute(table.insert(), row | {"body": body})
    engine.dispose()


def test_one_of_0_1_is_not_raised_twice_and_recovers_in_order(
    database_url, on_each_database, receiver
):
    leave_an_alert_as_version_0_1_did(database_url, utc_now())
    gateway = on_each_database(**receiver.settings, **NO_SINGLES)
    gateway.log(TOXIC)
    assert [event["data"]["period"] for event in run_daily(gateway)] == ["incident"]
    assert history(gateway)[-1]["link"].startswith("?view=replies&metric=toxicity")
    gateway.log(count=50)
    assert kinds(run_daily(gateway)) == ["recovered"] * 2
    daily = [event for event in sent(gateway, receiver) if event["data"]["period"] == "day"]
    assert kinds(daily) == ["threshold_breached", "recovered"]


def test_those_of_0_2_become_incidents_with_their_marks_and_their_history(
    database_url, on_each_database, receiver, tmp_path
):
    gateway = on_each_database(**format_2.restore(database_url, tmp_path), **receiver.settings)
    before = format_2.answers()
    as_it_was = before["history"]["alerts"]
    now = {alert["id"]: alert for alert in history(gateway)}
    for key in ("type", "timestamp", "data"):
        assert [now[alert["id"]][key] for alert in as_it_was] == [alert[key] for alert in as_it_was]
    waiting = sorted(alert["id"] for alert in as_it_was if alert["delivery"] == "pending")

    monitor = gateway.runtime.services.alerting.monitor
    monitor.run_daily(now=format_2.WRITTEN_AT + HOUR / 6)
    monitor.run_for_reader = list  # or the page would show them as of the day of this test
    found = {i["group_value"]: i for i in incidents(gateway, **format_2.ALL_DAYS) if not i["until"]}
    was = {a["id"]: a for a in before["alerts"]["open_alerts"]}
    assert found.keys() == {"m2", "m3"}
    assert found["m3"]["acknowledged_by"] == was[found["m3"]["id"]]["acknowledged"]["by"]
    assert {"p3", "v3", "initech"} <= {group["group_value"] for group in found["m3"]["affects"]}
    assert [found[model]["since"] for model in found] == [
        was[found[model]["id"]]["since"] for model in found
    ]
    mutes = incident_store.mutes(gateway.runtime.database, format_2.WRITTEN_AT)
    (m2,) = incident_store.list_open(gateway.runtime.database, found["m2"]["id"])
    assert presentation.silences(m2, mutes, None)[1] == was[m2.id]["muted"]
    sent(gateway, receiver)
    ids = {incident["id"] for incident in found.values()}
    assert not [d for d in receiver.deliveries if d.event["data"].get("incident_id") in ids]
    assert {alert["delivery"] for alert in history(gateway) if alert["id"] in waiting} <= {
        "delivered",
        "muted",
    }
