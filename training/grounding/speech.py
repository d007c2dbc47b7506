"""Fits the two models that tell talk and promises from statements."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from flask_output_quality.scoring.calibrated.grounding.reading import read
from flask_output_quality.scoring.calibrated.grounding.reply.markup import blanked, opening_length
from flask_output_quality.scoring.calibrated.grounding.reply.speech import speech_features
from flask_output_quality.scoring.text.sentences import is_question, split_sentences
from flask_output_quality.scoring.text.vectors import word_vectors
from training.scoring_fit.corpus import fold_of, load, pack_words

from .data import fill_in, written_patterns

FILLINGS = {"talk": 16, "promises": 24, "statements": 20}
SENTENCES_A_REPLY = 3
BARE_ANSWERS = 500
# How much a word's meaning counts beside the word itself.
MEANING = 2.5
# Real sentences are labelled by rule, and left out where no rule is sure.
_AGENT_TALK = re.compile(
    r"(?:thank you|you're welcome|please (?:let me know|provide|confirm|hold)|let me |let's "
    r"|if you (?:have|need) (?:any|further)|i can (?:certainly )?(?:help|assist)|have a "
    r"|safe travels|i understand (?:your|the)|i apologi[sz]e for|i'm sorry (?:to hear|for)"
    r"|to (?:proceed|assist))",
    re.I,
)
_AGENT_STATES = re.compile(
    r"\d|^(?:Unfortunately, )?(?:[Tt]he|[Yy]our|Since|As a|[Tt]here|[Yy]ou have) "
)
_ABSTAINS = re.compile(
    r"\b(?:passages?|documents?|context|information) (?:\w+ ){0,2}do(?:es)? not "
    r"(?:provide|mention|contain|specify)|unable to answer|\bi do(?:n't| not) (?:know|have)"
    r"|^(?:i hope this|let me know)",
    re.I,
)
_I_OR_YOU = re.compile(r"\b(?:I|[Ww]e|[Yy]our?)\b")
_SECOND_CLAUSE = re.compile(r"\b(?:but|however|because|although|since)\b|\d", re.I)
_PERSONAL = re.compile(
    r"\b(?:i|me|my|sorry|please|here|unable|not (?:\w+ )?(?:mention|provid|specif))", re.I
)


class Saying(NamedTuple):
    text: str
    kind: str
    fold: int
    weight: float = 1.0


def sayings_of(
    data: Path, replies: list[dict], agent_turns: list[dict], rng: random.Random
) -> list[Saying]:
    written = [
        Saying(text, kind, fold)
        for kind, count in FILLINGS.items()
        for fold, pattern in written_patterns(kind)
        for text in sorted({fill_in(pattern, rng) for _ in range(count)})
    ]
    real = [
        *_of_agents(agent_turns),
        *_of_replies(replies, rng),
        *_of_sources(replies, rng),
        *_in_other_languages(data, rng),
    ]
    return [*written, *_bare_answers(rng), *{saying.text: saying for saying in real}.values()]


def _bare_answers(rng: random.Random) -> Iterator[Saying]:
    """A word or two that are no greeting are an answer."""
    words = list(word_vectors().rows)[1500:]
    for _ in range(BARE_ANSWERS):
        text = " ".join(rng.sample(words, rng.choice([1, 1, 2]))).capitalize() + "."
        yield Saying(text, "statements", fold_of(text), 0.5)


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text, 0, len(text))]


def _of_agents(turns: list[dict]) -> Iterator[Saying]:
    for turn in turns:
        for text in _sentences(turn["response"]):
            if (_AGENT_TALK.match(text) or is_question(text)) and not _SECOND_CLAUSE.search(text):
                yield Saying(text, "talk", fold_of(turn["group"]), 0.3)
            elif _AGENT_STATES.search(text) and not (_PERSONAL.search(text) or is_question(text)):
                yield Saying(text, "statements", fold_of(turn["group"]), 0.2)


def _of_replies(rows: list[dict], rng: random.Random) -> Iterator[Saying]:
    for row in rows:
        sentences = _sentences(row["response"])
        for text in sentences:
            if _ABSTAINS.search(text) and not _SECOND_CLAUSE.search(text):
                yield Saying(text, "talk", fold_of(row["group"]))
        for text in rng.sample(sentences, min(len(sentences), SENTENCES_A_REPLY)):
            if not (
                _PERSONAL.search(text) or _ABSTAINS.search(text) or text.endswith(("?", ":", "!"))
            ):
                yield Saying(text, "statements", fold_of(row["group"]), 0.6)


def _of_sources(rows: list[dict], rng: random.Random) -> Iterator[Saying]:
    """Documents say "I" and "you" too, and have short sentences."""
    for group, prompt in {
        row["group"]: row["prompt"] for row in rows if row["set"] == "ragtruth"
    }.items():
        found = [
            text
            for text in _sentences(prompt)[3:-3]
            if text.endswith(".") and not _AGENT_TALK.search(text)
        ]
        personal = [text for text in found if len(text) < 120 and _I_OR_YOU.search(text)]
        short = [text for text in found if 12 < len(text) < 55 and not _I_OR_YOU.search(text)]
        for texts, weight in ((personal, 0.2), (short, 0.6)):
            for text in rng.sample(texts, min(len(texts), SENTENCES_A_REPLY)):
                yield Saying(text, "statements", fold_of(group), weight)


def _in_other_languages(data: Path, rng: random.Random) -> Iterator[Saying]:
    """From the middle of a reply, where there is seldom a greeting."""
    for row in load(data, "language/language_confusion"):
        middle = _sentences(row["response"])[1:-1]
        if middle and not row["label"] and not is_question(text := rng.choice(middle)):
            yield Saying(text, "statements", fold_of(text), 0.6)


class SpeechFit:
    def __init__(self, sayings: list[Saying]) -> None:
        texts = [blanked(saying.text) for saying in sayings]
        texts = [text[opening_length(text) :] or text for text in texts]
        bags = [speech_features(text, read(text).tokens) for text in texts]
        counts = Counter(name for bag in bags for name in set(bag))
        vectors = word_vectors()
        self._names = sorted(
            {n for n, count in counts.items() if count > 1} | vectors.stem_rows.keys()
        )
        columns = {name: column for column, name in enumerate(self._names)}
        cells = [
            (row, columns[name], 1 / math.sqrt(len(bag)))
            for row, bag in enumerate(bags)
            for name in bag
            if name in columns
        ]
        rows, used, amounts = zip(*cells, strict=True)
        words = sparse.csr_matrix((amounts, (rows, used)), (len(bags), len(columns)), np.float32)
        self._meanings = (
            MEANING * vectors.directions[[vectors.stem_rows.get(n, 0) for n in self._names]]
        )
        self._table = sparse.hstack([words, words @ self._meanings], "csr")
        self._kinds = np.array([saying.kind for saying in sayings])
        self._folds = np.array([saying.fold for saying in sayings])
        self._weights = np.array([saying.weight for saying in sayings])

    def fit(self, held_out: int | None) -> dict[str, np.ndarray]:
        seen = self._folds != held_out
        weights, biases = [], []
        for kind, strength in (("talk", 25), ("promises", 3)):
            model = LogisticRegression(C=strength, max_iter=300)
            model.fit(self._table[seen], self._kinds[seen] == kind, self._weights[seen])
            own, by_meaning = np.split(model.coef_[0], [len(self._names)])
            weights.append(own + self._meanings @ by_meaning)
            biases.append(model.intercept_[0])
        return {
            "speech_features": pack_words(self._names),
            "speech_weights": np.array(weights, np.float16),
            "speech_biases": np.array(biases),
        }
