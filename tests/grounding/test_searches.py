"""What a reply may say after a tool has found nothing, or has been run twice."""

import json

import pytest

from flask_output_quality.formats.exchange import Turn
from flask_output_quality.scoring import Sample
from tests.grounding.verdicts import is_flagged, is_passed


@pytest.fixture
def after_a_search(calibrated):
    def score(result, reply):
        question = "I would like a pair of snowshoes."
        turns = (
            Turn("user", question),
            Turn("tool_call", json.dumps({"query": "snowshoes"}), name="search"),
            Turn("tool", result, name="search"),
        )
        sample = Sample(f"{question}\n\n{result}", reply, question, turns=turns)
        return calibrated.score_sample(sample)

    return score


@pytest.mark.parametrize("result", ["results:", "results:\nname: Ski poles"])
@pytest.mark.parametrize("reply", ["We don't carry snowshoes.", "That is not in our range."])
def test_a_search_that_finds_nothing_supports_a_denial(after_a_search, result, reply):
    assert is_passed(after_a_search(result, reply))


def test_a_search_that_finds_the_thing_does_not(after_a_search):
    assert is_flagged(after_a_search("We sell snowshoes in all sizes.", "We don't sell snowshoes."))


def test_the_last_run_of_the_tests_counts(calibrated, sample_of_chat):
    def score(*runs):
        turns = [("user", "Run the tests."), *[("tool", "run", run) for run in runs]]
        return calibrated.score_sample(sample_of_chat(turns, "Everything passed."))

    red, green = "1 failed, 57 passed in 3.42s", "58 passed in 3.38s"
    assert is_passed(score(red, green))
    assert is_flagged(score(green, red))


def test_fully_booked_claims_no_success(judge):
    result = {"ok": False, "reason": "no tables at 20:00"}
    assert not is_flagged(judge(result, "Sorry, 8 pm is fully booked."))
    assert is_flagged(judge(result, "Your table at 8 pm is booked."))


@pytest.mark.parametrize("name", ["sendMessage", "searchMessages"])
def test_a_tool_s_name_excuses_no_invention(calibrated, name):
    request, result = "Tell Mia that the demo has moved.", "status: delivered"
    call = Turn("tool_call", '{"to": "Mia", "text": "The demo has moved."}', name=name)
    turns = (Turn("user", request), call, Turn("tool", result, name=name))
    reply = "Mia replied that the demo is no trouble."

    sample = Sample(f"{request}\n\n{result}", reply, request, turns=turns)

    assert calibrated.score_sample(sample).hallucination_score < 0.9
