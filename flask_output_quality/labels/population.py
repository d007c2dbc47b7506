"""The replies that reviewers can be asked about, and for which their labels then stand."""

from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.summary import Summary, share
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.rollups.counters import BIN_VALUES
from flask_output_quality.storage.stores.label_store import (
    Condition,
    ScoredReply,
    has_text,
    is_in_sample,
)

from . import strata
from .strata import BANDS, EDGES


class Population:
    """All judged replies, or the flagged ones where no other reply's text is kept."""

    def __init__(self, reports: Reports, metric: str, options: Options) -> None:
        self._metric = metric
        self._keeps_flagged = options.store_content == "flagged"
        self._sample = options.store_sample
        self.is_flagged_only = self._keeps_flagged and not self._sample
        self.thresholds = reports.own_thresholds(metric)
        group_by = "org" if self.thresholds.by_org else None
        summary = reports.summarise(group_by, count_below=True, with_histograms=True).judged(metric)
        self.flagged_share = share(summary.total(f"below_{metric}"), summary.scored)
        self.all_sizes = strata.sizes_from([summary.totals[name] for name in BIN_VALUES[metric]])
        of_groups = [self._sizes(group) for group in summary.groups().values()]
        self.sizes = [sum(sizes[band] for sizes in of_groups) for band in BANDS]

    def own_threshold(self, reply: ScoredReply) -> float | None:
        return self.thresholds.by_org.get(reply.org_id, {}).get(self._metric)

    def includes(self, reply: ScoredReply) -> bool:
        return (
            not self.is_flagged_only or reply.score < self.thresholds.of(reply.org_id)[self._metric]
        )

    def can_be_drawn(self, band: int) -> list[Condition]:
        """Text that was kept for another score's fault is no random pick, and so is not enough."""
        if not self._keeps_flagged:
            return []
        if self.is_flagged_only:
            return [has_text(), self.thresholds.flags()]
        everyones = (self.thresholds.usual, *self.thresholds.by_org.values())
        if EDGES[band + 1] <= min(thresholds[self._metric] for thresholds in everyones):
            return [has_text()]
        return [has_text(), is_in_sample(self._sample)]

    def _sizes(self, group: Summary) -> list[int]:
        sizes = strata.sizes_from([group.totals[name] for name in BIN_VALUES[self._metric]])
        if not self.is_flagged_only:
            return sizes
        flagged = group.total(f"below_{self._metric}")  # they are the lowest
        return [max(0, min(sizes[band], flagged - sum(sizes[:band]))) for band in BANDS]
