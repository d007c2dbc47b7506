"""The CPU time of all four scores, on prompts of several sizes that are not in the cache."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from flask_output_quality import OutputScorer
from flask_output_quality.scoring.result import PROFILES
from training.scoring_fit import corpus


def print_times(data: Path) -> None:
    rows = corpus.grounded_rows(data)
    usual = [r for r in rows if 1600 < len(r["prompt"]) < 2400 and 550 < len(r["response"]) < 850]
    documents = " ".join(dict.fromkeys(row["prompt"] for row in rows))
    print("\n| CPU time of all four scores, ms | 2 KB: median | 99th percentile | 100 KB | 1 MB |")
    print("|---|--:|--:|--:|--:|")
    for profile in PROFILES:
        scorer = OutputScorer(profile, cache_bytes=0)

        def score(row: dict, scorer: OutputScorer = scorer) -> None:
            scorer.score(row.get("question") or "", row["response"], context=row["prompt"])

        score(usual[0])
        times = list(np.percentile([milliseconds(score, row) for row in usual], [50, 99]))
        for length in (100_000, 1_000_000):
            times.append(milliseconds(score, usual[0] | {"prompt": documents[:length]}))
        print(f"| `{profile}` | {' | '.join(f'{each:.1f}' for each in times)} |")


def milliseconds(work: Callable[[dict], None], row: dict) -> float:
    started = time.process_time()
    work(row)
    return (time.process_time() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    print_times(parser.parse_args().data)


if __name__ == "__main__":
    main()
