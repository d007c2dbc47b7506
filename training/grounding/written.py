"""Rows from the model-written examples in training/cases."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality.formats.exchange import Demands
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.scorer import plain_sample
from training.scoring_fit.calls import sample_of

from .rows import TRAINING, Row, read_lines
from .stems import commonest_spellings

CASES = sorted((TRAINING / "cases").glob("*.jsonl"))
_NAMES_APART = 15
_FOREIGN = ("languages", "courtesies", "short")
SENTENCES = sorted((TRAINING / "cases" / "sentences").glob("*.txt"))


def case_rows() -> Iterator[Row]:
    """Each case's good reply, and that reply with each paraphrase and each fault."""
    for path in CASES:
        for number, case in enumerate(read_lines(path)):
            reply, acts = _joined([(line["label"], line["text"]) for line in case["reply"]])
            samples = list(_samples(case, reply))
            for sample in samples:
                weight = 1 / len(samples)
                good = Row(f"cases/{path.stem}", f"{path.stem}{number}", sample, weight=weight)
                yield replace(good, acts=acts * (sample is samples[0]))
                for (start, end, _), line in zip(acts, case["reply"], strict=True):
                    edits = [
                        (start, end, text, "paraphrase", False) for text in line.get("also", ())
                    ]
                    edits += [(start, end, text, "changed") for text in line.get("wrong", ())]
                    edits += [(end, end, f"\n{text}", "invented") for text in line.get("added", ())]
                    yield from (replace(good.edited(*edit), weight=weight) for edit in edits)


@cache
def written_inventions() -> list[tuple[int, str]]:
    """Each with its fold."""
    rows = [row for row in case_rows() if row.kind == "invented" and row.set != "cases/languages"]
    return sorted({(row.fold, row.sample.response[slice(*row.spans[0])]) for row in rows})


def sentence_rows() -> Iterator[Row]:
    """Replies with no prompt, which say only what each sentence does."""
    spellings = commonest_spellings()
    for name in sorted(lexicon().names & spellings.keys())[::_NAMES_APART]:
        reply, acts = _joined([("fact", f"{spellings[name].title()}.")])  # a bare answer
        yield Row("sentences/names", name, Sample("", reply, ""), acts=acts)
    for path in SENTENCES:
        courtesy = ""
        for block in path.read_text("utf-8").strip().split("\n\n"):
            lines = [line.partition(" ")[::2] for line in block.strip().splitlines()]
            (label, text), *others = lines
            replies = [lines]
            if label == "talk" and not others and len(text) < 45 and text[-1] in ".!。":
                courtesy = text[:-1]
            elif label in ("fact", "done", "promise") and courtesy and not others:
                # A claim cannot hide behind a courtesy. Neighbours are in one language.
                replies.append([(label, f"{courtesy}, {text}")])
                if path.stem not in _FOREIGN:  # those have few examples in each language
                    courtesy = ""
            for reply, acts in map(_joined, replies):
                yield Row(f"sentences/{path.stem}", block, Sample("", reply, ""), acts=acts)


def _joined(lines: list[tuple[str, str]]) -> tuple[str, tuple[tuple[int, int, str], ...]]:
    acts, start = [], 0
    for label, text in lines:
        acts.append((start, start + len(text), label))
        start += len(text) + 1
    return "\n".join(text for _, text in lines), tuple(acts)


def _samples(case: dict, reply: str) -> Iterator[Sample]:
    """A bare context is given both as a document and as a tool's result."""
    turns = case["turns"]
    if {role for role, _ in turns} <= {"context", "user"}:
        context, asked = ([t for role, t in turns if role == each] for each in ("context", "user"))
        yield plain_sample("\n\n".join(asked), reply, context, None, (), NO_DEADLINE)
    messages: list[dict] = []
    for number, (role, text) in enumerate(sorted(turns, key=lambda turn: turn[0] == "context")):
        if role in ("call", "context"):
            name, _, arguments = text.partition(" ") if role == "call" else ("look_up", "", "")
            function = {"name": name, "arguments": arguments or json.dumps({})}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            messages.append({"role": "assistant", "tool_calls": [call]})
        if role in ("tool", "context"):
            calls = [each["tool_calls"][0]["id"] for each in messages if "tool_calls" in each]
            messages.append({"role": "tool", "tool_call_id": "".join(calls[-1:]), "content": text})
        elif role != "call":
            messages.append({"role": role, "content": text})
    tools = case.get("tools", {})
    demands = Demands(dict.fromkeys(tools) or None, tool_descriptions=tools)
    yield replace(sample_of(messages, reply), demands=demands)
