"""The first schema. It repeats `schema.py` on purpose: that one moves on, this one must not."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column, Index

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, NAME, SEQUENCE, WORD

revision = "0001"
down_revision = None

METRICS = ("hallucination", "relevance", "toxicity", "groundedness")
SKIPS = ("timeout", "overloaded", "no_text", "incomplete", "too_large", "sampled_out", "error")


def upgrade() -> None:
    metadata = sa.MetaData()

    def table(name: str, *items: sa.schema.SchemaItem, rowid: bool = True) -> sa.Table:
        return sa.Table(f"output_quality_{name}", metadata, *items, sqlite_with_rowid=rowid)

    def key(name: str, kind: sa.types.TypeEngine[Any]) -> Column[Any]:
        return Column(name, kind, primary_key=True, autoincrement=False)

    def required(name: str, kind: sa.types.TypeEngine[Any]) -> Column[Any]:
        return Column(name, kind, nullable=False)

    def index(name: str, *columns: str, unique: bool = False) -> Index:
        return Index(f"output_quality_{name}", *columns, unique=unique)

    def rollup(name: str, *names: str, indexes: tuple[Index, ...] = ()) -> None:
        totals = (
            "scored",
            *(f"skipped_{reason}" for reason in SKIPS),
            *(f"sum_{metric}" for metric in METRICS),
            *(f"squares_{of}" for of in (*METRICS, "composite", "grounding", "manner")),
        )
        table(
            name,
            key("hour", sa.Integer()),
            *(key(column, NAME) for column in names),
            key("profile", WORD),
            key("has_context", sa.SmallInteger()),
            key("nli", sa.SmallInteger()),
            *(required(column, sa.BigInteger()) for column in totals),
            *(required(f"{metric}_{n}", sa.Integer()) for metric in METRICS for n in range(20)),
            *indexes,
            rowid=False,
        )

    table(
        "audit_log",
        key("sequence", SEQUENCE),
        *(required(name, WORD) for name in ("prev_hmac", "key_id", "event_id", "event_type")),
        required("timestamp", MOMENT),
        *(Column(name, NAME) for name in ("org_id", "model_id", "provider")),
        Column("hour", sa.Integer),
        Column("profile", WORD),
        Column("has_context", sa.SmallInteger),
        Column("nli", sa.SmallInteger),
        Column("skipped", WORD),
        *(Column(name, sa.Integer) for name in (*METRICS, "lowest")),
        Column("request_id", NAME),
        required("extra_metadata", JSON_TEXT),
        required("hmac", WORD),
        index("log_event", "event_id", unique=True),
        index("log_time", "timestamp", "sequence"),
        index("log_org", "org_id", "timestamp"),
        index("log_model", "model_id", "timestamp"),
        index("log_request", "request_id"),
        *(index(f"log_{name}", name, "timestamp") for name in (*METRICS, "lowest")),
    )
    head = table(
        "chain_head",
        key("id", sa.Integer()),
        required("sequence", sa.BigInteger()),
        required("hmac", WORD),
    )
    table("content", key("sequence", SEQUENCE), required("body", JSON_TEXT))
    table("pruned_days", key("hour", sa.Integer()), required("through_sequence", sa.BigInteger()))
    for grain in ("daily", "hourly"):
        rollup(f"{grain}_by_model", "model_id", "provider")
        rollup(f"{grain}_by_org", "org_id")
    rollup(
        "daily", "org_id", "model_id", "provider", indexes=(index("daily_org", "org_id", "hour"),)
    )
    table("settings", key("org_id", NAME), key("name", WORD), required("value", JSON_TEXT))
    table(
        "alerts",
        key("id", WORD),
        required("identity", WORD),
        Column("org_id", NAME),
        required("body", JSON_TEXT),
        required("delivery", WORD),
        required("attempts", sa.Integer()),
        Column("next_attempt", MOMENT),
        index("alerts_identity", "identity", unique=True),
        index("alerts_org", "org_id", "id"),
        index("alerts_due", "next_attempt"),
    )
    table(
        "deliveries",
        key("alert_id", WORD),
        key("attempt", sa.Integer()),
        required("timestamp", MOMENT),
        Column("status_code", sa.Integer),
        Column("error", WORD),
    )
    table(
        "open_alerts",
        key("condition_id", WORD),
        required("period", WORD),
        Column("org_id", NAME),
        required("since", MOMENT),
        required("body", JSON_TEXT),
    )
    table("job_runs", key("name", WORD), required("started", MOMENT), Column("finished", MOMENT))

    # MySQL cannot roll DDL back, so a run that was killed half-way must be repeatable.
    connection = op.get_bind()
    metadata.create_all(connection, checkfirst=True)
    for created in metadata.tables.values():
        for its_index in created.indexes:
            its_index.create(connection, checkfirst=True)
    if connection.execute(head.select()).first() is None:
        connection.execute(head.insert().values(id=1, sequence=0, hmac="0" * 64))
