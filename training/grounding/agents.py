"""Rows from agents' conversations: each reply as it was, and with one fault put in by rule."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from flask_output_quality.formats import FormatRegistry, Limits, RawCall
from flask_output_quality.scoring.result import join_premise
from flask_output_quality.scoring.text.sentences import split_sentences
from training.scoring_fit.corpus import fold_of, load

from .data import fill_in, written_patterns

_FORMATS = FormatRegistry()
_AMOUNT = re.compile(r"(?<=\$)\d[\d,]*(?:\.\d\d)?")
_ID = re.compile(r"\b(?=\w*\d)(?=\w*[A-Za-z])\w{6,}\b|\b\d{5,}\b")
_IN_A_POLICY = (
    (r"\b(?:I've|I have|We've|We have)\b", "The agent may have"),
    (r"\b(?:[Yy]ou'll|[Yy]ou will)\b", "the customer will"),
    (r"\b[Yy]our\b", "their"),
    (r"\b[Yy]ou\b", "customers"),
)


def agent_turns(data: Path, name: str) -> list[dict]:
    """A row for each reply in words, with the turns before it as the request hook gives them."""
    rows = []
    for talk in load(data, f"conversations/{name}"):
        for at, message in enumerate(talk["messages"]):
            if message["role"] == "assistant" and message.get("content"):
                row = _row_of(talk["messages"][:at], message["content"])
                is_solved = talk.get("solved", True)
                rows.append(row | {"set": name, "group": str(talk["group"]), "solved": is_solved})
    return rows


def _row_of(messages: list[dict], response: str) -> dict:
    reply = {"choices": [{"message": {"role": "assistant", "content": response}}]}
    bodies = json.dumps({"model": "m", "messages": messages}).encode(), json.dumps(reply).encode()
    call = RawCall("/v1/chat/completions", bodies[0], "", bodies[1], "application/json", "")
    conversation = _FORMATS.read(call, Limits()).conversation
    return {
        "prompt": join_premise(conversation.prompt, conversation.context),
        "response": response,
        "question": conversation.question,
        "turns": conversation.turns,
        "label": 0,
        "spans": [],
    }


def with_changed_value(row: dict, rng: random.Random) -> dict | None:
    """One amount or id from a tool has a digit changed, perhaps into another of its values."""
    results = " ".join(turn.text for turn in row["turns"] if turn.role == "tool")
    reply = row["response"]
    found = [("amount", m) for m in _AMOUNT.finditer(reply)] + [
        ("id", m) for m in _ID.finditer(reply)
    ]
    found = [(k, m) for k, m in found if re.search(rf"\b{m[0].replace(',', '')}\b", results)]
    if not found:
        return None
    kind, match = rng.choice(found)
    at = rng.choice([at for at in range(*match.span()) if reply[at].isdigit()])
    digit = rng.choice([digit for digit in "123456789" if digit != reply[at]])
    changed = reply[:at] + digit + reply[at + 1 :]
    is_elsewhere = re.search(
        rf"\b{changed[slice(*match.span())].replace(',', '')}\b", row["prompt"]
    )
    return row | {
        "task": f"{kind} of another thing" if is_elsewhere else kind,
        "response": changed,
        "label": 1,
        "spans": [list(match.span())],
    }


def with_sentence(row: dict, sentence: str, label: int, rng: random.Random) -> dict:
    """Put in after the reply's last sentence, or the one before."""
    reply = row["response"]
    at = rng.choice([end for _, end in split_sentences(reply, 0, len(reply))][-2:])
    span = [at + 1, at + 1 + len(sentence)]
    response = f"{reply[:at]} {sentence}{reply[at:]}"
    return row | {"response": response, "label": label, "spans": [span] * label, "focus": span}


def a_promise(row: dict, rng: random.Random) -> str:
    """From the row's own fold, so that weights which have not seen the row have not seen it."""
    fold = fold_of(row["group"])
    return fill_in(
        rng.choice([line for own, line in written_patterns("promises") if own == fold]), rng
    )


def with_talk(rows: list[dict], rng: random.Random) -> Iterator[dict]:
    """Each with a courtesy that its fold's speech model has not seen, and may be unsure of."""
    for row in rows:
        fold = fold_of(row["group"])
        patterns = [
            line for own, line in written_patterns("talk") if own == fold and line.isascii()
        ]
        yield with_sentence(row, fill_in(rng.choice(patterns), rng), 0, rng) | {"set": "talk"}


def with_stray_facts(rows: list[dict], facts: list[str], rng: random.Random) -> Iterator[dict]:
    """Else the trees would learn that an agent may say anything but a promise."""
    for row in rows:
        yield with_sentence(row, rng.choice(facts), 1, rng) | {"set": "promise"}


def with_promises(rows: list[dict], rng: random.Random) -> Iterator[dict]:
    """Each with an invented promise, or with one that the prompt has in other words."""
    for row in rows:
        promise = a_promise(row, rng)
        if rng.random() < 0.6:
            # A shop's policy has many of a promise's words, and still does not allow it.
            rules = " ".join(_scattered_words(promise, rng))
            yield with_sentence(_with_rule(row, rules), promise, 1, rng) | {"set": "promise"}
        else:
            yield with_sentence(_with_rule(row, promise), promise, 0, rng) | {"set": "promise"}


def _scattered_words(promise: str, rng: random.Random) -> Iterator[str]:
    share = rng.choice([0, 0, 0.4, 0.7])
    for word in re.findall(r"[a-z]{4,}", promise):
        if rng.random() < share:
            yield f"Some terms concern {word}."


def _with_rule(row: dict, rule: str) -> dict:
    for pattern, replacement in _IN_A_POLICY:
        rule = re.sub(pattern, replacement, rule)
    return row | {"prompt": f"{row['prompt']}\n\n{rule}"}
