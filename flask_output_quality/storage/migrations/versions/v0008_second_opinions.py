"""Counts each day's calls to the judge."""

import sqlalchemy as sa
from alembic import op

from flask_output_quality.storage.column_types import MOMENT

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    sa.Table(
        "output_quality_judge_calls",
        sa.MetaData(),
        sa.Column("day", MOMENT, primary_key=True),
        sa.Column("calls", sa.Integer, nullable=False),
    ).create(op.get_bind(), checkfirst=True)
