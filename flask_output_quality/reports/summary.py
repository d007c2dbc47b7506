"""Counts, averages and shares over some tallies."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from flask_output_quality.audit.entry import SKIP_REASONS, UNKNOWN
from flask_output_quality.scoring.checks.names import BUILT_IN_CHECKS
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.log.filters import OTHER_VALUE
from flask_output_quality.storage.rollups.counters import (
    CHECK_FAILED,
    CHECKED,
    FAILED_VALUE,
    OUTCOME_VALUES,
    SKIP_VALUES,
)
from flask_output_quality.storage.rollups.tallies import Tally
from flask_output_quality.storage.schema import SCALE

GROUP_COLUMNS = {"org": "org_id", "model": "model_id", "provider": "provider"}
TAG_PREFIX = "tag:"

Key = TypeVar("Key")


def share(part: float, whole: float) -> float | None:
    """Of nothing there is no share and no average; 0 would raise a false alert."""
    return round(part / whole, 4) if whole else None


class Summary:
    def __init__(self, tallies: Iterable[Tally] = ()) -> None:
        self.tallies = list(tallies)
        self.scored = self.total("scored")

    @classmethod
    def joined(cls, summaries: Iterable["Summary"]) -> "Summary":
        return cls(tally for summary in summaries for tally in summary.tallies)

    def without(self, part: "Summary") -> "Summary":
        """`part` must be of some of the same calls."""
        taken = (t._replace(values={n: -v for n, v in t.values.items()}) for t in part.tallies)
        return Summary([*self.tallies, *taken])

    def split(self, key: Callable[[Tally], Key]) -> dict[Key, "Summary"]:
        parts: dict[Key, list[Tally]] = defaultdict(list)
        for tally in self.tallies:
            parts[key(tally)].append(tally)
        return {its_key: Summary(tallies) for its_key, tallies in parts.items()}

    def groups(self) -> dict[str, "Summary"]:
        """The busiest first."""
        parts = self.split(lambda tally: str(tally.group))
        return dict(sorted(parts.items(), key=lambda part: (-part[1].scored, part[0])))

    def busiest(self, most: int) -> dict[str, "Summary"]:
        """As `groups`, but those past so many are joined into one."""
        groups = self.groups()
        if len(groups) <= most:
            return groups
        by_calls = sorted(groups, key=lambda name: -groups[name].calls)
        named = set(by_calls[:most]) - {OTHER_VALUE}
        others = Summary.joined(group for name, group in groups.items() if name not in named)
        return {name: groups[name] for name in groups if name in named} | {
            OTHER_VALUE: others.overall()
        }

    def by_method(self) -> dict[tuple[object, ...], "Summary"]:
        """Apart by how the calls were scored."""
        return self.split(
            lambda t: (t.profile, t.version, t.has_context, t.nli, *t.not_judged.items())
        )

    def overall(self) -> "Summary":
        """The same calls with no groups or times, which makes its figures quicker to work out."""
        return Summary(
            part.tallies[0]._replace(group=None, hour=None, values=part.totals)
            for part in self.by_method().values()
        )

    def with_context(self) -> "Summary":
        return self._only([tally for tally in self.tallies if tally.has_context])

    def judged(self, *metrics: str) -> "Summary":
        """The replies whose scores on these metrics say something about them."""
        return self._only([t for t in self.tallies if t.not_judged.keys().isdisjoint(metrics)])

    def _only(self, tallies: list[Tally]) -> "Summary":
        return self if len(tallies) == len(self.tallies) else Summary(tallies)

    def total(self, value: str) -> int:
        total = 0
        for tally in self.tallies:  # twice as quick as `sum`, for the usual two or three
            total += tally.values.get(value, 0)
        return total

    @cached_property
    def totals(self) -> defaultdict[str, int]:
        """Quicker than `total` where most of the values are wanted."""
        totals = defaultdict(int, self.tallies[0].values if self.tallies else {})
        for tally in self.tallies[1:]:
            for name, amount in tally.values.items():
                totals[name] += amount
        return totals

    @cached_property
    def skipped(self) -> int:
        return sum([self.totals[value] for value in SKIP_VALUES])

    @property
    def failed(self) -> int:
        """The calls that got an error in place of a reply."""
        return self.totals[FAILED_VALUE]

    @property
    def calls(self) -> int:
        return self.scored + self.skipped + self.failed

    def failures_to_score(self) -> dict[str, int]:
        """The other skips are the operator's choice or the traffic's nature, and no fault."""
        reasons = ("timeout", "overloaded", "too_large", "error")
        return {reason: self.total(f"skipped_{reason}") for reason in reasons}

    def average(self, metric: str) -> float | None:
        judged = self.judged(metric)
        return share(judged.total(f"sum_{metric}"), judged.scored * SCALE)

    def share_below(self, metric: str) -> float | None:
        judged = self.judged(metric)
        return share(judged.total(f"below_{metric}"), judged.scored)

    def averages(self) -> dict[str, Any]:
        return {
            "event_count": self.scored,
            **{f"avg_{metric}": self.average(metric) for metric in DIMENSIONS},
            **{f"{metric}_judged_count": self.judged(metric).scored for metric in DIMENSIONS},
            "context_count": self.with_context().scored,
            "skipped_count": self.skipped,
        }

    def outcomes(self) -> dict[str, int]:
        """Calls from before outcomes were recorded are `unknown`."""
        counts = {outcome: self.totals[value] for outcome, value in OUTCOME_VALUES.items()}
        unknown = self.calls - sum(counts.values())
        if not unknown:
            return counts
        return {UNKNOWN: unknown} if unknown == self.calls else counts | {UNKNOWN: unknown}

    def failed_share(self) -> tuple[int, int]:
        outcomes = self.outcomes()
        return outcomes.get("failed", 0), self.calls - outcomes.get(UNKNOWN, 0)

    def refused_share(self) -> tuple[int, int]:
        """Of the replies that were read: most refusals show only in their words."""
        outcomes = self.outcomes()
        refused, read = outcomes.get("refused", 0), self.scored + self.totals["skipped_no_text"]
        return refused, max(refused, read - outcomes.get(UNKNOWN, 0))

    def checks(self) -> dict[str, dict[str, int]]:
        """Those that applied to any call: the built-in ones first."""
        totals = self.totals
        found = {name.removeprefix(CHECKED) for name in totals if name.startswith(CHECKED)}
        built_in = [name for name in BUILT_IN_CHECKS if name in found]
        return {
            name: {"checked": totals[CHECKED + name], "failed": totals[CHECK_FAILED + name]}
            for name in (*built_in, *sorted(found.difference(built_in)))
            if totals[CHECKED + name]
        }

    def not_judged(self) -> dict[str, dict[str, int]]:
        counts: dict[str, Counter[str]] = {metric: Counter() for metric in DIMENSIONS}
        for tally in self.tallies:
            for metric, reason in tally.not_judged.items():
                counts[metric][reason] += tally.values.get("scored", 0)
        return {metric: dict(+reasons) for metric, reasons in counts.items()}

    def profiles(self) -> dict[str, int]:
        return self._scored_by(lambda tally: tally.profile)

    def versions(self) -> dict[str, int]:
        """Replies from before versions were counted stand under their profile's name."""
        return self._scored_by(lambda tally: tally.version or tally.profile)

    def _scored_by(self, key: Callable[[Tally], str]) -> dict[str, int]:
        counts: dict[str, int] = {}
        for tally in self.tallies:
            if scored := tally.values.get("scored", 0):
                counts[key(tally)] = counts.get(key(tally), 0) + scored
        return counts

    @property
    def with_nli(self) -> int:
        return sum([tally.values.get("scored", 0) for tally in self.tallies if tally.nli])

    def coverage(self) -> dict[str, Any]:
        """What was scored and how, so that a change of method is not taken for one of quality."""
        skips = {reason: self.totals[f"skipped_{reason}"] for reason in SKIP_REASONS}
        return {
            "calls": self.calls,
            "scored": self.scored,
            "skipped": self.skipped,
            "failed": self.failed,
            "skipped_by_reason": {reason: count for reason, count in skips.items() if count},
            "not_judged": self.not_judged(),
            "profiles": self.profiles(),
            "profile_versions": self.versions(),
            "with_context": self.with_context().scored,
            "with_nli": self.with_nli,
        }
