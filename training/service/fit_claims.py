"""Fits the service's heads for claims, and the second stage of grounding.

    python -m training.service.fit_claims DATA_FOLDER

Run it after `training.grounding`, whose weights for each fold
it reads. It prints figures that are cross-validated by source. The first run spends about 25
minutes of one core on the models, and later ones read only the pairs that have changed.
"""

import argparse
import json
from dataclasses import asdict, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score
from tqdm import tqdm

from flask_output_quality.nli_server import DEFAULT_MODEL, MULTILINGUAL_MODEL
from flask_output_quality.nli_server.engine import entailment_of
from flask_output_quality.nli_server.heads import (
    CLAIM_HEADS,
    CLAIM_LAYER,
    WEIGHTS,
    ClassifierHead,
    sigmoid,
)
from flask_output_quality.scoring.calibrated import grounding
from flask_output_quality.scoring.calibrated.grounding.refinement import (
    FEATURES,
    MULTILINGUAL_ALONE,
    WEIGHTS_FILE,
    features_of,
    revise,
)
from flask_output_quality.scoring.calibrated.grounding.verdicts import Grounding, weigh
from flask_output_quality.scoring.nli_protocol import (
    CLAIMS,
    MULTILINGUAL_CLAIMS,
    NLI,
    Probabilities,
)
from training.grounding import measuring
from training.scoring_fit.corpus import FOLDS

from . import claim_data
from .claim_data import Claim, FirstStage, Reader, Reply, read_reply
from .claim_head import ClaimHeadFit
from .foreign_claims import made_claims, read_as_foreign
from .memo import DEFAULT_CACHE
from .regression import LabelledReply, fit_claim_weights

SET_WEIGHTS = {"ragtruth": 1.0, "mtrag": 1.0, "summedits": 0.5, "begin": 0.3, "made": 1.0}
# These sets' high rates of fault say nothing about real replies, so each gets an offset of its own.
OFFSET_SETS = ("summedits", "begin")
# More of any other feature can only raise the doubt.
EITHER_WAY = ("always", "fields", "fields_first_stage")
# F1 is best where a reply counts as bad from a chance of about 0.36 (half of F1), not of 0.5.
# Adding this to each claim's log-odds moves that point to a score of 0.5.
RECALL_OFFSET = 0.5

Weights = dict[str, float]


def answer_for(claim: Claim, head: ClassifierHead | None) -> Probabilities:
    """What the service would say."""
    answer = asdict(entailment_of(claim.outputs["logits"]))
    if head:
        answer["unsupported"] = sigmoid(head.logits(claim.outputs[CLAIM_LAYER]).max())
    return answer


def fit_weights(replies: list[Reply], heads: dict[int, ClassifierHead | None]) -> Weights:
    labelled = [_labelled(reply, heads[reply.fold]) for reply in replies]
    weights = fit_claim_weights(labelled, [*FEATURES, *OFFSET_SETS], EITHER_WAY)
    weights["always"] += RECALL_OFFSET
    return {name: round(weights[name], 4) for name in FEATURES}


def _labelled(reply: Reply, head: ClassifierHead | None) -> LabelledReply:
    row = reply.row
    offsets = {name: row["set"] == name for name in OFFSET_SETS}
    return LabelledReply(
        [
            features_of(claim.claim_score, answer_for(claim, head)) | offsets
            for claim in reply.asked
        ],
        [claim.marked.any() for claim in reply.asked] if "spans" in row else None,
        bool(row["label"]),
        SET_WEIGHTS[row["set"]] * row.get("weight", 1),
        sum(np.logaddexp(0, claim_score.logit) for claim_score in reply.unasked),
    )


def judge(reply: Reply, head: ClassifierHead | None, weights: Weights) -> Grounding:
    revised = [revise(claim.claim_score, answer_for(claim, head), weights) for claim in reply.asked]
    return weigh([*revised, *reply.unasked])


def fit_task(replies: list[Reply], head_fit: ClaimHeadFit | None) -> Weights:
    """Fits on all the replies, after printing the figures of fits that leave a fold out."""
    judged = {}
    for held_out in (*range(FOLDS), None):
        heads = dict.fromkeys(range(FOLDS))
        if head_fit:
            heads = {
                fold: ClassifierHead(arrays) for fold, arrays in head_fit.fit(held_out).items()
            }
        weights = fit_weights([each for each in replies if each.fold != held_out], heads)
        for at, reply in enumerate(replies):
            if reply.fold == held_out:
                judged[at] = judge(reply, heads[held_out], weights)
    print_figures(replies, [judged[at] for at in range(len(replies))])
    return weights


