"""The claims that the second stage learns from, each with a model's outputs for it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

import numpy as np

from flask_output_quality.nli_server.heads import CLAIM_LAYER
from flask_output_quality.nli_server.onnx_model import OnnxModel
from flask_output_quality.nli_server.store import exported
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.calibrated.grounding import GroundingModel
from flask_output_quality.scoring.calibrated.grounding.refinement import (
    excerpt_for,
    hypothesis_of,
    worth_asking,
)
from flask_output_quality.scoring.calibrated.grounding.verdicts import ClaimScore
from training.grounding.measuring import weights_without
from training.grounding.written import case_rows
from training.scoring_fit.corpus import FOLDS, fold_of, grounded_rows_to_fit_on

from .memo import Arrays, remembered

# About what one core answers within the default time budget.
CLAIMS_A_REPLY = 3
# These rows are many and alike, so one in this many is used.
THINNING = {"summedits": 8, "begin": 10, "made": 4}


@dataclass
class Claim:
    # None for a pair that only the head learns from.
    claim_score: ClaimScore | None
    # The model's "logits", and its states and "offsets" for each token of the claim.
    outputs: Arrays
    # Whether each token lies in a span that people marked. None where only the reply is labelled.
    marked: np.ndarray | None


@dataclass
class Reply:
    row: dict
    fold: int
    asked: list[Claim]
    unasked: list[ClaimScore]


class Reader:
    """Runs the model on pairs that it has not read before."""

    def __init__(self, model: str, cache: Path) -> None:
        self._model, self._cache = model, cache

    @cached_property
    def _network(self) -> OnnxModel:
        return OnnxModel(exported(self._model), threads=1)

    def outputs(self, premise: str, hypothesis: str) -> Arrays:
        def compute() -> Arrays:
            tokens = self._network.tokenizer.encode(premise, hypothesis)
            logits, states = self._network.run(tokens, ["logits", CLAIM_LAYER])
            in_claim = tokens.in_last_text
            offsets = self._network.tokenizer.plain(hypothesis).offsets
            return {
                "logits": logits[self._network.label_columns],
                CLAIM_LAYER: states[in_claim].astype(np.float16),
                "offsets": np.array(offsets)[: len(in_claim)],
            }

        outputs = remembered(self._cache, self._model, (premise, hypothesis), compute)
        return {name: outputs[name] for name in ("logits", CLAIM_LAYER, "offsets")}


class FirstStage:
    """Each reply is read by the weights that have not seen its source."""

    def __init__(self, cache: Path) -> None:
        paths = [weights_without(cache, "part", fold) for fold in range(FOLDS)]
        self._models = [GroundingModel(dict(np.load(path))) for path in paths]

    def claim_scores(self, row: dict) -> list[ClaimScore]:
        sample = Sample(row["prompt"], row["response"], row.get("question") or row["prompt"])
        return list(self._models[fold_of(row["group"])].check(sample).claim_scores)


def english_rows(data: Path) -> Iterator[dict]:
    made = [
        {"set": "made", "group": row.group, "label": row.is_bad}
        | {"prompt": row.sample.premise, "response": row.sample.response}
        for row in case_rows()
        if row.set in ("cases/plain", "cases/short") and not row.sample.turns
    ]
    for row in (*grounded_rows_to_fit_on(data), *made):
        if is_one_in(THINNING.get(row["set"], 1), row["response"]):
            yield row


def is_one_in(count: int, text: str) -> bool:
    return zlib.crc32(text.encode()) % count == 0


def read_reply(row: dict, claim_scores: list[ClaimScore], reader: Reader) -> Reply:
    chosen = worth_asking(claim_scores)[:CLAIMS_A_REPLY]
    asked = []
    for claim_score in chosen:
        outputs = reader.outputs(excerpt_for(claim_score), hypothesis_of(claim_score))
        marked = _marked_tokens(row, claim_score, outputs["offsets"]) if "spans" in row else None
        asked.append(Claim(claim_score, outputs, marked))
    unasked = [
        claim_score
        for claim_score in claim_scores
        if not any(claim_score is each for each in chosen)
    ]
    return Reply(row, fold_of(row["group"]), asked, unasked)


def _marked_tokens(row: dict, claim_score: ClaimScore, offsets: np.ndarray) -> np.ndarray:
    """The hypothesis is the claim without its markup, so their characters are matched up."""
    in_reply = np.zeros(len(row["response"]), bool)
    for first, last in row["spans"]:
        in_reply[first:last] = True
    (start, end), hypothesis = claim_score.measured.match.span(), hypothesis_of(claim_score)
    in_hypothesis = np.zeros(len(hypothesis), bool)
    if in_reply[start:end].any():
        matcher = SequenceMatcher(None, row["response"][start:end], hypothesis, autojunk=False)
        for there, here, size in matcher.get_matching_blocks():
            in_hypothesis[here : here + size] = in_reply[start + there : start + there + size]
    return np.array([in_hypothesis[first:last].any() for first, last in offsets])
