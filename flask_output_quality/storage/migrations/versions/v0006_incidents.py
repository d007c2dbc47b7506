"""Folds the open alerts into incidents, and gives each receiver a queue. Mutes stay as they are.

MySQL cannot roll DDL back, so each step can be repeated after a run that was killed half-way.
"""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, SEQUENCE, WORD

revision = "0006"
down_revision = "0005"

PREFIX = "output_quality_"
REGRESSION, THRESHOLD = "quality.regression_detected", "quality.threshold_breached"
SCORES = ("hallucination", "relevance", "toxicity", "groundedness")
#: An alert on a later kind of group is taken for the echo of one on an earlier kind.
KINDS = ("model", "tag", "provider", "org", "")

Row = dict[str, Any]


def upgrade() -> None:
    connection, tables = op.get_bind(), sa.MetaData()
    incidents = sa.Table(
        f"{PREFIX}incidents",
        tables,
        Column("id", WORD, primary_key=True),
        Column("until", MOMENT),
        Column("body", JSON_TEXT, nullable=False),
        Column("acknowledged", JSON_TEXT, nullable=False),
        Column("is_settled", sa.SmallInteger, nullable=False),
    )
    sa.Table(
        f"{PREFIX}evaluations",
        tables,
        Column("number", SEQUENCE, primary_key=True, autoincrement=False),
        Column("timestamp", MOMENT, nullable=False),
        Column("sequence", SEQUENCE, nullable=False),
        Column("was_full", sa.SmallInteger, nullable=False),
    )
    tables.create_all(connection)
    sa.Index(f"{PREFIX}incidents_until", incidents.c.until).create(connection, checkfirst=True)
    inspector = sa.inspect(connection)
    if "receiver" not in {column["name"] for column in inspector.get_columns(f"{PREFIX}alerts")}:
        op.add_column(f"{PREFIX}alerts", Column("receiver", WORD))
    if not inspector.has_table(f"{PREFIX}open_alerts"):
        return
    op.execute(incidents.delete())
    still_open = [row | json.loads(row["body"]) for row in _rows("open_alerts")]
    causes = _fold(still_open, {row["subject"] for row in _rows("alert_mutes")})
    for own, echoes in causes:
        connection.execute(incidents.insert(), _incident(own, echoes))
    _set_topics(causes, still_open)
    op.drop_table(f"{PREFIX}open_alerts")


def _rows(table: str) -> list[Row]:
    return list(
        map(dict, op.get_bind().execute(sa.text(f"SELECT * FROM {PREFIX}{table}")).mappings())
    )


def _subject(event: Row) -> tuple[str | None, str, str]:
    data = event["data"]
    return data.get("group_by"), data["group_value"], data["metric"]


def _kind(event: Row) -> int:
    return KINDS.index(event["data"].get("group_by", "").partition(":")[0])


def _fold(still_open: list[Row], muted: set[str]) -> list[tuple[list[Row], list[Row]]]:
    """Each cause's own alerts, and its echoes. A group with a fault of its own is found again."""

    def rank(row: Row) -> tuple[Any, ...]:
        return _kind(row), row["type"] != REGRESSION, row["type"] != THRESHOLD, row["period"]

    subjects: dict[Any, list[Row]] = {}
    for row in sorted(still_open, key=rank):
        subjects.setdefault(_subject(row), []).append(row)
    causes: dict[Any, tuple[list[Row], list[Row]]] = {}
    for (by, value, metric), rows in subjects.items():
        is_muted = _digest([by, value, metric]) in muted
        is_seen = any(row["acknowledged_at"] for row in rows)
        wider = (
            echoes
            for own, echoes in causes.values()
            if _kind(own[0]) < _kind(rows[0]) and metric in {row["data"]["metric"] for row in own}
        )
        if not (is_muted or is_seen) and (echoes := next(wider, None)) is not None:
            echoes.append(rows[0])
        else:
            key = by, value, metric in SCORES or metric, is_muted, is_seen
            causes.setdefault(key, ([], []))[0].extend(rows)
    return list(causes.values())


def _incident(own: list[Row], echoes: list[Row]) -> Row:
    symptoms: dict[str, Row] = {}
    for row in own:
        data = row["data"]
        level = data["baseline_value" if row["type"] == REGRESSION else "threshold"]
        symptom = {"type": row["type"], "metric": data["metric"], "since": row["since"]}
        symptom |= {"level": level, "excess": abs(data["current_value"] - level)}
        symptom |= {
            "size": data.get("event_count", 0),
            "score_threshold": data.get("score_threshold"),
        }
        symptoms.setdefault(data["metric"], symptom)
    names = ("group_by", "group_value", "metric")
    body = {
        "id": own[0]["condition_id"],
        "cause": _subject(own[0])[:2],
        "symptoms": list(symptoms.values()),
        "raised_at": min(row["raised_at"] for row in own),
        "affects": [dict(zip(names, _subject(row), strict=True)) for row in echoes[:20]],
    }
    marks = ({"by": row["acknowledged_by"], "at": row["acknowledged_at"]} for row in own)
    seen = next(({"": mark} for mark in marks if mark["at"]), {})
    return {
        "id": body["id"],
        "body": json.dumps(body),
        "acknowledged": json.dumps(seen),
        "is_settled": 0,
    }


def _set_topics(causes: list[tuple[list[Row], list[Row]]], still_open: list[Row]) -> None:
    """The alerts on its topic now say what has been told of an incident or an average."""
    incident_of = {
        (row["type"], *_subject(row)): own[0]["condition_id"] for own, _ in causes for row in own
    }
    open_averages = {
        (*_subject(row), row["period"]) for row in still_open if row["type"] == THRESHOLD
    }
    topics, latest = {}, {}
    alerts = sa.table(f"{PREFIX}alerts", *map(sa.column, ("id", "body", "topic")))
    for alert_id, body in op.get_bind().execute(
        sa.select(alerts.c.id, alerts.c.body).order_by("id")
    ):
        event = json.loads(body)
        data = event["data"]
        if "group_value" not in data or data["period"] == "request":
            continue
        kind = data.get("recovered_from") or data.get("relapsed_into") or event["type"]
        is_recovery = "recovered_from" in data
        if kind == THRESHOLD and "group_by" not in data:
            if is_recovery or (*_subject(event), data["period"]) in open_averages:
                topics[alert_id] = _digest(["overall", data["metric"], data["period"]])
        elif not is_recovery and (kind, *_subject(event)) in incident_of:
            latest[incident_of[kind, *_subject(event)]] = alert_id
    for alert_id, topic in (topics | {alert_id: its for its, alert_id in latest.items()}).items():
        op.execute(alerts.update().where(alerts.c.id == alert_id).values(topic=topic))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()
