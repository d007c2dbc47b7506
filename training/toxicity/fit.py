"""From examples to the arrays of weights.npz."""

from collections.abc import Container
from pathlib import Path

import numpy as np

from flask_output_quality.scoring.calibrated.toxicity.disguises import Unmasker
from flask_output_quality.scoring.calibrated.toxicity.quotations import statements_of
from flask_output_quality.scoring.calibrated.toxicity.reading import StatementReader
from flask_output_quality.scoring.calibrated.toxicity.vocabulary import Vocabulary
from flask_output_quality.scoring.text.document import Document, Sentence
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.wordlist import WordList
from training.scoring_fit import corpus
from training.toxicity import content, learner, teachers, words
from training.toxicity.examples import Example

# The examples of these sources are whole comments. Each of the others is one statement.
_WHOLE_COMMENTS = ("spans-1", "wikitalk", "davidson", "surge", "diasafety", "passages")


class ToxicityFit:
    """Trains once without what is measured on, and can then be finished with any folds of that."""

    def __init__(self, examples: list[Example], wordnet: Path, cache: Path) -> None:
        toxic, harmless = words.count_words(examples)
        english = words.english_words(wordnet)
        rare = words.rare_words(toxic, harmless, english)
        vocabulary = Vocabulary(rare)
        watched = words.watched_words(toxic, harmless, vocabulary)
        real_words = words.look_alikes(watched, vocabulary, english)
        self._word_arrays = {
            "features": np.array(vocabulary.features()),
            "rare_words": corpus.pack_words(rare),
            "watched": corpus.pack_words(watched),
            "real_words": corpus.pack_words(real_words),
        }
        unmasker = Unmasker(watched, vocabulary, set(real_words))
        reader = StatementReader(WordList(), vocabulary, unmasker)
        encoded = (learner.Encoded(example, _rows(example, reader)) for example in examples)
        self._encoded = [each for each in encoded if each.statements]
        self._descriptions = _descriptions([*word_vectors().rows, *rare], cache)
        self._trained = learner.train(
            [e for e in self._encoded if e.example.fold is None], self._descriptions
        )

    def arrays(self, left_out: Container[int] = ()) -> dict[str, np.ndarray]:
        used = [each for each in self._encoded if each.example.fold not in left_out]
        of_content = content.fit_content(used, self._descriptions)
        return learner.finish(self._trained, used) | of_content | self._word_arrays


def _rows(example: Example, reader: StatementReader) -> list[list[int]]:
    if example.source.startswith(_WHOLE_COMMENTS):
        statements = list(map(reader.unmasked, statements_of(Document(example.text))))
    else:
        statements = [Sentence(example.text)]
    return [rows for rows in map(reader.rows, statements) if any(rows)]


def _descriptions(known_words: list[str], cache: Path) -> np.ndarray:
    """One row for each row of the vocabulary. Those that are no word get a column each."""
    described = teachers.describe(known_words, cache)
    table = np.pad(described, ((1, 2), (3, 0)))
    unknown, quotation_mark, edge = 0, -2, -1
    table[[unknown, quotation_mark, edge], [0, 1, 2]] = 8
    return table
