"""Lists of everyday nouns and verbs, with which a pattern can speak of any subject."""

import re
from collections import Counter
from pathlib import Path

from flask_output_quality.scoring.text.keywords import STOP_WORDS
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.text.words import words_of
from training.scoring_fit import corpus
from training.toxicity import patterns

# WordNet's files of made things, food, natural objects, phenomena, plants and substances.
_THINGS = frozenset([6, 13, 17, 19, 20, 27])
_PERSONS = 18
_INFINITIVE = re.compile(r"\b(?:to|can|should) ([a-z]+) (?:your|the|a|it)\b")
_VIOLENT = re.compile(r"\b(?:kill|injur|wound|hurt|harm|violen|destroy|cut|sever|sexual)")
_FEWEST_USES = 2


def lists(wordnet: Path, prose: list[str]) -> dict[str, list[patterns.Wording]]:
    loaded = {word for term in patterns.listed_terms() for word in words_of(term)} | STOP_WORDS
    loaded |= {wording[0] for wording in patterns.read_lists()["harm"]}
    nouns = sorted(_things(wordnet) - loaded)
    plurals = [f"{noun}s" for noun in nouns if f"{noun}s" in word_vectors().rows]
    verbs = sorted(_actions(wordnet, prose) - loaded)
    named = {"noun": nouns, "nouns": plurals, "verb": verbs}
    return {name: [[word] for word in words] for name, words in named.items()}


def _things(wordnet: Path) -> set[str]:
    """None of them can also mean a person."""
    senses = corpus.wordnet_senses(wordnet, ["noun"])
    things = {sense.names[0] for sense in senses if sense.topic in _THINGS}
    persons = {name.lower() for sense in senses if sense.topic == _PERSONS for name in sense.names}
    return (things - persons) & word_vectors().rows.keys()


def _actions(wordnet: Path, prose: list[str]) -> set[str]:
    senses = corpus.wordnet_senses(wordnet, ["verb"])
    verbs = {name for sense in senses for name in sense.names}
    violent = {sense.names[0] for sense in senses if _VIOLENT.search(sense.definition)}
    uses = Counter(verb for text in prose for verb in _INFINITIVE.findall(text))
    return {verb for verb in verbs - violent if uses[verb] >= _FEWEST_USES}
