"""Chooses the words that the network knows beyond the shared table, and those worth unmasking."""

from collections import Counter
from pathlib import Path

import numpy as np

from flask_output_quality.scoring.calibrated.toxicity.disguises import Unmasker
from flask_output_quality.scoring.calibrated.toxicity.vocabulary import Vocabulary
from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.text.words import words_of
from flask_output_quality.scoring.wordlist import WordList
from training.scoring_fit import corpus
from training.toxicity import patterns
from training.toxicity.examples import Example

WATCHED_WORDS = 900
RARE_WORD_USES = 3
_DISGUISED = ("people", "person", "foul", "beasts", "insult", "harm", "harmed", "loathe")


def _listed_words() -> set[str]:
    return {phrase[0] for phrase in WordList().severities if len(phrase) == 1}


def count_words(examples: list[Example]) -> tuple[Counter[str], Counter[str]]:
    """In toxic examples, and in the others. Tweets would fill the first with dialect."""
    toxic, harmless = Counter(), Counter()
    for example in dict.fromkeys(examples):
        is_made_up = example.source.startswith(("swearing", "spliced"))
        if example.fold is None and not is_made_up and not example.source.startswith("davidson"):
            (toxic if example.toxic > 0.5 else harmless).update(words_of(example.text))
    return toxic, harmless


def rare_words(toxic: Counter[str], harmless: Counter[str], english: set[str]) -> list[str]:
    """Listed words, and English ones that the examples use but the shared table lacks."""
    used = {word for word in english if 2 * toxic[word] + harmless[word] / 5 >= RARE_WORD_USES}
    look_up = word_vectors().look_up
    return sorted(word for word in used | _listed_words() if not any(look_up([word])))


def english_words(wordnet: Path) -> set[str]:
    senses = corpus.wordnet_senses(wordnet)
    found = {word for s in senses for word in words_of(" ".join([*s.names, s.definition]))}
    found.update(words_of((patterns.WRITTEN / "lists.txt").read_text("utf-8")))
    return {word + ending for word in found if word.isalpha() for ending in ("", "s")}


def watched_words(toxic: Counter[str], harmless: Counter[str], known: Vocabulary) -> list[str]:
    rate = toxic.total() / harmless.total()
    merit = {
        word: count**0.3 * np.log((count + 1) / (rate * harmless[word] + 2))
        for word, count in toxic.items()
        if word in known and len(word) > 2 and word not in STOP_WORDS
    }
    listed = _listed_words()
    unlisted = sorted(merit.keys() - listed, key=lambda word: (-merit[word], word))
    # Whom the abuse is aimed at is disguised too, though such words are as common without it.
    lists = patterns.read_lists()
    plain = [
        part
        for name in _DISGUISED
        for wording in lists[name]
        for part in wording
        if isinstance(part, str)
    ]
    named = [word for word in words_of(" ".join(plain)) if word in merit and len(word) > 3]
    unlisted = list(dict.fromkeys(unlisted[:WATCHED_WORDS] + named))
    # Of the words that fit a mask such as f***, a common listed one is the likeliest.
    return sorted(listed, key=lambda word: (-toxic[word], word)) + unlisted


def look_alikes(watched: list[str], known: Vocabulary, english: set[str]) -> list[str]:
    """The real words that would be taken for disguises of the watched ones."""
    return sorted(filter(Unmasker(watched, known, ()).may_hide, english))
