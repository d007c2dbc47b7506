"""The routes that report on many replies."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from flask_output_quality._util.times import DAY, HOUR, utc_now
from flask_output_quality.audit.entry import clean_name
from flask_output_quality.reports import windows
from flask_output_quality.reports.aggregates import Groups, Reports
from flask_output_quality.reports.comparison import compare
from flask_output_quality.reports.sides import Side
from flask_output_quality.reports.summary import GROUP_COLUMNS, TAG_PREFIX
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.storage.rollups.tallies import widen_over_pruned_day

from . import queries
from .auth import Access
from .responses import ApiError
from .routes import ApiRequest, Route, Routes
from .schemas import reports as schemas

MAX_POINTS = 1500

routes = Routes()


def filters_of(call: ApiRequest) -> Filters:
    names = ("model_id", "provider", "profile", "has_context", "deberta_used")
    tags = tuple(_tag(call, "tag", given) for given in call.query.get("tag", ()))
    filters = Filters(None, *map(call.query.get, names)).for_orgs(call.org_ids)
    return replace(filters, tags=tags or None)


def reports_of(call: ApiRequest) -> tuple[Reports, dict[str, Any]]:
    """The reports that the query asks about, and the echo of how it was read."""
    query, database = call.query, call.runtime.database
    if (group_by := query.get("group_by", "")).startswith(TAG_PREFIX):
        _check_tag_key(call, group_by.removeprefix(TAG_PREFIX), "group_by", "invalid_group_by")
    period: str | None = None
    if "start" in query:
        window = Window(query["start"], query.get("end") or max(utc_now(), query["start"]))
    elif query.keys() >= {"date_from", "date_to"}:
        window = windows.between_dates(query["date_from"], query["date_to"])
    else:
        period = query["period"]
        window = windows.rolling(query["period"], utc_now())
    window = widen_over_pruned_day(database, window)
    reports = Reports(database, call.runtime.settings, window, filters_of(call))
    return reports, {"window": windows.echo(window, period)}


@routes.add(Route("/quality/metrics", schemas.METRICS, queries.MetricsQuery, access=Access.VIEWER))
def metrics(call: ApiRequest) -> dict[str, Any]:
    """Average scores by organisation, model, provider or tag.

    `avg_<score>` covers the `<score>_judged_count` replies on which that score was judged, and is
    null if there are none. Groups with no scored reply, such as a model that is down, are in
    `unscored_entries`. Calls without the tag form the group `(none)`.

    `good_share` uses today's thresholds, which are an organisation's own where the report is
    filtered or grouped by organisation. Its interval is Wilson's, at 95%. Failed calls are sampled
    at the same rate as the rest, so a sample rate does not distort it.
    """
    reports, echo = reports_of(call)
    return reports.metrics(call.query["group_by"]) | echo


@routes.add(
    Route(
        "/quality/model-comparison",
        schemas.COMPARISON,
        queries.ComparisonQuery,
        access=Access.VIEWER,
    )
)
def model_comparison(call: ApiRequest) -> dict[str, Any]:
    """Models with at least ten scored replies, ranked by composite score or by good share.

    `composite_score` is the mean of a model's averages that are not null, and `warnings` says where
    models were judged on different scores. A model shares the `rank` above it unless a model of
    that rank is ahead of it beyond chance, at the 5% level. `versus_next` is `ahead` or `tied`.
    """
    query, today = call.query, utc_now().date()
    if "period" not in query or query.keys() & {"date_from", "date_to"}:
        first = query.setdefault("date_from", today.replace(day=1))
        last = query.setdefault("date_to", today)
        if first > last:
            message = f"date_from ({first}) must not be after date_to ({last})"
            raise ApiError(400, "invalid_date_range", message)
    reports, echo = reports_of(call)
    return reports.model_comparison(query["rank_by"]) | echo


@routes.add(
    Route("/quality/timeseries", schemas.TIMESERIES, queries.TimeseriesQuery, access=Access.VIEWER)
)
def timeseries(call: ApiRequest) -> dict[str, Any]:
    """Averages and the share of replies under the threshold, by hour or day.

    A series may have up to 1,500 points.
    """
    reports, echo = reports_of(call)
    interval = _interval(reports.window, call.query.get("interval"))
    step = HOUR if interval == "hour" else DAY
    report = reports.timeseries(step, _groups(call), call.query.get("calls", False))
    return report | {"interval": interval} | echo


@routes.add(
    Route(
        "/quality/distribution",
        schemas.DISTRIBUTION,
        queries.DistributionQuery,
        access=Access.VIEWER,
    )
)
def distribution(call: ApiRequest) -> dict[str, Any]:
    """Histograms of the scores, and the share of replies under the threshold.

    Each histogram has 20 bins.
    """
    reports, echo = reports_of(call)
    return reports.distribution(_groups(call)) | echo


@routes.add(Route("/quality/compare", schemas.CHANGE, queries.ChangeQuery, access=Access.VIEWER))
def compare_two(call: ApiRequest) -> dict[str, Any]:
    """Two models, tag values or date ranges: each difference with its interval, and a verdict.

    `differences` has the good share, each judged score, failures, refusals and each check. A
    verdict is about `b`, and is `better`, `worse`, `no_clear_difference` or `too_few`. It needs
    more evidence than the 95% interval, since many figures are tested at once. The sides are cut to
    the time and the models that they share, and `warnings` says where their traffic or their
    scoring differs.
    """
    reports, echo = reports_of(call)
    a, b = (Side(call.query[name], _selected(call, reports, name)) for name in ("a", "b"))
    return compare(a, b, call.runtime.options.tags) | echo


def _selected(call: ApiRequest, reports: Reports, parameter: str) -> Reports:
    kind, _, value = call.query[parameter].partition(":")
    filters = reports.filters
    if kind == "dates":
        return replace(reports, window=_dates(parameter, value))
    if kind == "tag":
        tag = _tag(call, parameter, value)
        others = (other for other in filters.tags or () if other[0] != tag[0])
        return replace(reports, filters=replace(filters, tags=(*others, tag)))
    if kind == "org":
        return replace(reports, filters=filters.for_orgs(call.admin.limit_to(clean_name(value))))
    name: Any = clean_name(value)
    return replace(reports, filters=replace(filters, **{GROUP_COLUMNS[kind]: name}))


def _dates(parameter: str, value: str) -> Window:
    with suppress(ValueError):
        first, last = map(date.fromisoformat, value.split(".."))
        if first <= last:
            return windows.between_dates(first, last)
    message = f"{parameter} must name two real dates, the earlier one first"
    raise ApiError(400, "invalid_date_range", message)


def _tag(call: ApiRequest, parameter: str, given: str) -> tuple[str, str]:
    key, _, value = given.partition(":")
    _check_tag_key(call, key, parameter, "invalid_parameter")
    return key, clean_name(value)


def _check_tag_key(call: ApiRequest, key: str, parameter: str, code: str) -> None:
    if key not in call.runtime.options.tags:
        message = f"{parameter} names the tag {key!r}, which is not in OUTPUT_QUALITY_TAGS"
        raise ApiError(400, code, message)


def _groups(call: ApiRequest) -> Groups:
    return Groups(call.query.get("group_by"), call.query["limit"], call.query.get("group", ()))


def _interval(window: Window, asked_for: str | None) -> str:
    length = window.end - window.start
    interval = asked_for or ("hour" if length <= 2 * DAY else "day")
    if length > MAX_POINTS * (HOUR if interval == "hour" else DAY):
        message = f"a series by {interval} may cover {MAX_POINTS} {interval}s at most"
        raise ApiError(400, "invalid_date_range", message)
    return interval
