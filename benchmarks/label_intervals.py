"""How often the true bad share's interval covers the truth, and how wide it is.

python -m benchmarks.label_intervals DATA
"""

import argparse
import gzip
import json
import random
import statistics
from collections import Counter
from itertools import islice
from pathlib import Path

from flask_output_quality import OutputScorer
from flask_output_quality.labels import strata
from flask_output_quality.labels.estimator import (
    Labelled,
    StratifiedSample,
    by_band,
    split_of,
)
from flask_output_quality.labels.pacing import Pacing
from flask_output_quality.reports.estimates import Proportion

POPULATION = 20_000
THRESHOLD = 0.3
JUDGE_ERRS = 0.15
KINDS = (True, False, None)


def scored_rows(data, name):
    scorer = OutputScorer("calibrated")
    with gzip.open(data / "hallucination" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            scores = scorer.score(row["prompt"], row["response"], question=row.get("question"))
            if "hallucination" not in scores.not_judged:
                yield Labelled(scores.hallucination_score, bool(row["label"]))


def simulate(rows, true_share, labels, rounds, chance):
    """The coverage, the mean width, and the mean width for a plain random sample."""
    bad = round(true_share * POPULATION)
    replies = chance.choices([row for row in rows if row.is_bad], k=bad)
    replies += chance.choices([row for row in rows if not row.is_bad], k=POPULATION - bad)
    bands = [[r for r in replies if strata.band_of(r.score) == band] for band in strata.BANDS]
    sizes, drawn = list(map(len, bands)), [0] * len(bands)
    for _ in range(labels):
        open_bands = [band for band in strata.BANDS if drawn[band] < sizes[band]]
        drawn[strata.next_band(sizes, drawn, open_bands)] += 1
    ours, plain = [], []
    for _ in range(rounds):
        sample = [r for band, n in zip(bands, drawn, strict=True) for r in chance.sample(band, n)]
        ours.append(StratifiedSample(sizes, sample).bad_share_interval())
        found = sum(reply.is_bad for reply in chance.sample(replies, labels))
        plain.append(Proportion(found, labels).interval())
    coverage = statistics.fmean(low <= true_share <= high for low, high in ours)
    return coverage, *(statistics.fmean(high - low for low, high in i) for i in (ours, plain))


def simulate_with_judge(rows, true_share, verdicts, rounds, chance):
    """The coverage and the mean width, with the chances and the queue that the app uses."""
    bad = round(true_share * POPULATION)
    replies = chance.choices([row for row in rows if row.is_bad], k=bad)
    replies += chance.choices([row for row in rows if not row.is_bad], k=POPULATION - bad)
    sizes, intervals = list(map(len, by_band(replies))), []
    for _ in range(rounds):
        if len(intervals) % 50 == 0:  # these are slow to work out, and vary little
            chance.shuffle(replies)
            chances = list(chances_over_a_day(replies, verdicts))
        opinions = [
            reply._replace(weight=1 / its, is_disputed=says_bad != (reply.score < THRESHOLD))
            for reply, its in zip(replies, chances, strict=True)
            if chance.random() < its
            for says_bad in [reply.is_bad != (chance.random() < JUDGE_ERRS)]
        ]
        evened = strata.evened_out([(one, 1 / one.weight) for one in opinions], chance)
        judged = by_band(one._replace(weight=1.0) for one in evened)
        others = by_band(chance.sample(replies, 400))
        left = [
            {kind: [one for one in (*band, *more) if one.is_disputed is kind] for kind in KINDS}
            for band, more in zip(judged, others, strict=True)
        ]
        splits, drawn = list(map(split_of, by_band(opinions))), [Counter() for _ in sizes]
        labels = [reply for _, reply in islice(strata.Dealer(sizes, splits, left, drawn), 100)]
        intervals.append(StratifiedSample(sizes, labels, opinions).bad_share_interval())
    coverage = statistics.fmean(low <= true_share <= high for low, high in intervals)
    return coverage, statistics.fmean(high - low for low, high in intervals)


def chances_over_a_day(replies, limit):
    """On a first day, with no earlier traffic to go by."""
    pacing = Pacing()
    for at, reply in enumerate(replies):
        its = pacing.probability(reply.score < THRESHOLD, limit, 1 + at, 1 + len(replies))
        pacing.calls += its
        yield its


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=2000)
    arguments = parser.parse_args()
    for name in ("ragtruth", "begin", "mtrag"):
        rows = list(scored_rows(arguments.data, name))
        for labels in (100, 300):
            for share in (0.03, 0.10, 0.35):
                covered, width, plain = simulate(
                    rows, share, labels, arguments.rounds, random.Random(1)
                )
                print(
                    f"{name}, {labels} labels, {share:.0%} bad: covers {covered:.1%};"
                    f" width {width:.4f}, {width / plain:.2f} of a plain sample's"
                )
                for verdicts in (200, 1400) if labels == 100 else ():
                    covered, width = simulate_with_judge(
                        rows, share, verdicts, arguments.rounds, random.Random(1)
                    )
                    print(f"  {verdicts} verdicts: covers {covered:.1%}; width {width / plain:.2f}")


if __name__ == "__main__":
    main()
