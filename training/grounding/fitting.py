"""Fits grounding on all the examples but those left out, and scores these with the result."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from flask_output_quality.scoring.calibrated.grounding.claims import ACTS, ClaimModel
from flask_output_quality.scoring.calibrated.grounding.model import (
    FEATURES,
    Judge,
    Table,
    WordRisk,
    claim_probability,
    has_checked_value,
    inputs_of,
    worth_measuring,
)
from flask_output_quality.scoring.calibrated.grounding.verdicts import (
    FLAGGED,
    NO_CLAIM,
    probability_of_no_fault,
)
from flask_output_quality.scoring.text.vectors import word_vectors

from .acts import fit_acts, sayings_of
from .boosting import Claims, fit_judge
from .measuring import Example
from .rows import FOLDS
from .weighting import weights_of

Weights = dict[str, np.ndarray]


class Outcome(NamedTuple):
    score: float
    # Why it is not judged, if it is not.
    reason: str | None = None
    # Of each statement, with -inf for one that is not looked at.
    logits: np.ndarray | None = None


class Fitter:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._sayings = sayings_of(examples)
        self.examples = [each for each in examples if each.row.sample.response and each.table]
        self._all = _joined([each.table for each in self.examples])
        self._reply = self._all.replies
        self._folds = np.array([each.row.fold for each in self.examples])
        self.claim_weights = cache(self._fit_claim_model)
        self._acts = cache(self._acts_of_fold)

        rows = [each.row for each in self.examples]
        self._is_specific = np.concatenate([each.is_specific for each in self.examples])
        self._label = np.concatenate([_labels(each) for each in self.examples])
        self._weight, self._weight_if_small = weights_of(self.examples)
        self._is_bad = np.array([row.is_bad for row in rows])[self._reply]
        self._invented = np.concatenate([each.invented for each in self.examples]).astype(bool)

    def _fit_claim_model(self, without: frozenset[int]) -> Weights:
        return fit_acts([each for each in self._sayings if each.fold not in without])

    def _acts_of_fold(self, fold: int, without: frozenset[int]) -> np.ndarray:
        cues = [c for each in self.examples if each.row.fold == fold for c in each.cues]
        model = ClaimModel(self.claim_weights(without))
        return np.vstack([model.acts(cues[at : at + 2000]) for at in range(0, len(cues), 2000)])

    def acts(self, left_out: int | None) -> np.ndarray:
        """The trees must see acts as they will be in use: on replies that are new to them."""
        acts = np.zeros((len(self._reply), len(ACTS)), np.float32)
        for fold in range(len(FOLDS)):
            without = frozenset({fold, left_out} - {None})
            acts[self._folds[self._reply] == fold] = self._acts(fold, without)
        return acts

    def fit(self, chosen: np.ndarray, acts: np.ndarray, without: Collection[str] = ()) -> Weights:
        """On the chosen examples, and without the features that are named."""
        table, kept = self._looked_at(acts)
        teaches = chosen[self._reply] & (self._weight > 0)
        weights = self._fit_word_risk(teaches & ~np.isnan(self._label))
        inputs = inputs_of(table, acts, WordRisk(weights))
        inputs[:, [name in without for name in FEATURES]] = 0
        columns = self._reply, self._is_bad, self._label, self._weight, self._weight_if_small
        claims = Claims(inputs[teaches[kept]], *[each[kept & teaches] for each in columns])
        return weights | fit_judge(claims)

    def _fit_word_risk(self, teaches: np.ndarray) -> Weights:
        table, directions = self._all, word_vectors().directions(range(len(word_vectors().weights)))
        used = teaches[table.stray_owners]
        inputs = np.hstack([directions[table.stray_rows[used]], table.stray_features[used]])
        model = LogisticRegression(C=0.1, tol=1e-3, max_iter=200)
        model.fit(inputs, self._invented[used], self._weight[table.stray_owners[used]])
        by_meaning, by_feature = np.split(model.coef_[0].astype(np.float32), [directions.shape[1]])
        by_row = directions @ by_meaning + model.intercept_
        return {"risk_by_row": by_row.astype(np.float16), "risk_by_feature": by_feature}

    def _looked_at(self, acts: np.ndarray) -> tuple[Table, np.ndarray]:
        """Only the statements that serving would measure."""
        whole, kept = self._all, np.zeros(len(acts), bool)
        kept[worth_measuring(acts, self._is_specific, whole.column("has_tools"))] = True
        return _part(whole, kept), kept

    def outcomes(
        self, chosen: np.ndarray, acts: np.ndarray, weights: Weights
    ) -> dict[int, Outcome]:
        """What `GroundingModel` would say of the chosen examples."""
        table, kept = self._looked_at(acts)
        logits = np.full(len(kept), -np.inf)
        wanted = chosen[table.replies]
        logits[np.flatnonzero(kept)[wanted]] = Judge(weights).logits(_part(table, wanted), acts)
        is_claim = claim_probability(acts, self._all.column("has_tools")) >= 0.5
        is_checked = has_checked_value(self._all)
        ends = np.cumsum(np.bincount(self._reply))
        outcomes = {}
        for at in np.flatnonzero(chosen).tolist():
            own = slice(ends[at] - len(self.examples[at].spans), ends[at])
            outcome = Outcome(probability_of_no_fault(logits[own].tolist()), None, logits[own])
            if not is_checked[own].any():
                if is_claim[own].any() and not self.examples[at].same_language:
                    outcome = outcome._replace(score=0.5, reason="language")
                elif not is_claim[own].any() and outcome.score >= FLAGGED:
                    outcome = outcome._replace(score=NO_CLAIM, reason="no_claims")
            outcomes[at] = outcome
        return outcomes

    def left_out(
        self, by: str = "fold", without: Collection[str] = ()
    ) -> tuple[list[Outcome], list[Weights]]:
        """Each example's outcome by a fit that never saw its `fold` or `part`, and those fits."""
        folds = np.array([getattr(each.row, by) for each in self.examples])
        outcomes: dict[int, Outcome] = {}
        fits = []
        for fold in range(len(FOLDS)):
            left_out = fold if by == "fold" else None
            acts = self.acts(left_out)
            weights = self.fit(folds != fold, acts, without)
            outcomes |= self.outcomes(folds == fold, acts, weights)
            fits.append(weights | self.claim_weights(frozenset({left_out} - {None})))
        return [outcomes[at] for at in range(len(folds))], fits


def _joined(tables: Sequence[Table]) -> Table:
    sizes = np.array([len(table.places) for table in tables])
    firsts = sizes.cumsum() - sizes
    shifted = [
        table._replace(
            replies=table.replies + number,
            places=table.places + first,
            leads=table.leads + first,
            stray_owners=table.stray_owners + first,
        )
        for number, (table, first) in enumerate(zip(tables, firsts, strict=True))
    ]
    return Table(*map(np.concatenate, zip(*shifted, strict=True)))


def _part(table: Table, kept: np.ndarray) -> Table:
    strays = kept[table.stray_owners]
    owners = (kept.cumsum() - 1)[table.stray_owners[strays]]
    columns = [column[kept] for column in table[:4]]
    return Table(*columns, owners, table.stray_rows[strays], table.stray_features[strays])


def _labels(example: Example) -> np.ndarray:
    row = example.row
    if row.spans is None and row.is_bad:
        return np.full(len(example.spans), np.nan)
    return example.overlaps(row.spans or ()).astype(float)
