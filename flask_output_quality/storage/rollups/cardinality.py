"""Keeps very many model names or tag values, such as users' ids, from blowing up the rollups.

Each organisation has limits of its own for each UTC day, so none can use up another's. A call
that is past one keeps its names in the log, and is counted under `OTHER_VALUE`.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

import sqlalchemy as sa

from flask_output_quality._util.times import to_hour
from flask_output_quality.audit.entry import Draft
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log import tag_sets
from flask_output_quality.storage.log.filters import OTHER_VALUE, Filters, Window
from flask_output_quality.storage.schema import rollups

from .aggregation import id_of

#: Of models, and of the values of one tag.
MAX_NAMES = 100
MAX_COMBINATIONS = 500

_MODELS, _COMBINATIONS = ("models",), ("combinations",)
#: For `_MODELS`, for `_COMBINATIONS` and for ("tag", key), those that are in use.
_InUse = defaultdict[tuple[str, ...], set[str | None]]
_row = rollups.c
_EXISTING = sa.select(_row.id).where(_row.id.in_(sa.bindparam("ids", expanding=True)))


class NameLimits:
    """For one transaction that holds the chain's head."""

    def __init__(self, connection: sa.Connection, calls: Iterable[Draft]) -> None:
        self._connection = connection
        self._days: dict[tuple[str | None, int], _Day] = {}
        self._new_tags: list[dict[str, str]] = []
        # Nearly every call has the names of an earlier one, which this one query shows.
        ids = list(set(map(_daily_row, calls)))
        self._existing = set(connection.scalars(_EXISTING, {"ids": ids})) if ids else set()

    def admit(self, call: Draft) -> dict[str, object]:
        """What the call's `quality` must say of the names under which it is counted."""
        if _daily_row(call) in self._existing:
            return {}
        key = (call.org_id, _day_of(call))
        day = self._days.get(key) or self._days.setdefault(key, _Day(self._connection, *key))
        changes: dict[str, object] = {}
        if not day.admits(_MODELS, call.model_id, MAX_NAMES):
            changes["reported_model"] = OTHER_VALUE
        if tags := _tags_of(call):
            changes["reported_tags"] = tags = day.admitted_tags(tags)
            self._new_tags.append(tags)
        return changes

    def store_new_sets(self) -> None:
        tag_sets.store(self._connection, self._new_tags)


class _Day:
    def __init__(self, connection: sa.Connection, org_id: str | None, day: int) -> None:
        self._connection, self._org_id, self._day = connection, org_id, day
        self._today = self._in_use(day)

    def admits(self, kind: tuple[str, ...], name: str | None, limit: int) -> bool:
        """Yesterday's names have room of their own, so a flood of new ones displaces none."""
        taken = self._today[kind]
        if len(taken) < limit or (len(taken) < 2 * limit and name in self._yesterday[kind]):
            taken.add(name)
        return name in taken

    def admitted_tags(self, tags: dict[str, str]) -> dict[str, str]:
        tags = {
            key: value if self.admits(("tag", key), value, MAX_NAMES) else OTHER_VALUE
            for key, value in tags.items()
        }
        has_room = self.admits(_COMBINATIONS, tag_sets.id_of(tags), MAX_COMBINATIONS)
        return tags if has_room else dict.fromkeys(tags, OTHER_VALUE)

    @cached_property
    def _yesterday(self) -> _InUse:
        return self._in_use(self._day - 24)

    def _in_use(self, day: int) -> _InUse:
        its_rows = (_row.org_id == self._org_id, _row.rollup == "daily", _row.hour == day)
        in_use: _InUse = defaultdict(set)
        models = sa.select(_row.model_id).where(*its_rows).distinct()
        in_use[_MODELS] = set(self._connection.scalars(models))
        sets = tag_sets.read(self._connection, sa.select(_row.tags).where(*its_rows))
        for its_id, tags in sets.items():
            in_use[_COMBINATIONS].add(its_id)
            for key, value in tags.items():
                in_use["tag", key].add(value)
        return in_use


def _tags_of(call: Draft) -> dict[str, str]:
    tags: dict[str, str] = call.extra_metadata["quality"].get("reported_tags", {})
    return tags


def _day_of(call: Draft) -> int:
    return to_hour(datetime.fromisoformat(call.timestamp)) // 24 * 24


def _daily_row(call: Draft) -> str:
    tags = tag_sets.id_of(_tags_of(call)) or tag_sets.EMPTY
    return id_of(("daily", _day_of(call), call.org_id, call.model_id, call.provider, tags))


def may_be_counted_as_other(database: Database, window: Window, filters: Filters) -> bool:
    """Whether some calls that had the names in these filters may be counted under none of them."""
    if not (filters.model_id or filters.tags):
        return False
    is_other = [tag_sets.has(_row.tags, key, OTHER_VALUE) for key, _ in filters.tags or ()]
    query = sa.select(_row.id).where(
        _row.rollup == ("daily" if filters.orgs else "daily_by_tags"),
        _row.hour.between(to_hour(window.start) - 23, to_hour(window.end)),
        sa.or_(_row.model_id == OTHER_VALUE, *is_other),
        *Filters().for_orgs(filters.orgs).on_names(rollups),
    )
    with database.read() as connection:
        return connection.scalar(query.limit(1)) is not None
