"""How many second opinions all hosts together have asked for on each UTC day."""

from sqlalchemy import Column, Integer, Table

from flask_output_quality.storage.column_types import MOMENT

from .base import PREFIX, metadata

judge_calls = Table(
    f"{PREFIX}judge_calls",
    metadata,
    Column("day", MOMENT, primary_key=True),
    Column("calls", Integer, nullable=False),
)
