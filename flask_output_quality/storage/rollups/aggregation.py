"""Adds calls up into the rows of the rollups."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from flask_output_quality.audit.entry import UNKNOWN, canonical_json
from flask_output_quality.storage.connections.database import Database, insert_rows
from flask_output_quality.storage.connections.servers import IN_BINARY
from flask_output_quality.storage.log import tag_sets
from flask_output_quality.storage.log.filters import Method
from flask_output_quality.storage.schema import PARTS, ROLLUPS, Rollup, rollups

from .cells import PART_COLUMNS, TermIds
from .counters import Values, count_call

#: An hour, and then a value for each of `NAMES`.
Place = tuple[Any, ...]

_IDS_AT_ONCE = 900
_STORED = (
    sa.select(rollups.c.id, *PART_COLUMNS.values())
    .where(rollups.c.id.in_(sa.bindparam("ids", expanding=True)))
    .execution_options(**IN_BINARY)
)


class Totals:
    """Calls added up by the hour and by all names, from which every rollup's rows follow."""

    def __init__(self) -> None:
        self._values: dict[tuple[Place, Method], Values] = defaultdict(lambda: defaultdict(int))

    def __iter__(self) -> Iterator[tuple[Place, Method, Values]]:
        return ((place, method, values) for (place, method), values in self._values.items())

    def add(
        self, org_id: str | None, model_id: str | None, provider: str | None, facts: Any
    ) -> None:
        if facts.hour is None:
            return
        model_id = facts.reported_model or model_id
        place = (facts.hour, org_id, model_id, provider, facts.tags or tag_sets.EMPTY)
        method = Method(
            facts.profile, facts.has_context, facts.nli, facts.not_judged, facts.version
        )
        count_call(self._values[place, method], facts)

    def add_to_database(self, connection: sa.Connection) -> None:
        """The caller holds the chain's head, so no other writer comes between read and write."""
        if not self._values:
            return
        from .sums import Sums

        terms, sums = TermIds(connection), Sums[str]()
        rows: dict[str, tuple[Any, ...]] = {}
        for place, method, values in self:
            cells, its_rows = terms.pack(method, values), _rows_that_count(place)
            rows |= its_rows
            for row_id in its_rows:
                sums.add(row_id, cells)
        for stored in _stored(connection, list(rows)):
            sums.add(stored[0], b"".join(stored[1:]))
        whole_rows = [(row_id, *rows[row_id], *parts) for row_id, parts in sums.packed(terms)]
        insert_rows(connection, rollups, whole_rows, overwrite=PARTS)


def names_an_organisation(database: Database) -> bool:
    """Whether any call had one, also on a day that has been pruned."""
    org_id = rollups.c.org_id
    # Each of the two is one look into an index.
    ends = [sa.select(end(org_id)).where(org_id > "") for end in (sa.func.min, sa.func.max)]
    with database.read() as connection:
        return any(connection.scalar(end) not in (None, UNKNOWN) for end in ends)


def place_in(rollup: Rollup, place: Place) -> Place:
    """Of the row that counts the calls of this place."""
    hour, org_id, model_id, provider, tags = place
    return (
        hour - hour % rollup.hours,
        org_id if "org_id" in rollup.names else "",
        model_id if "model_id" in rollup.names else "",
        provider if "provider" in rollup.names else "",
        tags if "tags" in rollup.names else "",
    )


@lru_cache(4096)
def _rows_that_count(place: Place) -> dict[str, tuple[Any, ...]]:
    """By id, the rollup and the place of each."""
    rows = [(rollup.name, *place_in(rollup, place)) for rollup in ROLLUPS]
    return {id_of(row): row for row in rows}


@lru_cache(8192)
def id_of(row: tuple[Any, ...]) -> str:
    return hashlib.sha256(canonical_json(row).encode()).hexdigest()[:32]


def _stored(connection: sa.Connection, ids: list[str]) -> Iterator[sa.Row[Any]]:
    for first in range(0, len(ids), _IDS_AT_ONCE):
        yield from connection.execute(_STORED, {"ids": ids[first : first + _IDS_AT_ONCE]}).all()
