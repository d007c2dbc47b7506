"""Gathers labelled scores into the report that `evaluate` prints."""

from collections import Counter, defaultdict
from typing import Any

from flask_output_quality.scoring import Scores
from flask_output_quality.scoring.dimensions import NEED_CONTEXT

from .metrics import LabelledScores


class Evaluation:
    def __init__(self, dimension: str) -> None:
        self._dimension = dimension
        self._groups: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        self._with_nli = self._without_context = 0
        self._not_judged: Counter[str] = Counter()

    def add(self, scores: Scores, is_bad: bool, group: str) -> None:
        if reason := scores.not_judged.get(self._dimension):  # the score is only a filler
            self._not_judged[reason] += 1
            return
        self._groups[group].append((scores.by_dimension()[self._dimension], is_bad))
        self._with_nli += scores.deberta_used
        self._without_context += not scores.has_context

    def report(self, threshold: float) -> dict[str, Any]:
        overall = _labelled([row for rows in self._groups.values() for row in rows])
        suggested = overall.best_threshold()
        labelled = overall.rows + self._not_judged.total()
        groups = {name: _labelled(rows) for name, rows in sorted(self._groups.items())}
        return {
            "dimension": self._dimension,
            **_summary(overall),
            "share_judged": overall.rows / labelled if labelled else None,
            "not_judged": dict(self._not_judged.most_common()),
            "rows_with_nli": self._with_nli,
            "rows_without_context": self._without_context,
            "calibration_error": overall.calibration_error(),
            "at_threshold": overall.at(threshold),
            "suggested": None if suggested is None else overall.at(suggested),
            "groups": {name: _summary(group) for name, group in groups.items() if any(groups)},
        }


def as_text(report: dict[str, Any]) -> str:
    lines = [
        f"{report['dimension']}, profile {report['profile_version']}: {report['rows']:,} replies, "
        f"{report['bad']:,} labelled bad, {report['rows_with_nli']:,} scored with NLI, "
        f"{report['rows_left_out']:,} left out",
        "",
        f"Share judged       {_figure(report['share_judged'])}",
        f"AUROC              {_figure(report['auroc'])}",
        f"Calibration error  {_figure(report['calibration_error'])}",
        "",
        "           Threshold  Flagged  Precision  Recall     F1  False alarms",
    ]
    for title, point in (("Given", report["at_threshold"]), ("Suggested", report["suggested"])):
        if point:
            lines.append(
                f"{title:9}  {point['threshold']:9g}  {point['flagged']:7,}  "
                f"{_figure(point['precision']):>9}  {_figure(point['recall']):>6}  "
                f"{_figure(point['f1']):>5}  {_figure(point['false_alarm_rate']):>12}"
            )
    if report["groups"]:
        lines += ["", "AUROC  Replies      Bad  Group"]
        lines += [
            f"{_figure(group['auroc']):>5}  {group['rows']:7,}  {group['bad']:7,}  {name!r}"
            for name, group in report["groups"].items()
        ]
    notes = _notes(report)
    return "\n".join([*lines, "", *notes] if notes else lines)


def _notes(report: dict[str, Any]) -> list[str]:
    notes = []
    if not_judged := report["not_judged"]:
        reasons = ", ".join(f"{count:,} for {reason}" for reason, count in not_judged.items())
        notes.append(f"Replies that the scorer could not judge are not counted above: {reasons}.")
    if report["auroc"] is None:
        notes.append("AUROC and a suggested threshold need both good and bad replies.")
    elif report["auroc"] < 0.4:
        notes.append("Bad replies score higher than good ones. If 1 means good: --labels 0 1")
    without_context = report["rows_without_context"] + not_judged.get("no_context", 0)
    if without_context and report["dimension"] in NEED_CONTEXT:
        notes.append(
            f"Replies with no reference material to check: {without_context:,}. "
            "If it has a column of its own, name it with --context-column."
        )
    return notes


def _labelled(rows: list[tuple[float, bool]]) -> LabelledScores:
    return LabelledScores([score for score, _ in rows], [is_bad for _, is_bad in rows])


def _summary(scores: LabelledScores) -> dict[str, Any]:
    return {"rows": scores.rows, "bad": scores.bad, "auroc": scores.auroc()}


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
