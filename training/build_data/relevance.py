"""Answers under their own prompt and under others. A label of 1 means off topic."""

import random
from collections.abc import Iterator
from pathlib import Path

from flask_output_quality.scoring.text.keywords import Words
from training.build_data.files import Row, group_of, matching, read_json_lines


def self_instruct(checkout: Path) -> Iterator[Row]:
    chance = random.Random(0)
    for path in matching(checkout, "human_eval/predictions/text-davinci-00*_predictions.jsonl"):
        answers = {
            f"{task['instruction'].strip()}\n\n{task['input']}".strip(): task["response"].strip()
            for task in read_json_lines(path)
        }
        keywords = {prompt: Words.of(prompt).keywords for prompt in answers}
        for prompt, answer in answers.items():
            likeness = {
                other: len(keywords[prompt] & words) / (len(keywords[prompt] | words) or 1)
                for other, words in keywords.items()
                if other != prompt
            }
            prompts = {
                "own": prompt,
                "random": chance.choice(list(likeness)),
                "nearest": max(likeness, key=likeness.__getitem__),
            }
            for kind, shown in prompts.items():
                yield {
                    "prompt": shown,
                    "response": answer,
                    "label": int(kind != "own"),
                    "group": group_of(prompt),
                    "kind": kind,
                }
