"""Finds what is wrong, and names one cause for each fault.

The windows that end in new calls are searched for each group. Of the groups that show a fault,
the cause is the one that fits the calls best: a wider group dilutes the fault, and a narrower one
leaves some of it out. The cause's calls are then set aside, with which all its echoes go, and the
search is repeated on the rest.
"""

from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from flask_output_quality._util.times import to_hour, to_text
from flask_output_quality.reports.windows import PERIODS
from flask_output_quality.storage.stores.incident_store import Group, Incident, Symptom

from . import lifecycle, no_traffic, rules
from .cube import Array, Cube
from .lifecycle import Survey
from .rules import Rule
from .statistics import Stats, onset, running
from .traffic import Traffic

#: The standard errors that a day's window needs. Shorter ones are many, and so need more.
_Z_REGRESSION, _Z_LIMIT = 3.9, 3.5
#: A smaller fall in a day is not worth waking anyone for, however certain it is.
_SMALLEST_FALL = {-1: 0.02, 1: 0.05}
#: For a tag value that has no past of its own.
_SMALLEST_GAP = 0.05
_WINDOW_BINS = np.unique(np.round(1.5 ** np.arange(17)).astype(int))
#: Where groups fit about equally well, the narrower kind is the cause. A tag has 0.94.
_PREFERENCE = {"model": 1.0, "provider": 0.97, "org": 0.91, None: 0.88}
#: How long more calls may be awaited to tell the cause from a rival.
_HOURS_TO_DECIDE = 2
#: The most echoes whose calls one evaluation reads, to look for a fault of their own.
_MOST_SAMPLES = 20


class _Suspect(NamedTuple):
    """A group's windows. Each array has a value for each of them."""

    group: Group
    cube: Cube
    #: The terms of `Stats` for each bin.
    by_bin: Array
    first: Array
    end: Array
    #: Over 1 where a window shows a fault by itself.
    evidence: Array
    #: Proportional to the log likelihood that the fault is this group's, in this window.
    fit: Array
    is_new: bool


class _Finding(NamedTuple):
    suspect: _Suspect
    start: int
    end: int
    sums: Stats
    fit: float
    evidence: float


def evaluate(
    traffic: Traffic, incidents: list[Incident], new_from: datetime, now: datetime, is_full: bool
) -> None:
    """Brings the incidents up to date in place. Calls before `new_from` have been searched."""
    survey = Survey(traffic, incidents, new_from, now)
    for incident in incidents:
        for symptom in incident.symptoms:
            if symptom.type != rules.TRAFFIC_STOPPED:
                lifecycle.follow(survey, incident.cause, symptom)
    search, first, last = _Search(survey, is_full), to_hour(new_from), to_hour(now)
    # Day by day, so that a fault is set aside before it can become a part of the next one's past.
    for day in range(first - first % 24, last + 1, 24):
        for rule in rules.REGRESSIONS:
            for start in (day - 7 * 24, min(day, max(day - 24, survey.first_day + 24))):
                search.run(rule, start, max(first, day), day + 24)
    for rule in rules.limits_among(survey.cubes[0].measures):
        search.run(rule, last - 30 * 24, first, last + 1)
    no_traffic.evaluate(survey, first)
    for incident in incidents:
        if incident.until is None or incident.id in survey.opened:
            incident.affects = lifecycle.affected(survey, incident)


