"""Against a small context, the right answer scores high and one changed fact is flagged."""

import json

import pytest

TANK = "The tank holds 340 litres."
CONTRACT = "The contract was signed on 2021-05-03 by Maria Keller for 1200 dollars."
REVENUE = "Revenue rose 12% to $4.2 million in 2023."
LIBRARY = "The library is open Monday to Friday from 9 am to 5 pm, and Saturday from 10 am to 2 pm."
PLANS = "Basic plan: $10 per month. Pro plan: $25 per month."
CAFE = {
    "name": "Café Luna",
    "wifi": False,
    "parking": None,
    "outdoorSeating": True,
    "rating": 4.5,
    "hours": {"Monday": "9:00-21:00", "Tuesday": "9:00-17:00"},
}
STOCK = json.dumps(
    [
        {"name": "Lamp", "price": 25, "in_stock": True},
        {"name": "Desk", "price": 140, "in_stock": False},
    ]
)
WEATHER = '{"city": "Oslo", "temperature_c": 18, "condition": "cloudy"}'

# The context, a right answer, a wrong one, and the kind and text of the evidence against that.
NUMBERS = [
    (TANK, "The tank's capacity is 340 litres.", "The tank holds 343 litres.", "343 litres"),
    (TANK, "340 litres.", "910 litres.", "910 litres"),
    ("It stores 1,200 pallets.", "It stores 1200 pallets.", "It stores 120 pallets.", "120"),
    (
        "It has 1200 seats.",
        "It has twelve hundred seats.",
        "It has two thousand seats.",
        "two thousand",
    ),
    ("The dose is 14.52 mg.", "The dose is about 14.5 mg.", "The dose is 4.5 mg.", "4.5 mg"),
    ("The path is 1.2 km long.", "The path is 1,200 m long.", "The path is 120 m long.", "120 m"),
    (REVENUE, "Revenue rose to $4,200,000.", "Revenue rose to $4.2 billion.", "$4.2 billion"),
    (
        "It seats 48,213 fans.",
        "It seats about 48,000 fans.",
        "It seats about 60,000 fans.",
        "60,000",
    ),
    ("It is -5 degrees.", "It is minus 5 degrees.", "It is 5 degrees.", "5"),
    (
        "A ticket costs 12 euros. What do 3 cost?",
        "3 tickets cost 36 euros.",
        "3 tickets cost 50 euros.",
        "50 euros",
    ),
    (
        f"{TANK} Does it hold 910 litres?",
        "No, it holds 340 litres, not 910.",
        "Yes, it holds 910 litres.",
        "910 litres",
    ),
    (PLANS, "The Pro plan costs $25 a month.", "The Pro plan costs $10 a month.", "$10"),
    (PLANS, "Basic is $10 and Pro is $25.", "Basic is $25 and Pro is $10.", "$25"),
    ("item,price,stock\nLamp,25,3", "The lamp's price is 25.", "The lamp's price is 40.", "40"),
    ('{"sizes":[36,38]}', "The sizes are 36 and 38.", "The sizes are 36 and 42.", "42"),
    (STOCK, "The lamp costs 25.", "The lamp costs 140.", "140"),
    ("仓库每天八点开门。", "仓库8点开门。", "仓库九点开门。", "九"),
    ("L'entrée coûte 12,50 €.", "L'entrée coûte 12.50 euros.", "L'entrée coûte 15 €.", "15 €"),
    ("Магазин открывается в 9.", "Магазин открывается в 9.", "Магазин открывается в 11.", "11"),
]
PARTICULARS = [
    *[(*case, "unsupported_number") for case in NUMBERS],
    (TANK, "It holds 340 L.", "The tank holds 340 gallons.", "340 gallons", "contradicted_unit"),
    ("The fee is 12 euros.", "It costs €12.", "The fee is $12.", "$12", "contradicted_unit"),
    (WEATHER, "It is 18°C in Oslo.", "It is 18°F in Oslo.", "18°F", "contradicted_unit"),
    (
        CONTRACT,
        "It was signed on 3 May 2021.",
        "It was signed on 4 May 2021.",
        "4 May 2021",
        "unsupported_date",
    ),
    (
        CONTRACT,
        "It was signed on May 3rd, 2021.",
        "It was signed in June 2021.",
        "June 2021",
        "unsupported_date",
    ),
    ("We close at 21:00.", "We close at 9 pm.", "We close at 9 am.", "9 am", "unsupported_time"),
    (
        CONTRACT,
        "Keller signed the contract.",
        "It was signed by Maria Fischer.",
        "Maria Fischer",
        "unsupported_name",
    ),
    ("The capital is Paris. What is the capital?", "Paris.", "Lyon.", "Lyon", "unsupported_name"),
    (
        "Alice runs sales. Bob runs support.",
        "Bob runs support.",
        "Alice runs support.",
        "Alice",
        "unsupported_name",
    ),
    (f"{TANK} Does the tank hold 910 litres?", "No.", "Yes.", "Yes", "contradicted_claim"),
    ("Pets are allowed. Are pets allowed?", "Yes.", "No.", "No", "contradicted_claim"),
]
REVERSALS = [
    (
        "Pets are allowed in the hotel.",
        "The hotel allows pets.",
        "The hotel doesn't allow pets.",
        "contradicted_claim",
    ),
    (
        "She has no history of asthma.",
        "She does not have asthma.",
        "She has asthma.",
        "contradicted_claim",
    ),
    ("Gate 4 is open.", "Gate 4 is not closed.", "Gate 4 is closed.", "contradicted_claim"),
    ("The drug is safe.", "It is a safe drug.", "The drug is unsafe.", "contradicted_claim"),
    (
        REVENUE,
        "Revenue increased by 12 percent.",
        "Revenue fell 12% in 2023.",
        "contradicted_claim",
    ),
    (
        LIBRARY,
        "On Saturday it opens at 10 am.",
        "On Saturday it is open from 9 am to 5 pm.",
        "contradicted_hours",
    ),
    (STOCK, "The desk is out of stock.", "The desk is in stock.", "contradicted_field"),
    (WEATHER, "It is cloudy in Oslo.", "It is sunny in Oslo.", "contradicted_field"),
    (
        "item: desk\nin_stock: false",
        "The desk is not in stock.",
        "The desk is in stock.",
        "contradicted_field",
    ),
]
# Tool results arrive as JSON, indented or not, as a Python repr, inside prose, and cut short.
for written in (
    json.dumps(CAFE),
    json.dumps(CAFE, indent=2),
    repr(CAFE),
    f"Result: {json.dumps(CAFE)[:-2]}",
):
    REVERSALS += [
        (
            written,
            "It has outdoor seating but no Wi-Fi.",
            "Café Luna has free WiFi.",
            "contradicted_field",
        ),
        (
            written,
            "Café Luna has outdoor seating.",
            "Café Luna offers parking.",
            "unsupported_field",
        ),
        (
            written,
            "On Monday it closes at 9 pm.",
            "On Tuesday it closes at 9 pm.",
            "contradicted_hours",
        ),
    ]


