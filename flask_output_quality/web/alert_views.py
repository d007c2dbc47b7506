"""The routes about incidents and alerts."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from flask_output_quality._util.times import DAY, ceil_to, utc_now
from flask_output_quality.alerts import presentation
from flask_output_quality.alerts.alert_text import sentence
from flask_output_quality.alerts.presentation import Selection
from flask_output_quality.alerts.rules import TEST
from flask_output_quality.alerts.thresholds import threshold_status
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores import alert_store, incident_store, outbox_store
from flask_output_quality.storage.stores.alert_store import Alert, Delivery, Event
from flask_output_quality.storage.stores.incident_store import Group, Incident

from . import queries
from .auth import Access
from .event_views import cursor_parts
from .report_views import reports_of
from .responses import ApiError
from .routes import ApiRequest, Route, Routes, read_body
from .schemas import alerts as schemas

MAX_INCIDENTS = 100
_ACKNOWLEDGEMENT = "/quality/alerts/<alert_id>/acknowledgement"
_MUTE = "/quality/alerts/<alert_id>/mute"

routes = Routes()


@routes.add(
    Route("/quality/incidents", schemas.INCIDENTS, queries.WindowQuery, access=Access.VIEWER)
)
def incidents(call: ApiRequest) -> dict[str, Any]:
    """The incidents that show in the chosen replies, the worst first.

    It lists up to 100. `group_by` and `group_value` name the cause, and `group_by` is null for all
    traffic. `since` and `until` are given to the hour, or to the minute for an outage or a
    stoppage, and `until` is null while it lasts. `baseline_value` is the figure in the 28 days
    before, and `current_value` the figure during it. `affects` has the cause's other scores that it
    pulls down and, with no filter, up to 20 groups in which it shows.

    A read evaluates the rules and raises what is new. Past 100,000 entries, it takes an evaluation
    of the last ten minutes as it is.
    """
    reports, echo = reports_of(call)
    call.runtime.services.alerting.monitor.run_for_reader()
    stored = incident_store.lasting_past(reports.database, reports.window.start)
    told = list(
        islice(_told(call, stored, Selection(reports.filters, reports.window)), MAX_INCIDENTS + 1)
    )
    listed = [_flat(alert) for alert in told[:MAX_INCIDENTS]]
    return {"incidents": listed, "is_complete": len(told) <= MAX_INCIDENTS, **echo}


@routes.add(Route("/quality/alerts", schemas.ALERTS, queries.WindowQuery, access=Access.VIEWER))
def alerts(call: ApiRequest) -> dict[str, Any]:
    """Each metric against its threshold. A read with no filter also raises what is breached.

    `open_alerts` lists the open incidents.
    """
    runtime, monitor = call.runtime, call.runtime.services.alerting.monitor
    reports, echo = reports_of(call)
    if (period := echo["window"]["period"]) and reports.filters == Filters():
        monitor.check_averages([period], "request", reports.window.end)
    monitor.run_for_reader()
    stored = incident_store.list_open(reports.database)
    still_open = list(_told(call, stored, Selection(reports.filters, reports.window)))
    return {
        **threshold_status(
            reports, runtime.scorers.lowest_scores(runtime.settings.current.profile)
        ),
        "open_alerts": still_open[:MAX_INCIDENTS],
        "open_alert_count": len(still_open),
        **echo,
    }


def _told(call: ApiRequest, stored: Iterable[Incident], choice: Selection) -> Iterator[Event]:
    """Each as the event that a receiver would get, with what admins have done about it."""
    monitor, now = call.runtime.services.alerting.monitor, utc_now()
    mutes, own = incident_store.mutes(call.runtime.database, now), _own_orgs(call)
    for incident in presentation.in_order(stored):
        if told := monitor.router.tell(monitor.traffic, incident, choice, now):
            kind, data = told
            event = {"type": kind, "timestamp": incident.raised_at, "data": data}
            acknowledged, muted = presentation.silences(incident, mutes, own[0])
            marks = {"id": incident.id, "acknowledged": acknowledged, "muted": muted}
            yield (
                event
                | marks
                | {"summary": sentence(event), "since": data["since"], "link": data["link"]}
            )


def _own_orgs(call: ApiRequest) -> tuple[str | None, ...]:
    """For whom this admin acknowledges and mutes. None stands for everyone."""
    return (call.admin.orgs and call.org_ids) or (None,)


def _flat(alert: Event) -> dict[str, Any]:
    acknowledged, muted = alert["acknowledged"] or {}, alert["muted"] or {}
    marks = {"acknowledged_by": acknowledged.get("by"), "muted_by": muted.get("by")}
    whole = alert["data"] | alert | marks | {"muted_until": muted.get("until")}
    return {key: whole[key] for key in schemas.INCIDENT().fields}


@routes.add(
    Route("/quality/alerts/history", schemas.HISTORY, queries.HistoryQuery, access=Access.VIEWER)
)
def alert_history(call: ApiRequest) -> dict[str, Any]:
    """The alerts that were raised, each with its deliveries.

    Each receiver has its own queue, and gets its alerts oldest first. One that has failed six times
    lets those of other incidents pass. A redirect counts as a failure. An incident that had been
    over for a day when it was found is not sent.
    """
    limit, cursor = call.query["limit"], call.query.get("cursor")
    before = cursor_parts(cursor, r"(msg_\w{26})")[0] if cursor else None
    found = alert_store.history(call.runtime.database, call.org_ids, limit + 1, before)
    labels = {
        route.id: route.label for route in call.runtime.services.alerting.monitor.router.routes
    }
    return {
        "alerts": [
            _past(alert) | {"receiver": labels.get(alert.receiver), "deliveries": attempts}
            for alert, attempts in found[:limit]
        ],
        "next_cursor": found[limit - 1][0].id if len(found) > limit else None,
    }


def _past(alert: Alert) -> dict[str, Any]:
    """An early alert, or one raised while the dashboard was off, has no link of its own."""
    event, data = alert.event, alert.event["data"]
    link = data.get("link") and "?" + data["link"].partition("?")[2]
    if not link and event["type"] != TEST:
        end = ceil_to(datetime.fromisoformat(event["timestamp"]), DAY)
        start = datetime.fromisoformat(data["since"]) if "since" in data else end - 2 * DAY
        groups = [Group(data["group_by"], data["group_value"])] if data.get("group_by") else []
        link = presentation.replies_query(
            data.get("recovered_from", event["type"]), data, groups, start, end
        )
    return {
        "id": alert.id,
        **event,
        "summary": sentence(event),
        "link": link,
        "delivery": alert.delivery,
    }


@routes.add(
    Route("/quality/alerts/history/<alert_id>/retry", schemas.QUEUED, method="POST", status=202)
)
def retry_alert(call: ApiRequest, alert_id: str) -> dict[str, Any]:
    """Sends an alert that could not be delivered again.

    It is refused if later news of the same incident has arrived.
    """
    database, orgs = call.runtime.database, call.admin.orgs
    alert = alert_store.find(database, clean_name(alert_id))
    if alert is None or (orgs and not (alert.receiver and alert.org_id in orgs)):
        raise ApiError(404, "unknown_alert", "no alert to a receiver of yours has this id")
    if alert.delivery != Delivery.FAILED:
        raise ApiError(
            409, "not_failed", "only an alert whose delivery has failed can be sent again"
        )
    for later in alert_store.on_topic(database, alert.topic):
        is_news = later.delivery == Delivery.DELIVERED and "event_id" not in later.event["data"]
        if is_news and later.id > alert.id and later.receiver == alert.receiver:
            raise ApiError(409, "overtaken", "the receiver has had later news of this")
    outbox_store.record(database, alert, Delivery.PENDING, utc_now())
    return {"id": alert.id}


@routes.add(
    Route(
        "/quality/alerts/test",
        schemas.TEST_ALERT,
        method="POST",
        access=Access.GLOBAL_ADMIN,
        status=202,
    )
)
def send_test_alert(call: ApiRequest) -> dict[str, Any]:
    """Sends a `quality.test` to each receiver.

    The alert history shows how it went. A test that arrives releases that receiver's queue.
    """
    ids = [alert.id for alert in call.runtime.services.alerting.monitor.raise_tests()]
    if not ids:
        message = "neither OUTPUT_QUALITY_WEBHOOK_URL nor OUTPUT_QUALITY_WEBHOOKS is set"
        raise ApiError(409, "no_webhook", message)
    return {"id": ids[0], "ids": ids}


def _change(path: str, method: str, body: type[schemas.MuteBody] | None = None) -> Route:
    return Route(path, schemas.INCIDENT, method=method, body=body)


@routes.add(_change(_ACKNOWLEDGEMENT, "PUT"))
def acknowledge_alert(call: ApiRequest, alert_id: str) -> dict[str, Any]:
    """Stops an incident's daily reminders.

    An organisation's admin stops only those that go to that organisation's receivers.
    """
    return _acknowledge(call, alert_id, is_seen=True)


@routes.add(_change(_ACKNOWLEDGEMENT, "DELETE"))
def unacknowledge_alert(call: ApiRequest, alert_id: str) -> dict[str, Any]:
    """Brings the daily reminders back."""
    return _acknowledge(call, alert_id, is_seen=False)


@routes.add(_change(_MUTE, "PUT", schemas.MuteBody))
def mute_alert(call: ApiRequest, alert_id: str) -> dict[str, Any]:
    """Holds back all but an incident's recovery, for up to 720 `hours`.

    It covers the incident's group and metric, also what is already queued. What was held back is
    sent when the mute ends, if the incident still lasts. An organisation's admin mutes only that
    organisation's receivers.
    """
    hours = read_body(schemas.MuteBody, '{"hours": 24}')["hours"]
    return _mute(call, alert_id, utc_now() + timedelta(hours=hours))


@routes.add(_change(_MUTE, "DELETE"))
def unmute_alert(call: ApiRequest, alert_id: str) -> dict[str, Any]:
    """Ends a mute early."""
    return _mute(call, alert_id, None)


def _acknowledge(call: ApiRequest, incident_id: str, is_seen: bool) -> dict[str, Any]:
    incident, _ = _open(call, incident_id)
    for org_id in _own_orgs(call):
        call.runtime.services.alerting.monitor.acknowledge(
            incident, is_seen, call.admin.subject, org_id
        )
    return _open(call, incident_id)[1]


def _mute(call: ApiRequest, incident_id: str, until: datetime | None) -> dict[str, Any]:
    incident, _ = _open(call, incident_id)
    for org_id in _own_orgs(call):
        call.runtime.services.alerting.monitor.mute(
            incident, until, call.admin.subject, org_id, utc_now()
        )
    return _open(call, incident_id)[1]


def _open(call: ApiRequest, incident_id: str) -> tuple[Incident, dict[str, Any]]:
    """If this admin may see it."""
    stored = incident_store.list_open(call.runtime.database, clean_name(incident_id))
    for alert in _told(call, stored, Selection(Filters().for_orgs(call.admin.orgs))):
        return stored[0], _flat(alert)
    raise ApiError(404, "unknown_alert", "no open incident has this id; it may have ended")
