"""From log-odds to a probability."""

import math


def probability(log_odds: float) -> float:
    # The same curve as 1 / (1 + exp(-x)), which would overflow.
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
