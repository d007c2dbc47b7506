"""The route that says what the failures share."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from flask import request

from flask_output_quality.reports.causes import rank_causes
from flask_output_quality.storage.traits import sample_both

from . import queries
from .auth import Access
from .event_views import event_query
from .report_views import reports_of
from .routes import Call, Route, Routes
from .schemas import events as schemas

_PARAMETERS = {"model": "model_id", "org": "org_id", "tool": "last_tool"}

routes = Routes()


@routes.add(Route("/quality/causes", schemas.CAUSES, queries.FaultsQuery, access=Access.VIEWER))
def causes(call: Call) -> dict[str, Any]:
    """What sets the flagged replies apart, or those with an outcome or a failed check."""
    reports, echo = reports_of(call)
    asked, metric = event_query(call, reports), call.query.get("metric")
    if metric or not asked.faults():
        asked = replace(asked, flagged_by=reports.own_thresholds(metric))
    summary = reports.summarise()
    size = summary.judged(metric).scored if metric else summary.calls
    sides = sample_both(reports.database, asked, metric, size)
    options = call.runtime.options
    text_share = {"all": 1, "flagged": options.store_sample}.get(options.store_content, 0)
    may_read = call.admin.may(Access.REVIEWER)
    report = rank_causes(reports.database, *sides, text_share if may_read else 0)
    for cause in report["causes"]:
        cause["link"] = _link(cause["kind"], cause["value"], is_flagged=bool(asked.flagged_by))
    return report | echo


def _link(kind: str, value: str, is_flagged: bool) -> str:
    """To `events`, for the same window and filters."""
    query = request.args.to_dict(flat=False) | ({"flagged": ["true"]} if is_flagged else {})
    if kind.startswith("tag:"):
        query.setdefault("tag", []).append(f"{kind.removeprefix('tag:')}:{value}")
    else:
        query[_PARAMETERS.get(kind, kind)] = [value]
    root = request.script_root + request.path.rstrip("/").removesuffix("causes")
    return f"{root}events?{urlencode(query, doseq=True)}"
