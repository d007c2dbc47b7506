"""Rows from the public sets of replies on documents and tables."""

import random
import zlib
from collections.abc import Iterator
from pathlib import Path

from flask_output_quality.scoring import Sample
from training.scoring_fit.corpus import load

from .rows import Row
from .tables import table_rows

# What a row weighs. Large sets of single sentences, and noisy ones, would drown the others.
WEIGHTS = {
    "ragtruth": 3.0,
    "mtrag": 2.0,
    "begin": 2.0,
    "faithdial_audit": 0.7,
    "q_squared": 1.0,
    "quintd": 0.4,
    "d2t_eval": 0.5,
    "summedits": 0.4,
    "defacto": 0.5,
    "expertqa": 0.4,
    "wice": 0.8,
    "factcheck_bench": 0.2,
    "tatqa": 0.3,
    "memerag": 0.0,  # its licence allows measuring only
}


def document_rows(data: Path, name: str) -> Iterator[Row]:
    if name == "tatqa":
        rows = list(table_rows(data, random.Random(0)))
    else:
        rows = load(data, f"hallucination/{name}")
    if name == "quintd":  # the crowd and GPT-4 are trusted where they agree
        pairs = zip(rows, load(data, "hallucination/quintd_gpt4"), strict=True)
        rows = [b for a, b in pairs if a["label"] == b["label"] and _is_one_in(2, a["group"])]
    for row in rows:
        sample = Sample(row["prompt"], row["response"], row.get("question") or row["prompt"])
        spans = tuple(map(tuple, row["spans"])) if "spans" in row else None
        # The licence of SummEdits' samsum rows allows measuring only.
        weight = 0.0 if row.get("task") == "samsum" else WEIGHTS[name]
        kind = row.get("task") or row.get("language", "")
        yield Row(name, str(row["group"]), sample, bool(row["label"]), spans, kind, None, weight)


def _is_one_in(count: int, text: str) -> bool:
    return zlib.crc32(text.encode()) % count == 0
