"""Totals by names, scoring method and time, as arrays."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.reports.summary import GROUP_COLUMNS, TAG_PREFIX, Summary
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.log.filters import OTHER_VALUE
from flask_output_quality.storage.rollups.counters import (
    CHECK_FAILED,
    CHECKED,
    FAILED_VALUE,
    OUTCOME_VALUES,
    SKIP_VALUES,
)
from flask_output_quality.storage.rollups.tallies import Tally
from flask_output_quality.storage.schema import SCALE
from flask_output_quality.storage.stores.incident_store import Group

from . import rules
from .rules import ALL_TRAFFIC, Rule

Array = NDArray[Any]
#: What `tally_by` gives.
Totals = tuple[list[Tally], Mapping[str | None, Mapping[str, str]]]

_FAILURES_TO_SCORE = [f"skipped_{reason}" for reason in Summary().failures_to_score()]
_GROUPINGS = {column: by for by, column in GROUP_COLUMNS.items()}


@dataclass
class Cube:
    """A cell is the calls that share all their names. A row is one cell, method and bin of time."""

    #: The hours at which the bins begin, and at which the last one ends.
    edges: Array
    #: The groups that each cell belongs to.
    cells: Sequence[Sequence[Group]]
    #: These four have a number for each row.
    cell: Array
    method: Array
    version: Array
    bin: Array
    #: For each figure, three such arrays: how many calls count, their sum, and their squares' sum.
    measures: dict[Rule, Array]

    @classmethod
    def of(cls, pieces: Iterable[Totals], edges: Sequence[int]) -> "Cube":
        numbers: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in range(3)]
        cells, methods, versions = numbers
        keys, parts = [], []
        for tallies, names in pieces:
            cell = {key: cells[_groups(its_names)] for key, its_names in names.items()}
            for t in tallies:
                version = (t.profile, t.version)
                method = methods[*version, t.has_context, t.nli, *t.not_judged.items()]
                keys.append((cell[t.group], method, versions[version], t.hour or edges[0]))
            parts.append((len(tallies), _measures(tallies)))
        measures = {
            rule: np.hstack([part.get(rule, np.zeros((3, size))) for size, part in parts])
            for rule in {rule: None for _, part in parts for rule in part}
        }
        columns = np.array(keys, int).reshape(-1, 4).T
        bins = np.searchsorted(edges, columns[3], "right") - 1
        return cls(np.array(edges), list(cells), columns[0], columns[1], columns[2], bins, measures)

    @cached_property
    def groups(self) -> dict[Group, int]:
        """Each with its number."""
        found = sorted({group for cell in self.cells for group in cell})
        return {group: number for number, group in enumerate([ALL_TRAFFIC, *found])}

    @cached_property
    def members(self) -> Array:
        """For each way of grouping and each row, its group's number, or one past the last."""
        ways = list(dict.fromkeys(group.by for group in self.groups))
        table = np.full((len(ways), len(self.cells)), len(self.groups))
        table[0] = 0
        for number, cell in enumerate(self.cells):
            for group in cell:
                table[ways.index(group.by), number] = self.groups[group]
        return table[:, self.cell]

    @cached_property
    def model(self) -> Array:
        """A number for each row's model."""
        models = [dict(cell).get("model", "") for cell in self.cells]
        return np.unique(models, return_inverse=True)[1][self.cell]

    def counts(self, rule: Rule) -> Array:
        return self.measures.get(rule.measure, np.zeros((3, len(self.cell))))

    def rows_of(self, group: Group) -> Array:
        return np.asarray((self.members == self.groups.get(group, -1)).any(axis=0))

    def bin_at(self, hour: int) -> int:
        return max(0, int(np.searchsorted(self.edges, hour, "right")) - 1)

    def bins_between(self, start: int, end: int) -> Array:
        """Those that have any part of these hours."""
        return np.asarray((self.edges[1:] > start) & (self.edges[:-1] < end))

    def rows_between(self, start: int, end: int) -> Array:
        return np.asarray(self.bins_between(start, end)[self.bin])

    def by_group(self, values: Array, rows: Array) -> Array:
        """Adds up these rows of each of the arrays, for each group and bin."""
        shape = (len(self.groups) + 1, len(self.edges) - 1)
        places = (self.members[:, rows] * shape[1] + self.bin[rows]).ravel()
        repeated = np.tile(values[:, rows], len(self.members))
        sums = [np.bincount(places, each, shape[0] * shape[1]) for each in repeated]
        return np.array(sums, float).reshape(-1, *shape)[:, :-1]

    def by_bin(self, values: Array, rows: Array) -> Array:
        sums = [np.bincount(self.bin[rows], each, len(self.edges) - 1) for each in values[:, rows]]
        return np.array(sums, float)


def _groups(names: Mapping[str, str]) -> tuple[Group, ...]:
    """The values of a tag that are past its limit are no group."""
    groups = (Group(_GROUPINGS.get(name, name), value) for name, value in sorted(names.items()))
    return tuple(g for g in groups if g.value != OTHER_VALUE or TAG_PREFIX not in str(g.by))


def _measures(tallies: Sequence[Tally]) -> dict[Rule, Array]:
    """A score that was not judged counts toward none of them."""
    values = [tally.values for tally in tallies]
    present = set().union(*values)

    def total(*names: str) -> Array:
        columns = ([row.get(name, 0) for row in values] for name in present.intersection(names))
        return sum((np.array(column, float) for column in columns), np.zeros(len(values)))

    def share(part: Array, whole: Array) -> Array:
        return np.array([np.maximum(part, whole), part, part])

    scored, known = total("scored"), total(*OUTCOME_VALUES.values())
    unscored, calls = total(*_FAILURES_TO_SCORE), total("scored", FAILED_VALUE, *SKIP_VALUES)
    # Most refusals show only in their words, so they are a share of the replies that were read.
    read = np.minimum(known, scored + total("skipped_no_text"))
    measures = {
        rules.NO_TRAFFIC: share(calls, calls),
        rules.OUTAGE: share(total(OUTCOME_VALUES["failed"]), known),
        Rule(rules.REFUSED_SHARE_EXCEEDED, "refused"): share(
            total(OUTCOME_VALUES["refused"]), read
        ),
        Rule(rules.SKIP_SHARE_EXCEEDED, "skipped"): share(unscored, scored + unscored),
    }
    for metric in DIMENSIONS:
        judged = np.array([metric not in tally.not_judged for tally in tallies])
        sums = [scored, total(f"sum_{metric}") / SCALE, total(f"squares_{metric}") / SCALE**2]
        measures[Rule(rules.THRESHOLD_BREACHED, metric)] = np.array(sums) * judged
        low = share(total(f"below_{metric}"), scored)
        measures[Rule(rules.BAD_SHARE_EXCEEDED, metric)] = low * judged
    for check in sorted(name.removeprefix(CHECKED) for name in present if name.startswith(CHECKED)):
        failures = share(total(CHECK_FAILED + check), total(CHECKED + check))
        measures[Rule(rules.CHECK_SHARE_EXCEEDED, check)] = failures
    return measures
