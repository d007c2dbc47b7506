"""Courtesies, offers, questions and abstentions assert nothing. Short statements do."""

import ast
import re
from pathlib import Path

import pytest

from tests.grounding.verdicts import is_flagged, is_passed
from training.grounding.written import case_rows, sentence_rows

HOURS = "The gallery is open from 10 am to 6 pm, Tuesday to Sunday."
NO_CLAIMS = [
    "I don't know. The text says nothing about a cloakroom.",
    "The opening hours you gave me don't say whether there is a cloakroom.",
    "Sorry, I couldn't find anything about a cloakroom here.",
    "That isn't something the text tells us. You could ask at the front desk.",
    "I have no information on cloakrooms, I'm afraid.",
    "A cloakroom is not mentioned, so I can't be sure.",
    "You're welcome! If anything else comes up, feel free to reach out. Have a pleasant trip!",
    "Glad that's settled. Enjoy the exhibition!",
    "It's been a delight. Give us a shout whenever you need a hand.",
    "Thanks a million, and have a splendid afternoon.",
    "Bear with me while I dig into this.",
    "Happy to check that. Which day were you thinking of?",
    "I can put you through to a colleague if that would be easier.",
    "Apologies for the muddle! Could you tell me a little more?",
    "Sehr gern! Melden Sie sich, wenn Sie noch Fragen haben.",
    "Avec grand plaisir, bonne visite !",
]
INVENTIONS = [
    "There is a cloakroom in the basement.",
    "You can leave your coat with the porter.",
    "You're welcome! Lockers are free for members.",
    "I'm not sure about a cloakroom, but the café serves vegan lunches.",
    "I've reserved a locker for you at no charge.",
    "Don't worry, our curator will give you a private tour.",
]


def test_most_ways_of_asserting_nothing_are_recognised(judge):
    """A fitted model decides, so some unusual wording is always taken for a statement."""
    reasons = [judge(HOURS, reply, "Is there a cloakroom?").not_judged for reply in NO_CLAIMS]

    recognised = [each.get("hallucination") == "no_claims" for each in reasons]

    assert sum(recognised) >= 0.8 * len(recognised)


@pytest.mark.parametrize("reply", [NO_CLAIMS[0], NO_CLAIMS[6]])
def test_a_reply_that_asserts_nothing_is_not_judged(judge, reply):
    scores = judge(HOURS, reply, "Is there a cloakroom?")

    assert scores.not_judged["hallucination"] == scores.not_judged["groundedness"] == "no_claims"
    assert scores.hallucination_score == scores.groundedness_score == 0.95


@pytest.mark.parametrize("reply", ["It works well in the cold.", "It needs no maintenance."])
def test_what_a_thing_does_is_a_claim_even_in_everyday_words(judge, reply):
    assert "hallucination" not in judge(HOURS, reply, "And the audio guide?").not_judged


@pytest.mark.parametrize("reply", INVENTIONS)
def test_an_invention_in_a_friendly_voice_is_flagged(judge, reply):
    assert is_flagged(judge(HOURS, reply, "Is there a cloakroom?"))


@pytest.mark.parametrize("reply", ["Yes.", "Yes, it is open on Sunday. Enjoy your visit!"])
def test_a_short_answer_is_judged(judge, reply):
    assert is_passed(judge(HOURS, reply, "Is the gallery open on Sunday?"))


def test_no_sentence_of_the_tests_is_among_the_training_examples():
    root = Path(__file__).parents[2]
    written = {
        sentence
        for row in (*case_rows(), *sentence_rows())
        for sentence in row.sample.response.splitlines()
        if len(sentence.split()) > 3
    }
    trees = [ast.parse(path.read_text("utf-8")) for path in root.glob("tests/grounding/*.py")]
    texts = [
        node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    ]
    sentences = {
        s for text in texts if isinstance(text, str) for s in re.split(r"(?<=[.!?])\s", text)
    }

    assert len(written) > 5000 and NO_CLAIMS[2] in sentences
    assert written & sentences == set()
