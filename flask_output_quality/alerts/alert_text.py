"""An alert as one sentence, for the dashboard, for messages and for the command line."""

import json
from typing import Any

from flask_output_quality.storage.stores.alert_store import Event

from . import rules

_GROUPS = {"org": "Organisation", "model": "Model", "provider": "Provider"}
_PERIODS = {"day": "24 hours", "week": "7 days", "month": "30 days"}
_NEWS = {rules.RECOVERED: " has recovered", rules.RELAPSED: " has relapsed"}
_OTHER_ENDS = {
    "no_traffic": "it has no more traffic",
    "rule_changed": "its rule was changed",
    "new_normal": f"after {rules.BASELINE_DAYS} days, its level is the usual one",
}


def quoted(name: str) -> str:
    """In quotes, with whatever could steer a terminal or start a new line spelled out."""
    return '"' + "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in name) + '"'


def sentence(event: Event) -> str:
    kind, data = event["type"], event["data"]
    if kind == rules.TEST:
        return "This is a test alert from flask-output-quality."
    if "groups" in data:  # in the history of version 0.2
        news = kind.rpartition("_")[2]
        return f"Groups {news} on {data['metric']}: {data['count']:,}."
    if data["period"] == "request":
        return (
            f"A reply from model {quoted(data['model_id'])} to organisation"
            f" {quoted(data['org_id'])} scored {data['current_value']:g} on {data['metric']},"
            f" under {data['threshold']:g}."
        )
    if why := _OTHER_ENDS.get(data.get("reason", "")):
        return f"{_group(data)}: the incident about {data['metric']} is closed, since {why}."
    period = f" over the last {_PERIODS[data['period']]}" if data["period"] in _PERIODS else ""
    return f"{_group(data)}{_NEWS.get(kind, '')}: {_fact(kind, data)}{period}."


def time_sentence(event: Event) -> str | None:
    since, until = (
        moment and f"on {moment[:10]} at about {moment[11:16]} UTC"
        for moment in map(event["data"].get, ("since", "until"))
    )
    return since and f"It began {since}{f', and ended {until}' if until else ''}."


def _group(data: dict[str, Any]) -> str:
    if not data.get("group_by"):
        return "All traffic"
    group_by, _, tag_key = data["group_by"].partition(":")
    if tag_key:
        return f"Tag {quoted(tag_key + ':' + data['group_value'])}"
    return f"{_GROUPS[group_by]} {quoted(data['group_value'])}"


def _fact(kind: str, data: dict[str, Any]) -> str:
    watched = data.get("recovered_from") or data.get("relapsed_into") or kind
    metric, value, limit = data["metric"], data["current_value"], data["threshold"]
    usual = data.get("baseline_value")
    if watched == rules.TRAFFIC_STOPPED:
        is_back = kind == rules.RECOVERED
        return "calls have resumed" if is_back else f"calls stopped, from about {usual:g} an hour"
    if value is None:
        return f"nothing in this time counts toward {metric}"
    if watched == rules.THRESHOLD_BREACHED:
        return f"{metric} averages {value:g} (threshold {limit:g})"
    if watched == rules.REGRESSION_DETECTED:
        form = ".1%" if metric == "refused" else ".3f"
        subject, verb = (
            ("the share of refusals", "rose") if metric == "refused" else (metric, "fell")
        )
        if kind == rules.RECOVERED:
            return f"{subject} is back at {value:{form}}"
        return (
            f"{subject} {verb}{'' if usual is None else f' from {usual:{form}}'} to {value:{form}}"
        )
    what = {
        rules.FAILED_SHARE_EXCEEDED: "calls failed",
        rules.REFUSED_SHARE_EXCEEDED: "calls were refused",
        rules.CHECK_SHARE_EXCEEDED: f"checked replies failed the check {quoted(metric)}",
        rules.SKIP_SHARE_EXCEEDED: "calls could not be scored",
    }.get(watched) or f"replies scored under {data['score_threshold']:g} on {metric}"
    count = f"{data['event_count']:,} " if data.get("event_count", 0) > 1 else ""
    return f"{value:.1%} of {count}{what} (limit {limit * 100:g}%)"
