"""The spec's four alert rows: each metric's average against its threshold."""

from collections.abc import Mapping
from typing import Any

from ..reports.aggregates import OVERALL, Reports


def threshold_status(reports: Reports, lowest_scores: Mapping[str, float]) -> dict[str, Any]:
    summary = reports.summarise(count_below=True)
    rows = []
    for metric, threshold in reports.thresholds().items():
        judged = summary.judged(metric)
        average = judged.average(metric)
        rows.append(
            {
                "metric": metric,
                "threshold": threshold,
                "current_value": average,
                "group_value": reports.filters.org_id or OVERALL,
                "breached": average is not None and average < threshold,
                "event_count": judged.scored,
                "share_below": judged.share_below(metric),
                "can_breach": threshold > lowest_scores[metric],
            }
        )
    return {"alerts": rows, "coverage": summary.coverage()}
