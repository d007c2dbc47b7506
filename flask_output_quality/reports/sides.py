"""The two sides of a comparison, cut to the time and the models that they share."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from flask_output_quality._util.times import DAY, HOUR, from_hour
from flask_output_quality.storage.log.filters import Window

from .aggregates import Reports
from .ranking import MIN_EVENTS
from .summary import Summary

#: How far before the window we look for the side that came first.
_MEMORY = 90 * DAY


@dataclass(frozen=True)
class Side:
    selector: str
    reports: Reports

    def during(self, window: Window) -> "Side":
        return replace(self, reports=replace(self.reports, window=window))


class CommonGround(NamedTuple):
    sides: list[Side]
    calls: list[Summary]
    #: The same calls, weighted so that both sides have the same mix of days and models.
    weighted: list[Summary]
    basis: str
    warnings: list[str]


def on_common_ground(a: Side, b: Side) -> CommonGround:
    """Or an outage, or a model's fall, would be laid on the side that happened to meet it."""
    kinds = {side.selector.partition(":")[0] for side in (a, b)}
    wants_time, wants_models = "dates" not in kinds, not kinds & {"model", "provider"}
    spans = [_span(side.reports) for side in (a, b)] if wants_time else []
    shared = None
    if spans and spans[0] and spans[1]:
        shared = Window(max(spans[0].start, spans[1].start), min(spans[0].end, spans[1].end))
    wishes = [(t, m) for t in (wants_time, False) for m in (wants_models, False)]
    for by_time, by_model in dict.fromkeys(wishes):
        if by_time and not (shared and shared.start < shared.end):
            continue
        sides = [side.during(shared) if by_time and shared else side for side in (a, b)]
        parts = [_parts(side.reports, by_time, by_model) for side in sides]
        common = parts[0].keys() & parts[1].keys() if by_time or by_model else None
        calls = [
            Summary.joined(its[key] for key in its if common is None or key in common)
            for its in parts
        ]
        if common is None or min(summary.calls for summary in calls) >= MIN_EVENTS:
            break
    weighted = [_weighted(parts[0], parts[1]), _weighted(parts[1], parts[0])] if common else calls
    over, warnings = [], []
    if by_time and shared:
        over.append(f"the time that both ran, {_moment(shared.start)} to {_moment(shared.end)} UTC")
    elif wants_time and all(spans):
        warnings.append(
            "The sides hardly ran at the same time, so whatever else changed counts too."
        )
    if by_model and common:
        models = len({model for model, _ in common})
        over.append(f"the {'model' if models == 1 else f'{models} models'} that both used")
    elif wants_models and all(summary.calls >= MIN_EVENTS for summary in calls):
        warnings.append("The traffic differs: A and B have different shares of the models.")
    basis = (
        f"Compared over {', and over '.join(over)}." if over else "Compared over all their calls."
    )
    return CommonGround(sides, [summary.overall() for summary in calls], weighted, basis, warnings)


def came_first(a: Side, b: Side) -> str | None:
    """ "a" or "b"; None if they began within hours of each other."""
    if a.reports.window != b.reports.window:
        return "a" if a.reports.window.start <= b.reports.window.start else "b"
    longer = Window(a.reports.window.start - _MEMORY, a.reports.window.end)
    of_a, of_b = (_span(side.during(longer).reports) for side in (a, b))
    if not (of_a and of_b) or abs(of_a.start - of_b.start) < 3 * HOUR:
        return None
    return "a" if of_a.start < of_b.start else "b"


def _span(reports: Reports) -> Window | None:
    """From the first hour that has calls to the last. It looks for the days first."""
    window = reports.window
    days = [from_hour(tally.hour or 0) for tally in reports.summarise(bucket=DAY).tallies]
    if not days:
        return None
    hours = []
    for day in {min(days), max(days)}:
        its = replace(reports, window=Window(max(day, window.start), min(day + DAY, window.end)))
        found = [from_hour(tally.hour or 0) for tally in its.summarise(bucket=HOUR).tallies]
        hours += found or [day, day + DAY - HOUR]
    return Window(max(min(hours), window.start), min(max(hours) + HOUR, window.end))


def _parts(reports: Reports, by_day: bool, by_model: bool) -> dict[tuple[Any, Any], Summary]:
    summary = reports.summarise(
        "model" if by_model else None,
        DAY if by_day else None,
        count_below=True,
        with_calls=True,
        with_squares=True,
    )
    return summary.split(lambda tally: (tally.group, tally.hour))


def _weighted(parts: dict[Any, Summary], others: dict[Any, Summary]) -> Summary:
    """Each part counts as the harmonic mean of its two sizes, after Mantel and Haenszel."""
    tallies = []
    for key in parts.keys() & others.keys():
        weight = 2 * others[key].calls / max(1, parts[key].calls + others[key].calls)
        for tally in parts[key].tallies:
            values: Any = {name: amount * weight for name, amount in tally.values.items()}
            tallies.append(tally._replace(values=values))
    return Summary(tallies).overall()


def _moment(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %H:%M}"
