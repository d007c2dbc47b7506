"""An alert as one sentence, for Slack, the dashboard and the command line."""

import json

from ..storage.alert_store import Event
from . import readings

_GROUPS = {"org": "organisation", "model": "model", "provider": "provider"}
_PERIODS = {"day": "the last 24 hours", "week": "the last 7 days", "month": "the last 30 days"}


def quoted(name: str) -> str:
    """In quotes, with whatever could steer a terminal or start a new line spelled out."""
    return '"' + "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in name) + '"'


def sentence(event: Event) -> str:
    kind, data = event["type"], event["data"]
    if kind == readings.TEST:
        return "This is a test alert from flask-output-quality."
    metric, value, threshold = data["metric"], data["current_value"], data["threshold"]
    if data["period"] == "request":
        return (
            f"A reply from model {quoted(data['model_id'])} to organisation"
            f" {quoted(data['org_id'])} scored {value:g} on {metric}, under {threshold:g}."
        )
    who = "All traffic"
    if "group_by" in data:
        who = f"{_GROUPS[data['group_by']].capitalize()} {quoted(data['group_value'])}"
    watched = data.get("recovered_from", kind)
    if watched == readings.THRESHOLD_BREACHED:
        fact = f"{metric} averages {value:g} (threshold {threshold:g})"
    elif watched == readings.BAD_SHARE_EXCEEDED:
        fact = (
            f"{value:.1%} of replies score under {data['score_threshold']:g} on {metric}"
            f" (limit {threshold:.0%})"
        )
    elif watched == readings.SKIP_SHARE_EXCEEDED:
        fact = f"{value:.1%} of calls could not be scored (limit {threshold:.0%})"
    else:
        verb = "is back at" if kind == readings.RECOVERED else "fell to"
        fact = f"{metric} {verb} {value:g} (usually {data['baseline_value']:g})"
    recovered = " has recovered" if kind == readings.RECOVERED else ""
    return f"{who}{recovered}: {fact} over {_PERIODS[data['period']]}."
