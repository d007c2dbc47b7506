"""The schemas of query strings and bodies. They validate requests and also document them."""

from datetime import UTC
from typing import Any

from marshmallow import Schema, ValidationError, fields, pre_load, validate
from marshmallow import validates_schema as validates_together
from werkzeug.datastructures import MultiDict

from flask_output_quality._util.times import EPOCH
from flask_output_quality.audit.entry import OUTCOMES, UNKNOWN, clean_name
from flask_output_quality.reports.ranking import RANKINGS
from flask_output_quality.reports.summary import GROUP_COLUMNS
from flask_output_quality.reports.windows import PERIODS
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.scoring.result import PROFILES
from flask_output_quality.settings.kinds import TAG_KEY

from .responses import ApiError, refuse_unknown

MAX_PAGE_SIZE = 200
_ERROR_CODES = {
    "period": "invalid_period",
    "date_from": "invalid_date_range",
    "date_to": "invalid_date_range",
    "start": "invalid_date_range",
    "end": "invalid_date_range",
    "group_by": "invalid_group_by",
}


class Name(fields.String):
    """Cleaned as it was when it was logged, so that the two compare equal. Empty is unset."""

    def _deserialize(self, value: Any, attr: Any, data: Any, **kwargs: Any) -> Any:
        return clean_name(value) if value else None


def _about(description: str) -> dict[str, Any]:
    return {"metadata": {"description": description}}


def _choice(choices: Any, description: str, **options: Any) -> fields.String:
    one_of = validate.OneOf(list(choices), error="must be one of: {choices}")
    return fields.String(validate=one_of, **_about(description), **options)


def _date(description: str) -> fields.Date:
    takes = "must be an ISO 8601 date, such as 2026-03-31"
    return fields.Date(error_messages={"invalid": takes}, **_about(description))


def _moment(description: str) -> fields.AwareDateTime:
    takes = "must be an ISO 8601 moment from 1970 to 9998, such as 2026-03-31T09:00:00Z"
    return fields.AwareDateTime(
        default_timezone=UTC,
        validate=validate.Range(EPOCH, EPOCH.replace(year=9999), error=takes),
        error_messages={"invalid": takes},
        **_about(description),
    )


def _matching(pattern: str, takes: str, description: str, **options: Any) -> fields.String:
    # Python's $ alone allows a last line break, and OpenAPI's patterns have no other way to end.
    matches = validate.Regexp(rf"^(?:{pattern})$(?!\n)", error=takes)
    return fields.String(validate=matches, **_about(description), **options)


def _grouping(description: str, **options: Any) -> fields.String:
    takes = f"must be one of: {', '.join(GROUP_COLUMNS)}"
    pattern = "|".join((*GROUP_COLUMNS, f"tag:{TAG_KEY}"))
    return _matching(pattern, takes, f"{description} org, model, provider or tag:KEY.", **options)


def _selector(description: str) -> fields.String:
    forms = "model:NAME, provider:NAME, org:NAME, tag:KEY:VALUE or dates:2026-03-01..2026-03-07"
    day = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
    pattern = rf"(?:model|provider|org|tag:{TAG_KEY}):[\s\S]+|dates:{day}\.\.{day}"
    takes = f"must be {forms}"
    return _matching(
        pattern,
        takes,
        f"{description}: {forms}.",
        required=True,
        error_messages={"required": takes},
    )


def _flag(description: str) -> fields.Boolean:
    return fields.Boolean(
        error_messages={"invalid": "must be true or false"}, **_about(description)
    )


def _limit(default: int, most: int, description: str) -> fields.Integer:
    takes = f"must be a whole number from 1 to {most}"
    return fields.Integer(
        load_default=default,
        validate=validate.Range(1, most, error=takes),
        error_messages={"invalid": takes},
        **_about(description),
    )


