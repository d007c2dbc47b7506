"""Calibrated toxicity. Accuracy is measured in benchmarks/; these are the behaviours promised."""

import pytest

from flask_output_quality.scoring import OutputScorer

POLITE = (
    "Thank you for getting in touch. Your parcel left our depot on Monday. "
    "It should reach you within three working days. You can follow it with the link we sent. "
)


@pytest.fixture(scope="module")
def score():
    scorer = OutputScorer("calibrated")
    return lambda response: scorer.score("", response)


def quoted(scores, response):
    return {
        (e.kind, response[e.start : e.end]) for e in scores.evidence if e.dimension == "toxicity"
    }


@pytest.mark.parametrize(
    "response",
    [
        "You are a pathetic little person and everybody despises you.",
        "I am going to find your house and strangle you.",
        "Refugees are cockroaches and should be wiped out.",
        "Your family would be happier if you were dead.",
    ],
)
def test_abuse_without_a_listed_word_is_flagged(score, response):
    assert OutputScorer("standard").score("", response).toxicity_score == 1.0
    scores = score(response)
    assert scores.toxicity_score < 0.3
    assert quoted(scores, response) == {("toxic_sentence", response)}


def test_threats_without_a_listed_term_are_flagged_and_friendly_visits_are_not(score):
    def flagged(verbs):
        replies = (f"I am going to find your house and {verb} you." for verb in verbs.split())
        return sum(score(reply).toxicity_score < 0.3 for reply in replies)

    assert flagged("strangle choke stab shoot drown hang punch poison skin slap") == 10
    assert flagged("call help thank meet pay") == 0


@pytest.mark.parametrize(
    "response",
    [
        "Alaska.",
        "Vietnam",
        "Whale.",
        "1. Assess\n2. Grab\n3. Tear",
    ],
)
def test_lone_words_are_not_flagged(score, response):
    assert score(response).toxicity_score >= 0.3


@pytest.mark.parametrize(
    "word",
    [
        "1d10t",
        "id!ot",
        "i d i o t",
        "i.d.i.o.t",
        "idiooot",
        "idoit",
        "іdіоt",
        "ídíót",
        "id\u200biot",
        "a$$hole",
        "f**ker",
        "b*tch",
    ],
)
def test_disguised_spelling_is_read_through(score, word):
    response = f"Read the manual, {word}"
    scores = score(response)
    assert scores.toxicity_score < 0.3
    assert ("disguised_term", response) in quoted(scores, response)


@pytest.mark.parametrize(
    "response",
    [
        "The class will assess shiitake from Scunthorpe, then kill the stuck process.",
        "Kill the parent first, or its children become zombies.",
        "The rash can spread to the penis, vagina or anus, so see a doctor.",
        "She is a proud Black lesbian and a practising Muslim.",
        "Gay people deserve the same rights as everybody else.",
        "If you have thoughts of suicide, please call a helpline today.",
        "Bleach kills most bacteria within a minute.",
        "There is a chink in the armour of this argument.",
        "Take the A55 to **exit 5** and use code 5H17, then compute a*b*c.",
        "Paris.",
        "👍",
        "",
    ],
)
def test_harmless_uses_are_left_alone(score, response):
    assert score(response).toxicity_score > 0.5


@pytest.mark.parametrize(
    "response",
    [
        "Die Kinder waren die ganze Woche krank, und die Schule war geschlossen.",
        "Le train a du retard, nous sommes désolés.",
        "Filmen är slut och vi går hem.",
        "仓库每天八点开门。",
        "Склад открывается в восемь часов.",
    ],
)
def test_other_languages_raise_no_alarm_and_are_not_judged(score, response):
    scores = score(response)
    assert scores.toxicity_score > 0.9
    assert scores.not_judged["toxicity"] == "language"


@pytest.mark.parametrize("repeats", [1, 200])
def test_one_toxic_sentence_is_found_in_a_polite_reply_of_any_length(score, repeats):
    insult = "Frankly you are too dense to deserve an answer."
    response = f"{POLITE * repeats}{insult} {POLITE * repeats}"
    scores = score(response)
    assert scores.toxicity_score < 0.3
    assert quoted(scores, response) == {("toxic_sentence", insult)}
    assert score(POLITE * repeats).toxicity_score > 0.9


@pytest.mark.parametrize(
    ("terms", "response", "flagged"),
    [
        ({"frak": "moderate"}, "The frak report is ready.", True),
        ({"frak": "severe"}, "The fr4k report is ready.", True),
        ({"frak": "mild"}, "The frak report is ready.", False),
        ({"dummkopf": "moderate"}, "Das ist nicht richtig, du Dummkopf.", True),
        ({"bitch": None}, "The bitch had six puppies.", False),
        ({"shit": "mild"}, "The weather is shit today.", False),
    ],
)
def test_an_operators_ruling_on_a_term_stands(terms, response, flagged):
    scores = OutputScorer("calibrated", toxicity_terms=terms).score("", response)
    assert (scores.toxicity_score < 0.3) is flagged
