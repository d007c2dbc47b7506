"""The table of scheduled jobs."""

from sqlalchemy import Column, Table

from flask_output_quality.storage.column_types import JSON_TEXT, MOMENT, WORD

from .base import PREFIX, metadata

job_runs = Table(
    f"{PREFIX}job_runs",
    metadata,
    Column("name", WORD, primary_key=True),
    Column("started", MOMENT, nullable=False),
    Column("finished", MOMENT),
    # Why the last run failed, if it did.
    Column("error", JSON_TEXT),
)
