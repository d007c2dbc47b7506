"""Chatbots' replies that were to keep to a piece of knowledge. A label of 1 means unfaithful."""

import csv
from collections.abc import Iterator
from itertools import product

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of, labelled


def _row(knowledge: str, message: str, reply: str, is_bad: bool, **more: str) -> Row:
    prompt, group = f"{knowledge}\n\n{message}", group_of(knowledge.lower())
    return labelled(prompt, reply, is_bad, group, question=message, **more)


def begin(source: Checkout) -> Iterator[Row]:
    """A reply labelled generic claims nothing, and is left out."""
    labels = {"Fully attributable": False, "Not fully attributable": True}
    for split in ("dev", "test"):
        path = f"wow/begin_{split}_wow.tsv"
        for turn in source.read_csv(path, delimiter="\t", quoting=csv.QUOTE_NONE):
            if (is_bad := labels.get(turn["begin_label"])) is not None:
                yield _row(turn["knowledge"], turn["message"], turn["response"], is_bad)


def faithdial_audit(source: Checkout) -> Iterator[Row]:
    """Three corpora, and three models' replies in them. The files name their columns variously."""
    for path in source.paths("data-audit", ".csv"):
        model = path.split("/")[1]
        task = next(corpus for corpus in ("wow", "cmu", "topical") if corpus in path)
        for line in source.read_csv(path, restkey=""):
            turn = {column.lower(): value for column, value in line.items()}
            knowledge = turn.get("evidence") or turn.get("knowledge")
            reply = turn.get("response") or turn.get(model.lower())
            label = (turn.get("begin") or turn.get("begin_label") or "").lower().strip()
            is_bad = "hallucination" in label
            if knowledge and reply and (is_bad or label == "entailment"):
                yield _row(knowledge, turn["history"], reply, is_bad, model=model, task=task)


def q_squared(source: Checkout) -> Iterator[Row]:
    for model, kind in product(("dodeca", "memnet"), ("consistent", "inconsistent")):
        for turn in source.read_csv(f"third_party/data/{model}_{kind}.csv"):
            is_bad = kind == "inconsistent"
            yield _row(turn["knowledge"], turn["message"], turn["response"], is_bad, model=model)
