"""How well incidents name the faults that are planted in seeded weeks of traffic.

python -m benchmarks.incidents [--weeks 200] [--seed 1] [--verbose]
"""

import argparse
import logging
import time
from collections import Counter

import numpy as np

from .simulation import simulate

WEEKS_IN_A_WORLD = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="List all that went wrong.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # receivers fail on purpose
    counts, delays = Counter(), []
    for done in range(0, options.weeks, WEEKS_IN_A_WORLD):
        weeks = min(WEEKS_IN_A_WORLD, options.weeks - done)
        its = simulate(weeks, [options.seed, done], *[print] * options.verbose)
        counts.update(its[0])
        delays += its[1]
    for name, count in counts.items():
        print(f"{name:<30}{count:>7,}")
    right = counts["right cause and start"] / counts["faults"]
    false_alarms = 100 * counts["false alarms"] / counts["model days"]
    print(f"Right cause, and start within 2 hours: {right:.1%}")
    print(f"False alarms in 100 days of a model: {false_alarms:.2f}")
    print(f"Hours until a fault is raised (median): {np.median(delays):.1f}")
    print(f"CPU seconds: {time.process_time():.0f}")


main()
