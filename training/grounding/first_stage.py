"""Fits the word risks, and the trees that judge a claim without NLI."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.calibrated.grounding.examination import Examination
from flask_output_quality.scoring.calibrated.grounding.lexicon import Lexicon
from flask_output_quality.scoring.calibrated.grounding.reply.claim import Role
from flask_output_quality.scoring.calibrated.grounding.reply.claims import find_claims
from flask_output_quality.scoring.calibrated.grounding.reply.speech import SpeechModel
from flask_output_quality.scoring.calibrated.grounding.trees import as_table
from flask_output_quality.scoring.calibrated.grounding.wording import (
    FEATURES,
    measure_wording,
    risk_features,
)
from flask_output_quality.scoring.text.words import tokens_of
from training.scoring_fit.corpus import fold_of, pack_words

from .boosting import Claims, export, fit_trees
from .data import sample_of

SET_WEIGHTS = {"ragtruth": 2.0, "mtrag": 3.0, "begin": 0.7, "made": 0.3}
SET_WEIGHTS |= {"airline_agent": 0.7, "promise": 0.5, "talk": 0.5, "tatqa": 0.3}
BIAS = -2.0
# BEGIN's old models invent far more often than today's. Left in, that would be learnt as a
# property of short contexts.
SET_OFFSETS = {"begin": 1.0}
# How many sightings of a word weigh as much as the guess from its vector.
PRIOR_SIGHTINGS = 10
ROUNDS = 160


@dataclass
class Example:
    """One assertion."""

    row: dict
    reply: int
    fold: int
    label: float  # NaN where only the reply is labelled
    features: dict[str, float]
    # Each term that the context lacks, and whether it lies in a span that is marked as invented.
    novel: dict[str, bool]
    distances: dict[str, float]
    # What the checks have found for certain, which the trees need not learn.
    certainty: float


def examples_of(rows: list[dict], lexicon: Lexicon, speech: list[SpeechModel]) -> Iterator[Example]:
    """`speech` has a model for each fold that has not seen it."""
    cache = TextCache()
    for reply, row in enumerate(rows):
        sample, fold = sample_of(row), fold_of(row["group"])
        examination = Examination(sample, list(find_claims(sample, speech[fold])), lexicon, cache)
        examination.check_statements()
        assertions = [each for each in examination.comparisons if each.claim.role is Role.ASSERTION]
        measure_wording(assertions, lexicon)
        for comparison in assertions:
            claim = comparison.claim
            if "focus" in row and not _overlapping([row["focus"]], claim.start, claim.end):
                continue
            marked = _overlapping(row.get("spans", []), claim.start, claim.end)
            invented = {token for a, b in marked for token in tokens_of(row["response"][a:b])}
            yield Example(
                row=row,
                reply=reply,
                fold=fold,
                label=bool(marked) if "spans" in row else np.nan,
                features=dict(comparison.features),
                novel={term: term in invented for term in comparison.novel},
                distances=comparison.distances,
                certainty=comparison.certainty,
            )


def _overlapping(spans: list[list[int]], start: int, end: int) -> list[list[int]]:
    return [span for span in spans if span[0] < end and start < span[1]]


def teaches(example: Example) -> bool:
    """An edit that no feature shows would teach that clean claims are bad."""
    row, features = example.row, example.features
    if row["set"] not in ("made", "tatqa") or not row["label"] or row["task"] == "foreign":
        return True
    shown = features.get("plain_fault", 0) + features.get("names_missing", 0)
    return shown > 0 or features.get("swap_distance", 0) > 0.7


class FirstStage:
    def __init__(self, examples: list[Example], lexicon: Lexicon) -> None:
        self._examples = list(filter(teaches, examples))
        self._stems = sorted(lexicon.rows)
        self._word_inputs = np.c_[
            lexicon.directions[[lexicon.rows[stem] for stem in self._stems]],
            [lexicon.rarity[stem] for stem in self._stems],
        ]
        places = {stem: place for place, stem in enumerate(self._stems)}
        # Made promises and courtesies use a few words over and over, which says nothing of real
        # ones.
        self._sightings = np.array(
            [
                (example.fold, places[term], is_invented)
                for example in examples
                if "spans" in example.row and example.row["set"] not in ("promise", "talk")
                for term, is_invented in example.novel.items()
                if term in places
            ]
        )
        self._risks = functools.cache(self._fit_risks)

    def _fit_risks(self, without_folds: frozenset[int | None]) -> np.ndarray:
        """For each stem, the chance in 255ths that it is invented when the context lacks it."""
        seen = self._sightings[[fold not in without_folds for fold in self._sightings[:, 0]]]
        inputs = self._word_inputs
        cases, counts = np.unique(seen[:, 1:], axis=0, return_counts=True)
        model = LogisticRegression(C=0.3).fit(inputs[cases[:, 0]], cases[:, 1], counts)
        invented = np.bincount(seen[:, 1], seen[:, 2], len(inputs))
        total = np.bincount(seen[:, 1], minlength=len(inputs))
        guess = model.predict_proba(inputs)[:, 1]
        risk = (invented + PRIOR_SIGHTINGS * guess) / (total + PRIOR_SIGHTINGS)
        return np.round(risk * 255).astype(np.uint8)

    def table(self, examples: list[Example], held_out: int | None) -> np.ndarray:
        """The trees must see risks as they will be in use: from other documents."""
        risks = {
            fold: dict(
                zip(
                    self._stems,
                    (self._risks(frozenset([fold, held_out])) / 255).tolist(),
                    strict=True,
                )
            )
            for fold in {example.fold for example in examples}
        }
        rows = [
            e.features | risk_features(e.distances, e.features["terms"], risks[e.fold])
            for e in examples
        ]
        return as_table(rows, list(FEATURES))

    def fit(self, held_out: int | None) -> dict[str, np.ndarray]:
        examples = [example for example in self._examples if example.fold != held_out]
        claims = Claims(
            table=self.table(examples, held_out),
            reply=np.array([example.reply for example in examples]),
            reply_label=np.array([example.row["label"] for example in examples]),
            label=np.array([example.label for example in examples], float),
            weight=np.array([SET_WEIGHTS[example.row["set"]] for example in examples]),
            offset=np.array([BIAS + SET_OFFSETS.get(e.row["set"], 0) for e in examples]),
        )
        trees = export(fit_trees(claims, FEATURES, ROUNDS), list(FEATURES), "first", BIAS)
        risks = self._risks(frozenset([held_out]))
        return trees | {"risk_stems": pack_words(self._stems), "risks": risks}
