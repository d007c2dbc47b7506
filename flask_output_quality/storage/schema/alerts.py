"""The tables of incidents, of the alerts that tell of them, and of their deliveries."""

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, NAME, SEQUENCE, WORD

from .base import PREFIX, metadata

#: The alert history, and every receiver's queue.
alerts = Table(
    f"{PREFIX}alerts",
    metadata,
    Column("id", WORD, primary_key=True),
    Column("identity", WORD, nullable=False),
    Column("org_id", NAME),
    Column("body", JSON_TEXT, nullable=False),
    Column("delivery", WORD, nullable=False),
    Column("attempts", sa.Integer, nullable=False),
    Column("next_attempt", MOMENT),
    Column("topic", WORD),
    Column("date", WORD),
    # Null for the receiver of OUTPUT_QUALITY_WEBHOOK_URL.
    Column("receiver", WORD),
    Index(f"{PREFIX}alerts_identity", "identity", unique=True),
    Index(f"{PREFIX}alerts_org", "org_id", "id"),
    Index(f"{PREFIX}alerts_due", "next_attempt"),
    Index(f"{PREFIX}alerts_topic", "topic", "delivery", "id"),
)

deliveries = Table(
    f"{PREFIX}deliveries",
    metadata,
    Column("alert_id", WORD, primary_key=True),
    Column("attempt", sa.Integer, primary_key=True, autoincrement=False),
    Column("timestamp", MOMENT, nullable=False),
    Column("status_code", sa.Integer),
    Column("error", WORD),
)

incidents = Table(
    f"{PREFIX}incidents",
    metadata,
    Column("id", WORD, primary_key=True),
    Column("until", MOMENT),
    Column("body", JSON_TEXT, nullable=False),
    # These two are apart from the body, since an evaluation does not write them.
    Column("acknowledged", JSON_TEXT, nullable=False),
    Column("is_settled", sa.SmallInteger, nullable=False),
    Index(f"{PREFIX}incidents_until", "until"),
)

#: One row, for the last evaluation: when it was, and how far the log then reached.
evaluations = Table(
    f"{PREFIX}evaluations",
    metadata,
    Column("number", SEQUENCE, primary_key=True, autoincrement=False),
    Column("timestamp", MOMENT, nullable=False),
    Column("sequence", SEQUENCE, nullable=False),
    Column("was_full", sa.SmallInteger, nullable=False),
)

mutes = Table(
    f"{PREFIX}alert_mutes",
    metadata,
    Column("subject", WORD, primary_key=True),
    Column("muted_until", MOMENT, nullable=False),
    Column("muted_by", NAME, nullable=False),
)

#: Receivers that asked us to wait or, with no `resume_at`, to stop. Known by their URL's digest.
webhook_pauses = Table(
    f"{PREFIX}webhook_pauses",
    metadata,
    Column("receiver", WORD, primary_key=True),
    Column("resume_at", MOMENT),
)
