"""The types of alert, and the figures that are watched for each."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.reports.aggregates import OVERALL
from flask_output_quality.reports.summary import GROUP_COLUMNS, TAG_PREFIX
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.settings.table import Tunables
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.stores.incident_store import Group

FAILED_SHARE_EXCEEDED = "quality.failed_share_exceeded"
TRAFFIC_STOPPED = "quality.traffic_stopped"
REGRESSION_DETECTED = "quality.regression_detected"
THRESHOLD_BREACHED = "quality.threshold_breached"
CHECK_SHARE_EXCEEDED = "quality.check_share_exceeded"
REFUSED_SHARE_EXCEEDED = "quality.refused_share_exceeded"
BAD_SHARE_EXCEEDED = "quality.bad_share_exceeded"
SKIP_SHARE_EXCEEDED = "quality.skip_share_exceeded"
RECOVERED = "quality.recovered"
RELAPSED = "quality.relapsed"
TEST = "quality.test"

#: The most serious first.
INCIDENT_TYPES = (
    FAILED_SHARE_EXCEEDED,
    TRAFFIC_STOPPED,
    REGRESSION_DETECTED,
    THRESHOLD_BREACHED,
    CHECK_SHARE_EXCEEDED,
    REFUSED_SHARE_EXCEEDED,
    BAD_SHARE_EXCEEDED,
    SKIP_SHARE_EXCEEDED,
)
ALL_TRAFFIC = Group(None, OVERALL)
BASELINE_DAYS = 28
#: How far back past its limit a figure must come, so that one which hovers there cannot flap.
RECOVERY_MARGIN = 0.02

_LIMITS = {
    FAILED_SHARE_EXCEEDED: "alert_failed_share",
    REFUSED_SHARE_EXCEEDED: "alert_refused_share",
    CHECK_SHARE_EXCEEDED: "alert_check_share",
    BAD_SHARE_EXCEEDED: "alert_bad_share",
    SKIP_SHARE_EXCEEDED: "alert_skipped_share",
}


class Rule(NamedTuple):
    type: str
    metric: str

    @property
    def is_regression(self) -> bool:
        return self.type == REGRESSION_DETECTED

    @property
    def measure(self) -> "Rule":
        """A regression watches the same figure as one of the limits."""
        if not self.is_regression:
            return self
        kind = THRESHOLD_BREACHED if self.metric in DIMENSIONS else REFUSED_SHARE_EXCEEDED
        return Rule(kind, self.metric)

    @property
    def sign(self) -> int:
        """A figure times this is worse when it is higher: -1 for an average, and 1 for a share."""
        return -1 if self.measure.type == THRESHOLD_BREACHED else 1

    def limit(self, tunables: Tunables) -> float:
        return float(getattr(tunables, _LIMITS.get(self.type, self.metric)))

    def score_threshold(self, tunables: Tunables) -> float | None:
        return tunables.thresholds()[self.metric] if self.type == BAD_SHARE_EXCEEDED else None

    def is_on(self, tunables: Tunables) -> bool:
        if self.is_regression:
            return tunables.alert_on_regression
        return self.type != CHECK_SHARE_EXCEEDED or self.metric not in tunables.checks_off


NO_TRAFFIC = Rule(TRAFFIC_STOPPED, "calls")
OUTAGE = Rule(FAILED_SHARE_EXCEEDED, "failed")
REGRESSIONS = [Rule(REGRESSION_DETECTED, metric) for metric in (*DIMENSIONS, "refused")]


def limits_among(measures: Iterable[Rule]) -> Iterator[Rule]:
    for kind in INCIDENT_TYPES:
        yield from (rule for rule in measures if rule.type == kind != TRAFFIC_STOPPED)


def digest(*parts: object) -> str:
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()


def mute_subject(group: Group, metric: str, org_id: str | None) -> str:
    """A mute outlasts its incident. One by an organisation's admin holds for that one alone."""
    return digest(*group, metric, *([org_id] if org_id else []))


def groups_in(filters: Filters) -> list[Group]:
    names = [Group(by, getattr(filters, column)) for by, column in GROUP_COLUMNS.items()]
    tags = [Group(TAG_PREFIX + key, value) for key, value in filters.tags or ()]
    return [group for group in names if group.value is not None] + tags


def within(filters: Filters, group: Group) -> Filters | None:
    """The calls of the group that pass the filters; None if there can be none."""
    if group.by is None or group in groups_in(filters):
        return filters
    if any(chosen.by == group.by for chosen in groups_in(filters)):
        return None
    if group.by.startswith(TAG_PREFIX):
        tag = (group.by.removeprefix(TAG_PREFIX), group.value)
        return replace(filters, tags=(*(filters.tags or ()), tag))
    if group.by == "org":
        is_foreign = filters.orgs is not None and group.value not in filters.orgs
        return None if is_foreign else filters.for_orgs((group.value,))
    name: dict[str, Any] = {GROUP_COLUMNS[group.by]: group.value}
    return replace(filters, **name)


def filters_of(group: Group) -> Filters:
    return within(Filters(), group) or Filters()
