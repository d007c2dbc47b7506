"""Fits the judge to claims, where some labels are known only for the whole reply."""

from typing import NamedTuple

import lightgbm
import numpy as np
from scipy.special import expit

from flask_output_quality.scoring.calibrated.grounding.model import FEATURES
from flask_output_quality.scoring.calibrated.network import Network

from .network import fit_network

DEPTH = 5
BIAS = -2.5
ROUNDS, ROUNDS_FOR_SMALL = 190, 130
# A source of up to this many passages is small.
SMALL = 12
_SOURCE_SIZE = list(FEATURES).index("source_size")
SETTINGS = {
    "learning_rate": 0.12,
    "max_depth": DEPTH,
    "num_leaves": 24,
    "min_data_in_leaf": 20,
    "lambda_l2": 15,
    "feature_fraction": 0.3,
    "max_bin": 63,
    "monotone_constraints": list(FEATURES.values()),
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "seed": 0,
    "verbose": -1,
}
FOR_SMALL = {"max_depth": DEPTH - 1, "learning_rate": 0.24, "lambda_l2": 3, "min_data_in_leaf": 8}


class Claims(NamedTuple):
    """One entry for each claim."""

    inputs: np.ndarray
    reply: np.ndarray
    is_bad_reply: np.ndarray
    label: np.ndarray  # NaN where only the reply is labelled
    weight: np.ndarray
    # Its weight in the round for small sources.
    weight_if_small: np.ndarray


def fit_judge(claims: Claims) -> dict[str, np.ndarray]:
    """First on all claims, and then once more on those with a small source.

    There a claim's passage cannot be mistaken, so what a detector finds is nearly always a fault.
    Our own examples teach that, and in one round they would teach it of all traffic.
    """
    first = _boost(claims, np.full(len(claims.reply), BIAS), ROUNDS, SETTINGS)
    network = fit_network(
        np.log1p(np.abs(claims.inputs)), claims.reply, claims.label, claims.weight, BIAS
    )
    # Each of the two gives half of the answer.
    network = {
        f"judge_{name}": each / (2 if "out" in name else 1) for name, each in network.items()
    }
    network["judge_features"] = np.array(list(FEATURES))
    is_small = claims.inputs[:, _SOURCE_SIZE] <= SMALL
    small = Claims(*[column[is_small] for column in claims._replace(weight=claims.weight_if_small)])
    by_network = Network("", network, list(FEATURES), "judge_").log_odds(
        np.log1p(np.abs(small.inputs))
    )
    offset = (BIAS + first.predict(small.inputs)) / 2 + by_network
    second = _boost(small, offset, ROUNDS_FOR_SMALL, SETTINGS | FOR_SMALL)
    gate = {"split_feature": _SOURCE_SIZE, "threshold": SMALL, "right_child": {"leaf_value": 0}}
    trees = _export([*_trees_of(first), *[gate | {"left_child": t} for t in _trees_of(second)]])
    trees["leaves"][0] += BIAS
    trees["leaves"][: first.num_trees()] /= 2
    return trees | network


def _boost(claims: Claims, offset: np.ndarray, rounds: int, settings: dict) -> lightgbm.Booster:
    def objective(logits: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        chance = expit(logits + offset)
        # A bad reply has at least one bad claim: share the blame by the present estimates.
        hazard = np.bincount(claims.reply, np.logaddexp(0, logits + offset))[claims.reply]
        blame = claims.is_bad_reply * chance / (1e-9 - np.expm1(-hazard))
        target = np.where(np.isnan(claims.label), blame, claims.label)
        return claims.weight * (chance - target), claims.weight * chance * (1 - chance)

    data = lightgbm.Dataset(claims.inputs)
    return lightgbm.train(settings | {"objective": objective}, data, rounds)


def _trees_of(booster: lightgbm.Booster) -> list[dict]:
    return [info["tree_structure"] for info in booster.dump_model()["tree_info"]]


def _export(trees: list[dict]) -> dict[str, np.ndarray]:
    """Complete binary trees, in the layout that `Trees` reads."""
    inner = 2**DEPTH - 1
    columns = np.zeros((len(trees), inner), np.uint8)
    thresholds = np.full((len(trees), inner), np.inf, np.float32)
    leaves = np.zeros((len(trees), inner + 1), np.float32)

    def place(tree: int, node: dict, at: int) -> None:
        if at >= inner:
            leaves[tree, at - inner] = node["leaf_value"]
        elif "leaf_value" in node:
            place(tree, node, 2 * at + 1)  # nothing is above an infinite threshold
        else:
            columns[tree, at], thresholds[tree, at] = node["split_feature"], node["threshold"]
            place(tree, node["left_child"], 2 * at + 1)
            place(tree, node["right_child"], 2 * at + 2)

    for tree, root in enumerate(trees):
        place(tree, root, 0)
    return {"columns": columns, "thresholds": thresholds, "leaves": leaves}
