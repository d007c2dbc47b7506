"""Notes to whom the review queue dealt each reply, and whether they skipped it.

MySQL cannot roll DDL back, so each step can be repeated.
"""

import sqlalchemy as sa
from alembic import op

from flask_output_quality.storage.column_types import NAME

revision = "0005"
down_revision = "0004"

DRAWS = "output_quality_review_draws"


def upgrade() -> None:
    present = {column["name"] for column in sa.inspect(op.get_bind()).get_columns(DRAWS)}
    for name in ("reviewer", "skipped_by"):
        if name not in present:
            op.add_column(DRAWS, sa.Column(name, NAME))
