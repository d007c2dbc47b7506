"""The routes that export kept text as cases, add a note to it, and erase it."""

import json
from itertools import chain, islice
from typing import Any

from flask import Response

from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.pipeline.kept_text import case_of, read_kept_text
from flask_output_quality.pipeline.redaction import Redacted
from flask_output_quality.reports.search import Search
from flask_output_quality.storage.log import texts
from flask_output_quality.storage.log.derived_columns import scores_in
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.log.texts import WithText
from flask_output_quality.storage.stores import label_store

from . import queries
from .auth import Access
from .event_views import event_query, found_event, listed, search_of
from .report_views import reports_of
from .responses import ApiError
from .routes import ApiRequest, Route, Routes, read_body
from .schemas import events as schemas

_JSON_LINES = "application/x-ndjson"
_NOTE = "/quality/events/<event_id>/note"

routes = Routes()


@routes.add(Route("/quality/cases", (_JSON_LINES,), queries.CasesQuery, access=Access.REVIEWER))
def cases(call: ApiRequest) -> Response:
    """The chosen replies, as a file for `output-quality replay`.

    A case has `request` in the OpenAI chat form, `response`, `tool_calls`, `question`, `context`,
    `scores`, `checks`, `labels` and `notes`. The request is made from the kept text: documents
    become system text, and a tool's JSON has one line for each value. `truncated` marks a case
    whose text was too long to keep whole.
    """
    database, asked = call.runtime.database, event_query(call, reports_of(call)[0])
    found = islice((search_of(call) or Search()).matches(database, asked), asked.limit)
    found_so_far = list(islice(found, 1))  # so that a database that is down gives a 503
    lines = (_case(call.runtime, one) for one in chain(found_so_far, found))
    response = Response(lines, mimetype=_JSON_LINES)
    response.headers["Content-Disposition"] = 'attachment; filename="cases.jsonl"'
    return response


@routes.add(
    Route(_NOTE, schemas.NOTES, method="PUT", body=queries.NoteBody, access=Access.REVIEWER)
)
def put_note(call: ApiRequest, event_id: str) -> dict[str, Any]:
    """Stores the reviewer's note on a reply.

    The reply's text must be kept. An empty note takes it back.
    """
    text = read_body(queries.NoteBody, '{"text": "It should say 5 days."}')["text"]
    database, (entry, kept) = call.runtime.database, found_event(call, event_id)
    if not kept:
        message = "a note is kept with the reply's text, and this reply has none"
        raise ApiError(400, "no_text", message)
    redacted = Redacted(text.strip(), call.runtime.hooks.redactor).text
    texts.set_note(database, entry.sequence, call.admin.subject, redacted)
    its_notes = texts.notes_on(database, [entry.sequence])[entry.sequence]
    return {"event_id": entry.event_id, "notes": its_notes}


@routes.add(
    Route("/quality/erasures", schemas.ERASURE, queries.OrgQuery, "POST", queries.ErasureBody)
)
def erase_text(call: ApiRequest) -> dict[str, Any]:
    """Erases the kept text of one call or one user.

    A `user_id` needs the organisation, as `org_id` or in the token. The entries and labels stay.
    """
    body = read_body(queries.ErasureBody, '{"user_id": "ada"}', queries.OrgQuery)
    if len(body) != 1 or not all(body.values()):
        raise ApiError(400, "invalid_body", "the body must have either user_id or event_id")
    if "event_id" in body:
        entry, _ = found_event(call, body["event_id"])
        erasure = Erasure(entry.org_id or "", event_id=entry.event_id)
    elif call.org_ids and len(call.org_ids) == 1:
        erasure = Erasure(call.org_ids[0], call.runtime.keys.user_digests(body["user_id"]))
    else:
        raise ApiError(400, "invalid_parameter", "org_id must name the user's organisation")
    return {"org_id": erasure.org_id, "erased": call.runtime.erase(erasure, call.admin.subject)}


def _case(runtime: Runtime, found: WithText) -> str:
    database, entry, shown = runtime.database, found.entry, listed(found.entry)
    quality = shown["extra_metadata"]["quality"]
    scores = scores_in(shown["extra_metadata"])
    labels = label_store.verdicts_on(database, entry.event_id)["labels"]
    case = {
        **{name: shown[name] for name in ("event_id", "timestamp", "org_id", "model_id")},
        "conversation_id": quality.get("conversation_id"),
        **case_of(read_kept_text(found.body), quality.get("wire_model", entry.model_id)),
        "scores": {name: None if name in shown["not_judged"] else s for name, s in scores.items()},
        "checks": quality.get("checks", {}),
        "accepted_text": runtime.settings.accepted_text(str(entry.org_id)),
        "labels": {metric: label["good"] for metric, label in labels.items()},
        "notes": texts.notes_on(database, [entry.sequence])[entry.sequence],
    }
    return json.dumps(case) + "\n"