def print_figures(replies: list[Reply], judged: list[Grounding]) -> None:
    rows = [reply.row for reply in replies]
    parts = {name: [row["set"] == name for row in rows] for name in SET_WEIGHTS}
    for task in ("QA", "Summary", "Data2txt"):
        parts[f"ragtruth {task}"] = [row.get("task") == task for row in rows]
    for name, chosen in parts.items():
        if not any(chosen):
            continue
        bad = np.array([row["label"] for row in rows], bool)[chosen]
        scores = np.array([each.hallucination.score for each in judged])[chosen]
        grounded = np.array([each.groundedness.score for each in judged])[chosen]
        tenth = np.minimum(scores * 10, 9).astype(int)
        calibration_error = np.abs(np.bincount(tenth, 1 - scores - bad)).sum() / len(bad)
        print(
            f"  {name}, {len(bad)} replies: AUROC {roc_auc_score(bad, -scores):.3f}"
            f" (groundedness {roc_auc_score(bad, -grounded):.3f}),"
            f" F1 at 0.5 {f1_score(bad, scores < 0.5):.3f},"
            f" caught {(scores[bad] < 0.3).mean():.1%},"
            f" false alarms {(scores[~bad] < 0.3).mean():.1%},"
            f" calibration error {calibration_error:.3f}"
        )


def fit_english(replies: list[Reply]) -> dict[str, Weights]:
    print("Without the service")
    print_figures(replies, list(map(_first_stage_alone, replies)))
    print("With a service that offers only /nli")
    plain = fit_task(replies, None)
    print("With our service")
    head_fit = ClaimHeadFit(_claims_of(replies))
    np.savez(WEIGHTS / CLAIM_HEADS[DEFAULT_MODEL], **head_fit.fit(None)[None])
    return {NLI.name: plain, CLAIMS.name: fit_task(replies, head_fit)}


def fit_multilingual(replies: list[Reply], made: list[tuple[int, Claim]]) -> dict[str, Weights]:
    print("For the multilingual model, RAGTruth claim by claim: without the service")
    print_figures(replies, list(map(_first_stage_alone, replies)))
    print("By the multilingual model alone")
    alone = fit_task(list(map(_without_first_stage, replies)), None)
    print("With our service")
    head_fit = ClaimHeadFit([*_claims_of(replies), *made])
    np.savez(WEIGHTS / CLAIM_HEADS[MULTILINGUAL_MODEL], **head_fit.fit(None)[None])
    return {
        MULTILINGUAL_CLAIMS.name: fit_task(replies, head_fit),
        MULTILINGUAL_ALONE: alone,
    }


def _claims_of(replies: list[Reply]) -> list[tuple[int, Claim]]:
    return [(reply.fold, claim) for reply in replies for claim in reply.asked]


def _first_stage_alone(reply: Reply) -> Grounding:
    return weigh([*(claim.claim_score for claim in reply.asked), *reply.unasked])


def _without_first_stage(reply: Reply) -> Reply:
    asked = [
        replace(claim, claim_score=replace(claim.claim_score, logit=0.0)) for claim in reply.asked
    ]
    return replace(reply, asked=asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--grounding-cache", type=Path, default=measuring.DEFAULT_CACHE)
    arguments = parser.parse_args()
    first_stage = FirstStage(arguments.grounding_cache)
    english_reader = Reader(DEFAULT_MODEL, arguments.cache)
    foreign_reader = Reader(MULTILINGUAL_MODEL, arguments.cache)

    english, foreign = [], []
    for row in tqdm(list(claim_data.english_rows(arguments.data))):
        if claim_scores := first_stage.claim_scores(row):
            english.append(read_reply(row, claim_scores, english_reader))
            foreign += read_as_foreign(row, claim_scores, foreign_reader)
    made = list(made_claims(arguments.data, foreign_reader))

    weights = fit_english(english) | fit_multilingual(foreign, made)
    Path(str(files(grounding) / WEIGHTS_FILE)).write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
