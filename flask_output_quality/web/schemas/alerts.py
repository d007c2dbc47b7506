"""The replies about incidents and alerts, and the body that mutes one."""

from marshmallow import Schema, fields, validate

from .fields import Field, count, flag, list_of, map_of, number, one, schema, text
from .reports import echo, report


def _event() -> dict[str, Field]:
    return {"type": text(), "timestamp": text(), "data": map_of(), "summary": text()}


_THRESHOLD_STATUS = schema(
    "ThresholdStatus",
    metric=text(),
    threshold=number(null=False),
    current_value=number(),
    group_value=text(),
    breached=flag(),
    event_count=count(),
    share_below=number(),
    can_breach=flag(),
)
INCIDENT = schema(
    "Incident",
    id=text(),
    type=text(),
    metric=text(),
    group_by=text(null=True),
    group_value=text(),
    since=text(),
    until=text(null=True),
    baseline_value=number(),
    current_value=number(),
    threshold=number(),
    event_count=count(),
    affects=list_of(
        one(schema("Affected", group_by=text(null=True), group_value=text(), metric=text()))
    ),
    summary=text(),
    link=text(),
    acknowledged_by=text(null=True),
    muted_until=text(null=True),
    muted_by=text(null=True),
)
INCIDENTS = schema("Incidents", incidents=list_of(one(INCIDENT)), is_complete=flag(), **echo())
_OPEN_ALERT = schema(
    "OpenAlert",
    id=text(),
    **_event(),
    since=text(),
    link=text(),
    acknowledged=one(schema("Acknowledgement", by=text(), at=text()), null=True),
    muted=one(schema("Mute", by=text(), until=text()), null=True),
)
ALERTS = report(
    "Alerts",
    alerts=list_of(one(_THRESHOLD_STATUS)),
    open_alerts=list_of(one(_OPEN_ALERT)),
    open_alert_count=count(),
)
_DELIVERY = schema(
    "Delivery",
    attempt=count(),
    timestamp=text(),
    status_code=count(null=True),
    error=text(null=True),
)
_PAST_ALERT = schema(
    "PastAlert",
    id=text(),
    **_event(),
    link=text(null=True),
    receiver=text(null=True),
    delivery=text(),
    deliveries=list_of(one(_DELIVERY)),
)
HISTORY = schema("AlertHistory", alerts=list_of(one(_PAST_ALERT)), next_cursor=text(null=True))
TEST_ALERT = schema("TestAlert", id=text(), ids=list_of(text()))
QUEUED = schema("QueuedAlert", id=text())

MOST_HOURS_MUTED = 720
_TAKES = f"must be a number over 0 and up to {MOST_HOURS_MUTED}"


class MuteBody(Schema):
    hours = fields.Float(
        required=True,
        validate=validate.Range(0, MOST_HOURS_MUTED, min_inclusive=False, error=_TAKES),
        error_messages=dict.fromkeys(("required", "null", "invalid", "special"), _TAKES),
        metadata={"description": "For how long nothing is sent."},
    )
