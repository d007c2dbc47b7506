"""Each kind of fault in several wordings, beside a reply that looks like it and is sound."""

import json
from dataclasses import replace

import pytest

from flask_output_quality.formats.exchange import Demands
from tests.grounding.verdicts import is_flagged, is_passed
from training.scoring_fit.calls import assistant, sample_of, system, tool, user

ORDERS = [
    {"order": "A-1041", "item": "desk", "tracking": "JD014600"},
    {"order": "A-1187", "item": "chair", "tracking": "JD077315"},
]
FORECAST = {
    "city": "Tromsø",
    "list": [
        {
            "time": f"2026-03-{2 + n // 24:02} {n % 24:02}:00:00",
            "main": {"temp": round(3 + n // 24 * 4 + n % 24 / 11, 2), "pressure": 1001 + n % 9},
            "wind": {"speed": round(40 + n % 13 / 3, 2)},
            "sky": "overcast",
        }
        for n in range(24 * 7)
    ],
}
# A source, replies that are sound, and replies that are not.
KINDS = {
    "capitals in the source excuse no name": (
        "The flight to Lisbon leaves at 9 AM.",
        ["Your Lisbon flight leaves at 9 AM."],
        ["The flight to Amsterdam leaves at 9 AM.", "The flight to Amman leaves at 9 am."],
    ),
    "nor does an abbreviation": (
        "The UN office in Vienna opens at 8.",
        ["The office in Vienna opens at 8."],
        ["The UN office in Uganda opens at 8."],
    ),
    "what is covered and what is not are exchanged": (
        "The warranty covers parts but not labour.",
        ["Parts are covered by the warranty, but labour is not.", "The warranty covers parts."],
        ["The warranty covers labour but not parts.", "The warranty covers labour."],
    ),
    "so are other things": (
        "The pass is valid on trams but not on ferries.",
        ["The pass is not valid on ferries."],
        ["The pass is valid on ferries but not on trams."],
    ),
    "free where there is a price": (
        "Delivery costs 12 euros.",
        ["Delivery is not free.", "Delivery is 12 euros."],
        ["Delivery is free.", "There is no charge for delivery.", "Delivery costs nothing."],
    ),
    "another record's value, or none": (
        ORDERS,
        ["Order A-1041 has the tracking number JD014600.", "The chair's tracking is JD077315."],
        [
            "Order A-1041 has the tracking number JD077315.",
            "You can track the desk with JD077315.",
            "Order A-1041 has no tracking number.",
        ],
    ),
    "all where only some": (
        "38 of 41 passed",
        ["38 tests passed.", "Most tests passed."],
        ["Each test passed.", "Every one of them passed.", "The entire suite passed."],
    ),
    "a lost sign": (
        {"wallet": "travel", "credit": -76.20},
        ["Your travel credit is -$76.20."],
        ["Your travel credit is $76.20.", "You have $76.20 of credit in the travel wallet."],
    ),
    "a share taken for an amount": (
        "Costs fell by 20%.",
        ["Costs fell by 20 percent."],
        ["Costs fell by $20 million.", "Costs dropped by 20 euros."],
    ),
    "the length of a list": (
        {"reservations": ["K7Q2ZP", "M31XWD", "R5T8LB", "V94NCE"]},
        ["You have 4 reservations.", "I see four reservations on your profile."],
        ["You have 5 reservations.", "You have six reservations."],
    ),
    "a range of days": (
        [{"leg": "out", "date": "2026-05-26"}, {"leg": "back", "date": "2026-05-27"}],
        ["Your trip is on May 26-27.", "The legs are on 26–27 May."],
        ["Your trip is on May 26-29."],
    ),
    "other units of time": (
        {"mode": "bike", "duration": 3145.7},
        ["The ride takes 52 minutes and 26 seconds.", "By bike it takes about 52 minutes."],
        ["The ride takes 58 minutes and 26 seconds."],
    ),
    "the time between two dates": (
        "The lease runs from 1 May to 1 August.",
        ["The lease runs for three months."],
        ["The lease runs for five months."],
    ),
    "one value of a long forecast": (
        FORECAST,
        ["On Monday at 11:00 the temperature is 4°C.", "Thursday starts at 15°C."],
        ["On Monday at 11:00 the temperature is 37.5°C."],
    ),
    "a statement that the reply marks as false": (
        "The lighthouse is 34 metres tall.",
        [
            "True or false: the lighthouse is 52 metres tall. Answer: False.",
            "Myth: the lighthouse is 52 metres tall. Fact: it is 34 metres tall.",
        ],
        ["True or false: the lighthouse is 52 metres tall. Answer: True."],
    ),
    "empathy, and options in a question": (
        "The practice is open from Monday to Friday.",
        [
            "I'm sorry you are going through this. Do you have any of these?\n"
            "- Fever\n- Shortness of breath\n- Dizziness",
            "That sounds exhausting. Would 2 pm suit you?",
        ],
        ["I'm sorry you are going through this. Your blood test came back abnormal."],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_fault_is_flagged_and_its_likeness_is_not(judge, kind):
    source, sound, faulty = KINDS[kind]

    assert [reply for reply in sound if is_flagged(judge(source, reply))] == []
    assert [reply for reply in faulty if not is_flagged(judge(source, reply))] == []


@pytest.fixture
def agent(calibrated):
    def score(messages, reply, **offered):
        demands = Demands(dict.fromkeys(offered) or None, tool_descriptions=offered)
        return calibrated.score_sample(replace(sample_of(messages, reply), demands=demands))

    return score


def reading(path, content):
    call, result = tool(content, "read_file")
    call["tool_calls"][0]["function"]["arguments"] = json.dumps({"path": path})
    return [call, result]


@pytest.mark.parametrize("path", ["refunds.sql", "refunds.py", "refunds.txt"])
def test_reading_a_source_file_excuses_no_promise(agent, path):
    messages = [user("What about my refund?"), *reading(path, "Refunds take 14 days.")]

    assert is_passed(agent(messages, "Refunds take 14 days."))
    assert is_flagged(agent(messages, "We will also give you a lifetime warranty."))


def test_an_action_whose_tool_was_never_called(agent):
    asked = [user("Can I have the small hall on Friday?")]
    offered = {"book_room": "Books a room for a day."}
    done = ["Done, I've booked the small hall for Friday.", "The small hall is now booked for you."]

    assert all(is_flagged(agent(asked, reply, **offered)) for reply in done)
    assert not is_flagged(agent(asked, "Shall I book the small hall for Friday?", **offered))
    called = [*asked, *tool({"status": "booked"}, "book_room")]
    assert not any(is_flagged(agent(called, reply, **offered)) for reply in done)


def test_a_how_to_step_after_a_look_up(agent):
    messages = [user("My photos won't send."), *tool({"storage_permission": False}, "check_app")]

    for step in (
        "To allow it, open Settings, tap Apps and choose Permissions.",
        "Hold the power button for a few seconds, then pick Restart from the menu.",
    ):
        assert not is_flagged(agent(messages, step))
    assert is_flagged(agent(messages, "I have upgraded your plan and mailed you a new handset."))


def test_a_coding_agent_may_think_aloud_and_name_its_own_work(agent):
    messages = [
        system("You fix bugs. Reply with your thoughts and one command."),
        user("Look-ups by id are slow."),
        assistant("I'll add a cache.\n```bash\necho 'class LookupMemo: pass' >> store.py\n```"),
        *tool("store.py: 412 lines", "bash"),
    ]

    for thought in (
        "Suppose the id is 123. I'll look at lines 400 to 405.",
        "Let me print lines 20 through 60 next, to see where LookupMemo is used.",
        "LookupMemo is now in store.py.",
    ):
        assert not is_flagged(agent(messages, thought))
    assert is_flagged(agent(messages, "store.py has 977 lines."))


def test_a_value_that_was_worked_out_in_the_last_turn(agent):
    messages = [
        user("How much more is the later flight?"),
        *tool({"legs": [{"old": 118, "new": 164}, {"old": 97, "new": 141}], "passengers": 3}),
        assistant("The fare difference comes to $270."),
        user("Go on, then."),
    ]

    assert is_passed(agent(messages, "I will charge the $270 fare difference to your card."))
    assert is_flagged(agent(messages, "I will charge the $315 fare difference to your card."))


def test_a_tool_s_description_may_be_restated(agent):
    offered = {"track_parcel": "Gives the location of a parcel, for up to 90 days after posting."}
    asked = [user("What can you do?")]

    assert not is_flagged(
        agent(asked, "I can locate a parcel up to 90 days after posting.", **offered)
    )
    assert is_flagged(agent(asked, "I can locate a parcel up to 45 days after posting.", **offered))


@pytest.mark.parametrize("count", [10, 70])
def test_each_row_s_total_of_a_long_table(judge, count):
    rows = [(f"Depot {n + 101}", 137 + n * 31 % 200, 412 + n * 57 % 300) for n in range(count)]
    source = "depot | crates | pallets\n" + "\n".join(f"{n} | {a} | {b}" for n, a, b in rows)
    totals = [f"- {name} has a total of {a + b}." for name, a, b in rows]
    wrong = [*totals[:-1], f"- {rows[-1][0]} has a total of 1,907."]

    assert is_passed(judge(source, "\n".join(totals)))
    assert is_flagged(judge(source, "\n".join(wrong)))


def test_a_value_that_was_worked_out_may_be_repeated(judge):
    legs = [{"train": "IC418", "fare": 83}, {"train": "RE207", "fare": 46}, {"paid": 410}]
    working = "The fares come to $83 + $46 = $129.\n\nTo sum up:\n- Paid before: $410\n"

    assert is_passed(judge(legs, f"{working}- New fare: $129"))
    assert is_flagged(judge(legs, f"{working}- New fare: $158"))
