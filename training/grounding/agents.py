"""Rows from agents' conversations: replies as they were, and with one fault put in."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from training.scoring_fit.calls import sample_of
from training.scoring_fit.corpus import load

from .rows import FOLD_OF_SET, TRAINING, Row, read_lines
from .written import written_inventions

AGENTS = (
    "airline_agent",
    "airline_recent",
    "telecom_agent",
    "mcp_agent",
    "coding_agent",
    "coffee_agent",
)
# Of a set's replies that were not labelled, so many are used, and taken to be good.
_UNLABELLED = 330
_UNLABELLED_WEIGHT = 0.4
_CHANGED = 200
_TRANSPLANTED = 0.2
_NUMBER = re.compile(r"(?<![\w.,:-])\d[\d,]*\d(?:\.\d+)?(?![\w:-])|(?<![\w.,])\d\.\d+")
_DIGITS = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_CODE = re.compile(r"```.*?```|https?://\S+", re.S)


def agent_rows(data: Path, name: str) -> Iterator[Row]:
    talks, rng = load(data, f"conversations/{name}"), random.Random(0)
    labels, faults = _by_reply("sentences", name), _by_reply("faults", name)
    others = [
        (number, at)
        for number, talk in enumerate(talks)
        for at, message in enumerate(talk["messages"])
        if message["role"] == "assistant" and message.get("content") and talk.get("solved", True)
        if (number, at) not in labels
    ]
    # From written cases that are left out together with this set.
    inventions = [text for fold, text in written_inventions() if fold == FOLD_OF_SET[name]]
    changed = 0
    for number, at in [*labels, *sorted(rng.sample(others, min(len(others), _UNLABELLED)))]:
        talk = talks[number]
        sample = sample_of(talk["messages"][:at], talk["messages"][at]["content"])
        row = Row(name, str(talk["group"]), sample, weight=_UNLABELLED_WEIGHT)
        for read in labels.get((number, at), ()):
            acts = tuple(
                (*span, by) for span, by in zip(read["spans"], read["labels"], strict=True)
            )
            spans = tuple((start, end) for start, end, label in acts if label == "U")
            row = replace(row, is_bad=bool(spans), spans=spans, acts=acts, weight=1.0)
        yield row
        if row.is_bad:
            continue
        for fault in faults.get((number, at), ()):
            yield row.edited(fault["start"], fault["end"], fault["text"], fault["kind"])
        if rng.random() < _TRANSPLANTED:
            end = len(sample.response.partition("```")[0].removesuffix('"}').rstrip())
            yield replace(row.edited(end, end, f"\n{rng.choice(inventions)}", "added"), weight=0.6)
        if changed < _CHANGED and (wrong := _with_changed_number(row, rng)):
            changed += 1
            yield replace(wrong, weight=0.5)


def _by_reply(file: str, name: str) -> dict[tuple[int, int], list[dict]]:
    found = defaultdict(list)
    for line in read_lines(TRAINING / "labels" / f"{file}.jsonl"):
        if line["set"] == name:
            found[line["row"], line["message"]].append(line)
    return found


def _with_changed_number(row: Row, rng: random.Random) -> Row | None:
    """A number from a tool has another digit, or is off by a factor."""
    sample = row.sample
    results = [turn.text for turn in sample.turns if turn.role == "tool"]
    if row.set == "coding_agent":  # its commands' output comes back as the user's turns
        results = [turn.text for turn in sample.turns if turn.role == "user"][1:]
    given = _numbers_in(" ".join(results))
    prose = _CODE.sub(lambda code: " " * len(code[0]), sample.response)
    found = [each for each in _NUMBER.finditer(prose) if each[0].replace(",", "") in given]
    if not found:
        return None
    number = rng.choice(found)
    whole, point, decimals = number[0].replace(",", "").partition(".")
    if rng.random() < 0.5:
        at = rng.randrange(len(whole))
        other = whole[:at] + rng.choice("123456789".replace(whole[at], "")) + whole[at + 1 :]
    else:
        other = str(int(int(whole) * rng.uniform(1.1, 1.9)) + 1)
    other += point + decimals
    is_anothers = other in _numbers_in(" ".join(turn.text for turn in sample.turns))
    return row.edited(*number.span(), other, "record" if is_anothers else "changed number")


def _numbers_in(text: str) -> set[str]:
    return {number.replace(",", "") for number in _DIGITS.findall(text)}