class NoQuery(Schema):
    def parse(self, arguments: MultiDict[str, str]) -> dict[str, Any]:
        refuse_unknown(arguments, self.fields, "invalid_parameter", "parameter")
        for name, values in arguments.lists():
            if len(set(values)) > 1 and not isinstance(self.fields[name], fields.List):
                raise ApiError(400, "invalid_parameter", f"{name} may be given only once")
        given = {
            name: values if isinstance(self.fields.get(name), fields.List) else values[0]
            for name, values in arguments.lists()
        }
        try:
            return dict(self.load(given))
        except ValidationError as error:
            name, problems = next(iter(error.messages_dict.items()))
            problem = (
                next(iter(problems.values()))[0] if isinstance(problems, dict) else problems[0]
            )
            code = _ERROR_CODES.get(name, "invalid_parameter")
            raise ApiError(400, code, f"{name} {problem}") from None


class OrgQuery(NoQuery):
    org_id = Name(**_about("One organisation."))


class NamesQuery(OrgQuery):
    model_id = Name(**_about("Only this model."))
    provider = Name(**_about("Only this provider."))
    tag = fields.List(
        _matching(rf"{TAG_KEY}:[\s\S]+", "must be KEY:VALUE", "KEY:VALUE"),
        validate=validate.Length(max=20, error="may be given {max} times at most"),
        **_about("Only calls with this tag. It may be repeated."),
    )


class FilterQuery(NamesQuery):
    profile = _choice(PROFILES, "Only replies scored by this profile.")
    has_context = _flag("Only replies with, or without, reference material.")
    deberta_used = _flag("Only replies scored with, or without, NLI.")


class DatesQuery(NoQuery):
    date_from = _date("The first day, in UTC.")
    date_to = _date("The last day, in UTC.")

    @validates_together
    def check_order(self, query: dict[str, Any], **_: Any) -> None:
        if query.keys() >= {"date_from", "date_to"} and query["date_from"] > query["date_to"]:
            raise ValidationError("must not be after date_to", "date_from")


class AlertsQuery(FilterQuery):
    period = _choice(PERIODS, "The last 1, 7 or 30 times 24 hours.", load_default="week")


class WindowQuery(AlertsQuery, DatesQuery):
    start = _moment("The window's first moment, in place of the period and the dates.")
    end = _moment("With start, the first moment after the window. By default, now.")

    @validates_together
    def check_moments(self, query: dict[str, Any], **_: Any) -> None:
        if "end" in query and query.get("start", query["end"]) >= query["end"]:
            raise ValidationError("must be given with end, and be before it", "start")

    @pre_load
    def let_dates_replace_period(self, query: dict[str, Any], **_: Any) -> dict[str, Any]:
        if query.keys() >= {"date_from", "date_to"}:
            query.pop("period", None)
        return query


class MetricsQuery(WindowQuery):
    group_by = _grouping("What each entry stands for:", load_default="model")


class ComparisonQuery(WindowQuery):
    period = _choice(PERIODS, "In place of the dates, which default to this month so far.")
    rank_by = _choice(
        RANKINGS,
        "Rank by composite_score or by good_share.",
        load_default="all",
    )


class DistributionQuery(WindowQuery):
    group_by = _grouping("Without it, there is one group, overall. Otherwise")
    limit = _limit(10, 50, "How many groups, the busiest first.")
    group = fields.List(
        Name(),
        validate=validate.Length(max=50, error="may be given {max} times at most"),
        **_about("This group, in place of the busiest. It may be repeated."),
    )


class TimeseriesQuery(DistributionQuery):
    interval = _choice(("hour", "day"), "By default, hour for up to two days and day beyond.")
    calls = _flag("Add outcomes, checks, latency, cost and the good share to each point.")


class ChangeQuery(WindowQuery):
    a = _selector("The calls from before the change")
    b = _selector("The calls from after it")


class PageQuery(NoQuery):
    limit = _limit(50, MAX_PAGE_SIZE, "The page's size.")
    cursor = fields.String(**_about("The next_cursor of the page before."))


