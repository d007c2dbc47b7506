"""Texts written from JSON, CSV and tables. A label of 1 means unfaithful."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, labelled, merged

_TATQA_KEYS = ("question", "answer", "derivation", "answer_type", "scale")
_D2T_MODELS = ("gemma2", "gpt4o", "llama3-3", "phi3-5")
_D2T_TASKS = {
    "football": "football game summary",
    "gsmarena": "product description",
    "openweather": "five-day weather forecast",
}


def tatqa(source: Checkout) -> Iterator[Row]:
    """There are no replies. Each question has its right answer and the sum behind it."""
    for item in source.read_json("dataset_raw/tatqa_dataset_dev.json"):
        yield {
            "table": item["table"]["table"],
            "paragraphs": [paragraph["text"] for paragraph in item["paragraphs"]],
            "group": item["table"]["uid"],
            "questions": [{key: each[key] for key in _TATQA_KEYS} for each in item["questions"]],
        }


def _faults(marks: list[Row]) -> list[Row]:
    """Type 0 contradicts the data, and 1 cannot be checked. The rest mislead or are about style."""
    return [mark for mark in marks if int(mark["type"]) < 2]


def _spans(marks: list[Row], reply: str) -> list[list[int]]:
    """Some marks are not at their offset, and some are not in the reply at all."""
    spans = []
    for mark in marks:
        text = mark["text"]
        start = mark["start"] if reply.startswith(text, mark["start"]) else reply.find(text)
        if start >= 0:
            spans.append((start, start + len(text)))
    return merged(spans)


def quintd(source: Checkout, labeller: str = "human") -> list[Row]:
    """Where a reply was labelled twice, the later file counts."""
    rows, read_outputs = {}, cache(source.read_json)
    for path in source.paths(f"data/quintd-1/annotations/{labeller}", ".jsonl"):
        for item in source.read_json_lines(path):
            task, model, number = item["dataset"], item["model"], item["table_idx"]
            outputs = read_outputs(f"data/quintd-1/outputs/test/{task}/default/{model}.json")
            output, faults = outputs["generated"][number], _faults(item["annotations"])
            row = labelled(output["in"], output["out"], bool(faults), f"{task}-{number}")
            spans = _spans(faults, output["out"])
            rows[task, model, number] = row | {"task": task, "model": model, "spans": spans}
    return list(rows.values())


def quintd_gpt4(source: Checkout) -> list[Row]:
    return quintd(source, "gpt-4")


def d2t_eval(source: Checkout) -> Iterator[Row]:
    """The replies on which all labellers agree. The prompt is rebuilt after Quintd's."""
    faults = defaultdict(list)
    for item in source.read_json_lines("annotations/human/d2t-eval/test/annotations.jsonl"):
        if item["split"] == "test":
            key = item["dataset"], item["setup_id"], item["example_idx"]
            faults[key].append(_faults(item["annotations"]))
    for task, wanted in _D2T_TASKS.items():
        inputs = source.read_json(f"inputs/d2t-eval/d2t-{task}/test.json")
        records = inputs["forecasts"] if task == "openweather" else inputs
        for model in _D2T_MODELS:
            path = f"outputs/d2t-eval/{model}/d2t-{task}-{model}-test.jsonl"
            for item in source.read_json_lines(path):
                number, reply = item["example_idx"], item["output"]
                votes = [_spans(marks, reply) for marks in faults[item["dataset"], model, number]]
                if len(set(map(bool, votes))) == 1:
                    data = json.dumps(records[number], ensure_ascii=False)
                    prompt = (
                        f"Based on the given data:\n```\n{data}\n```\n\n"
                        f"Write a brief {wanted}. Do not add any extra information."
                    )
                    row = labelled(prompt, reply, any(votes), f"{task}-{number}")
                    yield row | {"task": task, "model": model, "spans": merged(chain(*votes))}
