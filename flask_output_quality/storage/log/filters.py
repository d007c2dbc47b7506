"""Which entries a report is about: a window of time, and filters."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text
from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.storage.schema import SCALE, audit_log

from . import tag_sets

#: Stands for the value of a tag that a call does not have.
NO_VALUE = "(none)"
#: Stands for the models, or the values of a tag, that are past a limit.
OTHER_VALUE = "(other)"


class Method(NamedTuple):
    """How a call was scored. Totals are always kept apart by this."""

    profile: str
    has_context: int
    nli: int
    #: As in the log's column.
    not_judged: str | None
    version: str | None = None


@dataclass(frozen=True)
class Window:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    def on_log(self) -> sa.ColumnElement[bool]:
        timestamp = audit_log.c.timestamp
        return (timestamp >= to_text(self.start)) & (timestamp < to_text(self.end))


@dataclass(frozen=True)
class Filters:
    """None lets every value through."""

    org_id: str | None = None
    model_id: str | None = None
    provider: str | None = None
    profile: str | None = None
    has_context: bool | None = None
    nli: bool | None = None
    #: Keys and values, all of which a call must have.
    tags: tuple[tuple[str, str], ...] | None = None
    #: Any of several, in place of `org_id`.
    org_ids: tuple[str, ...] | None = None

    @property
    def orgs(self) -> tuple[str, ...] | None:
        return self.org_ids if self.org_id is None else (self.org_id,)

    def for_orgs(self, orgs: tuple[str, ...] | None) -> "Filters":
        if orgs and len(orgs) == 1:
            return replace(self, org_id=orgs[0], org_ids=None)
        return replace(self, org_id=None, org_ids=orgs)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_json(cls, text: str) -> "Filters":
        given = json.loads(text)
        tags, org_ids = given["tags"] and tuple(map(tuple, given["tags"])), given.get("org_ids")
        return cls(**given | {"tags": tags, "org_ids": org_ids and tuple(org_ids)})

    def takes_in(self, other: "Filters") -> bool:
        """Whether every call that passes the other filters passes these."""
        if self.orgs and not (other.orgs and set(other.orgs) <= set(self.orgs)):
            return False
        mine, theirs = self.for_orgs(None).given(), other.given()
        tags_agree = set(mine.pop("tags", ())) <= set(theirs.pop("tags", ()))
        return tags_agree and mine.items() <= theirs.items()

    def on(self, log: sa.Table) -> list[sa.ColumnElement[bool]]:
        """The entries that the rollups count under these names."""
        conditions = replace(self, model_id=None).on_names(log)
        if self.model_id is not None:
            is_its_own = (log.c.model_id == self.model_id) & log.c.reported_model.is_(None)
            is_other = sa.func.coalesce(log.c.reported_model, log.c.model_id) == OTHER_VALUE
            conditions.append(is_other if self.model_id == OTHER_VALUE else is_its_own)
        return conditions + [
            log.c[name] == (int(value) if isinstance(value, bool) else value)
            for name, value in self.given().items()
            if name in Method._fields
        ]

    def on_entries(self) -> list[sa.ColumnElement[bool]]:
        """As `on`, but also the entries that had these names and count under `OTHER_VALUE`."""
        is_named = self.model_id not in (None, OTHER_VALUE)
        conditions = replace(self, model_id=None if is_named else self.model_id, tags=None).on(
            audit_log
        )
        if is_named:
            conditions.append(audit_log.c.model_id == self.model_id)
        for key, value in self.tags or ():
            had_it = _mentions(audit_log.c.extra_metadata, canonical_json({key: value})[1:-1])
            is_other = _has_tag(audit_log, key, OTHER_VALUE)
            conditions.append(_has_tag(audit_log, key, value) | (is_other & had_it))
        return conditions

    def on_names(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        """All but the scoring method, which a rollup has in its cells and not in columns."""
        names = {name: value for name, value in self.given().items() if name not in Method._fields}
        conditions = [_has_tag(table, key, value) for key, value in names.pop("tags", ())]
        if "org_ids" in names:
            conditions.append(table.c.org_id.in_(names.pop("org_ids")))
        return conditions + [table.c[name] == value for name, value in names.items()]

    def takes_method(self, method: Method) -> bool:
        return (
            self.profile in (None, method.profile)
            and self.has_context in (None, method.has_context)
            and self.nli in (None, method.nli)
        )


def _has_tag(table: sa.Table, key: str, value: str) -> sa.ColumnElement[bool]:
    if value == NO_VALUE:
        return ~tag_sets.has(table.c.tags, key)
    return tag_sets.has(table.c.tags, key, value)


def stored_limit(threshold: float) -> int:
    """The lowest stored score that is not under the threshold."""
    return math.ceil(round(threshold * SCALE, 6))


def is_judged(metric: str) -> sa.ColumnElement[bool]:
    return audit_log.c[metric].is_not(None) & ~_mentions(audit_log.c.not_judged, f'"{metric}":')


def has_failed(check: str) -> sa.ColumnElement[bool]:
    return _mentions(audit_log.c.checks, f'"{check}":false')


def _mentions(column: sa.ColumnElement[str], piece_of_json: str) -> sa.ColumnElement[bool]:
    """Not by LIKE, which ignores case on some databases."""
    return column.is_not(None) & (sa.func.replace(column, piece_of_json, "") != column)


def is_flagged(thresholds: Mapping[str, float]) -> sa.ColumnElement[bool]:
    """Whether any judged score of an entry is under its threshold."""
    limits = {metric: stored_limit(threshold) for metric, threshold in thresholds.items()}
    under = [(audit_log.c[metric] < limit) & is_judged(metric) for metric, limit in limits.items()]
    # The first half follows from the second, and has an index.
    return (audit_log.c.lowest < max(limits.values())) & sa.or_(*under)


@dataclass(frozen=True)
class Thresholds:
    """Of some scores: the usual ones, and those of organisations that have their own."""

    usual: Mapping[str, float]
    by_org: Mapping[str, Mapping[str, float]]

    def of(self, org_id: str) -> Mapping[str, float]:
        return self.by_org.get(org_id, self.usual)

    def flags(self) -> sa.ColumnElement[bool]:
        alike: dict[tuple[tuple[str, float], ...], list[str]] = {}
        for org_id, thresholds in self.by_org.items():
            alike.setdefault(tuple(thresholds.items()), []).append(org_id)
        if not alike:
            return is_flagged(self.usual)
        own = [(audit_log.c.org_id.in_(orgs), is_flagged(dict(its))) for its, orgs in alike.items()]
        highest = max(max(its.values()) for its in (self.usual, *self.by_org.values()))
        is_low = audit_log.c.lowest < stored_limit(highest)
        return is_low & sa.case(*own, else_=is_flagged(self.usual))
