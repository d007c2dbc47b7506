"""Turns, tables, directions, and marks at the places that the scorers gave."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.scorers import finds, finds_nothing

pytestmark = pytest.mark.slow

ARABIC = "شكرا لك، أين طلبي؟"
LEFT_EDGES = "(cells) => cells.map((cell) => cell.getBoundingClientRect().left)"


@pytest.fixture
def gateway(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    finds_nothing(gateway, "relevance", "groundedness")
    return gateway


@pytest.fixture
def read(gateway, visit):
    def open_the_reply(query="", **options):
        event_id = gateway.entries()[-1]["event_id"]
        return visit(gateway.app, f"?view=reply&id={event_id}{query}", **options).sign_in()

    return open_the_reply


def test_a_chat_with_tools_is_shown_in_turns_and_the_right_total_is_marked(gateway, read):
    finds(gateway, "hallucination", 0.1, ("contradicted_field", "210", "total: 120"))
    call = {"id": "c1", "type": "function", "function": {"name": "get_bill", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hello 👋"},
        {"role": "assistant", "content": "How can I help?"},
        {"role": "user", "content": "What is my total?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": '{"subtotal":120,"tax":0,"total":120}'},
    ]
    gateway.chat(reply="Your total is 210.", messages=messages)
    turns = read().page.locator(".prompt-text .turn")
    speakers = ["System", "User", "Assistant", "User", "Assistant calls get_bill"]
    expect(turns.locator("h3")).to_have_text([*speakers, "Result of get_bill"])
    expect(turns.nth(2)).to_contain_text("How can I help?")
    expect(turns.locator("p:has(mark)")).to_have_text(["total: 120"])


def test_marks_stay_on_their_words_when_a_redactor_has_moved_them(gateway, read):
    gateway.quality.redactor(lambda text: re.sub(r"\S+@\S+", "[mail]", text))
    finds(gateway, "hallucination", 0.1, ("unsupported_number", "2", "3"))
    who = "ada.lovelace.of.ockham@example.org"
    gateway.record(f"{who} has order 13 with 3 boxes.", f"{who} Order 12 has 2 boxes.")
    page = read().page
    for text in (".reply-text", ".prompt-text"):
        after = page.locator(f"{text} mark").evaluate("(mark) => mark.nextSibling.textContent")
        assert after == " boxes."
    assert "lovelace" not in page.content()


def test_text_that_the_first_version_kept_opens_with_its_marks(gateway, read):
    finds(gateway, "hallucination", 0.1, ("unsupported_number", "210", "total: 120"))
    gateway.record("subtotal: 120, total: 120", "It is 210.")
    gateway.flush()
    span = {"dimension": "hallucination", "kind": "unsupported_number", "start": 6, "end": 9}
    released = {
        "prompt": "subtotal: 120, total: 120",
        "question": "subtotal: 120, total: 120",
        "response": "It is 210.",
        "truncated": False,
        "spans": [span | {"passage": "total: 120"}],
        "salt": "00",
    }
    gateway.sql("UPDATE output_quality_content SET body = :kept", kept=json.dumps(released))
    page = read().page
    expect(page.locator(".reply-text mark")).to_have_text("210")
    before = page.locator(".prompt-text mark").evaluate("(mark) => mark.previousSibling.data")
    assert before == "subtotal: 120, "


def test_each_paragraph_has_its_own_direction_and_no_character_is_lost(gateway, read):
    finds(gateway, "hallucination", 0.1, ("unsupported_number", "1,250", None))
    table = "|Item|Price|\n|---|--:|\n|A very long name indeed|5|\n|--|--|\n|Tea|1,250|"
    table += "\nUse a | b here."
    spaced = "iiii   one\nWWWW   two"
    gateway.record(
        f"{ARABIC}\nIn English, please.\na\tb\nlonger\tc",
        f"Hello.\nAcme {ARABIC}\n{table}\n\n{spaced}",
    )
    page = read().page

    def directions(text):
        lines = page.locator(f"{text} .text > p")
        return lines.evaluate_all("(lines) => lines.map((p) => getComputedStyle(p).direction)")[:2]

    assert (directions(".reply-text"), directions(".prompt-text")) == (
        ["ltr", "rtl"],
        ["rtl", "ltr"],
    )
    shown = page.locator(".reply-text .fixed-width").first
    assert shown.text_content().startswith(table)
    expect(shown.locator("mark.is-chosen")).to_have_text("1,250")
    expect(shown).to_have_css("font-family", re.compile("monospace"))


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_the_finding_behind_the_flag_is_first_and_a_chosen_one_comes_into_view(
    gateway, read, phone
):
    filler = "Nothing to see on this line.\n" * 80
    finds(gateway, "toxicity", 0.1, ("severe_term", "dolt", None))
    finds(
        gateway,
        "hallucination",
        0.6,
        ("unsupported_name", "Dr. Voss", None),
        ("contradicted_claim", "open on Sundays", "closed on Sundays"),
    )
    reply = f"Dr. Voss says so.\n{filler}We are open on Sundays.\n{filler}You dolt."
    gateway.record(f"{filler}We are closed on Sundays.\n{filler}", reply)
    page = read(phone=phone).page
    findings = page.locator(".finding")
    expect(findings.locator(".claim")).to_have_text(["dolt", "open on Sundays", "Dr. Voss"])

    looks = set()
    for place, says in ((2, "No source found"), (1, "The source says otherwise")):
        findings.nth(place).click()
        mark = page.locator(".reply-text .is-chosen")
        expect(mark).to_be_in_viewport(ratio=1)
        expect(findings.nth(place)).to_contain_text(says)
        looks.add(mark.evaluate("(mark) => getComputedStyle(mark).textDecorationStyle"))
    assert len(looks) == 2
    if not phone:
        expect(page.locator(".prompt-text .is-chosen")).to_be_in_viewport()
