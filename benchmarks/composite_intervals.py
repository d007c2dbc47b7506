"""How often a composite's interval covers the true mean, in a seeded simulation.

python -m benchmarks.composite_intervals DATA_FOLDER

Each population is the scores of one labelled set's real replies under one profile, where all
four were judged.
"""

import argparse
import gzip
import json
import random
from pathlib import Path

import numpy as np

from flask_output_quality import OutputScorer
from flask_output_quality.scoring.result import PROFILES
from tests.support.simulation import interval_coverage

SETS = ("ragtruth", "mtrag", "begin")
MOST_ROWS = 500


def population(path, profile):
    with gzip.open(path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    scorer = OutputScorer(profile)
    scored = (
        scorer.score(row["prompt"], row["response"], question=row.get("question"))
        for row in random.Random(1).sample(rows, min(len(rows), MOST_ROWS))
    )
    judged = (scores for scores in scored if not scores.not_judged)
    return np.array([list(scores.by_dimension().values()) for scores in judged])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    chance = np.random.default_rng(1)
    for profile in PROFILES:
        for name in SETS:
            scores = population(data / f"hallucination/{name}.jsonl.gz", profile)
            print(f"{profile}, {name}: {len(scores)} replies, spread {scores.std(axis=0).round(2)}")
            for size in (10, 30, 100, 1000):
                print(f"  {interval_coverage(scores, size, chance, 2000):.1%} of {size} replies")


if __name__ == "__main__":
    main()
