"""Fits the weights that judge wording outside English.

    python -m training.grounding.letters DATA_FOLDER

No labelled set in another language may be fitted on, so English prose is read as if it were
foreign. It takes about half a minute, and prints figures that are cross-validated by source.
"""

import argparse
import json
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from flask_output_quality.scoring.calibrated.grounding import GroundingModel, other_languages
from flask_output_quality.scoring.calibrated.grounding.examination import last_question
from flask_output_quality.scoring.calibrated.grounding.other_languages.letters import (
    FEATURES,
    WEIGHTS_FILE,
    measure_letters,
)
from flask_output_quality.scoring.calibrated.grounding.verdicts import Doubt, weigh
from flask_output_quality.scoring.text.identify import ENGLISH
from training.scoring_fit.corpus import FOLDS, fold_of, grounded_rows_to_fit_on
from training.service.regression import LabelledReply, fit_claim_weights

from .data import sample_of

# SummEdits changes a word or two, which letters cannot see.
SET_WEIGHTS = {"ragtruth": 1.0, "mtrag": 2.0, "begin": 0.35}
# Its high rate of fault says nothing about real replies, so it gets an offset of its own.
OFFSET_SETS = ("begin",)
# Few sentences of these long answers are faulty. Left at that rate, even a sentence with nothing
# of the context in it would hardly be flagged. This is added to the log-odds.
LEAN_TO_DOUBT = 0.85


def read_as_foreign(row: dict, model: GroundingModel) -> tuple[list, LabelledReply]:
    sample = sample_of(row)
    doubts = [doubt for doubt in model.check(sample).doubts if not doubt.implied]
    assertions = [doubt.comparison for doubt in doubts]
    features = measure_letters(assertions, last_question(sample.question), ENGLISH)
    marked = None
    if "spans" in row:
        marked = [any(a < d.span[1] and d.span[0] < b for a, b in row["spans"]) for d in doubts]
    offsets = {name: row["set"] == name for name in OFFSET_SETS}
    claims = [own | offsets for own in features]
    return assertions, LabelledReply(claims, marked, bool(row["label"]), SET_WEIGHTS[row["set"]])


def fit(replies: list[LabelledReply]) -> dict[str, float]:
    weights = fit_claim_weights(replies, [*FEATURES, *OFFSET_SETS], either_way=["always"])
    weights["always"] += LEAN_TO_DOUBT
    return {name: round(weights[name], 4) for name in FEATURES}


def score(assertions: list, reply: LabelledReply, weights: dict[str, float]) -> float:
    """By letters alone, without what the exact checks have found."""
    logits = [sum(weights[name] * claim[name] for name in FEATURES) for claim in reply.claims]
    return weigh(list(map(Doubt, assertions, logits))).hallucination.score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    rows = grounded_rows_to_fit_on(parser.parse_args().data)
    rows = [row for row in rows if row["set"] in SET_WEIGHTS and row.get("task") != "Data2txt"]
    model = GroundingModel()
    assertions, replies = zip(*[read_as_foreign(row, model) for row in rows], strict=True)

    folds = [fold_of(row["group"]) for row in rows]
    without = [
        fit([reply for reply, own in zip(replies, folds, strict=True) if own != fold])
        for fold in range(FOLDS)
    ]
    scores = np.array(list(map(score, assertions, replies, [without[fold] for fold in folds])))
    bad = np.array([reply.is_bad for reply in replies])
    for name in SET_WEIGHTS:
        part = np.array([row["set"] == name for row in rows])
        print(
            f"{name}: AUROC {roc_auc_score(bad[part], -scores[part]):.3f},"
            f" caught {(scores[part & bad] < 0.3).mean():.1%},"
            f" false alarms {(scores[part & ~bad] < 0.3).mean():.1%}"
        )
    text = json.dumps(fit(list(replies)), indent=1)
    Path(str(files(other_languages) / WEIGHTS_FILE)).write_text(text + "\n")


if __name__ == "__main__":
    main()
