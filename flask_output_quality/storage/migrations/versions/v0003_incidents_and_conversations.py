"""Adds conversations, notes and a queue for each receiver, and folds open alerts into incidents.

Older rows have null in the new columns. MySQL cannot roll DDL back, so each step can be repeated
after a run that was killed half-way.
"""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, NAME, SEQUENCE, WORD

revision = "0003"
down_revision = "0002"

PREFIX = "output_quality_"
HEAD, LOG = f"{PREFIX}chain_head", f"{PREFIX}audit_log"
NEW_COLUMNS: dict[str, dict[str, Any]] = {
    HEAD: {"key_ids": JSON_TEXT},
    LOG: {
        "version": NAME,
        "reported_model": NAME,
        "conversation_id": NAME,
        "user_digest": WORD,
        "route": NAME,
        "last_tool": WORD,
    },
    f"{PREFIX}job_runs": {"error": JSON_TEXT},
    f"{PREFIX}review_draws": {"reviewer": NAME, "skipped_by": NAME},
    f"{PREFIX}alerts": {"receiver": WORD},
}
REGRESSION, THRESHOLD = "quality.regression_detected", "quality.threshold_breached"
SCORES = ("hallucination", "relevance", "toxicity", "groundedness")
#: An alert on a later kind of group is taken for the echo of one on an earlier kind.
KINDS = ("model", "tag", "provider", "org", "")

Row = dict[str, Any]

tables = sa.MetaData()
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
sa.Table(
    f"{PREFIX}notes",
    tables,
    Column("sequence", SEQUENCE, primary_key=True, autoincrement=False),
    Column("author", NAME, primary_key=True),
    Column("timestamp", MOMENT, nullable=False),
    Column("body", JSON_TEXT, nullable=False),
)
sa.Table(
    f"{PREFIX}turn_ends",
    tables,
    Column("digest", WORD, primary_key=True),
    Column("hour", sa.Integer, nullable=False),
    Column("waiting", JSON_TEXT, nullable=False),
    sqlite_with_rowid=False,
)
sa.Table(
    f"{PREFIX}judge_calls",
    tables,
    Column("day", MOMENT, primary_key=True),
    Column("calls", sa.Integer, nullable=False),
)


def upgrade() -> None:
    # This makes running writers of earlier versions wait: they look at the revision only after an
    # error. Otherwise they would take whatever the new tables refuse for a bad entry, and sign it
    # into the chain as lost.
    if "hmac" in _columns(HEAD):
        op.execute(f"ALTER TABLE {HEAD} RENAME COLUMN hmac TO last_hmac")
    tables.create_all(op.get_bind())
    for table, columns in NEW_COLUMNS.items():
        present = _columns(table)
        for name, kind in columns.items():
            if name not in present:
                op.add_column(table, Column(name, kind))
    _add_index("incidents_until", incidents.name, ["until"])
    for name, column in (("conversation", "conversation_id"), ("user", "user_digest")):
        has_one = sa.text(f"{column} IS NOT NULL")
        indexed = [column, "org_id", "timestamp"]
        _add_index(f"log_{name}", LOG, indexed, sqlite_where=has_one, postgresql_where=has_one)
    _note_keys_in_use()
    if sa.inspect(op.get_bind()).has_table(f"{PREFIX}open_alerts"):
        _make_incidents()


def _columns(table: str) -> set[str]:
    return {column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)}


def _add_index(name: str, table: str, columns: list[str], **options: Any) -> None:
    if not sa.inspect(op.get_bind()).has_index(table, PREFIX + name):
        op.create_index(PREFIX + name, table, columns, **options)


def _note_keys_in_use() -> None:
    in_use = op.get_bind().scalars(sa.text(f"SELECT DISTINCT key_id FROM {LOG}"))
    key_ids = " ".join(sorted(map(str, in_use)))
    op.execute(sa.text(f"UPDATE {HEAD} SET key_ids = :key_ids").bindparams(key_ids=key_ids))


def _make_incidents() -> None:
    """Mutes stay as they are."""
    op.execute(incidents.delete())
    still_open = [row | json.loads(row["body"]) for row in _rows("open_alerts")]
    causes = _fold(still_open, {row["subject"] for row in _rows("alert_mutes")})
    for own, echoes in causes:
        op.get_bind().execute(incidents.insert(), _incident(own, echoes))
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
