"""The sets of tags that calls have. Each is stored once, and known by its digest.

A column that holds such an id lets a rollup be keyed by names that no table could foresee.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

import sqlalchemy as sa

from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.storage.schema import rollups, tag_sets

Pairs = Mapping[str, str]
#: In a rollup's key, which cannot be null, the id of no tags.
EMPTY = ""


def id_of(pairs: Pairs) -> str | None:
    return _digest(tuple(sorted(pairs.items()))) if pairs else None


@lru_cache(4096)
def _digest(items: tuple[tuple[str, str], ...]) -> str:
    return hashlib.sha256(canonical_json(items).encode()).hexdigest()[:16]


def store(connection: sa.Connection, mappings: Iterable[Pairs]) -> None:
    """The caller holds the chain's head, so nobody else is storing any."""
    new = {id_of(pairs): pairs for pairs in mappings if pairs}
    if not new:
        return
    known = set(connection.scalars(sa.select(tag_sets.c.id).where(tag_sets.c.id.in_(new))))
    rows = [
        {"id": its_id, "name": name, "value": value}
        for its_id, pairs in new.items()
        if its_id not in known
        for name, value in pairs.items()
    ]
    if rows:
        connection.execute(tag_sets.insert(), rows)


def read(
    connection: sa.Connection, ids: Iterable[str] | sa.Select[str] | None = None
) -> defaultdict[str, dict[str, str]]:
    """Those with these ids, or all."""
    query = tag_sets.select() if ids is None else tag_sets.select().where(tag_sets.c.id.in_(ids))
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for its_id, name, value in connection.execute(query):
        found[its_id][name] = value
    return found


def are_sound(connection: sa.Connection) -> bool:
    """Whether each is what its id says, and none that the rollups refer to has gone."""
    stored, used = read(connection), connection.scalars(sa.select(rollups.c.tags).distinct())
    is_missing = set(used) - {EMPTY, *stored}
    return not is_missing and all(id_of(pairs) == its_id for its_id, pairs in stored.items())


def has(
    column: sa.ColumnElement[str], name: str, value: str | None = None
) -> sa.ColumnElement[bool]:
    """Whether the set in this column has that key, and that value if one is given."""
    ids = sa.select(tag_sets.c.id).where(tag_sets.c.name == name)
    if value is not None:
        ids = ids.where(tag_sets.c.value == value)
    return column.is_not(None) & column.in_(ids)
