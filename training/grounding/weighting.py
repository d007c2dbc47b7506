"""What each statement weighs in the fit."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .agents import AGENTS
from .measuring import Example
from .rows import Row

# Each set is weighted as if this share of its replies were bad. So the trees gain nothing by
# learning which set a reply is from, and a score means the same on all traffic.
BAD_SHARE = 0.33
BAD_SHARES = {"ragtruth": 0.55, "edits": 0.4, "cases": 0.4, **dict.fromkeys(AGENTS, 0.44)}
# The faults that users most expect to be caught.
KIND_WEIGHTS = {"changed number": 3.0, "added": 1.5}
# Our own examples were written to be far harder than traffic is. So one counts for less if its
# label goes against what the detectors show. Each pair is for the first round and the second.
OWN_WEIGHTS = {
    # What the detectors show, and whether the statement is bad.
    ("fault", True): (0.25, 5.0),
    ("fault", False): (0.08, 0.05),
    ("new words", True): (0.3, 1.3),
    ("new words", False): (0.15, 1.3),
    ("only new words", True): (0.4, 5.0),
    ("only new words", False): (0.15, 0.7),
    ("nothing", True): (0.08, 0.05),
    ("nothing", False): (0.2, 3.0),
}
_FAULT, _NEW_WORDS, _MOSTLY = 0.4, 0.8, 0.5


def weights_of(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """For the two rounds of boosting. Of an edited reply only the new part counts."""
    totals: Counter[tuple[str, bool]] = Counter()
    for each in examples:
        row = each.row
        is_paraphrase = row.focus and not row.is_bad
        totals[row.set, row.is_bad] += _weight(row) / (len(each.spans) if is_paraphrase else 1)
    weights = []
    for each in examples:
        row = each.row
        bad_share = BAD_SHARES.get(row.set.partition("/")[0], BAD_SHARE)
        share = bad_share if row.is_bad else 1 - bad_share
        whole = totals[row.set, True] + totals[row.set, False]
        weight = _weight(row) * share * whole / (totals[row.set, row.is_bad] or 1)
        is_new = each.overlaps([row.focus]) if row.focus else np.ones(len(each.spans), bool)
        weights.append(is_new[:, None] * weight * _by_round(each))
    first, second = np.concatenate(weights).T
    return first, second


def _weight(row: Row) -> float:
    return row.weight * KIND_WEIGHTS.get(row.kind, 1)


def _by_round(example: Example) -> np.ndarray:
    row, column = example.row, example.table.column
    if not row.set.startswith(("cases/", "edits")):
        return np.ones((len(example.spans), 2))
    faults = column("strongest")
    if row.is_bad:
        faults = np.max([faults, column("tool_failed"), column("tool_not_called")], axis=0)
    shown = np.where(column("distance") > _NEW_WORDS, "new words", "nothing")
    is_all_new = (column("distance") > 2 * _NEW_WORDS) & (column("novel_share") > _MOSTLY)
    shown = np.where(is_all_new, "only new words", shown)
    shown = np.where(faults > _FAULT, "fault", shown)
    return np.array([OWN_WEIGHTS[each, row.is_bad] for each in shown])
