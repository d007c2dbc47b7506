"""The tables of totals, from which reports are read."""

from itertools import pairwise
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Index, Table

from flask_output_quality.storage.column_types import BYTES, JSON_TEXT, NAME, WORD

from .base import PREFIX, metadata
from .log import SET_ID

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
