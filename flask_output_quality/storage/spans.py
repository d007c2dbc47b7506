"""Covers a window exactly, with as few rows of the rollups and of the log as it can."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from flask_output_quality._util.times import EPOCH, HOUR, floor_to

from .schema.rollups import Rollup
from .selection import Window


class Span(NamedTuple):
    #: None for the log itself.
    rollup: Rollup | None
    start: datetime
    end: datetime
    #: -1 for a stretch outside the window, which a longer span has counted.
    sign: int


def spans_of(window: Window, finest_first: Sequence[Rollup], now: datetime) -> Iterator[Span]:
    """Each end moves to the nearest edge of ever longer rollups, and finer spans make up for it."""
    start, end = max(window.start, EPOCH), max(window.end, EPOCH)
    source: Rollup | None = None
    for rollup in finest_first:
        step = rollup.hours * HOUR
        if end - start < step / 2:
            break
        new_start, new_end = _nearest(start, step, now), _nearest(end, step, now)
        yield from _between(source, start, new_start)
        yield from _between(source, new_end, end)
        source, start, end = rollup, new_start, new_end
    yield from _between(source, start, end)


def _nearest(moment: datetime, step: timedelta, now: datetime) -> datetime:
    """The future costs nothing to read, so a window that ends now takes this week whole."""
    before = floor_to(moment, step)
    if before >= min(moment, now) or moment - before <= min(before + step, now) - moment:
        return before
    return before + step


def _between(source: Rollup | None, start: datetime, end: datetime) -> Iterator[Span]:
    if start < end:
        yield Span(source, start, end, 1)
    elif end < start:
        yield Span(source, end, start, -1)
