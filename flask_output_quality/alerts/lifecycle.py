"""The course of an incident: what it explains, which symptoms join it, and when each one ends."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
from ulid import ULID

from flask_output_quality._util.times import DAY, HOUR, ceil_to, from_hour, to_hour, to_text
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.settings.table import Tunables
from flask_output_quality.storage.log.filters import Window
from flask_output_quality.storage.stores.incident_store import Group, Incident, Symptom

from . import rules
from .cube import Array, Cube
from .rules import BASELINE_DAYS, Rule
from .statistics import Stats, against_limit, against_past, onset, running
from .traffic import Traffic

#: After these ends a symptom explains no calls, which may then open another.
_WITHDRAWN = ("within_limit", "rule_changed", "new_normal")
_MOST_AFFECTED = 20
#: The log likelihood by which replies must be like the usual ones, and not like those of the fall.
_PROOF_OF_RECOVERY = 10


def hours_of(symptom: Symptom) -> tuple[int, int]:
    end = ceil_to(datetime.fromisoformat(symptom.until or "9999-01-01T00:00Z"), HOUR)
    return to_hour(datetime.fromisoformat(symptom.since)), to_hour(end)


class Survey:
    """The traffic and the incidents of one evaluation."""

    def __init__(
        self, traffic: Traffic, incidents: list[Incident], new_from: datetime, now: datetime
    ) -> None:
        self.traffic, self.incidents, self.now = traffic, incidents, now
        self.tunables = traffic.settings.current
        starts = [datetime.fromisoformat(i.since) for i in incidents if i.until is None]
        start = max(min(new_from - 7 * DAY, *starts, now), now - 37 * DAY) - BASELINE_DAYS * DAY
        self.cubes = traffic.cubes(Window(start, now), min(new_from, now - 2 * DAY))
        first_hour = self.cubes[0].edges[
            self.cubes[0].bin.min(initial=len(self.cubes[0].edges) - 1)
        ]
        self.first_day = int(first_hour - first_hour % 24)
        self.opened: set[str] = set()
        self._passed_over: dict[Rule, list[tuple[Group, int, int]]] = defaultdict(list)

    def cube_of(self, group: Group) -> Cube:
        return self.cubes[group.by == "org"]

    def tunables_of(self, group: Group | None) -> Tunables:
        return self.traffic.settings.for_org(group.value if group and group.by == "org" else None)

    def window(self, start: int, end: int) -> Window:
        return Window(from_hour(start), min(from_hour(end), self.now))

    def pass_over(self, group: Group, rule: Rule, start: int, end: int) -> None:
        """Sets calls aside for the rest of this evaluation."""
        self._passed_over[rule].append((group, start, end))

    def explained(self, rule: Rule, but: Group | None = None) -> Iterator[tuple[Group, int, int]]:
        """A group that has always been past a limit can still have a regression."""
        for incident in self.incidents:
            for symptom in incident.symptoms:
                is_alike = symptom.type == rule.type or not rule.is_regression
                stands = symptom.reason not in _WITHDRAWN and incident.cause != but
                if symptom.metric == rule.metric and is_alike and stands:
                    since, until = hours_of(symptom)
                    # A fault that is timed by the hour may reach into the next one.
                    yield incident.cause, since, until + (rule.metric not in ("failed", "calls"))
                elif symptom.metric == rule.metric and symptom.reason == "new_normal":
                    yield incident.cause, 0, hours_of(symptom)[0]  # what was usual before it

    def concurrent(self, rule: Rule, start: int, end: int) -> set[Group]:
        return {
            group for group, since, until in self.explained(rule) if since < end and start < until
        }

    def visible(self, cube: Cube, rule: Rule, following: Group | None = None) -> Array:
        """The rows that no symptom explains, other than those of the group being followed."""
        aside = [] if following else self._passed_over[rule]
        hidden = np.zeros((len(cube.groups) + 2, len(cube.edges) - 1), bool)
        for group, start, end in (*self.explained(rule, following), *aside):
            hidden[cube.groups.get(group, -1)] |= cube.bins_between(start, end)
        return np.asarray(~hidden[cube.members, cube.bin].any(axis=0))

    def terms(
        self, cube: Cube, rule: Rule, start: int, visible: Array, own_limits: bool = False
    ) -> Array:
        if rule.is_regression:
            return against_past(cube, rule, start, visible, self.tunables.alert_min_count)
        own_limits = own_limits or cube is self.cubes[1]
        return against_limit(
            cube, rule, lambda org: rule.limit(self.tunables_of(org if own_limits else None))
        )

    def incident_for(self, group: Group, rule: Rule, start: int) -> Incident | None:
        """The group's incident that began at about the same time. An outage stands alone."""
        for incident in (incident for incident in self.incidents if incident.cause == group):
            for symptom in incident.symptoms:
                since, until = hours_of(symptom)
                metrics = {symptom.metric, rule.metric}
                # Scores that sink slowly pass the mark days apart.
                hours = 72 if len(metrics) == 1 or metrics <= set(DIMENSIONS) else 3
                is_near = abs(start - since) <= hours and start < until
                goes_along = len(metrics) == 1 or not metrics & {"failed", "calls"}
                if is_near and goes_along and symptom.reason not in _WITHDRAWN:
                    return incident
        return None


