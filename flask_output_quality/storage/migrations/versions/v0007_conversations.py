"""Adds conversations, users, routes and tools to the log, and the tables of notes and turn ends.

Older entries have none of them. MySQL cannot roll DDL back, so each step can be repeated.
"""

import sqlalchemy as sa
from alembic import op

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, NAME, SEQUENCE, WORD

revision = "0007"
down_revision = "0006"

PREFIX = "output_quality_"
LOG = f"{PREFIX}audit_log"
COLUMNS = {"conversation_id": NAME, "user_digest": WORD, "route": NAME, "last_tool": WORD}


def upgrade() -> None:
    inspector = sa.inspect(op.get_bind())
    columns = {column["name"] for column in inspector.get_columns(LOG)}
    indexes = {index["name"] for index in inspector.get_indexes(LOG)}
    for name, kind in COLUMNS.items():
        if name not in columns:
            op.add_column(LOG, sa.Column(name, kind))
    for name, column in (("conversation", "conversation_id"), ("user", "user_digest")):
        if f"{PREFIX}log_{name}" not in indexes:
            has_one = sa.text(f"{column} IS NOT NULL")
            op.create_index(
                f"{PREFIX}log_{name}",
                LOG,
                [column, "org_id", "timestamp"],
                sqlite_where=has_one,
                postgresql_where=has_one,
            )
    if not inspector.has_table(f"{PREFIX}notes"):
        op.create_table(
            f"{PREFIX}notes",
            sa.Column("sequence", SEQUENCE, primary_key=True, autoincrement=False),
            sa.Column("author", NAME, primary_key=True),
            sa.Column("timestamp", MOMENT, nullable=False),
            sa.Column("body", JSON_TEXT, nullable=False),
        )
    if not inspector.has_table(f"{PREFIX}turn_ends"):
        op.create_table(
            f"{PREFIX}turn_ends",
            sa.Column("digest", WORD, primary_key=True),
            sa.Column("hour", sa.Integer, nullable=False),
            sa.Column("waiting", JSON_TEXT, nullable=False),
            sqlite_with_rowid=False,
        )
