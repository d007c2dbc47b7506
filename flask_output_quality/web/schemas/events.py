"""The replies about single entries."""

from .fields import Field, count, flag, interval, list_of, map_of, number, one, schema, text
from .reports import COVERAGE, WINDOW, echo


def _entry() -> dict[str, Field]:
    texts = ("prev_hmac", "key_id", "event_id", "event_type", "timestamp", "hmac")
    return {
        "sequence": count(),
        **{name: text() for name in texts},
        **{name: text(null=True) for name in ("org_id", "model_id", "provider")},
        "extra_metadata": map_of(),
        "not_judged": map_of(text()),
    }


def _verdicts() -> dict[str, Field]:
    return {
        "labels": map_of(map_of()),
        "feedback": list_of(map_of()),
        "second_opinion": map_of(null=True),
    }


EVENTS = schema(
    "Events",
    events=list_of(one(schema("Entry", **_entry(), excerpt=map_of(null=True)))),
    total=count(),
    total_is_minimum=flag(),
    left_out=map_of(count()),
    next_cursor=text(null=True),
    coverage=one(COVERAGE, null=True),
    window=one(WINDOW, null=True),
)
_CONTENT = schema(
    "Content",
    prompt=text(),
    question=text(),
    response=text(),
    truncated=flag(),
    turns=list_of(map_of()),
    tool_calls=list_of(map_of()),
    spans=list_of(map_of()),
    request=map_of(),
    context_start=count(null=True),
)
EVENT = schema(
    "Event",
    **_entry(),
    evidence=list_of(map_of()),
    content=one(_CONTENT, null=True),
    content_status=text(),
    notes=list_of(map_of()),
    **_verdicts(),
)
NOTES = schema("Notes", event_id=text(), notes=list_of(map_of()))
ERASURE = schema("Erasure", org_id=text(), erased=count())
_CONVERSATION = schema(
    "ConversationTotals",
    **{name: text() for name in ("id", "org_id", "started", "ended")},
    calls=count(),
    lowest_scores=map_of(number()),
    failed_checks=map_of(count()),
    input_tokens=count(null=True),
    output_tokens=count(null=True),
    cost=number(),
)
CONVERSATIONS = schema(
    "Conversations", conversations=list_of(one(_CONVERSATION)), window=one(WINDOW, null=True)
)
CONVERSATION = schema(
    "Conversation",
    id=text(),
    totals=one(_CONVERSATION),
    calls=list_of(one(schema("ConversationCall", **_entry(), content=map_of(null=True)))),
    other_orgs=list_of(text()),
    next_cursor=text(null=True),
)
_CAUSE = schema(
    "Cause",
    **{name: text() for name in ("kind", "value", "link")},
    **{name: count() for name in ("flagged", "calls", "rest_flagged", "rest_calls")},
    flagged_share=number(),
    rest_flagged_share=number(),
    estimated=flag(),
    alike=list_of(map_of(text())),
)
CAUSES = schema(
    "Causes",
    causes=list_of(one(_CAUSE)),
    summary=text(),
    **{name: count() for name in ("flagged", "calls", "tried")},
    subjects_tried=flag(),
    **echo(),
)
VERDICTS = schema("Verdicts", event_id=text(), metric=text(), good=flag(null=True), **_verdicts())
SKIP = schema("Skip", event_id=text(), metric=text(), skipped=flag())
REVIEW = schema(
    "Review", events=list_of(one(EVENT)), labelled=count(), store_content=text(), **echo()
)
AGREEMENT = schema(
    "Agreement",
    metric=text(),
    labels=count(),
    labels_needed=count(),
    other_labels=map_of(count()),
    reviewer_agreement=map_of(count()),
    second_opinion=map_of(null=True),
    flagged_only=flag(),
    feedback=map_of(count()),
    **{name: number() for name in ("threshold", "suggested_threshold", "precision", "recall")},
    flagged_share=number(),
    true_bad_share=number(),
    true_bad_share_interval=interval(),
    **echo(),
)
