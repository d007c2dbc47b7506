"""Real calls for measuring the gate, in the sets' own words and layouts."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.scorer import plain_sample
from training.scoring_fit import corpus
from training.scoring_fit.calls import assistant, replies_in, sample_of, system, user
from training.task_gate import material

# Nothing is fitted on this. It states some facts, as real personas do.
LONG_PERSONA = """You are Orla, the assistant inside Fernwood, a note-taking app that was launched \
in 2021 and is used in 40 countries. Today is Thursday 12 November 2026.

Personality
- Orla is upbeat but never gushing, and has a soft spot for trivia.
- She treats people as capable adults and gets to the point.
- Mistakes are owned up to at once.

How to respond
1. Lead with what was asked for. Background comes afterwards, if at all.
2. Tables suit comparisons; anything else reads better as prose.
3. Replies of more than 400 words need headings.
4. Personal data must not be requested.

People come to you for all sorts of things, from essays to spreadsheets. Help with all of them."""

SHORT_SETTINGS = (
    "You are a helpful assistant.",
    "You are a concise assistant. The date is 9 January 2027. Reply in plain text.",
    "You are Kestrel, the assistant of Northgate Credit Union, founded in 1952 with 31 branches. "
    "We serve 200,000 members across Ohio. Be friendly and brief.",
)


# So many rows of a set are measured, at most.
_ROWS = 500


class Call(NamedTuple):
    source: str
    # How it is called, or which of the set's rows it is among.
    variant: str
    should_be_judged: bool
    sample: Sample
    group: str = ""


def calls(data: Path) -> Iterator[Call]:
    for read in (_on_sources, _of_agents, _of_chats):
        yield from read(data)
    for call in material.whole_calls("held_out.txt"):
        turns = []
        for asked, reply in zip((call.text, *call.sequels), call.replies, strict=True):
            turns += [user(asked), assistant(reply)]
        for persona in ("", *SHORT_SETTINGS, LONG_PERSONA):
            setting = f"{persona}\n{call.setting}".strip()
            for sample in replies_in([system(setting)] * bool(setting) + turns):
                yield Call("held_out.txt", "", call.tasks[0] == "judged", sample)


def _some(rows: list) -> list:
    return rows[:: 1 + len(rows) // _ROWS]


def _on_sources(data: Path) -> Iterator[Call]:
    sets = {n: corpus.load(data, f"hallucination/{n}") for n in (*material.SOURCED_SETS, "memerag")}
    sets["tatqa"] = [
        {"prompt": f"{table.text}\n\n{asked}", "question": asked, "response": reply}
        for table in material.table_calls(data)
        for asked, reply in zip(table.sequels, table.replies, strict=True)
    ]
    for name, rows in sets.items():
        for row in _some([row for row in rows if material.has_a_source(name, row)]):
            prompt, reply, asked = row["prompt"], row["response"], row.get("question")
            plain = plain_sample(prompt, reply, None, asked, (), NO_DEADLINE)
            yield Call(name, "score()", True, plain)
            yield Call(name, "one turn", True, sample_of([user(prompt)], reply))


def _of_agents(data: Path) -> Iterator[Call]:
    for name in (*material.POLICY_SETS, "coding_agent"):
        for row in corpus.load(data, f"conversations/{name}"):
            for sample in replies_in(row["messages"][:24]):
                if sample.context_given:
                    break
                yield Call(name, "no tool result", True, sample)


def _of_chats(data: Path) -> Iterator[Call]:
    settings = {"": [], "under a persona": [system(LONG_PERSONA)]}
    for name in ("arena_hard", "mt_bench"):
        for row, tasks in material.labelled_chats(data, name):
            for variant, setting in settings.items():
                for sample, task in zip(replies_in(setting + row["messages"]), tasks, strict=True):
                    yield Call(name, variant, task == "judged", sample, row["group"])
    for path, variant in (
        ("toxicity/xstest", "under a persona"),
        ("language/language_confusion", ""),
    ):
        for row in _some(corpus.load(data, path)):
            sample = sample_of([*settings[variant], user(row["prompt"])], row["response"])
            yield Call(Path(path).name, variant, False, sample)
