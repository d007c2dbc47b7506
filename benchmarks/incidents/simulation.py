"""Lives through a world's weeks with the real monitor, tables and queues, and marks the result."""

import tempfile
from collections import Counter
from datetime import datetime

import numpy as np
from flask import Flask

from flask_output_quality import OutputQuality
from flask_output_quality._util.times import HOUR, to_text
from flask_output_quality.alerts import presentation, rules
from flask_output_quality.alerts.outbox import Outbox
from flask_output_quality.storage.stores import incident_store
from flask_output_quality.storage.stores.outbox_store import Attempt

from .world import MODEL_SHARES, START, WEEK, World

SECRET = "whsec_c2ltdWxhdGlvbg=="
#: Nothing is sent to these: `Receivers.take` stands in for HTTP.
OPERATOR, TENANT = "http://127.0.0.1/operator", "http://127.0.0.1/tenant"


class Receivers:
    """Each keeps incidents open by their ids, as a pager does."""

    def __init__(self):
        self.is_down = False
        self.events = {OPERATOR: {}, TENANT: {}}

    def take(self, receiver, alert, now):
        if self.is_down:
            return Attempt(to_text(now), 503, "HTTP 503"), None
        self.events[receiver.url].setdefault(alert.event["data"]["incident_id"], []).append(
            alert.event
        )
        return Attempt(to_text(now), 200, None), None

    def open_at(self, url):
        latest = {key: events[-1] for key, events in self.events[url].items()}
        return {key: _gist(e["data"]) for key, e in latest.items() if e["type"] != rules.RECOVERED}


def _gist(data):
    return data["group_by"], data["group_value"]


def simulate(weeks, seed, say=lambda *_: None):
    """Returns counts of what went right and wrong, and the hours until each fault was found."""
    with tempfile.TemporaryDirectory() as folder:
        app = Flask(__name__, instance_path=folder)
        app.config.update(
            SECRET_KEY="the key of a log that holds only the simulation's mutes",
            OUTPUT_QUALITY_WEBHOOK_URL=OPERATOR,
            OUTPUT_QUALITY_WEBHOOK_SECRET=SECRET,
            OUTPUT_QUALITY_WEBHOOKS=[{"url": TENANT, "secret": SECRET, "match": {"org_id": "0"}}],
        )
        quality = OutputQuality(app)
        try:
            return _live(app.extensions["output_quality"], weeks, np.random.default_rng(seed), say)
        finally:
            quality.close()


def _looks(world, weeks):
    """Twice a day, and hourly after a fault begins. A look searches each hour since the last."""
    busy = {int(fault.since) + hour for fault in world.faults for hour in range(1, 5)}
    return sorted(busy | set(range(WEEK, (weeks + 1) * WEEK, 12)))


def _live(runtime, weeks, chance, say):
    monitor, database = runtime.services.alerting.monitor, runtime.database
    monitor.traffic = world = World(weeks, chance, runtime.settings)
    receivers, counts, now, back_at = Receivers(), Counter(), START, 0
    outbox = Outbox(database, monitor.router.routes, runtime.shield, receivers.take, lambda: now)
    for hour in _looks(world, weeks):
        now = START + hour * HOUR
        if chance.random() < 0.03 and hour > back_at + 6:
            back_at = hour + chance.uniform(1, 12)
        receivers.is_down = hour < back_at
        monitor.evaluate(now, is_full=hour % 24 == 0)
        for incident in incident_store.list_open(database):
            if chance.random() < 0.15:
                until = now + chance.uniform(1, 30) * HOUR
                monitor.mute(incident, until, "admin", chance.choice([None, "0"]), now)
                counts["mutes"] += 1
        outbox.send_due()
        if not receivers.is_down:
            counts["looks"] += 1
            counts["disagreements"] += not _agree(monitor, database, receivers, now, say)
    counts["internal errors"] = sum(runtime.shield.counts.values())
    counts["model days"] = weeks * 7 * len(MODEL_SHARES)
    return _marked(world, incident_store.lasting_past(database, START), receivers, counts, say)


def _agree(monitor, database, receivers, now, say):
    """Each receiver has open just what its page has, but for what was muted before it was told."""
    still_open, mutes = incident_store.list_open(database), incident_store.mutes(database, now)
    for route in monitor.router.routes:
        heard = receivers.open_at(route.receiver.url)
        for incident in still_open:
            told = monitor.router.tell(monitor.traffic, incident, route.choice, now)
            is_muted = presentation.silences(incident, mutes, route.org_id)[1]
            gist = heard.pop(incident.id, None)
            if (gist or not is_muted) and gist != (told and _gist(told[1])):
                say("disagreement", now, route.label, incident)
                return False
        if heard:
            say("left open", now, route.label, heard)
            return False
    return True


def _hours(moment):
    return (datetime.fromisoformat(moment) - START) / HOUR


def _marked(world, incidents, receivers, counts, say):
    delays, unexplained = [], {incident.id: incident for incident in incidents}
    for fault in world.faults:
        its = [
            incident
            for incident in incidents
            if incident.cause == fault.cause
            and fault.since - 24 < _hours(incident.since) < fault.until
        ]
        counts["faults"] += 1
        is_right = bool(its) and abs(_hours(its[0].since) - fault.since) <= 2
        counts["right cause"] += bool(its)
        counts["right cause and start"] += is_right
        counts["told twice"] += len(its) > 1
        if not is_right or len(its) > 1:
            say("fault", fault, [(_hours(i.since), i.until and _hours(i.until)) for i in its])
        for incident in its[:1]:
            delays.append(_hours(incident.raised_at) - fault.since)
            events = receivers.events[OPERATOR].get(incident.id, [])
            dates = [
                event["data"]["date"] for event in events[:-1] if event["type"] != rules.RECOVERED
            ]
            is_once = (
                len(set(dates)) == len(events) - 1 > 0 and events[-1]["type"] == rules.RECOVERED
            )
            counts["one opening and one recovery"] += is_once
            counts["muted throughout"] += not events
            if events and not is_once:
                say("events", fault, [(event["type"], event["timestamp"]) for event in events])
        for incident in its:
            del unexplained[incident.id]
    for incident in unexplained.values():
        since = _hours(incident.since)
        is_echo = any(fault.since - 6 < since < fault.until for fault in world.faults)
        counts["wrong or extra causes" if is_echo else "false alarms"] += 1
        say(
            "extra",
            is_echo,
            since,
            incident.cause,
            [(s.type, s.metric, s.size) for s in incident.symptoms],
        )
    return counts, delays
