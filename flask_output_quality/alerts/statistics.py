"""How far calls are on the bad side of a level, and whether chance explains that."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flask_output_quality.storage.stores.incident_store import Group

from .cube import Array, Cube
from .rules import BASELINE_DAYS, Rule

#: Replies that all scored alike have no spread of their own.
_LEAST_VARIANCE = 1e-4
#: A past with no bad reply may have lacked one by chance, so its level is never taken as sure.
_UNSEEN = 1


class Stats(NamedTuple):
    """Over some calls, each of which is held to a level: a limit, or what is usual for its like."""

    size: Array
    #: Of how much worse than its level each call is, and of the squares of that.
    excess: Array
    squares: Array
    #: Of the levels, of the variances at those levels, and of what the levels' own errors add.
    level: Array
    variance: Array
    level_error: Array

    def mean(self, total: Array) -> Array:
        return np.asarray(total / np.maximum(self.size, 1))

    @property
    def spread(self) -> Array:
        """Rare bad replies skew a score, and only these calls' own variance knows of them."""
        own = self.mean(self.squares) - self.mean(self.excess) ** 2
        return np.asarray(np.maximum(np.maximum(own, self.mean(self.variance)), _LEAST_VARIANCE))

    def z(self, share_of_error: Array | float = 1) -> Array:
        """The excess, in standard errors."""
        error = np.maximum(self.size, 1) * self.spread + share_of_error * self.level_error
        return np.asarray(self.excess / np.sqrt(error))


def _terms(counts: Array, rule: Rule, level: Array, variance: Array, error: Array) -> Array:
    size, total, squares = counts
    squares = squares - 2 * level * total + size * level**2
    excess = rule.sign * (total - size * level)
    return np.array([size, excess, squares, size * level, size * variance, size * error])


def against_limit(cube: Cube, rule: Rule, limit_of: Callable[[Group | None], float]) -> Array:
    """The terms of `Stats` for each row. `limit_of` takes the row's organisation, if it has one."""
    orgs = (next((group for group in cell if group.by == "org"), None) for cell in cube.cells)
    level = np.array([limit_of(org) for org in orgs], float)[cube.cell]
    variance = level * (1 - level) * (rule.sign > 0)
    return _terms(cube.counts(rule), rule, level, variance, 0 * level)


def against_past(cube: Cube, rule: Rule, hour: int, visible: Array, min_count: int) -> Array:
    """The terms of `Stats` for each row, against the visible calls of the weeks before this hour.

    Like is compared with like, so another mix of models, tags or scoring methods is no fall. A
    cell with too short a past, such as that of a new prompt, is held to its model's past.
    """
    counts, first = cube.counts(rule), cube.bin_at(hour)
    is_past = visible & (cube.bin < first) & (cube.bin >= cube.bin_at(hour - 24 * BASELINE_DAYS))
    is_present = visible & (cube.bin >= first)
    method = cube.method if rule.sign < 0 else _version_in_use(cube, counts[0])
    level, variance, error = np.zeros((3, len(method)))
    left = np.ones(len(method), bool)
    for names in (cube.cell, cube.model):
        like = names * (method.max(initial=0) + 1) + method
        size, total, squares = (np.bincount(like, each * is_past)[like] for each in counts)
        these = left & (size >= min_count)
        present = np.bincount(like, counts[0] * (these & is_present))[like]
        level[these] = total[these] / size[these]
        variance[these] = squares[these] / size[these] - level[these] ** 2
        error[these] = (variance[these] + _UNSEEN / size[these]) * present[these] / size[these]
        left &= ~these
    return _terms(counts * ~left, rule, level, variance, error)


def _version_in_use(cube: Cube, size: Array) -> Array:
    """A refused call may not be scored at all, so its own method is no guide."""
    use = np.zeros((len(cube.edges), cube.version.max(initial=0) + 1))
    np.add.at(use, (cube.bin, cube.version), size)
    return np.asarray(use.argmax(axis=1)[cube.bin])


def running(values: Array) -> Array:
    """Sums along the last axis up to each edge, so that any window's is a difference."""
    return np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(axis=-1)], axis=-1)


def onset(harm: Array) -> int:
    """The place from which the harm up to the end is greatest; of equals, the latest."""
    return len(harm) - 1 - int(np.round(harm[::-1].cumsum(), 9).argmax())