def open_symptom(survey: Survey, group: Group, symptom: Symptom) -> None:
    rule = Rule(symptom.type, symptom.metric)
    if rule != rules.NO_TRAFFIC:
        follow(survey, group, symptom)
    incident = survey.incident_for(group, rule, hours_of(symptom)[0])
    # An end that may have been told is never taken back.
    if incident is None or (
        incident.until and not symptom.until and incident.id not in survey.opened
    ):
        incident = Incident(f"inc_{ULID()}", group, [], to_text(survey.now))
        survey.incidents.append(incident)
        survey.opened.add(incident.id)
    incident.symptoms.append(symptom)


def follow(survey: Survey, group: Group, symptom: Symptom) -> None:
    """Ends the symptom at the first moment at which the calls had shown that it was over."""
    if not symptom.until and (ending := _ending(survey, group, symptom)):
        end(symptom, *ending)


def _ending(survey: Survey, group: Group, symptom: Symptom) -> tuple[datetime, str] | None:
    """It also brings the symptom's figures up to date."""
    rule, tunables = Rule(symptom.type, symptom.metric), survey.tunables_of(group)
    cube, start = survey.cube_of(group), hours_of(symptom)[0]
    is_too_old = rule.is_regression and to_hour(survey.now) - start > 24 * BASELINE_DAYS
    if is_too_old or not rule.is_on(tunables):
        return survey.now, "new_normal" if is_too_old else "rule_changed"
    first, rows, visible = (
        cube.bin_at(start),
        cube.rows_of(group),
        survey.visible(cube, rule, group),
    )
    series = cube.by_bin(survey.terms(cube, rule, start, visible), rows & visible)[:, first:]
    totals, edges = running(series), cube.edges[first:]
    # For each edge of a bin: where the harm so far was greatest, and the calls that came after.
    harm = np.round(totals[1] - totals[0] * rule.is_regression * symptom.excess / 2, 9)
    is_higher = np.diff(np.maximum.accumulate(harm), prepend=0) > 0
    peak = np.maximum.accumulate(is_higher * np.arange(len(harm)))
    during, after = Stats(*totals[:, peak]), Stats(*totals - totals[:, peak])

    limits = symptom.level, symptom.score_threshold
    if rule.is_regression:
        is_over = _is_back_to_usual(during, after, symptom.excess)
    else:
        symptom.level, symptom.score_threshold = (
            rule.limit(tunables),
            rule.score_threshold(tunables),
        )
        is_long = (edges - edges[peak] >= 24) | (peak == 0)
        is_plain = (after.z() <= -3) | (is_long & (after.size >= tunables.alert_min_count))
        is_plain |= _is_a_clear_step(during.mean(during.excess), after.size, after.excess)
        is_over = is_plain & _has_margin(after.mean(after.excess), rule, symptom.level)
    is_over &= (after.size >= min(10, tunables.alert_min_count)) & (
        (peak > 0) | (edges == edges[-1])
    )
    at = int(is_over.argmax()) if is_over.any() else -1
    if during.size[at]:
        symptom.excess, symptom.size = float(during.mean(during.excess)[at]), int(during.size[at])
    if limits != (symptom.level, symptom.score_threshold) and totals[1, -1] <= 0:
        return survey.now, "rule_changed"
    if is_over.any() and not peak[at]:
        return survey.now, "within_limit"
    until, has_recovered = min(from_hour(int(edges[peak[at]])), survey.now), bool(is_over.any())
    if rule == rules.OUTAGE and peak[at]:
        until, has_recovered = _outage_end(survey, group, symptom, until, after, at, has_recovered)
    if has_recovered:
        return until, "recovered"

    busy = np.flatnonzero(cube.by_bin(cube.counts(rule), rows)[0, first:])
    last_call = int(edges[busy[-1] + 1]) if len(busy) else start + 1
    silence = to_hour(survey.now) - last_call
    missed = silence * symptom.size / max(1, last_call - start)
    if silence >= 7 * 24 or (silence >= 24 and missed >= tunables.alert_min_count):
        return until if peak[at] else from_hour(last_call), "no_traffic"
    return None


