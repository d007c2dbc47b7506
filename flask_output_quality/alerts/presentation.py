"""An incident as it shows in some chosen replies. The page and every receiver are told this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from flask_output_quality._util.times import DAY, EPOCH, HOUR, ceil_to, floor_to, to_text
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.storage.stores.incident_store import Group, Incident, Symptom

from . import rules
from .rules import BASELINE_DAYS, INCIDENT_TYPES, Rule

if TYPE_CHECKING:
    from .traffic import Traffic

Data = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """Which replies a reader or a receiver has asked about."""

    filters: Filters
    window: Window = Window(EPOCH, EPOCH.replace(year=9999))  # noqa: RUF009
    metric: str | None = None


def in_order(incidents: Iterable[Incident]) -> list[Incident]:
    """The most serious first: those that last, then by type, then by the harm done."""

    def rank(incident: Incident) -> tuple[bool, int, float]:
        first = incident.symptoms[0]
        return bool(incident.until), INCIDENT_TYPES.index(first.type), -first.excess * first.size

    return sorted(incidents, key=rank)


def tell(
    traffic: "Traffic", incident: Incident, choice: Selection, now: datetime, anyway: bool = False
) -> tuple[str, Data] | None:
    """The type and an event's data. None if the chosen replies do not show it, unless `anyway`."""
    filters = rules.within(choice.filters, incident.cause)
    if filters is None:
        return None
    is_whole = filters == rules.filters_of(incident.cause)
    told, metrics = None, []
    for symptom in incident.symptoms:
        since = datetime.fromisoformat(symptom.since)
        until = datetime.fromisoformat(symptom.until) if symptom.until else now
        if since >= choice.window.end or (symptom.until and until < choice.window.start):
            continue
        window = Window(max(since, choice.window.start), min(until, choice.window.end))
        if not (is_whole and told):
            figures = _figures(traffic, incident.cause, symptom, filters, window)
            if not (is_whole or anyway or _shows(symptom, figures)):
                continue
            if told is None and choice.metric in (None, symptom.metric):
                told = symptom, figures, window
        metrics.append(symptom.metric)
    if told is None:
        return None
    symptom, figures, window = told
    cause = {"group_by": incident.cause.by, "group_value": incident.cause.value}
    affects = [
        cause | {"metric": metric} for metric in dict.fromkeys(metrics) if metric != symptom.metric
    ]
    data = {"incident_id": incident.id, "metric": symptom.metric, **cause, **figures}
    data |= {"since": incident.since, "until": incident.until, "period": "incident"}
    # The other groups were found in all the replies, which the reader may not be allowed to see.
    data["affects"] = affects + (incident.affects if is_whole and not choice.filters.orgs else [])
    end = window.end if symptom.until or choice.window.end < floor_to(now, HOUR) else None
    data["link"] = replies_query(symptom.type, data, rules.groups_in(filters), window.start, end)
    return symptom.type, data


def _figures(
    traffic: "Traffic", cause: Group, symptom: Symptom, filters: Filters, window: Window
) -> Data:
    rule, since = Rule(symptom.type, symptom.metric), datetime.fromisoformat(symptom.since)
    days = 7 if rule == rules.NO_TRAFFIC else BASELINE_DAYS
    past = Window(floor_to(since, DAY) - days * DAY, since)
    (size, current), (earlier, baseline) = traffic.figures(rule, filters, window, past)
    threshold = symptom.level
    if rule == rules.NO_TRAFFIC:
        all_calls = traffic.figures(rule, rules.filters_of(cause), past)[0][0]
        current, baseline, threshold = 0, round(symptom.level * earlier / max(1, all_calls), 1), 0
        size = earlier
    elif rule.is_regression:
        if earlier < traffic.settings.current.alert_min_count and str(cause.by).startswith("tag:"):
            tags = tuple(tag for tag in filters.tags or () if f"tag:{tag[0]}" != cause.by)
            baseline = traffic.figures(rule, replace(filters, tags=tags or None), window, past)[1][
                1
            ]
        threshold = round(((baseline or current or 0) + (current or 0)) / 2, 4)
    figures = {"current_value": current, "baseline_value": baseline, "event_count": size}
    if symptom.score_threshold is not None:
        figures["score_threshold"] = traffic.settings.for_org(filters.org_id).thresholds()[
            rule.metric
        ]
    return figures | {"threshold": threshold}


def _shows(symptom: Symptom, figures: Data) -> bool:
    rule, level = Rule(symptom.type, symptom.metric), symptom.level
    if not figures["event_count"] or rule == rules.NO_TRAFFIC:
        return bool(figures["event_count"])
    if rule.is_regression:
        usual = figures["baseline_value"]
        level = (level if usual is None else usual) + rule.sign * symptom.excess / 3
    return bool(rule.sign * (figures["current_value"] - level) > 0)


def tell_the_end(
    traffic: "Traffic", incident: Incident, choice: Selection, now: datetime
) -> Data | None:
    """The data of its recovery, with the figure of the replies that came after it."""
    told = tell(traffic, incident, choice, now, anyway=True)
    filters = rules.within(choice.filters, incident.cause)
    if told is None or filters is None or incident.until is None:
        return None
    kind, data = told
    last = max(incident.symptoms, key=lambda symptom: symptom.until or "")
    after = Window(datetime.fromisoformat(incident.until), now)
    size, value = traffic.figures(Rule(kind, data["metric"]), filters, after)[0]
    if value is not None and last.reason == "recovered" and kind != rules.TRAFFIC_STOPPED:
        data |= {"current_value": value, "event_count": size}
    return data | {"recovered_from": kind, "reason": last.reason}


def silences(
    incident: Incident, mutes: Mapping[str, dict[str, str]], org_id: str | None
) -> tuple[dict[str, str] | None, dict[str, str] | None]:
    """Its acknowledgement and its mute. The operator's hold for every organisation, unnamed."""
    acknowledged = muted = None
    for owner in dict.fromkeys((None, org_id)):
        name = {"by": "the operator"} if owner != org_id else {}
        if mark := incident.acknowledged.get(owner or ""):
            acknowledged = mark | name
        for symptom in incident.symptoms:
            mute = mutes.get(rules.mute_subject(incident.cause, symptom.metric, owner))
            if mute and (muted is None or mute["until"] > muted["until"]):
                muted = mute | name
    return acknowledged, muted


def replies_query(
    kind: str, data: Data, groups: Iterable[Group], start: datetime, end: datetime | None = None
) -> str:
    """The dashboard's address for the replies behind an alert. Without `end`, up to now."""
    metric = data["metric"]
    which = {"metric": metric}
    if kind == rules.SKIP_SHARE_EXCEEDED:
        which = {"order": "skipped"}
    elif kind == rules.CHECK_SHARE_EXCEEDED:
        which = {"order": "latest", "check": metric}
    elif kind == rules.TRAFFIC_STOPPED:  # the last calls before it
        which, start = {"order": "latest"}, floor_to(start - DAY, HOUR)
    elif metric in ("failed", "refused"):
        which = {"order": "latest", "outcome": metric}
    parameters = [("view", "replies"), *which.items()]
    for group_by, value in groups:
        name, _, tag_key = str(group_by).partition(":")
        parameters.append((name, f"{tag_key}:{value}" if tag_key else value))
    parameters.append(("start", to_text(start)))
    if end:
        parameters.append(("end", to_text(end if end > start else ceil_to(end + HOUR / 60, HOUR))))
    return "?" + urlencode(parameters)
