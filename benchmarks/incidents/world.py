"""Weeks of made-up calls with planted faults, and the totals that a log of them would give."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from flask_output_quality._util.times import DAY, HOUR, floor_to, to_hour
from flask_output_quality.alerts import rules
from flask_output_quality.alerts.cube import Cube
from flask_output_quality.alerts.rules import Rule
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.log.filters import Window
from flask_output_quality.storage.stores.incident_store import Group

START = datetime(2030, 1, 7, tzinfo=UTC)
WEEK = 168
CALLS_AN_HOUR = 120
PROVIDER_OF = np.array([0, 0, 1, 1, 2])
MODEL_SHARES = (0.3, 0.15, 0.2, 0.15, 0.2)
ORG_SHARES = (0.45, 0.3, 0.25)
PROMPT = "tag:prompt"
#: Of each score, the share of replies that are usually bad. Their spread is then 0.1 to 0.3.
BAD_SHARES = (0.12, 0.03, 0.01, 0.08)
KINDS = ("fall", "org fall", "outage", "model outage", "harmful", "refusing", "helpful", "stop")


class Fault(NamedTuple):
    kind: str
    cause: Group
    #: In hours from the start.
    since: float
    until: float


class World:
    """Stands in for `alerts.traffic.Traffic`. The first week has no faults."""

    def __init__(self, weeks, chance, settings):
        self.settings, self.faults = settings, []
        hours = np.arange((weeks + 1) * WEEK)
        rate = (1 + 0.5 * np.cos((hours - 14) / 24 * 2 * np.pi)) * np.where(
            hours % WEEK < 120, 1, 0.7
        )
        time = np.repeat(hours, chance.poisson(CALLS_AN_HOUR * rate))
        self.time = time = np.sort(time + chance.random(len(time)))
        model = chance.choice(len(MODEL_SHARES), len(time), p=MODEL_SHARES)
        org = chance.choice(len(ORG_SHARES), len(time), p=ORG_SHARES)
        self.names = {"model": model, "provider": PROVIDER_OF[model], "org": org, PROMPT: 0 * org}
        # Models and organisations differ when all is well, too.
        self._bad = np.outer(BAD_SHARES, (0.6 + 0.15 * model) * (0.9 + 0.1 * org))
        self._failing, self._refusing, self._missing = np.outer(
            (0.005, 0.02, 0), np.ones(len(time))
        )
        for week in range(1, weeks + 1):
            self._plant_some(week, chance)
        self._draw_calls(chance)
        self._services = self._summed(("model", "provider", PROMPT), len(hours))
        self._orgs = self._summed(("org",), len(hours))

    def _plant_some(self, week, chance):
        """One or two, which often overlap. Two of one kind are of different groups."""
        kinds = chance.choice(KINDS, chance.integers(1, 3), replace=False)
        if {"outage", "model outage", "stop"}.issuperset(kinds) or {
            "harmful",
            "refusing",
            "helpful",
        }.issuperset(kinds):
            kinds = kinds[:1]
        for kind in kinds:
            since = week * WEEK + chance.uniform(0, 48)
            length = chance.uniform(3, 8) if "outage" in kind else chance.uniform(12, 60)
            by = {"org fall": "org", "outage": "provider"}.get(kind, "model")
            number = chance.integers({"model": 5, "provider": 2, "org": 3}[by])
            these = (self.time >= since) & (self.time < since + length)
            if kind in ("harmful", "refusing", "helpful"):
                by, number = PROMPT, week
                self.names[PROMPT][
                    these & (chance.random(len(these)) < chance.uniform(0.3, 0.6))
                ] = week
            these &= self.names[by] == number
            if kind == "helpful":
                self._bad[:, these] /= 3
                continue
            if "outage" in kind:
                self._failing[these] = chance.uniform(0.5, 1)
            elif kind == "stop":
                self._missing[these] = 1
            elif kind == "refusing":
                self._refusing[these] = chance.uniform(0.2, 0.5)
            else:
                scores = [[0, 3], [1], [2]][chance.integers(3)]
                self._bad[np.ix_(scores, these)] += chance.uniform(0.3, 0.6)
            self.faults.append(Fault(str(kind), Group(by, str(number)), since, since + length))

    def _draw_calls(self, chance):
        size, shape = len(self.time), self._bad.shape
        made = self._missing == 0
        failed = made & (chance.random(size) < self._failing)
        refused = made & ~failed & (chance.random(size) < self._refusing)
        scored = made & ~failed & ~refused
        is_bad = chance.random(shape) < self._bad
        scores = np.where(
            is_bad, chance.uniform(0, 0.25, shape), 0.3 + 0.7 * chance.beta(9, 1, shape)
        )
        self._values = {
            rules.NO_TRAFFIC: (made, made),
            rules.OUTAGE: (made, failed),
            Rule(rules.REFUSED_SHARE_EXCEEDED, "refused"): (made & ~failed, refused),
        }
        for metric, score, is_low in zip(DIMENSIONS, scores, is_bad, strict=True):
            self._values[Rule(rules.THRESHOLD_BREACHED, metric)] = scored, score * scored
            self._values[Rule(rules.BAD_SHARE_EXCEEDED, metric)] = scored, is_low & scored

    def _counts(self, rule, calls):
        counts, value = (np.asarray(each[calls], float) for each in self._values[rule])
        return np.array([counts, value, value**2])

    def _cells(self, ways, calls):
        codes = np.ravel_multi_index([self.names[way][calls] for way in ways], [512] * len(ways))
        found, cell = np.unique(codes, return_inverse=True)
        numbers = np.transpose(np.unravel_index(found, [512] * len(ways)))
        return [
            [Group(way, str(n)) for way, n in zip(ways, row, strict=True)] for row in numbers
        ], cell

    def _summed(self, ways, hours):
        """For each figure, cell and hour, the sums of all the calls before it."""
        cells, cell = self._cells(ways, slice(None))
        place, shape = cell * (hours + 1) + self.time.astype(int) + 1, (len(cells), hours + 1)
        sums = [
            [np.bincount(place, each, shape[0] * shape[1]).reshape(shape) for each in counts]
            for counts in (self._counts(rule, slice(None)) for rule in self._values)
        ]
        return cells, np.cumsum(sums, axis=3)

    def _cube(self, summed, edges, now):
        cells, sums = summed
        binned = np.diff(
            sums[..., np.clip(np.array(edges) - to_hour(START), 0, to_hour(now) - to_hour(START))]
        )
        used = np.flatnonzero(binned[0, 0].any(axis=1))
        cell, its_bin = np.nonzero(binned[0, 0, used])
        measures = dict(zip(self._values, binned[:, :, used[cell], its_bin], strict=True))
        return Cube(
            np.array(edges), [cells[n] for n in used], cell, 0 * cell, 0 * cell, its_bin, measures
        )

    def _calls(self, groups, window):
        hours = [(moment - START) / HOUR for moment in (window.start, window.end)]
        calls = np.arange(*np.searchsorted(self.time, hours))
        for by, value in groups:
            calls = calls[self.names[by][calls] == int(value)] if by else calls
        return calls[self._missing[calls] == 0]

    def cubes(self, window, hourly_from):
        switch = to_hour(floor_to(hourly_from, DAY))
        days = range(to_hour(floor_to(window.start, DAY)), switch, 24)
        edges = [*days, *range(switch, to_hour(window.end) + 2)]
        return self._cube(self._services, edges, window.end), self._cube(
            self._orgs, edges, window.end
        )

    def calls_by_hour(self, window):
        edges = range(to_hour(window.start), to_hour(window.end) + 2)
        cube = self._cube(self._services, edges, window.end)
        cube.cells = [cell[:2] for cell in cube.cells]
        return cube

    def sample(self, group, window):
        past = Window(window.start - 28 * DAY, window.start)
        calls = np.concatenate([self._calls([group], part)[-1000:] for part in (past, window)])
        cells, cell = self._cells(tuple(self.names), calls)
        edges = np.arange(to_hour(past.start), to_hour(window.end) + 2)
        bins = self.time[calls].astype(int) + to_hour(START) - edges[0]
        measures = {rule: self._counts(rule, calls) for rule in self._values}
        return Cube(edges, cells, cell, 0 * cell, 0 * cell, bins, measures)

    def calls_by_minute(self, group, window):
        calls = self._calls([group], window)
        minutes, place = np.unique((self.time[calls] * 60).astype(int), return_inverse=True)
        failed = np.bincount(place, self._values[rules.OUTAGE][1][calls])
        starts = [START + int(minute) * HOUR / 60 for minute in minutes]
        windows = [Window(start, start + HOUR / 60) for start in starts]
        return list(zip(windows, np.bincount(place), failed, strict=True))

    def figures(self, rule, filters, *windows):
        calls = (self._calls(rules.groups_in(filters), window) for window in windows)
        sums = (self._counts(rule.measure, these).sum(axis=1) for these in calls)
        return [
            (int(size), round(float(total / size), 4) if size else None) for size, total, _ in sums
        ]
