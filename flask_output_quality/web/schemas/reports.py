"""The replies of the reports."""

from marshmallow import Schema

from flask_output_quality.scoring.dimensions import DIMENSIONS

from .fields import Field, count, flag, interval, list_of, map_of, number, one, schema, text


def _averages() -> dict[str, Field]:
    return {
        "event_count": count(),
        **{f"avg_{metric}": number() for metric in DIMENSIONS},
        "context_count": count(),
        "skipped_count": count(),
        **{f"{metric}_judged_count": count() for metric in DIMENSIONS},
    }


def _of_calls() -> dict[str, Field]:
    return {
        "calls": count(),
        "outcomes": map_of(count()),
        "checks": map_of(map_of(count())),
        "latency_ms": map_of(count(null=True)),
        "tokens": map_of(count(null=True)),
        "cost": number(),
        "priced_calls": count(),
        "good_share": number(),
        "good_share_interval": interval(),
        "good_share_count": count(),
        "share_below": map_of(number()),
    }


def _if_asked_for(its_fields: dict[str, Field]) -> dict[str, Field]:
    for field in its_fields.values():
        field.required = False
    return its_fields


def _figures() -> dict[str, Field]:
    more = {"share_below": map_of(number()), "profiles": map_of(count()), "nli_count": count()}
    return _averages() | more


WINDOW = schema(
    "Window",
    period=text(null=True),
    start=text(),
    end=text(),
    date_from=text(),
    date_to=text(),
)
COVERAGE = schema(
    "Coverage",
    calls=count(),
    failed=count(),
    not_judged=map_of(map_of(count())),
    scored=count(),
    skipped=count(),
    skipped_by_reason=map_of(count()),
    profiles=map_of(count()),
    profile_versions=map_of(count()),
    with_context=count(),
    with_nli=count(),
)


def echo() -> dict[str, Field]:
    return {"window": one(WINDOW)}


def report(title: str, /, **its_fields: Field) -> type[Schema]:
    return schema(title, **its_fields, coverage=one(COVERAGE), **echo())


def _grouped(title: str, key: str, of_group: dict[str, Field], **more: Field) -> type[Schema]:
    group = schema(f"{title}Group", group_value=text(), thresholds=map_of(number()), **of_group)
    groups = {key: list_of(one(group))}
    return report(title, **groups, group_by=text(null=True), groups_left_out=count(), **more)


_ROW = schema(
    "MetricsEntry", group_value=text(), thresholds=map_of(number()), **_averages(), **_of_calls()
)
METRICS = report(
    "Metrics",
    entries=list_of(one(_ROW)),
    unscored_entries=list_of(one(_ROW)),
    group_by=text(),
    overall=one(schema("Averages", **_averages(), **_of_calls())),
)
_MODEL = schema(
    "ComparedModel",
    model_id=text(),
    **_averages(),
    **_of_calls(),
    rank=count(null=True),
    composite_score=number(),
    composite_interval=interval(),
    versus_next=text(null=True),
)
COMPARISON = report(
    "ModelComparison", models=list_of(one(_MODEL)), rank_by=text(), warnings=list_of(text())
)
_POINT = schema(
    "Point",
    **{name: text() for name in ("start", "end", "from", "to")},
    partial=flag(),
    **_if_asked_for(_of_calls()) | _figures(),
)
_SIDE = schema("ComparedSide", selector=text(), **_averages(), **_of_calls())
_DIFFERENCE = schema(
    "Difference",
    **{name: text() for name in ("name", "label", "verdict")},
    **{name: number() for name in ("a", "b", "difference")},
    rows=list_of(count()),
    interval=interval(),
)
CHANGE = schema(
    "Change",
    a=one(_SIDE),
    b=one(_SIDE),
    differences=list_of(one(_DIFFERENCE)),
    verdict=text(),
    summary=text(),
    first=text(null=True),
    basis=text(),
    warnings=list_of(text()),
    **echo(),
)
TIMESERIES = _grouped(
    "Timeseries",
    "series",
    {"points": list_of(one(_POINT))},
    interval=text(),
)
DISTRIBUTION = _grouped(
    "Distribution",
    "groups",
    _figures() | {"histograms": map_of(list_of(count()))},
    bin_edges=list_of(number(null=False)),
)
