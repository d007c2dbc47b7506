"""The routes that show single replies, and what the flagged ones share."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from flask import request

from flask_output_quality.audit.entry import CALLS, FAILED, RESPONSE, Entry, clean_name
from flask_output_quality.audit.export import as_dict
from flask_output_quality.pipeline.kept_text import excerpt_of, read_kept_text, why_no_text
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.causes import rank_causes
from flask_output_quality.reports.listing import size_of_list
from flask_output_quality.reports.search import MOST_COUNTED, Search
from flask_output_quality.storage.log import events as stored_events
from flask_output_quality.storage.log.derived_columns import not_judged_in
from flask_output_quality.storage.log.events import EventQuery
from flask_output_quality.storage.log.filters import Filters
from flask_output_quality.storage.log.sampling import sample_both
from flask_output_quality.storage.log.texts import notes_on, texts_of
from flask_output_quality.storage.stores import label_store

from . import queries
from .auth import Access
from .report_views import reports_of
from .responses import ApiError
from .routes import ApiRequest, Route, Routes
from .schemas import events as schemas

_LATEST_CURSOR = r"(\d{4}-\d\d-\d\dT[\d:.]{15}Z)_(\d{1,18})"
CURSORS = {"latest": _LATEST_CURSOR, "worst": rf"(\d{{1,5}})_{_LATEST_CURSOR}"}

routes = Routes()


def cursor_parts(cursor: str, pattern: str) -> list[Any]:
    found = re.fullmatch(pattern, cursor, re.ASCII)
    if found is None:
        message = "cursor must be the next_cursor of the same query's page before"
        raise ApiError(400, "invalid_parameter", message)
    return [int(part) if part.isdigit() else part for part in found.groups()]


@routes.add(Route("/quality/events", schemas.EVENTS, queries.EventsQuery, access=Access.VIEWER))
def events(call: ApiRequest) -> dict[str, Any]:
    """The latest or the worst calls, in pages.

    `total` is the length of the whole list, and stops at 1,000 in a search of text. `left_out`
    counts the calls that the list omits. `q`, `subject` and `excerpt` are for those who may read
    kept text. Entries that 0.1.0 wrote are not found by their response's id.
    """
    reports, echo = reports_of(call)
    database, asked = reports.database, event_query(call, reports)
    summary = reports.summarise() if asked.window else None
    echo |= {"coverage": summary.coverage()} if summary else {"coverage": None, "window": None}
    page: list[Entry] = []
    left_out: dict[str, int] = {}
    position, search = None, search_of(call)
    if search:
        page, position, total = search.page(database, asked)
    else:
        if summary:
            total, left_out = size_of_list(database, asked, summary)
        else:
            total = stored_events.count_events(database, asked)
        if total:  # otherwise the log would have to read the whole window to say so
            page, position = stored_events.list_events(database, replace(asked, matches=total))
    texts = readable_texts(call, page)
    return echo | {
        "events": [listed(one) | {"excerpt": excerpt_of(texts.get(one.sequence))} for one in page],
        "next_cursor": "_".join(map(str, position)) if position else None,
        "total": total,
        "total_is_minimum": bool(search) and total >= MOST_COUNTED,
        "left_out": left_out,
    }


@routes.add(Route("/quality/events/<event_id>", schemas.EVENT, access=Access.VIEWER))
def event(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """One entry with its evidence, and its text where that is stored.

    Without `content`, `content_status` says why. Offsets count Unicode code points. Those in
    `evidence` count in the reply as it was sent, including any `<think>` block, with a blank line
    where a tool call stands between two texts. Those in `content.spans` count in the kept text,
    after the redactor. In `second_opinion`, `disputed` names the scores on which the judge differs
    from us, and `chance` is that with which the reply was drawn.
    """
    return in_full(call, *found_event(call, event_id))


def found_event(call: ApiRequest, event_id: str) -> tuple[Entry, str | None]:
    database = call.runtime.database
    found = stored_events.find_event(
        database, clean_name(event_id), Filters().for_orgs(call.org_ids)
    )
    if found is None:
        raise ApiError(404, "not_found", "no such event; it may have been pruned")
    return found


def in_full(call: ApiRequest, entry: Entry, kept: str | None) -> dict[str, Any]:
    shown = listed(entry)
    metadata = shown["extra_metadata"]
    status = "kept" if kept else why_no_text(metadata)
    if kept and not call.admin.may(Access.REVIEWER):
        kept, status = None, "not_allowed"
    return shown | {
        **label_store.verdicts_on(call.runtime.database, entry.event_id),
        "evidence": metadata.get("quality", {}).get("evidence", []),
        "content": read_kept_text(kept) if kept else None,
        "content_status": status,
        "notes": notes_on(call.runtime.database, [entry.sequence])[entry.sequence] if kept else [],
    }


def listed(entry: Entry) -> dict[str, Any]:
    shown = as_dict(entry)
    return shown | {"not_judged": not_judged_in(shown["extra_metadata"])}


def readable_texts(call: ApiRequest, entries: list[Entry]) -> dict[int, dict[str, Any]]:
    """By sequence: what is kept of them, if the caller may read it."""
    with_text = [one.sequence for one in entries if '"content_digest"' in str(one.extra_metadata)]
    if not (with_text and call.admin.may(Access.REVIEWER)):
        return {}
    bodies = texts_of(call.runtime.database, with_text)
    return {sequence: read_kept_text(body) for sequence, body in bodies.items()}


def search_of(call: ApiRequest) -> Search | None:
    search = Search.of(call.query.get("q", ""), call.query.get("subject", ""))
    if search and not call.admin.may(Access.REVIEWER):
        raise ApiError(403, "forbidden", "a search reads kept text, which this token may not")
    return search


def event_query(call: ApiRequest, reports: Reports) -> EventQuery:
    query = call.query
    cursor, metric, user_id = query.get("cursor"), query.get("metric"), query.get("user_id")
    is_look_up = query.get("request_id") or query.get("id")
    is_named = user_id or query.get("conversation_id")
    has_window = request.args.keys() & {"period", "start", "date_from"}
    wants_all = query.get("all_calls") or query.get("outcome") or is_look_up or is_named
    event_types: tuple[str, ...] = (RESPONSE,)
    if query.get("failed"):
        event_types = (FAILED,)
    elif "failed" not in query and wants_all:
        event_types = CALLS
    return EventQuery(
        window=None if is_look_up or (is_named and not has_window) else reports.window,
        filters=reports.filters,
        limit=query.get("limit", 0),
        worst_by=(metric or "lowest") if query.get("order") == "worst" else None,
        event_types=event_types,
        request_id=query.get("request_id"),
        any_id=query.get("id"),
        skipped=query.get("skipped"),
        outcome=query.get("outcome"),
        failed_check=query.get("failed_check"),
        conversation_id=query.get("conversation_id"),
        user_digests=call.runtime.keys.user_digests(user_id) if user_id else (),
        route=query.get("route"),
        last_tool=query.get("last_tool"),
        flagged_by=reports.own_thresholds(metric) if query.get("flagged") else None,
        position=cursor_parts(cursor, CURSORS[query["order"]]) if cursor else None,
    )


_PARAMETERS = {"model": "model_id", "org": "org_id", "tool": "last_tool"}


@routes.add(Route("/quality/causes", schemas.CAUSES, queries.FaultsQuery, access=Access.VIEWER))
def causes(call: ApiRequest) -> dict[str, Any]:
    """What sets the flagged replies apart, or those with an outcome or a failed check.

    It tries each model, provider, organisation, reported tag, route and last tool. For reviewers it
    also tries each word of the question as a `subject`, if some good replies have kept text.

    A cause must pass Fisher's exact test, with a 1% chance of error shared among all that were
    tried, and be flagged a quarter more often than the rest. What only goes along with a stronger
    cause is left out, or listed under `alike`.

    Past 5,000 flagged or other replies, or 1,500 texts of either, a sample is read and the counts
    are `estimated`. Replies are taken to be independent, so one question that is asked very often
    can seem a subject.
    """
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
