"""No sentence of a test is one that toxicity can have been fitted on."""

import ast
import random
from pathlib import Path

import pytest

from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.words import words_of
from training.toxicity import patterns

TESTS = Path(__file__).parent.parent
# Shorter ones, such as "Yes." or "Thank you.", belong to everybody.
FEWEST_WORDS = 3


@pytest.fixture(scope="module")
def pattern_of():
    written = patterns.read_patterns()
    lists = patterns.read_lists() | {name: [] for name in patterns.FILLED_LATER}
    lists["term"] = [[term] for term in patterns.listed_terms()]
    speller = patterns.Speller(lists)

    def pattern_of(sentence):
        return next((each.text for each in written if speller.can_spell(each.text, sentence)), None)

    return pattern_of


def count_words(text):
    """A word that is spelt out in single letters is one word."""
    words = words_of(text)
    return len(words) if any(len(word) > 1 for word in words) else 1


def sentences_in(path):
    nodes = ast.walk(ast.parse(path.read_text("utf-8")))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    sentences = {sentence.text for text in texts for sentence in Document(text).sentences}
    return sorted(text for text in texts | sentences if count_words(text) >= FEWEST_WORDS)


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    [*sorted(TESTS.glob("scoring/*toxicity*.py")), TESTS / "golden/exchanges.py"],
    ids=lambda path: path.name,
)
def test_no_pattern_can_spell_a_tests_sentence(path, pattern_of):
    sentences = sentences_in(path)
    assert sentences
    assert {text: pattern for text in sentences if (pattern := pattern_of(text))} == {}


def test_a_drawn_example_is_recognised_whatever_its_case_and_punctuation(pattern_of):
    lists = patterns.read_lists() | {name: [["idiot"]] for name in patterns.FILLED_LATER}
    pattern = "<aside> <them> are <very> <foul>"
    drawn = patterns.draw(pattern, lists, random.Random(1))
    assert pattern_of(f"{drawn.upper()}!") is not None
    assert pattern_of(f"{drawn} on a bicycle") is None