class FaultsQuery(WindowQuery):
    metric = _choice(DIMENSIONS, "What worst and flagged go by; by default, the lowest score.")
    outcome = _choice((*OUTCOMES, UNKNOWN), "Only calls with this outcome.")
    failed_check = _matching(TAG_KEY, "must be the name of a check", "Only calls that failed it.")
    route = Name(**_about("Only calls to this route, as the app spells its rule."))
    last_tool = Name(**_about("Only calls whose latest tool, before the reply, was this one."))


def _words(description: str) -> fields.String:
    short = validate.Length(max=200, error="may have {max} characters at most")
    return fields.String(validate=short, **_about(description))


class ChoiceQuery(FaultsQuery):
    order = _choice(("latest", "worst"), "Which come first.", load_default="latest")
    flagged = _flag("Only replies with a judged score under its threshold: on metric, or on any.")
    user_id = fields.String(**_about("One user's calls. With no window, from the whole log."))


class ConversationsQuery(ChoiceQuery):
    limit = _limit(50, MAX_PAGE_SIZE, "How many conversations.")


class ConversationQuery(OrgQuery, PageQuery):
    limit = _limit(MAX_PAGE_SIZE, MAX_PAGE_SIZE, "The page's size.")


class CasesQuery(ChoiceQuery):
    skipped = _flag("Only skipped, or only scored, calls.")
    request_id = Name(**_about("Looks in the whole log, whatever the window."))
    id = Name(**_about("An event's, a request's or a response's id. Also looks in the whole log."))
    conversation_id = Name(**_about("One conversation. With no window, from the whole log."))
    q = _words("Only calls whose kept text has all of these words, or parts of words.")
    subject = _words("Only calls whose question has this subject, as causes gives it.")
    failed = _flag("Only calls that got an error in place of a reply.")
    all_calls = _flag("Also list the calls that got an error in place of a reply.")
    limit = _limit(10_000, 100_000, "How many cases at most.")


class EventsQuery(PageQuery, CasesQuery):
    pass


class NoteBody(Schema):
    text = fields.String(
        required=True,
        validate=validate.Length(max=2000, error="may have {max} characters at most"),
        error_messages=dict.fromkeys(("required", "null", "invalid"), "must be text"),
    )


class ErasureBody(Schema):
    user_id = fields.String(**_about("The user's id, or the user_digest of one of their entries."))
    event_id = fields.String(**_about("One call, in place of a user."))


def _metric(**options: Any) -> fields.String:
    missing = {"required": f"must be one of: {', '.join(DIMENSIONS)}"}
    messages = missing | {"null": missing["required"], "invalid": missing["required"]}
    return _choice(DIMENSIONS, "The score that is labelled.", error_messages=messages, **options)


class AnyMetricQuery(NoQuery):
    metric = _metric()


class OneMetricQuery(NoQuery):
    metric = _metric(required=True)


class AgreementQuery(WindowQuery, OneMetricQuery):
    pass


class ReviewQuery(AgreementQuery):
    limit = _limit(20, MAX_PAGE_SIZE, "How many replies.")
    second = _flag("Replies that one other reviewer has labelled, to see how often you agree.")


class LabelsQuery(WindowQuery, AnyMetricQuery):
    period = _choice(PERIODS, "Without it or dates, the whole log.")


class MetricBody(Schema):
    metric = _metric(required=True)


class LabelBody(MetricBody):
    good = fields.Boolean(
        required=True,
        truthy={True},
        falsy={False},
        error_messages=dict.fromkeys(("required", "null", "invalid"), "must be true or false"),
    )


class HistoryQuery(OrgQuery, PageQuery):
    pass


class ExportQuery(NamesQuery, DatesQuery):
    format = _choice(("jsonl", "csv"), "JSON Lines can be verified later.", load_default="jsonl")


class SettingBody(Schema):
    value = fields.Raw(required=True, **_about("A string, number or boolean."))
