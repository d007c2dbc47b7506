"""Finds the models and providers that were steadily busy, and have fallen silent."""

from collections.abc import Iterator

import numpy as np

from flask_output_quality._util.times import from_hour, to_hour, to_text
from flask_output_quality.storage.stores.incident_store import Group, Symptom

from . import lifecycle
from .cube import Array, Cube
from .lifecycle import Survey
from .rules import NO_TRAFFIC

_WEEK = 7 * 24
#: Chance is no reason for missing so many calls, whatever `quality_alert_min_count` is.
_LEAST_MISSED = 30
#: A nightly batch is not steady traffic.
_LEAST_BUSY_HOURS_A_DAY = 6


def evaluate(survey: Survey, new_from: int) -> None:
    still_open = [
        (incident.cause, symptom)
        for incident in survey.incidents
        for symptom in incident.symptoms
        if symptom.type == NO_TRAFFIC.type and not symptom.until
    ]
    if not still_open and not _has_a_silent_hour(survey, new_from):
        return
    start = min([new_from - 4 * 24 - _WEEK, *(lifecycle.hours_of(s)[0] for _, s in still_open)])
    cube = survey.traffic.calls_by_hour(survey.window(start, to_hour(survey.now) + 1))
    hourly = cube.by_group(cube.counts(NO_TRAFFIC)[:1], cube.bin >= 0)[0]
    for group, symptom in still_open:
        _follow(survey, cube, group, symptom)
    # The widest first: a provider whose models have all stopped is one incident.
    for group in sorted(cube.groups, key=lambda group: (None, "provider", "model").index(group.by)):
        for first, end, usual in _silences(survey, hourly[cube.groups[group]], new_from - start):
            day_before = cube.rows_of(group) & cube.rows_between(start + first - 24, start + first)
            for other, since, until in survey.explained(NO_TRAFFIC):
                if since < start + end and min(start + end - 1, since + _WEEK) <= until:
                    day_before &= ~cube.rows_of(other)
            part = "model" if group.by else "provider"
            parts = {dict(cube.cells[cell])[part] for cell in set(cube.cell[day_before])}
            if len(parts) > (group.by != "model"):
                last_hour = survey.window(start + first - 1, start + first)
                minutes = survey.traffic.calls_by_minute(group, last_hour)
                since_then = to_text(minutes[-1][0].end if minutes else last_hour.end)
                symptom = Symptom(*NO_TRAFFIC, since_then, usual, usual, end - first)
                _follow(survey, cube, group, symptom)
                lifecycle.open_symptom(survey, group, symptom)


def _has_a_silent_hour(survey: Survey, new_from: int) -> bool:
    cube = survey.cubes[0]
    calls = cube.by_group(cube.counts(NO_TRAFFIC)[:1], cube.bin >= 0)[0]
    is_busy = calls[:, cube.bin_at(new_from - _WEEK) :].sum(axis=1) >= 2 * _LEAST_MISSED
    is_busy &= [group.by == "model" for group in cube.groups]
    return bool((calls[is_busy, cube.bin_at(new_from - 1) : -1] == 0).any())


def _silences(survey: Survey, calls: Array, new_from: int) -> Iterator[tuple[int, int, float]]:
    """Whole hours without a call that should have had many, and how many an hour."""
    busy = np.flatnonzero(calls)
    for first, end in zip(busy + 1, [*busy[1:], len(calls) - 1], strict=False):
        days = min(7, (first - busy[0]) // 24)
        if end <= first or end < new_from or days < 2 or end - first >= _WEEK:
            continue
        past = calls[first - 24 * days : first].reshape(days, 24)
        # What is usual at that hour, unless that weekday is quieter.
        usual = np.minimum(past, np.median(past, axis=0)) if days == 7 else past.min(axis=0)
        missed = np.resize(usual, end - first)
        is_steady = (np.median(past, axis=0) > 0).sum() >= _LEAST_BUSY_HOURS_A_DAY
        if is_steady and missed.sum() >= max(_LEAST_MISSED, survey.tunables.alert_min_count):
            yield int(first), int(end), round(float(missed.mean()), 1)


def _follow(survey: Survey, cube: Cube, group: Group, symptom: Symptom) -> None:
    """After a week, the model is taken to be retired."""
    start = lifecycle.hours_of(symptom)[0]
    later = cube.edges[cube.bin[cube.rows_of(group) & (cube.edges[cube.bin] > start)]]
    if len(later):
        hour = survey.window(int(later.min()), int(later.min()) + 1)
        minutes = survey.traffic.calls_by_minute(group, hour)
        lifecycle.end(symptom, minutes[0][0].start if minutes else hour.start, "recovered")
    elif to_hour(survey.now) - start > _WEEK:
        lifecycle.end(symptom, from_hour(start + _WEEK), "no_traffic")
