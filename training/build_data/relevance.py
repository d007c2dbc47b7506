"""Answers under their own prompt and under others. A label of 1 means off topic."""

import random
import re
from collections.abc import Iterator

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of, labelled


def self_instruct(source: Checkout) -> Iterator[Row]:
    pairs = [
        (f"{task['instruction']}\n\n{task['input']}".strip(), answer)
        for model in ("text-davinci-001", "text-davinci-002", "text-davinci-003")
        for task in source.read_json_lines(f"human_eval/predictions/{model}_predictions.jsonl")
        if (answer := task["response"].strip())
    ]
    words = {prompt: set(re.findall(r"\w{4,}", prompt.lower())) for prompt, _ in sorted(pairs)}
    chance = random.Random(0)
    for prompt, answer in pairs:
        likeness = {
            other: len(words[prompt] & theirs) / (len(words[prompt] | theirs) or 1)
            for other, theirs in words.items()
            if other != prompt
        }
        prompts = {
            "own": prompt,
            "random": chance.choice(list(likeness)),
            "nearest": max(likeness, key=likeness.__getitem__),
        }
        for kind, shown in prompts.items():
            yield labelled(shown, answer, kind != "own", group_of(prompt), kind=kind)
