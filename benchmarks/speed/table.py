"""Timing, and the rows of the one table."""

import statistics
import time

HEADING = "| | Ours | Baseline | Ratio | Target |\n|---|--:|--:|--:|--:|"


def medians(rounds, *works):
    """Seconds for each. They take turns, so that a slow spell of the machine falls on all."""

    def seconds(work):
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    times = [list(map(seconds, works)) for _ in range(rounds)]
    return list(map(statistics.median, zip(*times, strict=True)))


def figure(number):
    return f"{number:,.{2 if number < 1 else 1 if number < 100 else 0}f}"


def print_row(what, ours, baseline, target="", faster=False):
    """Of two times in seconds."""
    ratio = f"{figure(baseline / ours)}× faster" if faster else f"{figure(ours / baseline)}×"
    print_cells(what, f"{figure(ours * 1000)} ms", f"{figure(baseline * 1000)} ms", ratio, target)


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
