"""The routes with which reviewers label replies, and learn what their labels say."""

import json
from typing import Any

from flask import Response, request

from flask_output_quality.labels.review import Review
from flask_output_quality.pipeline.kept_text import read_kept_text
from flask_output_quality.storage.stores import label_store

from . import queries
from .auth import Access
from .event_views import found_event, in_full
from .report_views import filters_of, reports_of
from .responses import ApiError
from .routes import ApiRequest, Route, Routes, read_body
from .schemas import events as schemas

_LABEL = "/quality/events/<event_id>/label"
_SKIP = "/quality/events/<event_id>/skip"
_JSON_LINES = "application/x-ndjson"

routes = Routes()


@routes.add(
    Route(_LABEL, schemas.VERDICTS, method="PUT", body=queries.LabelBody, access=Access.REVIEWER)
)
def put_label(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """Stores the reviewer's verdict on one score of a reply.

    Each reviewer's latest is kept. The majority stands, and in a tie the latest. The label of a
    pruned reply counts nowhere.
    """
    body = read_body(queries.LabelBody, '{"metric": "hallucination", "good": false}')
    return _set_label(call, event_id, body["metric"], body["good"])


@routes.add(
    Route(_LABEL, schemas.VERDICTS, queries.AnyMetricQuery, "DELETE", access=Access.REVIEWER)
)
def remove_label(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """Takes back the reviewer's own label.

    The query or the body names the `metric`.
    """
    metric = call.query.get("metric")
    if metric is None and not request.content_length:
        raise ApiError(400, "invalid_parameter", "metric must name the score whose label is to go")
    metric = metric or read_body(queries.MetricBody, '{"metric": "hallucination"}')["metric"]
    return _set_label(call, event_id, metric, None)


@routes.add(Route(_SKIP, schemas.SKIP, queries.OneMetricQuery, "PUT", access=Access.REVIEWER))
def skip_reply(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """Takes a reply out of the review queue of one score."""
    return _set_skipped(call, event_id, True)


@routes.add(Route(_SKIP, schemas.SKIP, queries.OneMetricQuery, "DELETE", access=Access.REVIEWER))
def unskip_reply(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """Puts a reply that this reviewer skipped back into the queue."""
    return _set_skipped(call, event_id, False)


@routes.add(Route("/quality/review", schemas.REVIEW, queries.ReviewQuery, access=Access.REVIEWER))
def review(call: ApiRequest) -> dict[str, Any]:
    """This reviewer's next replies, drawn at random with known chances.

    They stay in the queue until they are labelled or skipped. A queue that was narrowed to one
    organisation or model counts for it alone.
    """
    reports, echo = reports_of(call)
    queue = Review(reports, call.query["metric"], call.runtime.options)
    deal = queue.labelled_by_another if call.query.get("second") else queue.next_replies
    event_ids = deal(call.admin.subject, call.query["limit"])
    return {
        "events": [in_full(call, *found_event(call, event_id)) for event_id in event_ids],
        "labelled": queue.labelled_count(),
        "store_content": call.runtime.options.store_content,
        **echo,
    }


@routes.add(
    Route("/quality/agreement", schemas.AGREEMENT, queries.AgreementQuery, access=Access.VIEWER)
)
def agreement(call: ApiRequest) -> dict[str, Any]:
    """The true share of bad replies, and the scorer's precision and recall.

    There is no estimate from fewer than 30 labels, or while a band of scores with many replies has
    hardly any; see `labels_needed`. `suggested_threshold` has the best F1, and needs five good and
    five bad labels. Labels do not count where a reviewer skips more than a third. For days that no
    draw covered, a score is taken to mean the same as on the others.

    `other_labels` counts those given outside the queue, and `feedback` end users' thumbs. Thumbs
    have no rollups, so very many of them slow this route.

    From 30 verdicts, `second_opinion` has the judge's own `bad_share`, whose interval does not
    allow for the judge's errors. `true_bad_share` corrects for them.
    """
    reports, echo = reports_of(call)
    return Review(reports, call.query["metric"], call.runtime.options).agreement() | echo


@routes.add(Route("/quality/labels", (_JSON_LINES,), queries.LabelsQuery, access=Access.REVIEWER))
def labels(call: ApiRequest) -> Response:
    """The labelled replies with kept text, for `output-quality evaluate`."""
    has_window = call.query.keys() & {"period", "start"} or call.query.keys() >= {
        "date_from",
        "date_to",
    }
    window = reports_of(call)[0].window if has_window else None
    found = label_store.labelled_texts(
        call.runtime.database, call.query.get("metric"), window, filters_of(call)
    )
    response = Response((_line(*label) for label in found), mimetype=_JSON_LINES)
    response.headers["Content-Disposition"] = 'attachment; filename="labels.jsonl"'
    return response


def _set_label(call: ApiRequest, event_id: str, metric: str, good: bool | None) -> dict[str, Any]:
    database = call.runtime.database
    entry, _ = found_event(call, event_id)
    if not json.loads(entry.extra_metadata).get("output_scores"):
        raise ApiError(400, "not_scored", "this event has no scores, so it cannot be labelled")
    given = label_store.verdicts_on(database, entry.event_id)["labels"].get(metric, {})
    if good is not None or any(
        one["author"] == call.admin.subject for one in given.get("reviewers", ())
    ):
        author, sees_all = call.admin.subject, call.admin.orgs is None
        label_store.set_label(database, call.runtime.keys, entry, metric, good, author, sees_all)
    verdicts = label_store.verdicts_on(database, entry.event_id)
    return {"event_id": entry.event_id, "metric": metric, "good": good, **verdicts}


def _set_skipped(call: ApiRequest, event_id: str, is_skipped: bool) -> dict[str, Any]:
    event_id, metric = found_event(call, event_id)[0].event_id, call.query["metric"]
    label_store.skip(call.runtime.database, event_id, metric, call.admin.subject, is_skipped)
    return {"event_id": event_id, "metric": metric, "skipped": is_skipped}


def _line(event_id: str, metric: str, good: bool, kept: str) -> str:
    content = read_kept_text(kept)
    row = {name: content[name] for name in ("prompt", "question", "response")}
    return (
        json.dumps({"event_id": event_id, "metric": metric, "label": int(not good), **row}) + "\n"
    )
