"""Our tables, on metadata of our own, so that the host's models and session never see them."""

from itertools import pairwise
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Index, Integer, Table

from flask_output_quality.scoring.dimensions import DIMENSIONS

from .column_types import BYTES, JSON_TEXT, MOMENT, NAME, SEQUENCE, WORD, ExactString

PREFIX = "output_quality_"
VERSION_TABLE = f"{PREFIX}alembic_version"

metadata = sa.MetaData()


#: Scores are stored as whole ten-thousandths, so that sums are exact in any order.
SCALE = 10_000
#: Costs are stored as whole billionths.
COST_SCALE = 10**9
#: In the column `skipped`, for an entry of type `llm.failed`.
FAILED_CALL = "failed"
SET_ID = ExactString(16)

#: Copies of signed values that queries need. `derived_columns.py` works them out.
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
    # Where the call is not counted under its `model_id`; see `cardinality.py`.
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

#: The conversations that a later call may continue; see `conversation_links.py`.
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


#: What a report can be grouped by. A rollup keeps apart the values of some of these.
NAMES = ("org_id", "model_id", "provider", "tags")
#: A row's totals are spread over these columns, so that a report reads only those that it shows.
PARTS = ("scores", "squares", "high_bins", "calls")
HOURS_IN_A_WEEK = 168


class Rollup(NamedTuple):
    """Totals for each stretch of so many hours since 1970, and each value of these names."""

    name: str
    hours: int
    names: tuple[str, ...]


def _by(subject: str, *names: str) -> tuple[Rollup, ...]:
    lengths = {"hourly": 1, "six_hourly": 6, "daily": 24, "weekly": HOURS_IN_A_WEEK}
    return tuple(Rollup(f"{how}_by_{subject}", hours, names) for how, hours in lengths.items())


#: The finest rollup of a family comes first. A report reads the first family that has its names.
FAMILIES = (
    _by("model", "model_id", "provider"),
    _by("org", "org_id"),
    _by("tags", "model_id", "provider", "tags"),
    (Rollup("daily", 24, NAMES),),
)
ROLLUPS = tuple(rollup for family in FAMILIES for rollup in family)
#: These follow from the entries, and a prune signs them.
SEALED = tuple(rollup for rollup in ROLLUPS if rollup.hours in (1, 24))
#: The others only save time. Each follows from the next finer one of its family.
SOURCES = {
    rollup: finer
    for family in FAMILIES
    for finer, rollup in pairwise(family)
    if rollup not in SEALED
}

#: The rows of all rollups. A name that the row's rollup does not have is empty.
rollups = Table(
    f"{PREFIX}rollups",
    metadata,
    # A digest of the next six columns, by which the writer finds many rows at once.
    Column("id", WORD, primary_key=True),
    Column("rollup", WORD, nullable=False),
    Column("hour", sa.Integer, nullable=False),
    *(Column(name, SET_ID if name == "tags" else NAME, nullable=False) for name in NAMES),
    # `cells.py` has their format.
    *(Column(part, BYTES, nullable=False) for part in PARTS),
    Index(f"{PREFIX}rollups_time", "rollup", "hour", "model_id"),
    Index(f"{PREFIX}rollups_org", "org_id", "rollup", "hour"),
)

#: The texts for which the numbers in the cells stand.
terms = Table(
    f"{PREFIX}rollup_terms",
    metadata,
    Column("number", sa.Integer, primary_key=True, autoincrement=False),
    Column("term", JSON_TEXT, nullable=False),
)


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


job_runs = Table(
    f"{PREFIX}job_runs",
    metadata,
    Column("name", WORD, primary_key=True),
    Column("started", MOMENT, nullable=False),
    Column("finished", MOMENT),
    # Why the last run failed, if it did.
    Column("error", JSON_TEXT),
)


judge_calls = Table(
    f"{PREFIX}judge_calls",
    metadata,
    Column("day", MOMENT, primary_key=True),
    Column("calls", Integer, nullable=False),
)
