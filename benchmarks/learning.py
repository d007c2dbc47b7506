"""What 100 labels do for a set of conversations that the shipped judge's fit never saw.

python -m training.grounding DATA  # leaves the weights without each set in build/grounding
python -m benchmarks.learning DATA
"""

import argparse
import random
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from flask_output_quality.labels import strata
from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.calibrated.correction import corrected
from flask_output_quality.scoring.calibrated.correction_fit import Example, trial
from flask_output_quality.scoring.calibrated.grounding import GroundingModel
from training.grounding.agents import AGENTS, agent_rows
from training.grounding.measuring import DEFAULT_CACHE, weights_without
from training.grounding.rows import FOLD_OF_SET

THRESHOLD = 0.3


def is_flagged(grounding):
    return grounding.hallucination.score < THRESHOLD


def labelled(replies, bad_share, chance):
    """The first 100 that Review would deal, of traffic with that share of bad replies."""
    good, bad = ([one for one in replies if one[0].is_bad == kind] for kind in (False, True))
    traffic = good + chance.sample(
        bad, min(len(bad), round(len(good) * bad_share / (1 - bad_share)))
    )
    chance.shuffle(traffic)
    left = [{True: [], False: [], None: []} for _ in strata.BANDS]
    for row, grounding in traffic:
        left[strata.band_of(grounding.hallucination.score)][None].append((row, grounding))
    sizes, drawn = [len(band[None]) for band in left], [Counter() for _ in left]
    dealt = strata.Dealer(sizes, [strata.Split(0, 0)] * len(left), left, drawn)
    return [
        Example.of(g.claim_scores, row.is_bad, True, THRESHOLD)
        for _, (row, g) in islice(dealt, 100)
    ]


def one_round(replies, bad_share, chance):
    """Labels come from two thirds of the tasks, and the counts from the others."""
    groups = sorted({row.group for row, _ in replies})
    taught = set(chance.sample(groups, len(groups) * 2 // 3))
    examples = labelled([one for one in replies if one[0].group in taught], bad_share, chance)
    outcome = trial(examples)
    shuffled = chance.sample([one.is_bad for one in examples], len(examples))
    at_random = trial(
        [one._replace(is_bad=bad) for one, bad in zip(examples, shuffled, strict=True)]
    )
    counts = Counter(applied=not outcome.refusal, random=not at_random.refusal)
    for row, grounding in replies:
        if row.group not in taught:
            kind = "bad" if row.is_bad else "good"
            counts[kind] += 1
            counts[kind, "before"] += is_flagged(grounding)
            after = grounding if outcome.refusal else corrected(grounding, outcome.weights)
            counts[kind, "after"] += is_flagged(after)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--bad-share", type=float, default=0.2)
    arguments = parser.parse_args()
    for name in AGENTS:
        weights = dict(np.load(weights_without(arguments.cache, "fold", FOLD_OF_SET[name])))
        model, texts = GroundingModel(weights), TextCache(10**8)
        checked = (
            (row, model.check(row.sample, texts)) for row in agent_rows(arguments.data, name)
        )
        replies = [one for one in checked if not one[1].hallucination.not_judged]
        counts = Counter()
        for seed in range(100, 100 + arguments.rounds):
            counts.update(one_round(replies, arguments.bad_share, random.Random(seed)))
        false_alarms, caught = (
            " to ".join(f"{counts[kind, when] / counts[kind]:.1%}" for when in ("before", "after"))
            for kind in ("good", "bad")
        )
        print(
            f"{name}: false alarms {false_alarms}; caught {caught}; of {arguments.rounds} rounds,"
            f" applied in {counts['applied']:d}, and with shuffled labels in {counts['random']:d}",
            flush=True,
        )


if __name__ == "__main__":
    main()
