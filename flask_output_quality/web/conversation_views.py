"""The routes that show conversations."""

from dataclasses import replace
from typing import Any

from flask_output_quality.audit.entry import CALLS, clean_name
from flask_output_quality.storage.log import conversations as stored

from . import queries
from .auth import Access
from .event_views import CURSORS, cursor_parts, event_query, listed, readable_texts
from .report_views import reports_of
from .responses import ApiError
from .routes import ApiRequest, Route, Routes
from .schemas import events as schemas

_PATH = "/quality/conversations"

routes = Routes()


@routes.add(Route(_PATH, schemas.CONVERSATIONS, queries.ConversationsQuery, access=Access.VIEWER))
def conversations(call: ApiRequest) -> dict[str, Any]:
    """The conversations of the latest or the worst calls, each with its totals."""
    reports, echo = reports_of(call)
    asked = replace(event_query(call, reports), event_types=CALLS)
    if asked.worst_by and asked.window and not asked.user_digests:
        asked = replace(asked, matches=reports.summarise().calls)
    keys = stored.first_conversations(reports.database, asked)
    if asked.worst_by and len(keys) < asked.limit:  # those with no score come last
        latest = stored.first_conversations(reports.database, replace(asked, worst_by=None))
        keys = list(dict.fromkeys([*keys, *latest]))[: asked.limit]
    totals = stored.totals_of(reports.database, {its_id for _, its_id in keys}, call.org_ids)
    return {
        "conversations": [totals[key] for key in keys if key in totals],
        "window": echo["window"] if asked.window else None,
    }


@routes.add(
    Route(
        f"{_PATH}/<path:conversation_id>",
        schemas.CONVERSATION,
        queries.ConversationQuery,
        access=Access.VIEWER,
    )
)
def conversation(call: ApiRequest, conversation_id: str) -> dict[str, Any]:
    """One conversation's calls, in order.

    Each call has the kept text that it added. If several organisations use the id and no `org_id`
    is given, these are the latest one's calls, and `other_orgs` names the rest.
    """
    database, cursor, limit = call.runtime.database, call.query.get("cursor"), call.query["limit"]
    found = stored.totals_of(database, [clean_name(conversation_id)], call.org_ids)
    if not found:
        raise ApiError(404, "not_found", "no such conversation; it may have been pruned")
    key = max(found, key=lambda key: found[key]["ended"])
    position = cursor_parts(cursor, CURSORS["latest"]) if cursor else None
    entries = stored.calls_of(database, key, limit + 1, position)
    page = entries[:limit]
    texts = readable_texts(call, page)
    return {
        "id": key[1],
        "totals": found[key],
        "calls": [listed(one) | {"content": _news(texts.get(one.sequence))} for one in page],
        "other_orgs": sorted(org_id for org_id, _ in found if org_id != key[0]),
        "next_cursor": f"{page[-1].timestamp}_{page[-1].sequence}" if entries[limit:] else None,
    }


def _news(content: dict[str, Any] | None) -> dict[str, Any] | None:
    """A call's text, less the turns that the calls before it have shown."""
    if content is None:
        return None
    turns = content["turns"] or [{"role": "user", "name": None, "text": content["question"]}]
    own = [at for at, turn in enumerate(turns[:-1]) if turn["role"] in ("assistant", "tool_call")]
    return {
        "turns": turns[own[-1] + 1 :] if own else turns,
        **{name: content[name] for name in ("response", "tool_calls", "spans", "truncated")},
    }
