"""The audit log, and the tables that are checked against it."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table

from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.column_types import (
    JSON_TEXT,
    MOMENT,
    NAME,
    SEQUENCE,
    WORD,
    ExactString,
)

from .base import PREFIX, metadata

#: Scores are stored as whole ten-thousandths, so that sums are exact in any order.
SCALE = 10_000
#: Costs are stored as whole billionths.
COST_SCALE = 10**9
#: In the column `skipped`, for an entry of type `llm.failed`.
FAILED_CALL = "failed"
SET_ID = ExactString(16)

#: Copies of signed values that queries need. `facts.py` works them out.
_FACTS: list[Column[Any]] = [
    Column("hour", sa.Integer),
    Column("profile", WORD),
    Column("has_context", sa.SmallInteger),
    Column("nli", sa.SmallInteger),
    Column("skipped", WORD),
    # `lowest` is the lowest of the scores that were judged.
    *(Column(name, sa.Integer) for name in (*DIMENSIONS, "lowest")),
    Column("request_id", NAME),
    # These two are the JSON of a mapping, or null where it is empty.
    Column("not_judged", NAME),
    Column("checks", JSON_TEXT),
    Column("tags", SET_ID),
    Column("outcome", WORD),
    # 1 if the call is good but for its scores, 0 if it is not, and null if it is not rated.
    Column("clean", sa.SmallInteger),
    Column("latency_ms", sa.Integer),
    *(Column(name, sa.BigInteger) for name in ("input_tokens", "output_tokens", "cost")),
    Column("response_id", NAME),
    # Of a label or of feedback: its reply's event id, its score, and its verdict.
    # Of an erasure: whose text it was.
    Column("about", WORD),
    Column("about_metric", WORD),
    Column("about_good", sa.SmallInteger),
    # The profile's version, for a scored reply since format 3.
    Column("version", NAME),
    # Where the call is not counted under its `model_id`; see `tag_limits.py`.
    Column("reported_model", NAME),
    Column("conversation_id", NAME),
    Column("user_digest", WORD),
    Column("route", NAME),
    Column("last_tool", WORD),
]
FACT_NAMES = tuple(column.name for column in _FACTS)
_IS_VERDICT = sa.text("about IS NOT NULL")


def _by_name(name: str, column: str) -> Index:
    has_one = sa.text(f"{column} IS NOT NULL")
    columns = (column, "org_id", "timestamp")
    return Index(f"{PREFIX}log_{name}", *columns, sqlite_where=has_one, postgresql_where=has_one)


audit_log = Table(
    f"{PREFIX}audit_log",
    metadata,
    Column("sequence", SEQUENCE, primary_key=True, autoincrement=False),
    Column("prev_hmac", WORD, nullable=False),
    Column("key_id", WORD, nullable=False),
    Column("event_id", WORD, nullable=False),
    Column("event_type", WORD, nullable=False),
    Column("timestamp", MOMENT, nullable=False),
    Column("org_id", NAME),
    Column("model_id", NAME),
    Column("provider", NAME),
    *_FACTS,
    Column("extra_metadata", JSON_TEXT, nullable=False),
    Column("hmac", WORD, nullable=False),
    Index(
        f"{PREFIX}log_verdict",
        *("event_type", "about", "about_metric", "about_good", "timestamp", "sequence"),
        sqlite_where=_IS_VERDICT,
        postgresql_where=_IS_VERDICT,
    ),
    Index(f"{PREFIX}log_response", "response_id"),
    Index(f"{PREFIX}log_event", "event_id", unique=True),
    Index(f"{PREFIX}log_time", "timestamp", "sequence"),
    Index(f"{PREFIX}log_org", "org_id", "timestamp"),
    Index(f"{PREFIX}log_model", "model_id", "timestamp"),
    Index(f"{PREFIX}log_request", "request_id"),
    _by_name("conversation", "conversation_id"),
    _by_name("user", "user_digest"),
    *(Index(f"{PREFIX}log_{name}", name, "timestamp") for name in (*DIMENSIONS, "lowest")),
)

#: One row. Every writer updates it first, which lines up writers on all hosts.
chain_head = Table(
    f"{PREFIX}chain_head",
    metadata,
    Column("id", sa.Integer, primary_key=True, autoincrement=False),
    Column("sequence", sa.BigInteger, nullable=False),
    Column("last_hmac", WORD, nullable=False, key="hmac"),
    # The keys that have signed entries, separated by spaces. Health cannot read the whole log.
    Column("key_ids", JSON_TEXT),
)

content = Table(
    f"{PREFIX}content",
    metadata,
    Column("sequence", SEQUENCE, primary_key=True, autoincrement=False),
    Column("body", JSON_TEXT, nullable=False),
)

notes = Table(
    f"{PREFIX}notes",
    metadata,
    Column("sequence", SEQUENCE, primary_key=True, autoincrement=False),
    Column("author", NAME, primary_key=True),
    Column("timestamp", MOMENT, nullable=False),
    Column("body", JSON_TEXT, nullable=False),
)

#: The conversations that a later call may continue; see `turn_ends.py`.
turn_ends = Table(
    f"{PREFIX}turn_ends",
    metadata,
    Column("digest", WORD, primary_key=True),
    Column("hour", sa.Integer, nullable=False),
    Column("waiting", JSON_TEXT, nullable=False),
    sqlite_with_rowid=False,
)

#: The sets of tags to which columns of the type `SET_ID` refer; see `tag_sets.py`.
tag_sets = Table(
    f"{PREFIX}tag_sets",
    metadata,
    Column("id", SET_ID, primary_key=True),
    Column("name", WORD, primary_key=True),
    Column("value", NAME, nullable=False),
)

#: The replies that the review queue has picked; see `label_store.Draw`.
review_draws = Table(
    f"{PREFIX}review_draws",
    metadata,
    Column("id", SEQUENCE, primary_key=True),
    Column("metric", WORD, nullable=False),
    Column("event_id", WORD, nullable=False),
    Column("band", sa.SmallInteger, nullable=False),
    Column("band_size", sa.BigInteger, nullable=False),
    Column("window_start", MOMENT, nullable=False),
    Column("window_end", MOMENT, nullable=False),
    Column("filters", JSON_TEXT, nullable=False),
    Column("was_labelled", sa.SmallInteger, nullable=False),
    Column("reviewer", NAME),
    Column("skipped_by", NAME),
)

pruned_days = Table(
    f"{PREFIX}pruned_days",
    metadata,
    Column("hour", sa.Integer, primary_key=True, autoincrement=False),
    Column("through_sequence", sa.BigInteger, nullable=False),
)

settings = Table(
    f"{PREFIX}settings",
    metadata,
    Column("org_id", NAME, primary_key=True),
    Column("name", WORD, primary_key=True),
    Column("value", JSON_TEXT, nullable=False),
)
