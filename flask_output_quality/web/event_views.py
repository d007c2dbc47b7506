"""The routes that show single replies."""

import re
from dataclasses import replace
from typing import Any

from ..audit.entry import CALLS, FAILED, RESPONSE, Entry, clean_name
from ..audit.export import as_dict
from ..pipeline.kept_text import read_kept_text, why_no_text
from ..reports.aggregates import Reports
from ..reports.listing import size_of_list
from ..storage import events as stored_events
from ..storage import label_store
from ..storage.events import EventQuery
from ..storage.facts import not_judged_in
from ..storage.selection import Filters
from . import queries
from .auth import Access
from .errors import ApiError
from .report_views import reports_of
from .routes import Call, Route, Routes
from .schemas import events as schemas

_LATEST_CURSOR = r"(\d{4}-\d\d-\d\dT[\d:.]{15}Z)_(\d{1,18})"
_CURSORS = {"latest": _LATEST_CURSOR, "worst": rf"(\d{{1,5}})_{_LATEST_CURSOR}"}

routes = Routes()


def cursor_parts(cursor: str, pattern: str) -> list[Any]:
    found = re.fullmatch(pattern, cursor, re.ASCII)
    if found is None:
        message = "cursor must be the next_cursor of the same query's page before"
        raise ApiError(400, "invalid_parameter", message)
    return [int(part) if part.isdigit() else part for part in found.groups()]


@routes.add(Route("/quality/events", schemas.EVENTS, queries.EventsQuery, access=Access.VIEWER))
def events(call: Call) -> dict[str, Any]:
    """The latest or the worst calls, in pages."""
    reports, echo = reports_of(call)
    asked = _event_query(call.query, reports)
    left_out: dict[str, int] = {}
    if asked.window is None:
        total = stored_events.count_events(reports.database, asked)
        echo |= {"coverage": None, "window": None}
    else:
        summary = reports.summarise()
        total, left_out = size_of_list(reports.database, asked, summary)
        echo |= {"coverage": summary.coverage()}
    reply = {"events": [], "next_cursor": None, "total": total, "left_out": left_out, **echo}
    if not total:  # the log would have to read the whole window to say so
        return reply
    page, position = stored_events.list_events(reports.database, replace(asked, matches=total))
    return reply | {
        "events": [_listed(entry) for entry in page],
        "next_cursor": "_".join(map(str, position)) if position else None,
    }


@routes.add(Route("/quality/events/<event_id>", schemas.EVENT, access=Access.VIEWER))
def event(call: Call, event_id: str) -> dict[str, Any]:
    """One entry with its evidence, and its text where that is stored."""
    return in_full(call, *found_event(call, event_id))


def found_event(call: Call, event_id: str) -> tuple[Entry, str | None]:
    database = call.runtime.database
    found = stored_events.find_event(
        database, clean_name(event_id), Filters().for_orgs(call.org_ids)
    )
    if found is None:
        raise ApiError(404, "not_found", "no such event; it may have been pruned")
    return found


def in_full(call: Call, entry: Entry, kept: str | None) -> dict[str, Any]:
    listed = _listed(entry)
    metadata = listed["extra_metadata"]
    status = "kept" if kept else why_no_text(metadata)
    if kept and not call.admin.may(Access.REVIEWER):
        kept, status = None, "not_allowed"
    return listed | {
        **label_store.verdicts_on(call.runtime.database, entry.event_id),
        "evidence": metadata.get("quality", {}).get("evidence", []),
        "content": read_kept_text(kept) if kept else None,
        "content_status": status,
    }


def _listed(entry: Entry) -> dict[str, Any]:
    listed = as_dict(entry)
    return listed | {"not_judged": not_judged_in(listed["extra_metadata"])}


def _event_query(query: dict[str, Any], reports: Reports) -> EventQuery:
    cursor, metric = query.get("cursor"), query.get("metric")
    is_look_up = query.get("request_id") or query.get("id")
    event_types: tuple[str, ...] = (RESPONSE,)
    if query.get("failed"):
        event_types = (FAILED,)
    elif "failed" not in query and (query.get("all_calls") or query.get("outcome") or is_look_up):
        event_types = CALLS
    return EventQuery(
        window=None if is_look_up else reports.window,
        filters=reports.filters,
        limit=query["limit"],
        worst_by=(metric or "lowest") if query["order"] == "worst" else None,
        event_types=event_types,
        request_id=query.get("request_id"),
        any_id=query.get("id"),
        skipped=query.get("skipped"),
        outcome=query.get("outcome"),
        failed_check=query.get("failed_check"),
        flagged_by=reports.own_thresholds(metric) if query.get("flagged") else None,
        position=cursor_parts(cursor, _CURSORS[query["order"]]) if cursor else None,
    )