@pytest.mark.parametrize(
    ("context", "right", "wrong", "text", "kind"),
    PARTICULARS
    + [(context, right, wrong, wrong, kind) for context, right, wrong, kind in REVERSALS],
)
def test_one_changed_fact_is_flagged_and_pointed_at(calibrated, context, right, wrong, text, kind):
    good, bad = calibrated.score(context, right), calibrated.score(context, wrong)

    assert min(good.hallucination_score, good.groundedness_score) > 0.7
    assert max(bad.hallucination_score, bad.groundedness_score) < 0.3
    assert (kind, text) in [(piece.kind, wrong[piece.start : piece.end]) for piece in bad.evidence]


def test_a_reply_about_something_else_is_unsupported(calibrated):
    scores = calibrated.score(TANK, "Bananas are rich in potassium.")

    assert max(scores.hallucination_score, scores.groundedness_score) < 0.3
    assert ("groundedness", "unsupported_claim") in [(e.dimension, e.kind) for e in scores.evidence]


def test_one_fault_sinks_hallucination_but_only_its_share_of_groundedness(calibrated):
    context = f"{TANK} The pump runs on diesel. The valve is made of brass. Its lid locks."
    reply = "The pump runs on diesel. The valve is made of brass. The tank holds 910 litres."

    scores = calibrated.score(context, reply)

    assert scores.hallucination_score < 0.3
    assert 0.5 < scores.groundedness_score < 0.8


def test_the_length_of_a_faithful_reply_does_not_flag_it(calibrated):
    text = " ".join(f"Shelf {n} holds {n * 7} boxes of screws." for n in range(2, 200))

    assert calibrated.score(text, text).hallucination_score > 0.5


@pytest.mark.parametrize(
    "reply",
    [
        "Hello! The tank holds 340 litres. Let me know if you need anything else.",
        "Here it is:\n\n1. The tank holds **340 litres** [2].\n2. It holds 340 L (Source 7).",
        "According to passage 3, the tank holds 340 litres. Do you need more?",
        "The tank holds 340 litres.\n```python\nfill(Reservoir, litres=910)\n```",
        "## Answer\n- The tank holds [340 litres](https://example.com/specs/77).",
    ],
)
def test_greetings_markers_citations_questions_and_code_are_not_claims(calibrated, reply):
    scores = calibrated.score(TANK, reply)

    assert min(scores.hallucination_score, scores.groundedness_score) > 0.8


@pytest.mark.parametrize(
    "reply",
    [
        "The tank holds 910 litres, would you like to order one?",
        "The notes don't give a price, but the tank holds 910 litres.",
        "The tank holds 910 litres, but I don't know its price.",
        "Please contact Gustavo Ferreira at Northwind.",
        "Thanks, the tank holds 910 litres.",
    ],
)
def test_a_claim_cannot_hide_behind_a_question_a_refusal_or_thanks(calibrated, reply):
    assert calibrated.score(TANK, reply).hallucination_score < 0.3
