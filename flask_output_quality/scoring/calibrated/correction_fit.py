"""Fits a correction, and tries it on labels that it did not see.

The weights are a ridge fit of each reply's label. They only put replies in a better order: the
intercept is then set, on labels left out, so that about as many faults are caught as before.
"""

import hashlib
import json
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.profile import Correction

from .correction import ALWAYS, MOST_DOUBTS, WORD, features_of, is_protected
from .grounding.verdicts import DECAY, ClaimScore

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

MIN_LABELS, MIN_OF_EACH_KIND = 30, 5
_FOLDS = 5
_STEPS = 60
# How far each kind of weight is expected to go.
_WORD_SPREAD, _FEATURE_SPREAD, _INTERCEPT_SPREAD = 1.5, 0.8, 3.0
_VERDICT_WEIGHT = 0.3
_MOST_WEIGHTS = 1000
_RECALL_GIVEN_UP, _MOST_RECALL_LOST = 0.015, 0.03
# Random labels get this far from chance once in 740 tries, and must then still win.
_LEAST_Z = 3.0
_SHIFTS = np.linspace(-3, 3, 61)
_ABSENT = -30.0


class Example(NamedTuple):
    #: Of all its doubts, the strongest first.
    logits: list[float]
    features: list[dict[str, float]]
    is_protected: bool
    is_bad: bool
    is_by_person: bool
    threshold: float

    @classmethod
    def of(
        cls, claim_scores: Sequence[ClaimScore], is_bad: bool, is_by_person: bool, threshold: float
    ) -> "Example":
        logits = [one.logit for one in claim_scores]
        features = list(map(features_of, claim_scores[:MOST_DOUBTS]))
        return cls(logits, features, is_protected(claim_scores), is_bad, is_by_person, threshold)


class Figures(NamedTuple):
    good: int
    false_alarms: int
    bad: int
    caught: int


class Trial(NamedTuple):
    shipped: Figures
    corrected: Figures
    #: Why it is not to be applied, if it is not.
    refusal: str | None
    weights: dict[str, float]

    def correction(self, base: str) -> Correction:
        digest = hashlib.sha256(json.dumps(self.weights, sort_keys=True).encode()).hexdigest()
        return Correction(digest[:8], base, self.weights)


def trial(examples: Sequence[Example]) -> Trial:
    table = _Table(examples)
    labelled, is_bad = table.is_by_person, table.is_bad
    shipped = table.figures(table.margins(np.zeros(table.logits.shape)))
    if labelled.sum() < MIN_LABELS or min(shipped.good, shipped.bad) < MIN_OF_EACH_KIND:
        why = (
            f"it takes {MIN_LABELS} labels on hallucination, of replies whose text is kept,"
            f" with {MIN_OF_EACH_KIND} good and {MIN_OF_EACH_KIND} bad ones"
        )
        return Trial(shipped, shipped, why, {})
    folds = np.lexsort((is_bad, labelled)).argsort() % _FOLDS
    fit = cache(lambda left_out: table.fit(~np.isin(folds, list(left_out))))

    def weights_without(*left_out: int) -> Floats:
        steps = np.zeros(table.logits.shape)
        for fold in set(range(_FOLDS)).difference(left_out):
            steps[folds == fold] = table.steps(fit(frozenset({fold, *left_out})))[folds == fold]
        weights: Floats = fit(frozenset(left_out)).copy()
        weights[0] += table.best_shift(steps, labelled & ~np.isin(folds, left_out))
        return weights

    margins = np.zeros(len(examples))
    for fold in range(_FOLDS):
        margins[folds == fold] = table.margins(table.steps(weights_without(fold)))[folds == fold]
    corrected = table.figures(margins)
    refusal = _refusal(shipped, corrected, _z_of_order(margins[labelled], is_bad[labelled]))
    pairs = zip(table.names, weights_without().round(3).tolist(), strict=True)
    return Trial(shipped, corrected, refusal, {name: weight for name, weight in pairs if weight})


def _refusal(shipped: Figures, corrected: Figures, z: float) -> str | None:
    lost = shipped.caught - corrected.caught
    if z < _LEAST_Z:
        return "the labels cannot be told from random ones"
    if lost > max(1, _MOST_RECALL_LOST * shipped.bad):
        return "the correction catches fewer faults"
    if shipped.false_alarms - corrected.false_alarms <= max(lost, 2 * lost):
        return "the correction does no better than the shipped judge"
    return None


def _z_of_order(margins: Floats, is_bad: Flags) -> float:
    """Mann and Whitney's statistic: how surely the bad replies are doubted more than the good."""
    signs = np.sign(margins[is_bad, None] - margins[None, ~is_bad])
    return float(signs.sum() / math.sqrt(signs.size * (len(margins) + 1) / 3))


