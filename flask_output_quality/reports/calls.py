"""The figures about whole calls: outcomes, checks, time, tokens, cost and the good share."""

from bisect import bisect_left
from itertools import accumulate
from typing import Any

from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.rollups.counters import (
    AMOUNT_VALUES,
    LATENCY_EDGES,
    LATENCY_VALUES,
)
from flask_output_quality.storage.schema import COST_SCALE

from .estimates import Proportion
from .summary import Summary


def good_share(summary: Summary) -> Proportion:
    totals = summary.totals
    return Proportion(totals["clean"] - totals["clean_but_flagged"], totals["rated"])


def call_figures(summary: Summary) -> dict[str, Any]:
    """Of a summary read with `with_calls` and `count_below`. What no call gave is None, not 0."""
    totals, good = summary.totals, good_share(summary)
    amounts = {name: totals[name] if totals[n] else None for name, n in AMOUNT_VALUES.items()}
    latencies = list(accumulate(totals.get(name, 0) for name in LATENCY_VALUES))
    return {
        "calls": summary.calls,
        "outcomes": summary.outcomes(),
        "checks": summary.checks(),
        "latency_ms": {"p50": _percentile(latencies, 0.5), "p95": _percentile(latencies, 0.95)},
        "tokens": {"input": amounts["input_tokens"], "output": amounts["output_tokens"]},
        "cost": None if amounts["cost"] is None else amounts["cost"] / COST_SCALE,
        "priced_calls": totals[AMOUNT_VALUES["cost"]],
        "good_share": round(good.value, 4) if good.whole else None,
        "good_share_interval": rounded(good.interval()) if good.whole else None,
        "good_share_count": good.whole,
        "share_below": {metric: summary.share_below(metric) for metric in DIMENSIONS},
    }


def rounded(interval: tuple[float, float]) -> list[float]:
    return [round(end, 4) for end in interval]


def _percentile(calls_up_to_bin: list[int], share: float) -> int | None:
    """Calls are taken to be spread evenly within their bin. The last bin gives its lower edge."""
    wanted = share * calls_up_to_bin[-1]
    if not wanted:
        return None
    place = bisect_left(calls_up_to_bin, wanted)
    before = calls_up_to_bin[place - 1] if place else 0
    low, high = LATENCY_EDGES[place], LATENCY_EDGES[min(place + 1, len(LATENCY_EDGES) - 1)]
    return round(low + (high - low) * (wanted - before) / (calls_up_to_bin[place] - before))
