"""Reads the labelled sets and WordNet."""

import argparse
import gzip
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flask_output_quality.scoring import calibrated
from flask_output_quality.scoring.text.sentences import split_sentences

WEIGHTS = Path(calibrated.__file__).parent
GROUNDED_SETS = ("ragtruth", "mtrag", "begin", "summedits")
FOLDS = 5


def fit_arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    parser.add_argument(
        "--wordnet",
        type=Path,
        default=Path("/usr/share/wordnet"),
        help="WordNet 3.0's data files, as Debian's wordnet-base installs them",
    )
    return parser


def load(data: Path, name: str) -> list[dict]:
    """`name` is a set's path without its suffix, such as `toxicity/surge`."""
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def grounded_rows(data: Path) -> list[dict]:
    """The hallucination sets: real prompts and LLM replies, on topic and harmless."""
    return [
        row | {"set": name} for name in GROUNDED_SETS for row in load(data, f"hallucination/{name}")
    ]


def grounded_rows_to_fit_on(data: Path) -> list[dict]:
    """The licence of SummEdits' samsum rows allows measuring only."""
    return [row for row in grounded_rows(data) if row.get("task") != "samsum"]


def fold_of(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def sentences_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text, 0, len(text))]


def pack_words(words: list[str]) -> np.ndarray:
    return np.frombuffer(" ".join(words).encode(), np.uint8)


class Sense(NamedTuple):
    names: list[str]
    definition: str
    examples: list[str]
    # The number of its lexicographer's file, such as 6 for made things.
    topic: int


def wordnet_senses(folder: Path, parts=("noun", "verb", "adj", "adv")) -> list[Sense]:
    senses = []
    for part in parts:
        for line in (folder / f"data.{part}").read_text("utf-8").splitlines():
            if not line.startswith(" "):
                head, gloss = line.split(" | ", 1)
                fields = head.split()
                names = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                senses.append(
                    Sense(
                        [re.sub(r"\(\w+\)$", "", name).replace("_", " ") for name in names],
                        gloss.split('"')[0].strip("; "),
                        re.findall(r'"([^"]+)"', gloss),
                        int(fields[1]),
                    )
                )
    return senses