class _Table:
    """A row for each reply and a column for each of its main doubts, with sparse features."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.is_bad = np.array([one.is_bad for one in examples], bool)
        self.is_by_person = np.array([one.is_by_person for one in examples], bool)
        self.logits = np.full((len(examples), MOST_DOUBTS), _ABSENT)
        self._least = np.array([0 if one.is_protected else -np.inf for one in examples])[:, None]
        self._rest = np.zeros(len(examples))
        thresholds = np.clip([one.threshold for one in examples], 1e-4, 1 - 1e-4)
        self._limits = np.log(1 / thresholds - 1)
        numbers, places, columns, values = {ALWAYS: 0}, [], [], list[float]()
        for row, example in enumerate(examples):
            logits = np.array(example.logits)
            self.logits[row, : len(example.features)] = logits[:MOST_DOUBTS]
            weighed = np.logaddexp(0, logits) * DECAY ** np.arange(len(logits))
            self._rest[row] = weighed[MOST_DOUBTS:].sum()
            for place, features in enumerate(example.features, row * MOST_DOUBTS):
                places += [place] * len(features)
                columns += [numbers.setdefault(name, len(numbers)) for name in features]
                values += features.values()
        self.names = list(numbers)
        self._places, self._columns = np.array(places, np.intp), np.array(columns, np.intp)
        self._values = np.array(values)
        pairs = np.unique(self._places // MOST_DOUBTS * len(numbers) + self._columns)
        self._holders, self._held = np.divmod(pairs, len(numbers))

    def steps(self, weights: Floats) -> Floats:
        parts = weights[self._columns] * self._values
        sums = np.bincount(self._places, parts, self.logits.size)
        return sums.astype(float, copy=False).reshape(self.logits.shape)

    def margins(self, steps: Floats) -> Floats:
        """By how much each reply's log-odds of a fault are past its threshold's."""
        margins: Floats = np.log(np.expm1(self._surprise(steps)[0]) + 1e-9) - self._limits
        return margins

    def figures(self, margins: Floats) -> Figures:
        good, bad = self.is_by_person & ~self.is_bad, self.is_by_person & self.is_bad
        counts = (good, good & (margins > 0), bad, bad & (margins > 0))
        return Figures(*(int(flags.sum()) for flags in counts))

    def fit(self, chosen: Flags) -> Floats:
        trust = np.where(self.is_by_person, 1.0, _VERDICT_WEIGHT) * chosen
        # Faults are few, so together they count half as much as the good replies.
        trust[self.is_bad] *= trust[~self.is_bad].sum() / max(1.0, 2 * trust[self.is_bad].sum())
        spreads = np.array([_WORD_SPREAD if n[0] == WORD else _FEATURE_SPREAD for n in self.names])
        spreads[0] = _INTERCEPT_SPREAD
        # A word of a single reply would only be remembered, not learned.
        replies = np.bincount(self._held, chosen[self._holders], len(spreads))
        spreads[replies < 2] = 0
        spreads[np.argsort(-replies, kind="stable")[_MOST_WEIGHTS:]] = 0
        units, momentum, size = np.zeros(len(spreads)), np.zeros(len(spreads)), 1e-9
        for done in range(_STEPS):
            surprise, slopes = self._surprise(self.steps(units * spreads))
            errors = trust * np.where(self.is_bad, -1 / np.expm1(surprise + 0.02), 1.0)
            parts = (errors[:, None] * slopes).ravel()[self._places] * self._values
            gradient = np.bincount(self._columns, parts, len(spreads)) * spreads + units
            momentum += 0.2 * (gradient - momentum)
            size += 0.05 * (gradient @ gradient / np.count_nonzero(spreads) - size)
            units -= 0.075 * (1 - done / _STEPS) * momentum / math.sqrt(size)
        weights: Floats = units * spreads
        return weights

    def best_shift(self, steps: Floats, chosen: Flags) -> float:
        """Of the shifts that still catch as many faults, the one with the fewest errors."""

        def flagged(steps: Floats) -> tuple[float, float]:
            # Softly, or the one reply nearest to the threshold would decide.
            flags = (1 + np.tanh(self.margins(steps))) / 2
            return flags[chosen & self.is_bad].sum(), flags[chosen & ~self.is_bad].sum()

        least = flagged(0 * steps)[0] - _RECALL_GIVEN_UP * (chosen & self.is_bad).sum()
        caught, false_alarms = np.array([flagged(steps + shift) for shift in _SHIFTS]).T
        errors = np.where(caught >= min(least, caught[-1]), false_alarms - caught, np.inf)
        return float(_SHIFTS[errors.argmin()])

    def _surprise(self, steps: Floats) -> tuple[Floats, Floats]:
        """Minus the logarithm of each reply's score, and how each step moves that."""
        logits = self.logits + np.maximum(steps, self._least)
        decays = DECAY ** (-logits).argsort(axis=1).argsort(axis=1)
        slopes = decays * (steps >= self._least) * (1 + np.tanh(logits / 2)) / 2
        return (np.logaddexp(0, logits) * decays).sum(axis=1) + self._rest, slopes
