"""Adds up the cells of many rows at once.

Functions import this module when they need it, which keeps numpy out of most `flask` commands.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sized
from itertools import chain, pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from flask_output_quality.storage.log.filters import Method
from flask_output_quality.storage.schema import PARTS

from .cells import CELL, TermIds
from .counters import part_of

# The same bytes as `CELL`.
_CELLS = np.dtype([("name", "<u2"), ("method", "<u2"), ("amount", "<i8")])
#: Few enough that their table stays in the processor's cache.
_TARGETS_AT_ONCE = 64
_MOST_WAITING_BYTES = 16 * 2**20

Target = TypeVar("Target", bound=Hashable)


class Sums(Generic[Target]):
    """Adds up runs of cells, apart for each target."""

    def __init__(self) -> None:
        self._runs: dict[Target, list[tuple[bytes, int]]] = defaultdict(list)
        self._waiting_bytes = 0

    def add(self, target: Target, cells: bytes, sign: int = 1) -> None:
        if odd_bytes := len(cells) % CELL.size:  # damage, which must not stop the writer
            cells = cells[:-odd_bytes]
        self._runs[target].append((cells, sign))
        self._waiting_bytes += len(cells)
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            for targets, owners, sums in self._added_up():
                for its_target, run in zip(targets, _runs_of(targets, owners, sums), strict=True):
                    self._runs[its_target] = [(run, 1)]
            self._waiting_bytes = 0

    def packed(self, terms: TermIds) -> Iterator[tuple[Target, tuple[bytes, ...]]]:
        """A run of cells for each of `PARTS`."""
        part_by_number = np.zeros(2**16, np.int8)
        part_by_number[list(terms.texts)] = [PARTS.index(part_of(t)) for t in terms.texts.values()]
        for targets, owners, cells in self._added_up():
            its_parts = part_by_number[cells["name"]]
            chosen = (np.flatnonzero(its_parts == part) for part in range(len(PARTS)))
            runs = [_runs_of(targets, owners[these], cells.take(these)) for these in chosen]
            yield from zip(targets, zip(*runs, strict=True), strict=True)

    def unpacked(self, terms: TermIds) -> Iterator[tuple[Target, Method, defaultdict[str, int]]]:
        for targets, owners, cells in self._added_up():
            names = list(map(terms.texts.__getitem__, cells["name"].tolist()))
            amounts, methods = cells["amount"].tolist(), cells["method"]
            is_first = np.diff(owners, prepend=-1) | np.diff(methods, prepend=-1)
            for start, end in pairwise([*np.flatnonzero(is_first).tolist(), len(cells)]):
                values = defaultdict(int, zip(names[start:end], amounts[start:end], strict=True))
                yield targets[owners[start]], terms.method(methods[start]), values

    def _added_up(self) -> Iterator[tuple[list[Target], Any, Any]]:
        """Some targets, and their sums that are not 0: as cells, and whose each cell is."""
        everyone = list(self._runs)
        for first in range(0, len(everyone), _TARGETS_AT_ONCE):
            targets = everyone[first : first + _TARGETS_AT_ONCE]
            yield targets, *_add_up([self._runs[target] for target in targets])


def _add_up(runs_by_owner: list[list[tuple[bytes, int]]]) -> tuple[Any, Any]:
    """In a table with a place for each owner, method and name. The result is in that order."""
    runs, signs = zip(*chain.from_iterable(runs_by_owner), strict=True)
    cells = np.frombuffer(b"".join(runs), _CELLS)
    lengths = np.fromiter(map(len, runs), np.int64) // CELL.size
    owners = np.repeat(np.arange(len(runs_by_owner)), list(map(len, runs_by_owner)))
    methods, method_places = _distinct(cells["method"])
    names, name_places = _distinct(cells["name"])

    places = (owners.repeat(lengths) * len(methods) + method_places) * len(names) + name_places
    table = np.zeros((len(runs_by_owner), len(methods), len(names)), np.int64)
    np.add.at(table.reshape(-1), places, np.repeat(signs, lengths) * cells["amount"])

    owners, method_places, name_places = filled = table.nonzero()
    sums = np.empty(len(owners), _CELLS)
    sums["name"], sums["method"] = names[name_places], methods[method_places]
    sums["amount"] = table[filled]
    return owners, sums


def _runs_of(targets: Sized, owners: Any, cells: Any) -> list[bytes]:
    ends = np.bincount(owners, minlength=len(targets)).cumsum() * CELL.size
    whole = cells.tobytes()
    return [whole[start:end] for start, end in pairwise([0, *ends.tolist()])]


def _distinct(numbers: Any) -> tuple[Any, Any]:
    """As `np.unique` with `return_inverse`, which is slower since it sorts."""
    numbers = numbers.astype(np.intp)
    is_there = np.bincount(numbers) > 0
    return np.flatnonzero(is_there), (is_there.cumsum() - 1)[numbers]