def end(symptom: Symptom, moment: datetime, reason: str) -> None:
    symptom.until, symptom.reason = max(to_text(moment), symptom.since), reason


def _is_back_to_usual(during: Stats, after: Stats, fall: float) -> Array:
    spread = np.maximum(during.spread, after.spread)
    proof = fall * (after.size * fall / 2 - after.excess) / spread
    is_usual = (after.mean(after.excess) < max(fall / 4, rules.RECOVERY_MARGIN / 2)) | (
        after.z() < 2
    )
    return np.asarray((proof >= _PROOF_OF_RECOVERY) & is_usual)


def _is_a_clear_step(before: Array | float, size: Array, excess: Array) -> Array:
    """Five standard errors down from the fault. No score or share has a spread of over a half."""
    return np.asarray((size >= 20) & (before * size - excess >= 5 * np.sqrt(size) / 2))


def _has_margin(mean_excess: Array, rule: Rule, limit: float) -> Array:
    room = limit if rule.sign > 0 else 1 - limit
    return np.asarray(-mean_excess >= min(rules.RECOVERY_MARGIN, room / 2) - 1e-9)


def _minutes(
    survey: Survey, group: Group, window: Window, level: float
) -> tuple[Any, Array, Array]:
    minutes = survey.traffic.calls_by_minute(group, window)
    calls, failed = np.array([counts for _, *counts in minutes], float).reshape(-1, 2).T
    return [minute for minute, *_ in minutes], np.array([calls, failed]), failed - calls * level


def outage_start(survey: Survey, group: Group, hour: datetime, level: float) -> datetime:
    """To the minute, unless the calls have been pruned."""
    window = Window(hour - HOUR, min(hour + 2 * HOUR, survey.now))
    minutes, _, harm = _minutes(survey, group, window, level)
    return minutes[onset(harm)].start if (harm > 0).any() else hour


def _outage_end(
    survey: Survey,
    group: Group,
    symptom: Symptom,
    hour: datetime,
    after: Stats,
    at: int,
    is_over: bool,
) -> tuple[datetime, bool]:
    """To the minute. The good calls of its last hour also count toward the recovery."""
    limit, since = symptom.level, datetime.fromisoformat(symptom.since)
    window = Window(max(since, hour - 2 * HOUR), hour)
    minutes, counts, harm = _minutes(
        survey, group, window, max(limit, (limit + symptom.excess) / 2)
    )
    if not (harm > 0).any():
        return hour, is_over
    last = len(harm) - 1 - onset(harm[::-1])
    calls, failed = counts[:, last + 1 :].sum(axis=1)
    size, excess = calls + after.size[at], failed - calls * limit + after.excess[at]
    if _is_a_clear_step(symptom.excess, size, excess):
        is_over |= bool(_has_margin(excess / size, rules.OUTAGE, limit))
    return min(minutes[last].end, survey.now), is_over


def affected(survey: Survey, incident: Incident) -> list[dict[str, Any]]:
    """The groups that share calls with the cause, and show its fault for that reason."""
    cause, symptom = incident.cause, incident.symptoms[0]
    rule, (start, stop) = Rule(symptom.type, symptom.metric), hours_of(symptom)
    # An organisation's admin reads its alerts, and must not learn of other tenants' models.
    if rule == rules.NO_TRAFFIC or cause.by == "org":
        return []
    least = min(survey.tunables.alert_min_count, symptom.size)
    found, causes = [], {cause, *survey.concurrent(rule, start, stop)}
    for cube in survey.cubes:
        visible, rows = survey.visible(cube, rule, cause), cube.rows_between(start, stop)
        terms = survey.terms(cube, rule, start, visible)
        whole = Stats(*cube.by_group(terms, rows & visible).sum(axis=2))
        z = whole.z()
        shows = (z > 3 * rule.is_regression) & (whole.size >= least)
        if cause in cube.groups:
            shows &= cube.by_group(terms[:1], rows & cube.rows_of(cause)).sum(axis=2)[0] > 0
        found += [
            (-z[number], str(group), group)
            for group, number in cube.groups.items()
            if shows[number] and group not in causes and cube is survey.cube_of(group)
        ]
    return [
        {"group_by": group.by, "group_value": group.value, "metric": rule.metric}
        for *_, group in sorted(found)[:_MOST_AFFECTED]
    ]
