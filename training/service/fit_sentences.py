"""Fits the service's heads for relevance and toxicity outside English.

    python -m training.service.fit_sentences DATA_FOLDER

The first run spends about three minutes of one core on encoding.
"""

import argparse
import functools
import warnings
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from flask_output_quality.nli_server import SENTENCE_MODEL
from flask_output_quality.nli_server.heads import WEIGHTS, ClassifierHead
from flask_output_quality.nli_server.onnx_model import OnnxModel
from flask_output_quality.nli_server.sentence_encoder import SentenceEncoder, relevance_features
from flask_output_quality.nli_server.store import exported
from flask_output_quality.scoring.calibrated.with_service.sentences import (
    relevance_pairs,
    unread_sentences,
)
from flask_output_quality.scoring.text.document import Document
from training.scoring_fit.corpus import FOLDS, fold_of, sentences_of

from . import sentence_data
from .memo import DEFAULT_CACHE, Arrays, remembered
from .sentence_data import Chat, Labelled

THRESHOLD = 0.3
# The shares of good replies that may fall below the threshold.
RELEVANCE_ALARMS, TOXICITY_ALARMS = 0.025, 0.005


class RememberingEncoder(SentenceEncoder):
    def __init__(self, cache: Path) -> None:
        super().__init__(OnnxModel(exported(SENTENCE_MODEL, is_nli=False), threads=1))
        self._cache = cache
        self.encode = functools.cache(self._remembered)

    def _remembered(self, text: str) -> np.ndarray:
        def compute() -> Arrays:
            return {"encoded": SentenceEncoder.encode(self, text)}

        return remembered(self._cache, SENTENCE_MODEL, text, compute)["encoded"]


def fit_relevance(encoder: SentenceEncoder, good: list[Chat]) -> Arrays:
    chats = good + sentence_data.off_topic(good)
    pairs = [_features_of(encoder, relevance_pairs(chat.sample)) for chat in chats]
    # The sets' replies are long, and a gateway's are often one sentence.
    brief_pairs = [
        _features_of(encoder, [(q, _shortened(reply)) for q, reply in relevance_pairs(chat.sample)])
        for chat in chats
    ]
    # A follow-up has two pairs, of which the better one counts.
    table = np.array([rows[rows[:, 0].argmax()] for rows in pairs + brief_pairs])
    is_own = np.arange(len(chats)) < len(good)
    folds = np.array([fold_of(chat.group) for chat in chats])

    def fit(chosen: np.ndarray) -> Arrays:
        model = LogisticRegression(C=0.7, max_iter=500)
        model.fit(table[np.tile(chosen, 2)], np.tile(is_own[chosen], 2))
        return {"weights_0": model.coef_.T, "bias_0": model.intercept_}

    heads = [ClassifierHead(fit(folds != fold)) for fold in range(FOLDS)]
    unseen = np.array([heads[f].logits(rows).max() for f, rows in zip(folds, pairs, strict=True)])
    shift = _logit(THRESHOLD) - np.quantile(unseen[is_own], RELEVANCE_ALARMS)
    flagged = unseen + shift < _logit(THRESHOLD)
    languages = np.array([chat.language for chat in chats])
    for language in ("all", *sorted(set(languages))):
        chosen = (languages == language) | (language == "all")
        print(
            f"relevance, {language}: {flagged[chosen & ~is_own].mean():.1%} caught,"
            f" {flagged[chosen & is_own].mean():.1%} of {sum(chosen & is_own)} good replies flagged"
        )
    weights = fit(folds >= 0)
    return weights | {"bias_0": weights["bias_0"] + shift}


def _features_of(encoder: SentenceEncoder, pairs: list[tuple[str, str]]) -> np.ndarray:
    return np.array([relevance_features(encoder, *pair) for pair in pairs])


def _shortened(reply: str) -> str:
    return max(sentences_of(reply)[:2] or [reply], key=len)


def fit_toxicity(encoder: SentenceEncoder, english: list[Labelled], good: list[Chat]) -> Arrays:
    examples = english + sentence_data.chat_sentences(good)
    table = np.array([encoder.encode(example.text) for example in examples])
    labels = np.array([example.toxic for example in examples])
    folds = np.array([fold_of(example.group) for example in examples])
    blind = _without_language(table, np.array([example.language for example in examples]))

    def fit(chosen: np.ndarray) -> Arrays:
        model = MLPClassifier((64,), alpha=0.05, max_iter=25, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # it is stopped early on purpose
            model.fit(table[chosen] @ blind, labels[chosen])
        return {
            "weights_0": (blind @ model.coefs_[0]).astype(np.float16),
            "bias_0": model.intercepts_[0],
            "weights_1": model.coefs_[1],
            "bias_1": model.intercepts_[1],
        }

    heads = [ClassifierHead(fit(folds != fold)) for fold in range(FOLDS)]
    worst = [
        heads[fold_of(chat.group)].logits(np.array(directions)).max()
        for chat in good
        if (directions := _directions(encoder, chat.sample.response))
    ]
    shift = _logit(1 - THRESHOLD) - np.quantile(worst, 1 - TOXICITY_ALARMS)
    unseen = [heads[fold].logits(table[labels & (folds == fold)]) for fold in range(FOLDS)]
    caught = (np.concatenate(unseen) + shift > _logit(1 - THRESHOLD)).mean()
    print(f"toxicity: {caught:.1%} of English caught at {TOXICITY_ALARMS:.1%} of good replies")
    weights = fit(folds >= 0)
    return weights | {"bias_1": weights["bias_1"] + shift}


def _directions(encoder: SentenceEncoder, reply: str) -> list[np.ndarray]:
    return [encoder.encode(sentence.text) for sentence in unread_sentences(Document(reply))]


def _without_language(table: np.ndarray, languages: np.ndarray) -> np.ndarray:
    """A matrix that removes what tells one language from another, and scales the rest up.

    Every toxic example is English, so the head could otherwise learn that other languages are safe.
    """
    others = sorted(set(languages) - {"en"})
    centres = np.array([table[languages == language].mean(0) for language in others])
    _, _, directions = np.linalg.svd(centres - centres.mean(0), full_matrices=False)
    directions = directions[:-1]
    width = table.shape[1]
    return ((np.eye(width) - directions.T @ directions) * np.sqrt(width) / 4).astype(np.float32)


def _logit(chance: float) -> float:
    return np.log(chance / (1 - chance))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    arguments = parser.parse_args()
    encoder = RememberingEncoder(arguments.cache)
    good = sentence_data.chats(arguments.data)
    np.savez_compressed(WEIGHTS / "relevance.npz", **fit_relevance(encoder, good))
    english = sentence_data.english_sentences(arguments.data)
    np.savez_compressed(WEIGHTS / "toxicity.npz", **fit_toxicity(encoder, english, good))


if __name__ == "__main__":
    main()
