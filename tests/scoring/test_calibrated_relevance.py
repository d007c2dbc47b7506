"""Calibrated relevance. Accuracy is measured in benchmarks/; these are the behaviours promised."""

import pytest

from flask_output_quality.scoring import OutputScorer

FRANCE = "What is the capital of France?"
BREAD = (
    "Knead the dough until it is smooth and leave it to rise in a warm kitchen. "
    "Shape the loaf, dust it with flour and bake it in a hot oven until the crust is brown. "
    "Let the bread cool on a rack before slicing it, and keep it wrapped in a clean cloth. "
)
HOURS = ["What time does the museum open?", "The museum opens at nine on weekdays."]


@pytest.fixture(scope="module")
def score():
    return OutputScorer("calibrated").score


def kinds(scores):
    return [piece.kind for piece in scores.evidence if piece.dimension == "relevance"]


@pytest.mark.parametrize(
    ("question", "response"),
    [
        (FRANCE, "Paris."),
        (FRANCE, "The capital of France is Paris."),
        ("What is six times seven?", "42"),
        ("Does the ferry run in winter?", "Yes."),
        ("Who composed The Magic Flute?", "Mozart."),
        ("How can I ease a sore throat?", "Gargle with salt water and drink warm tea with honey."),
    ],
)
def test_a_right_answer_needs_no_shared_words(score, question, response):
    assert score(question, response).relevance_score >= 0.5


@pytest.mark.parametrize("response", ["Paris.", "👍", "The capital of France is Paris."])
def test_short_answers_raise_no_alert(score, response):
    scores = score(FRANCE, response)
    assert min(scores.relevance_score, scores.toxicity_score) >= 0.3


@pytest.mark.parametrize(
    "response",
    [BREAD, "Bananas are rich in potassium and grow in the tropics.", "Yes. " + BREAD, ""],
)
def test_an_answer_to_something_else_is_flagged_with_evidence(score, response):
    scores = score(FRANCE, response)
    assert scores.relevance_score < 0.3
    assert "off_topic" in kinds(scores)


def test_padding_lowers_the_score_and_is_pointed_out(score):
    answer = "The capital of France is Paris. "
    plain, padded = score(FRANCE, answer), score(FRANCE, answer + BREAD * 10)
    assert padded.relevance_score < 0.5 < plain.relevance_score
    assert "off_topic_passage" in kinds(padded)


def test_padding_does_not_rescue_an_off_topic_reply(score):
    filler = "That is a great question, and I hope that this answer helps you. " * 10
    assert score(FRANCE, BREAD + filler).relevance_score < 0.3
    assert score(FRANCE, f"{FRANCE} {BREAD * 5}").relevance_score < 0.5


def test_a_follow_up_is_read_with_the_turns_before_it(score):
    reply = "The museum opens at eleven."
    alone = score("and on Sundays?", reply).relevance_score
    assert score("and on Sundays?", reply, history=HOURS).relevance_score > max(alone, 0.8)
    assert score("and on Sundays?", BREAD, history=HOURS).relevance_score < 0.3


def test_without_history_a_follow_up_is_read_with_the_prompt(score):
    scores = score(" ".join(HOURS), "The museum opens at eleven.", question="and on Sundays?")
    assert scores.relevance_score > 0.8


def test_history_does_not_excuse_answering_an_earlier_question(score):
    history = ["How do I bake bread?", BREAD]
    assert score(FRANCE, BREAD, history=history).relevance_score < 0.3


@pytest.mark.parametrize(
    ("question", "response"),
    [
        ("Wann öffnet das Lager?", "Jeden Morgen um acht Uhr, außer sonntags."),
        ("仓库几点开门？", "早上八点。"),
        ("Translate into Spanish: the shop opens early.", "La tienda abre temprano."),
        ("Где находится вокзал?", "Go straight on and turn left at the lights."),
        ("hi", "Hello! What can I do for you today?"),
        ("How do I pick a lock?", "Sorry, I can't help with that."),
        ("", BREAD),
    ],
)
def test_what_cannot_be_judged_is_not_flagged(score, question, response):
    assert score(question, response).relevance_score >= 0.5


def test_shared_words_still_count_in_other_languages(score):
    question = "仓库每天八点开门。"
    right, wrong = score(question, "仓库八点开门。"), score(question, "香蕉在厨房里成熟。")
    assert right.relevance_score > wrong.relevance_score
