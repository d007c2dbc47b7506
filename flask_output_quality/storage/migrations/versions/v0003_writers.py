"""Makes running writers of earlier versions wait, and notes the log's keys and failed jobs.

MySQL cannot roll DDL back, so each step can be repeated after a run that was killed half-way.
"""

import sqlalchemy as sa
from alembic import op

from flask_output_quality.storage.column_types import JSON_TEXT

revision = "0003"
down_revision = "0002"

HEAD = "output_quality_chain_head"


def upgrade() -> None:
    # They look at the revision only after an error. Without one, they would take whatever the
    # new tables refuse for a bad entry, and sign it into the chain as lost.
    if "hmac" in _columns(HEAD):
        op.execute(f"ALTER TABLE {HEAD} RENAME COLUMN hmac TO last_hmac")
    for table, name in ((HEAD, "key_ids"), ("output_quality_job_runs", "error")):
        if name not in _columns(table):
            op.add_column(table, sa.Column(name, JSON_TEXT))
    in_use = op.get_bind().scalars(sa.text("SELECT DISTINCT key_id FROM output_quality_audit_log"))
    key_ids = " ".join(sorted(map(str, in_use)))
    op.execute(sa.text(f"UPDATE {HEAD} SET key_ids = :key_ids").bindparams(key_ids=key_ids))


def _columns(table: str) -> set[str]:
    return {column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)}
