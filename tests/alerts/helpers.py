import random
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

from flask_output_quality._util.times import HOUR, floor_to, utc_now

TOXIC = (0.9, 0.9, 0.1, 0.9)
NO_SINGLES = {"QUALITY_ALERT_ON_SINGLE_RESPONSE": False}


def history(gateway, claims=None):
    return gateway.get("/quality/alerts/history", limit=200, claims=claims)["alerts"]


def raised(gateway, type="quality.threshold_breached", claims=None, **data):
    alerts = history(gateway, claims)
    return [a["data"] for a in alerts if a["type"] == type and data.items() <= a["data"].items()]


def incidents(gateway, **query):
    return gateway.get("/quality/incidents", **query)["incidents"]


def causes(gateway, **query):
    return [(i["group_by"], i["group_value"]) for i in incidents(gateway, **query)]


def run_daily(gateway, days_ahead=0, periods=("day",)):
    gateway.flush()
    now = utc_now() + timedelta(days=days_ahead)
    return [a.event for a in gateway.runtime.services.alerting.monitor.run_daily(periods, now)]


def run_frequent(gateway, now=None):
    gateway.flush()
    return [alert.event for alert in gateway.runtime.services.alerting.monitor.run_frequent(now)]


def sent(gateway, receiver, **later):
    """All that the receiver has had, once what is due, now or so much later, has been sent."""
    outbox = gateway.runtime.services.alerting.outbox
    if later:
        outbox.clock = lambda: utc_now() + timedelta(**later)
    outbox.send_due()
    return [delivery.event for delivery in receiver.deliveries]


def hours_ago(hours):
    """The start of that hour."""
    return floor_to(utc_now(), HOUR) - hours * HOUR


def log_hours(gateway, hours, relevance=0.9, count=4, **more):
    """So many replies at the start of each of these hours ago, with some noise."""
    for hour in hours:
        noise = random.Random(f"{hour} {more}").gauss(0, 0.01)
        gateway.log((0.9, round(relevance + noise, 4), 0.9, 0.9), count, at=hours_ago(hour), **more)


def kinds(events):
    return [event["type"].removeprefix("quality.") for event in events]


def parameters(link):
    return dict(parse_qsl(urlsplit(link).query))
