"""Adds the scorer's version to the log, and whether a call's model was past the limit of names.

Both stay null for older entries, whose totals were not kept apart by them. MySQL cannot roll DDL
back, so each step can be repeated.
"""

import sqlalchemy as sa
from alembic import op

from flask_output_quality.storage.column_types import NAME

revision = "0004"
down_revision = "0003"

LOG = "output_quality_audit_log"


def upgrade() -> None:
    present = {column["name"] for column in sa.inspect(op.get_bind()).get_columns(LOG)}
    for name in ("version", "reported_model"):
        if name not in present:
            op.add_column(LOG, sa.Column(name, NAME))
