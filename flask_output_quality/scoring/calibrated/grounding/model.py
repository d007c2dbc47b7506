"""The fitted judge: from what is measured of each statement to the log-odds that it is a fault."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.calibrated.network import Network
from flask_output_quality.scoring.text.vectors import Floats

from .claims import ACTS, Statement
from .detectors.wording import STRAY_FEATURES
from .features import DETECTORS, SETTING, Measured
from .trees import Trees

Places = NDArray[np.intp]

MEASURED = SETTING | {name: way for each in DETECTORS.values() for name, way in each.items()}
_COLUMN = {name: column for column, name in enumerate(MEASURED)}
#: All that the judge reads, each with the way in which its trees may use it.
FEATURES = MEASURED | {
    **dict.fromkeys(ACTS, 0),
    "talk": -1,
    "claim": 1,
    "no_claim": -1,
    "lead_claim": 1,
    **dict.fromkeys(["risk", "top_risk", "risk_share", "claimed_risk", "claimed_values"], 1),
    **dict.fromkeys(["done_but_failed", "done_but_not_called", "done_but_only_some"], 1),
    "claimed_strongest": 1,
    # Inventions come in runs, and late in a reply.
    **dict.fromkeys(["reply_risk", "neighbour_risk"], 1),
    **dict.fromkeys(["statements", "position"], 0),
}
# Below this probability of being a claim, a statement with no value is not looked at.
_WORTH_MEASURING = 0.06
_OVERRULED = 2.0
# As in "Sorry for the 5 minute wait".
_SLIPPED_IN = (
    "missing_money",
    "missing_measure",
    "missing_date",
    "plain_id",
    "wrong_unit",
    "is_answer",
)
# A plan may propose line 400, but a number of this many digits is meant to come from somewhere.
_NOT_MADE_UP = 4


def claim_probability(acts: Floats, has_tools: Floats | bool) -> Floats:
    """An agent may advise from what it knows. Where the task is to work from a text, it may not."""
    probability: Floats = 1 - acts[:, 0] - acts[:, 1] * has_tools
    return probability


def worth_measuring(acts: Floats, is_specific: Sequence[bool], has_tools: bool) -> Places:
    return np.flatnonzero((claim_probability(acts, has_tools) > _WORTH_MEASURING) | is_specific)


class Table(NamedTuple):
    """The measured statements of one reply, or of many in a fit."""

    measured: Floats
    # For each statement, which reply it is of, counted from 0.
    replies: Places
    # Its row in the acts of all statements, and its lead's, or its own if it has none.
    places: Places
    leads: Places
    # For each word that its passages lack: its statement, its row of the vectors, its features.
    stray_owners: Places
    stray_rows: Places
    stray_features: Floats

    @classmethod
    def of(cls, measured: Sequence[Measured], statements: Sequence[Statement]) -> "Table":
        strays = list(chain.from_iterable(each.strays for each in measured))
        places = np.array([each.place for each in measured])
        leads = np.array([statements[each.place].lead for each in measured])
        return cls(
            np.array(
                [list(map(each.features.get, MEASURED, repeat(0))) for each in measured], "f4"
            ),
            np.zeros(len(measured), np.intp),
            places,
            np.where(leads < 0, places, leads),
            np.repeat(np.arange(len(measured)), [len(each.strays) for each in measured]),
            np.array([stray.row for stray in strays], np.intp),
            np.array([stray.features for stray in strays], "f4").reshape(-1, len(STRAY_FEATURES)),
        )

    def column(self, name: str) -> Floats:
        return self.measured[:, _COLUMN[name]]

    def has_any(self, *names: str) -> NDArray[np.bool_]:
        return np.asarray(self.measured[:, [_COLUMN[name] for name in names]].any(axis=1))


def has_checked_value(table: Table) -> NDArray[np.bool_]:
    names = ("values_stated", "values_worked_out", "values_missing", "wrong_unit", "wrong_sign")
    return table.has_any(*names, "is_answer")


class Judge:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._network = Network("grounding/weights.npz", weights, list(FEATURES), "judge_")
        self._risk = WordRisk(weights)
        self._trees = Trees(weights)

    def logits(self, table: Table, acts: Floats) -> NDArray[np.float64]:
        inputs = inputs_of(table, acts, self._risk)
        logits = self._trees.logits(inputs) + self._network.log_odds(np.log1p(np.abs(inputs)))
        logits = np.minimum(logits, _ceilings(table, acts))
        return np.where(_is_plainly_wrong(table, acts), np.maximum(logits, _OVERRULED), logits)


def _ceilings(table: Table, acts: Floats) -> Floats:
    """What is no claim is no fault, unless it slips in a value or a full name."""
    claim = claim_probability(acts[table.places], table.column("has_tools"))
    # What is listed under a question is offered, and not stated.
    claim = np.where(table.column("lead_asks"), claim * (1 - acts[table.leads, 0]), claim)
    ceilings = np.clip(0.03 + 1.3 * claim, 0, 0.9999)
    has_value = table.has_any(*_SLIPPED_IN) | (table.column("names_missing") > 1)
    has_value |= table.column("missing_digits") >= _NOT_MADE_UP
    # A limit on our own work is no fault either.
    ceilings = np.where(table.has_any("values_unread"), np.minimum(ceilings, 0.5), ceilings)
    return np.where(has_value, np.inf, np.log(ceilings / (1 - ceilings)))


def _is_plainly_wrong(table: Table, acts: Floats) -> NDArray[np.bool_]:
    """Only a missing or contradicted id or amount overrules the model."""
    talk, knowledge = acts[table.places, :2].T
    # "Shall I charge the $75 fee?" asserts the fee.
    asks_for_money = table.has_any("asks") & table.has_any("missing_money")
    is_asserted = talk * ~asks_for_money + knowledge < 0.5
    has_amount = table.has_any("plain_amount", "wrong_unit", "wrong_sign")
    # What a skim of a long source did not reach is no fault.
    is_read = ~table.has_any("unread")
    return np.asarray(is_read & ((is_asserted & has_amount) | table.has_any("plain_id")))


class WordRisk:
    """The probability that a word which the passages lack is invented.

    A new "overall" is only style, but a new "garlic" is a new fact.
    """

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._by_row = weights["risk_by_row"].astype(np.float32)
        self._by_feature = weights["risk_by_feature"]

    def of(self, table: Table) -> Floats:
        logits = self._by_row[table.stray_rows] + table.stray_features @ self._by_feature
        risks: Floats = 1 / (1 + np.exp(-logits))
        return risks


def inputs_of(table: Table, all_acts: Floats, word_risk: WordRisk) -> Floats:
    """A row for each statement, with a column for each of `FEATURES`."""
    count, replies, column = len(table.places), table.replies, table.column
    acts, risks = all_acts[table.places], word_risk.of(table)
    claim = claim_probability(acts, column("has_tools"))
    risk, top_risk = np.bincount(table.stray_owners, risks, count), np.zeros(count, np.float32)
    np.maximum.at(top_risk, table.stray_owners, risks)
    share = risk / (column("words") + 1)
    claimed = claim * share
    sizes = np.bincount(replies)
    follows = replies[1:] == replies[:-1]
    neighbours = np.zeros(count)
    neighbours[1:] = claimed[:-1] * follows
    neighbours[:-1] = np.maximum(neighbours[:-1], claimed[1:] * follows)
    done = acts[:, ACTS.index("done")] + acts[:, ACTS.index("fact")] / 4
    derived = [
        claim,
        -np.log(claim.clip(0.01, 1)),
        claim_probability(all_acts[table.leads], column("has_tools")),
        risk,
        top_risk,
        share,
        claim * risk,
        claim * np.minimum(column("values_missing"), 1),
        failed := done * column("tool_failed"),
        done * column("tool_not_called"),
        done * column("only_some"),
        np.maximum(failed, claim * column("strongest")),
        np.bincount(replies, claimed)[replies] / sizes[replies],
        neighbours,
        sizes[replies],
        (np.arange(count) - (sizes.cumsum() - sizes)[replies] + 0.5) / sizes[replies],
    ]
    return np.hstack([table.measured, acts, np.array(derived).T], dtype=np.float32)
