"""How many entries a list of calls has, and which calls of its window it leaves out."""

from collections import Counter

from flask_output_quality.audit.entry import FAILED, RESPONSE
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.events import EventQuery, count_events
from flask_output_quality.storage.rollups.cardinality import may_be_counted_as_other
from flask_output_quality.storage.rollups.tallies import has_pruned_day

from .summary import Summary


def size_of_list(
    database: Database, query: EventQuery, summary: Summary
) -> tuple[int, dict[str, int]]:
    """`summary` is of the same window and filters."""
    names = (query.conversation_id, query.user_digests, query.route, query.last_tool)
    is_narrower = any(names) or query.faults()
    if is_narrower or (
        query.window and may_be_counted_as_other(database, query.window, query.filters)
    ):
        return count_events(database, query), {}
    kinds = {
        "scored": summary.scored if RESPONSE in query.event_types and not query.skipped else 0,
        "skipped": summary.skipped if RESPONSE in query.event_types else 0,
        "failed": summary.failed if FAILED in query.event_types and query.skipped is None else 0,
    }
    if query.skipped is False:
        kinds["skipped"] = 0
    left_out: Counter[str] = Counter()
    if query.worst_by:
        left_out.update(skipped=kinds["skipped"], failed=kinds["failed"])
        if kinds["scored"]:
            left_out.update(_without_a_judged_score(query, summary))
    total = sum(kinds.values()) - left_out.total()
    if query.window and has_pruned_day(database, query.window):
        still_there = count_events(database, query)
        total, left_out["pruned"] = still_there, total - still_there
    return total, dict(+left_out)


def _without_a_judged_score(query: EventQuery, summary: Summary) -> dict[str, int]:
    if query.worst_by == "lowest":
        none_judged = (t for t in summary.tallies if len(t.not_judged) == len(DIMENSIONS))
        return {"not_judged": Summary(none_judged).scored}
    return summary.not_judged()[str(query.worst_by)]
