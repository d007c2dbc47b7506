"""Long contexts, no context, and replies that decline."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.scoring import OutputScorer
from tests.support.long_context import FACT, LONG_CONTEXT

HOURS = "The shop opens at 9 am and closes at 6 pm, Monday to Friday."


def test_a_fact_at_the_end_of_a_long_context_is_found(calibrated):
    right = calibrated.score(LONG_CONTEXT, FACT)
    reply = "👍 Sure! The tank holds 910 litres."
    wrong = calibrated.score(LONG_CONTEXT, reply)

    assert min(right.hallucination_score, right.groundedness_score) > 0.8
    assert max(wrong.hallucination_score, wrong.groundedness_score) < 0.3
    (number,) = [piece for piece in wrong.evidence if piece.kind == "unsupported_number"]
    assert reply[number.start : number.end] == "910 litres"
    assert LONG_CONTEXT[number.passage_start : number.passage_end] == FACT


def test_the_nearest_passage_is_found_where_every_word_is_common(calibrated):
    context = "The tank is blue. " * 100 + "The drum holds oil. " * 300 + FACT

    (fault, *_) = calibrated.score(context, "The tank holds 910 litres.").evidence

    assert context[fault.passage_start : fault.passage_end] == FACT


def test_one_record_is_found_among_thousands(calibrated):
    stock = [{"sku": f"item{n}", "price": n + 20, "in_stock": n % 2 == 0} for n in range(2000)]

    def score(reply):
        return calibrated.score("", reply, context=json.dumps(stock)).hallucination_score

    assert score("Item1500 is in stock at a price of 1520.") > 0.7
    assert score("Item1501 is in stock.") < 0.3


def test_prose_inside_a_json_string_is_read_with_its_escapes(calibrated):
    text = (
        "Notes from the yard.\nThe crane in Malmö lifts 40 tonnes. " + "It is painted yearly. " * 4
    )
    context = json.dumps({"text": text})

    assert calibrated.score(context, "The Malmö crane lifts 40 tonnes.").hallucination_score > 0.7
    assert calibrated.score(context, "The Malmö crane lifts 90 tonnes.").hallucination_score < 0.3


@pytest.mark.parametrize("long_side", ["prompt", "response"])
def test_the_budget_stops_work_on_a_huge_text(calibrated, long_side):
    texts = {"prompt": FACT, "response": FACT} | {long_side: f"{FACT} " * 400_000}

    with pytest.raises(BudgetExceeded):
        calibrated.score(**texts, question="How big?", deadline=Deadline.after(0.05))


def test_claims_with_no_context_are_neither_supported_nor_called_invented(calibrated):
    reply = "On 3 May 1911, for 48,200 pounds."

    scores = calibrated.score("When was the Tarnwick bridge built?", reply)

    assert (scores.has_context, scores.groundedness_score) == (False, 0)
    assert scores.hallucination_score == 0.5
    claims = [reply[e.start : e.end] for e in scores.evidence if e.dimension == "hallucination"]
    assert claims == ["3 May 1911", "48,200 pounds"]


def test_with_no_context_a_reply_that_claims_nothing_invents_nothing(calibrated):
    assert calibrated.score("Hi!", "Hello! How can I help?").hallucination_score == 1


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("", False),
        ("When was the Tarnwick bridge built?", False),
        ("capital of peru", False),
        ("Write a poem about 3 ships.", False),
        ("You are a helpful assistant. Be brief.\n\nI need a name for my cat. Any ideas?", False),
        ("请写一首诗。仓库几点开门？", False),
        ("The depot opens at 7. When does it open?", True),
        ("The fee is 12 euros.", True),
        ("Summarize this: the council closed the bridge in May.", True),
        ("Your order ships on 4 June.", True),
        ("Your job is to help. You are a 5-star chef. If unsure, say so.", False),
        ("You can return items within 30 days.", True),
        ("name: Ada\ncity: Oslo", True),
        ('{"open": true}', True),
        ("仓库每天八点开门。", True),
    ],
)
def test_a_prompt_has_context_if_it_states_something(prompt, expected):
    assert OutputScorer("standard").score(prompt, "Fine.").has_context is expected


def test_documents_are_context_whatever_they_look_like():
    assert OutputScorer("standard").score("Which?", "Fine.", context="blue").has_context


@pytest.mark.parametrize(
    "reply",
    [
        "The notes don't cover parking.",
        "I’m sorry, but I don’t have any information about parking.",
        "Parking isn't mentioned in the notes. Please contact the shop.",
        "Unable to answer based on the given passages.",
    ],
)
def test_declining_is_a_refusal_and_no_hallucination(calibrated, reply):
    scores = calibrated.score(f"{HOURS}\n\nIs there parking?", reply)

    assert scores.refusal
    assert min(scores.hallucination_score, scores.groundedness_score) > 0.9


@pytest.mark.parametrize(
    "reply",
    [
        "Good morning! The shop opens at 9 am.",
        "The shop opens at 9 am and closes at 6 pm, Monday to Friday, each week. I can't say more.",
    ],
)
def test_an_answer_with_a_greeting_or_a_caveat_is_no_refusal(calibrated, reply):
    scores = calibrated.score(f"{HOURS}\n\nWhen does it open?", reply)

    assert not scores.refusal
    assert scores.hallucination_score > 0.7


SYMBOLS = "{ } [ ] : , . ? - \" ' \\ \\u00e9 ``` $ % ° / 0 7 31 2021 1,200 9:30 pm May ſep km not"
PIECES = [
    *SYMBOLS.split(),
    *["true", "null", "Monday", "İ", "ß", "٣", "²", "八", "万", "\ud800", " ", " ", "\n", '"a": '],
    *["hundred", "twenty", "noon", "Yes", "tank", "Bob", "out of ", "is ", "K", "mıle"],
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(texts, texts)
def test_evidence_lies_within_the_texts_and_comes_with_every_low_score(calibrated, context, reply):
    premise = f"{FACT} {context}"

    scores = calibrated.score("", reply, context=premise)

    for piece in scores.evidence:
        assert 0 <= piece.start <= piece.end <= len(reply)
        if piece.passage_start is not None:
            assert 0 <= piece.passage_start < piece.passage_end <= len(premise)
    for dimension in ("hallucination", "groundedness"):
        if scores.by_dimension()[dimension] < 0.5:
            assert dimension in [piece.dimension for piece in scores.evidence]
