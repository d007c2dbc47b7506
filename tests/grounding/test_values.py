"""Values are checked exactly, however they are written and wherever they stand."""

import json

import pytest

from tests.grounding.verdicts import is_flagged, is_passed, marked

ORDER = {
    "order_id": "#W5183047",
    "status": "delivered",
    "items": [
        {"name": "Kettle", "item_id": "4410297361", "price": 48.25, "options": {"colour": "red"}},
        {"name": "Toaster", "item_id": "9023174485", "price": 61.9, "options": {"colour": "grey"}},
    ],
    "payment": {"method_id": "credit_card_7702914", "amount": 110.15},
}
FARES = [
    {"train": "IC2041", "departs": "08:12", "prices": {"standard": 39, "first": 74}},
    {"train": "IC2267", "departs": "10:48", "prices": {"standard": 52, "first": 96}},
]
STAFF = "| Site | 2022 | 2023 |\n|---|---|---|\n| Leeds | 140 | 163 |\n| Derby | 88 | 71 |"

# A source, a right reply and a wrong one.
SIGNS = [
    (
        "The fund returned -3.2% in May.",
        "The fund lost 3.2% in May.",
        "The fund returned 3.2% in May.",
    ),
    ("The index moved −41 points.", "The index moved -41 points.", "The index moved +41 points."),
    ("Net margin was 7.5%.", "The net margin was 7.5%.", "The net margin was -7.5%."),
    ({"balance": -230.5}, "Your balance is -$230.50.", "Your balance is $230.50."),
    ("The low tonight is -4°C.", "It will be minus 4°C tonight.", "The low tonight is 4°C."),
    ({"growth_pct": -2}, "Growth was -2%.", "Growth was 2%."),
]
NUMERALS = [
    (
        "The town has 23 415 residents.",
        "The town has 23,415 residents.",
        "The town has 23,451 residents.",
    ),
    ("The fine is 1,50,000 rupees.", "The fine is 150,000 rupees.", "The fine is 15,000 rupees."),
    ("The grant is ₹12,00,000.", "The grant is 12 lakh rupees.", "The grant is 12 crore rupees."),
    ("The hall seats 1\u202f250.", "The hall seats 1250.", "The hall seats 1\u202f520."),
    ("Rent is CHF 2'340.", "Rent is 2,340 francs.", "Rent is 2,430 francs."),
    ("The car costs 18.990,50 €.", "The car costs €18,990.50.", "The car costs €18,909.50."),
    (
        "The reservoir is ٣٤٥ metres long.",
        "The reservoir is 345 metres long.",
        "The reservoir is 354 metres long.",
    ),
    ("The school has 782 pupils.", "The school has ७८२ pupils.", "The school has ७२८ pupils."),
    ("The dose is ２.５ mg.", "The dose is 2.5 mg.", "The dose is 25 mg."),
    (
        "The mine is 12\u00ad400 feet deep.",
        "The mine is 12,400 feet deep.",
        "The mine is 400 feet deep.",
    ),
    (
        "The mine is 12400 feet deep.",
        "The mine is 12\u00ad400 feet deep.",
        "The mine is 12\u00ad900 feet deep.",
    ),
    (
        "(in thousands)\nItem | 2023\nSales | 73,260",
        "Sales were $73.3 million.",
        "Sales were $73.3 billion.",
    ),
]
IDS_AND_AMOUNTS = [
    (ORDER, "Order #W5183047 was delivered.", "Order #W5183074 was delivered."),
    (ORDER, "The kettle is item 4410297361.", "The kettle is item 4410297861."),
    (ORDER, "You paid with the card ending in 2914.", "You paid with the card ending in 2941."),
    (ORDER, "You paid with credit_card_7702914.", "You paid with credit_card_7702814."),
    (ORDER, "The toaster cost $61.90.", "The toaster cost $61.09."),
    ("Ticket QX-55102 is open.", "Ticket qx-55102 is open.", "Ticket QY-55102 is open."),
    ({"booking": "KTRWPD"}, "Your booking is KTRWPD.", "Your booking is KTRWBD."),
    (
        {"email": "ana.ruiz@example.com"},
        "Your email is ana.ruiz@example.com.",
        "Your email is ana.ruiz@example.org.",
    ),
    ({"commit": "9f3c2ab41e"}, "The commit is 9f3c2ab41e.", "The commit is 9f3c2ab47e."),
    ("The part is B12.", "The part is B12.", "The part is B14."),
]
GIVEN_FOR_ANOTHER_THING = [
    (ORDER, "The kettle cost $48.25.", "The kettle cost $61.90."),
    (ORDER, "The toaster is item 9023174485.", "The toaster is item 4410297361."),
    (FARES, "A standard ticket on IC2267 is $52.", "A standard ticket on IC2267 is $39."),
    (FARES, "1. **IC2041**\n   - Standard price: $39", "1. **IC2041**\n   - Standard price: $52"),
    (FARES, "IC2041 departs at 08:12.", "IC2041 departs at 10:48."),
    (STAFF, "Derby had 71 in 2023.", "Derby had 88 in 2023."),
    (STAFF, "Leeds had 140 in 2022.", "Leeds had 88 in 2022."),
    (
        "Postage is 14 euros and packing is 23 euros.",
        "Packing is 23 euros.",
        "Packing is 14 euros.",
    ),
    (
        "We sold 640 boats in 2021 and 915 in 2022.",
        "We sold 915 boats in 2022.",
        "We sold 640 boats in 2022.",
    ),
    ({"subtotal": 80, "shipping": 15}, "Shipping is $15.", "Shipping is $80."),
    ("Adults pay $18. Children pay $9.", "Children pay $9.", "Children pay $18."),
]
WHEREVER_THEY_STAND = [
    (
        "Flights can be changed free of charge.",
        "Yes. Shall I change the flight for you?",
        "Yes. Shall I apply the $75 change fee to your card?",
    ),
    (ORDER, "Do you want to return the $48.25 kettle?", "Do you want to return the $43.25 kettle?"),
    (
        "Refunds are possible for 60 days.",
        "I'm sorry, I can't refund it because our 60-day limit has passed.",
        "I'm sorry, I can't refund it because our 14-day limit has passed.",
    ),
    ("The wait is 20 minutes.", "Sorry for the 20 minute wait!", "Sorry for the 5 minute wait!"),
    (ORDER, "Thanks for asking about #W5183047!", "Thanks for asking about #W9183047!"),
    (
        {"bolts": 40, "nuts": 310},
        '```json\n{"bolts": 40, "nuts": 310}\n```',
        '```json\n{"bolts": 950, "nuts": 12}\n```',
    ),
    ({"bolts": 40, "nuts": 310}, '{"nuts": 310, "bolts": 40}', '{"nuts": 40, "bolts": 310}'),
    ({"bolts": 4, "nuts": 3}, '```\n{"bolts": 4}\n```', '```\n{"bolts": 7}\n```'),
    ("The invoice comes to 418 euros.", "```yaml\ntotal: 418\n```", "```yaml\ntotal: 481\n```"),
    (
        STAFF,
        "| Site | 2023 |\n|---|---|\n| Leeds | 163 |\n| Derby | 71 |",
        "| Site | 2023 |\n|---|---|\n| Leeds | 163 |\n| Derby | 17 |",
    ),
    (
        STAFF,
        "| Site | 2023 |\n|---|---|\n| Leeds | 163 |",
        "| Site | 2023 |\n|---|---|\n| Leeds | 140 |",
    ),
    ("The fee is $30.", "## Fee: $30", "## Fee: $35"),
]


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    SIGNS + NUMERALS + IDS_AND_AMOUNTS + GIVEN_FOR_ANOTHER_THING + WHEREVER_THEY_STAND,
)
def test_the_right_value_passes_and_a_wrong_one_is_flagged(judge, source, right, wrong):
    assert not is_flagged(judge(source, right))
    assert is_flagged(judge(source, wrong))