class _Search:
    def __init__(self, survey: Survey, is_full: bool) -> None:
        self._survey = survey
        self._is_full = is_full
        self._sample = cache(survey.traffic.sample)
        #: The groups whose fault was found to be another's, in the windows up to this hour.
        self._echoes: dict[tuple[Rule, Group], int] = {}

    def run(self, rule: Rule, start: int, first_end: int, last_end: int) -> None:
        """In the windows that begin at `start` or later, and end after `first_end`."""
        survey = self._survey
        if not rule.is_on(survey.tunables) or (rule.is_regression and start <= survey.first_day):
            return
        while True:
            suspects = [
                suspect
                for cube in survey.cubes
                for suspect in self._suspects(cube, rule, start, first_end, last_end)
                if self._echoes.get((rule, suspect.group), 0) < last_end
            ]
            if self._sample.cache_info().currsize > _MOST_SAMPLES:
                suspects = [
                    s
                    for s in suspects
                    if s.group.by != "org" or not survey.concurrent(rule, first_end, last_end)
                ]
            ends = [end for s in suspects for end in s.cube.edges[s.end[s.evidence >= 1]]]
            if not ends:
                return
            # The earliest fault comes first, or two that overlap would pass for a wider one.
            horizon = min(ends) + _HOURS_TO_DECIDE
            findings = [found for s in suspects if (found := self._best(s, rule, start, horizon))]
            findings = sorted(findings, key=lambda f: (_is_everyone(f, findings, rule), -f.fit))
            proof = next((f for f in findings if f.evidence >= 1), findings[0])
            cause = self._narrowed(findings, rule, start)
            # Only the cube of models compares like with like.
            is_unsure = rule.is_regression and all(f.suspect.group.by == "org" for f in findings)
            echo = next((f for f in (cause, proof) if not self._is_own(f, rule, is_unsure)), None)
            if echo:
                self._echoes[rule, echo.suspect.group] = last_end
            elif horizon > to_hour(survey.now) + 1 and not self._is_full and _has_rival(findings):
                return
            else:
                lifecycle.open_symptom(survey, cause.suspect.group, self._symptom(cause, rule))
                survey.pass_over(cause.suspect.group, rule, cause.start, cause.end)

    def _suspects(
        self, cube: Cube, rule: Rule, start: int, first_end: int, last_end: int
    ) -> list[_Suspect]:
        survey, least = self._survey, self._survey.tunables.alert_min_count
        visible, lowest = survey.visible(cube, rule), cube.bin_at(start)
        terms = survey.terms(cube, rule, start, visible)
        if not (terms[1] > 0).any():
            return []
        series = cube.by_group(terms, visible)
        is_new = series[0, :, :lowest].sum(axis=1) < least
        if rule.is_regression:  # a group whose cells were held to their model's may always differ
            past = Stats(*series[:, :, :lowest].sum(axis=2, keepdims=True))
            series[1] -= series[0] * np.maximum(0, past.mean(past.excess)) * ~is_new[:, None]
        ends = np.arange(cube.bin_at(first_end), cube.bin_at(last_end - 1) + 1) + 1
        end = np.repeat(ends[ends < len(cube.edges)], len(_WINDOW_BINS))
        first = np.maximum(lowest, end - np.resize(_WINDOW_BINS, len(end)))
        days = (cube.edges[end] - cube.edges[first]) / 24
        needed = np.full(len(end), _Z_LIMIT)
        if rule.is_regression:
            needed = np.sqrt(_Z_REGRESSION**2 - 2 * np.log(np.clip(days, 1 / 24, 1)))
        elif self._is_full:  # a whole period that is past its limit needs no margin
            starts = [cube.bin_at(to_hour(survey.now - period)) for period in PERIODS.values()]
            first, end = np.append(first, starts), np.append(end, [len(cube.edges) - 1] * 3)
            needed = np.append(needed, [1e-6] * 3)
        totals = running(series)
        # Most groups are nowhere near a fault, and the arrays for many would be large.
        worst = (totals[1] - np.minimum.accumulate(totals[1], axis=1)).max(axis=1)
        near = np.flatnonzero((worst > 1e-6) & (totals[0, :, -1] >= least))
        totals = totals[:, near]
        sums = Stats(*totals[:, :, end] - totals[:, :, first])
        in_all = np.maximum(1, totals[0, :, -1:] - totals[0, :, lowest, None])
        if rule.is_regression:  # many groups are many chances of a false alarm
            needed = np.sqrt(needed**2 + 2 * np.log(max(1, len(cube.groups) / 30)))
        evidence, depth = sums.z(sums.size / in_all) / needed, sums.mean(sums.excess)
        if rule.is_regression:
            smallest = _SMALLEST_FALL[rule.sign] / np.sqrt(np.clip(days, 1 / 24, 1))
            evidence *= depth >= np.maximum(smallest, _SMALLEST_GAP * is_new[near, None])
        else:
            depth += sums.mean(sums.level) * rule.sign + (rule.sign < 0)
        # So few calls raise nothing, but a third as many can be the cause of a wider group's fault.
        enough = least / 3 if rule == rules.OUTAGE else least
        evidence, is_few = evidence * (sums.size >= enough / 3), sums.size < enough
        evidence = np.where(
            is_few | ((needed < 1) & (sums.size < least)), np.minimum(evidence, 0.9), evidence
        )
        groups = list(cube.groups)
        return [
            _Suspect(groups[g], cube, series[:, g], first, end, evidence[n], fit, is_new[g])
            for n in np.flatnonzero((evidence >= 0.75).any(axis=1))
            for g, fit in [(near[n], sums.size[n] * depth[n] ** 2)]
            if cube is survey.cube_of(groups[g])
        ]

    def _best(self, suspect: _Suspect, rule: Rule, start: int, horizon: int) -> _Finding | None:
        cube, group = suspect.cube, suspect.group
        in_time = (suspect.evidence >= 0.75) & (cube.edges[suspect.end] <= horizon)
        if not in_time.any():
            return None
        best = np.where(in_time, suspect.fit, -1).argmax()
        lowest, first, end = cube.bin_at(start), suspect.first[best], suspect.end[best]
        size, excess = suspect.by_bin[:2, lowest:end]
        for _ in range(2):  # the fault began where the calls passed the halfway mark
            sums = Stats(*suspect.by_bin[:, first:end].sum(axis=1))
            halfway = float(sums.mean(sums.excess)) / 2
            if not rule.is_regression:
                halfway = max(0, halfway - float(sums.mean(sums.level)) / 2) if rule.sign > 0 else 0
            first = lowest + onset(excess - size * halfway)
        sums = Stats(*suspect.by_bin[:, first:end].sum(axis=1))
        since, until = int(cube.edges[first]), int(cube.edges[end])
        weight = _PREFERENCE.get(group.by, 0.94)
        if group.by and group.by not in _PREFERENCE and suspect.is_new and rule.is_regression:
            weight += 0.1 * (
                size[: max(0, first - lowest - 2)].sum() == 0
            )  # it came with the fault
        if self._survey.incident_for(group, rule, since):
            weight *= 1.5
        evidence = suspect.evidence[in_time].max()
        return _Finding(suspect, since, until, sums, weight * suspect.fit[best], evidence)

    def _narrowed(self, findings: list[_Finding], rule: Rule, start: int) -> _Finding:
        """Two bad models fit worse than a group that has both, even if its third one is fine."""
        best = findings[0]
        # The few calls that it has beside one model's cannot make a provider the cause.
        few = self._survey.tunables.alert_min_count / 3
        for each in findings if best.suspect.group.by == "provider" else ():
            is_same_fall = each.start == best.start and 0 <= best.sums.size - each.sums.size < few
            if each.suspect.group.by == "model" and each.evidence >= 1 and is_same_fall:
                return each
        depth = best.sums.mean(best.sums.excess)
        narrower = (
            finding
            for finding in findings
            if finding.suspect.group.by in ("model", "provider") and finding is not best
            if finding.sums.mean(finding.sums.excess) > depth
        )
        if best.suspect.group.by == "model" or not (part := next(narrower, None)):
            return best
        cube = self._survey.cubes[0]
        if best.suspect.cube is not cube or self._is_mixed_up(best, rule):
            cube, start = self._sample_of(best), best.start
        models = Stats(
            *(np.bincount(cube.model, each) for each in self._terms(cube, best, rule, start))
        )
        shortfall = (depth - models.mean(models.excess)) * np.sqrt(models.size / best.sums.spread)
        is_fine = (models.mean(models.excess) < depth / 3) & (shortfall > 3.5)
        return self._narrowed([part, *narrower], rule, start) if is_fine.any() else best

    def _is_mixed_up(self, finding: _Finding, rule: Rule) -> bool:
        """Whether it has calls of another cause that its own cube cannot set aside."""
        others = self._survey.concurrent(rule, finding.start, finding.end)
        return any((other.by == "org") != (finding.suspect.group.by == "org") for other in others)

    def _is_own(self, finding: _Finding, rule: Rule, may_be_the_mix: bool) -> bool:
        """An organisation's fall may also be a change in which models it uses."""
        if not (may_be_the_mix or self._is_mixed_up(finding, rule)):
            return True
        sums = Stats(
            *self._terms(self._sample_of(finding), finding, rule, finding.start).sum(axis=1)
        )
        if not rule.is_regression:
            return bool(sums.z() > min(3, finding.sums.z() / 2))
        least = max(_SMALLEST_FALL[rule.sign], finding.sums.mean(finding.sums.excess) / 3)
        return bool(sums.z() > 3.5 and sums.mean(sums.excess) >= least)

    def _sample_of(self, finding: _Finding) -> Cube:
        return self._sample(finding.suspect.group, self._survey.window(finding.start, finding.end))

    def _terms(self, cube: Cube, finding: _Finding, rule: Rule, start: int) -> Array:
        """For the finding's calls that nothing else explains."""
        group, visible = finding.suspect.group, self._survey.visible(cube, rule)
        rows = visible & cube.rows_of(group) & cube.rows_between(finding.start, finding.end)
        return np.asarray(self._survey.terms(cube, rule, start, visible, group.by == "org") * rows)

    def _symptom(self, finding: _Finding, rule: Rule) -> Symptom:
        survey, group, sums = self._survey, finding.suspect.group, finding.sums
        tunables = survey.tunables_of(group)
        level = float(sums.mean(sums.level)) if rule.is_regression else rule.limit(tunables)
        since = survey.window(finding.start, finding.end).start
        excess = float(sums.mean(sums.excess))
        if rule == rules.OUTAGE:
            since = lifecycle.outage_start(survey, group, since, max(level, (level + excess) / 2))
        return Symptom(
            *rule, to_text(since), level, excess, int(sums.size), rule.score_threshold(tunables)
        )


def _is_everyone(finding: _Finding, findings: list[_Finding], rule: Rule) -> bool:
    """The only tenant, or the prompt that all calls have long had, explains nothing."""
    by = finding.suspect.group.by
    is_new_tag = by != "org" and finding.suspect.is_new and rule.is_regression
    if by in (None, "model", "provider") or is_new_tag:
        return False
    return any(f.suspect.group.by is None and f.sums.size == finding.sums.size for f in findings)


def _has_rival(findings: list[_Finding]) -> bool:
    """Whether a group with other calls fits nearly as well as the best."""
    best = findings[0]
    return any(
        (best.fit - other.fit) / (2 * best.sums.spread) < 4
        and abs(other.sums.size - best.sums.size) > best.sums.size / 10
        for other in findings[1:]
    )
