"""Evaluates boosted trees, stored as complete binary trees, with NumPy alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 512


class Trees:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        count, self._inner = weights["columns"].shape
        self._columns = weights["columns"].astype(np.intp).ravel()
        self._thresholds = weights["thresholds"].ravel()
        self._leaves = weights["leaves"].astype(np.float64)
        self._trees = np.arange(count)

    def logits(self, table: NDArray[np.float32]) -> NDArray[np.float64]:
        blocks = [table[start : start + _BLOCK] for start in range(0, len(table), _BLOCK)]
        return np.concatenate(list(map(self._logits, blocks)))

    def _logits(self, table: NDArray[np.float32]) -> NDArray[np.float64]:
        row_starts = np.arange(len(table))[:, None] * table.shape[1]
        nodes = np.zeros((len(table), len(self._trees)), np.intp)
        for _ in range(self._inner.bit_length()):
            at = nodes + self._trees * self._inner
            values = table.take(row_starts + self._columns.take(at))
            nodes = 2 * nodes + 1 + (values > self._thresholds.take(at))
        logits: NDArray[np.float64] = self._leaves[self._trees, nodes - self._inner].sum(axis=1)
        return logits