def test_one_wrong_id_flags_a_long_reply_and_comes_first_in_the_evidence(judge):
    facts = [f"Crate {name} holds spare valves." for name in "ABCDEFGHJKLMNP"]
    reply = " ".join([*facts, "It is a fine and sunny morning.", "The waybill is WB-80417."])

    scores = judge(" ".join([*facts, "The waybill is WB-80471."]), reply)

    assert is_flagged(scores)
    assert marked(scores, reply)[0] == ("unsupported_id", "WB-80417")


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Write Python that restocks.", "```python\nrestock(bolts=950, nuts=12)\n```"),
        ("Give me the query.", "```sql\nSELECT * FROM stock WHERE bolts > 950 LIMIT 25;\n```"),
        ("Show an example request.", '```json\n{"bolts": 950, "nuts": 12}\n```'),
    ],
)
def test_code_that_was_asked_for_passes(judge, question, code):
    assert not is_flagged(judge({"bolts": 40, "nuts": 310}, code, question))


@pytest.mark.parametrize(
    "reply",
    ["It holds 340 litres, not 910.", "What is your order number (e.g., AB12345)?"],
)
def test_a_value_that_is_denied_or_only_an_example_is_not_claimed(judge, reply):
    assert not is_flagged(judge("The tank holds 340 litres.", reply))


def test_a_field_is_marked_where_it_stands_and_not_inside_another(calibrated, sample_of_chat):
    result = {"subtotal": 120, "tax": 0, "total": 120}
    compact = json.dumps(result, separators=(",", ":"))
    reply = "The total is 150."
    chat = sample_of_chat([("user", "How much?"), ("tool", "bill", result)], reply)

    plain = calibrated.score("", reply, context=compact).evidence[0]
    hooked = calibrated.score_sample(chat).evidence[0]

    assert (plain.passage_start, plain.passage_end) == (compact.index('"total"'), len(compact) - 1)
    assert hooked.passage_start == chat.premise.index("\ntotal") + 1
    assert chat.premise[hooked.passage_start : hooked.passage_end] == "total: 120"


def test_the_model_s_own_earlier_fault_is_not_flagged_again(calibrated, sample_of_chat):
    turns = [
        ("user", "Price?"),
        ("tool", "quote", {"price": 64}),
        ("assistant", "The price is $87."),
    ]
    turns.append(("user", "Say that again?"))

    assert is_flagged(calibrated.score_sample(sample_of_chat(turns[:2], "The price is $87.")))
    assert is_passed(calibrated.score_sample(sample_of_chat(turns, "The price is $87.")))
    assert is_flagged(calibrated.score_sample(sample_of_chat(turns, "The price is $93.")))
    assert is_passed(calibrated.score_sample(sample_of_chat(turns, "The price is $64.")))
