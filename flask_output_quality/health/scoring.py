"""Are replies being scored, in time and in the way that was asked for?"""

from collections import Counter
from collections.abc import Collection

from flask_output_quality._util.plural import counted
from flask_output_quality._util.shield import RECENT_MINUTES
from flask_output_quality.integration.settings_editor import unknown_check
from flask_output_quality.reports.summary import Summary
from flask_output_quality.settings.live import LiveSettings
from flask_output_quality.settings.table import Tunables
from flask_output_quality.workers.heartbeat import HostActivity

from .finding import HealthFinding, duration

RECENTLY = f"In the last {RECENT_MINUTES} minutes"
#: Events that the path of a call counts. The last is followed by a route.
GUARD_LATE, GUARD_HURRIED, UNRECOGNISED = "guard_late", "guard_hurried", "unrecognised "
_LONG_WAIT_TO_BE_SCORED = 2.0
_GUARD = "the guard"
_SKIP_REMEDIES = {
    "timeout": "Raise output_scoring_timeout_ms, or set output_scoring_mode to background.",
    "overloaded": "Add workers, raise OUTPUT_QUALITY_MAX_PENDING, or lower the sample rate.",
    "too_large": "Raise the OUTPUT_QUALITY_MAX_* limits.",
    "error": "The app's log has the tracebacks; look at your own scorers and formats first.",
}


def switched_on(tunables: Tunables, force_off: bool) -> HealthFinding:
    if force_off:
        remedy = "Unset OUTPUT_QUALITY_FORCE_OFF and restart."
        return HealthFinding("scoring", "off", "Forced off.", remedy)
    if not tunables.enabled:
        return HealthFinding("scoring", "off", "Off.", "Set output_scoring_enabled to true.")
    if tunables.sample_rate == 0:
        detail = "On, but the sample rate is 0, so no reply is scored."
        return HealthFinding("scoring", "warning", detail, "Raise output_scoring_sample_rate.")
    detail = f"On, in {tunables.mode} mode, for {100 * tunables.sample_rate:g}% of replies."
    return HealthFinding("scoring", "ok", detail)


def profile(name: str) -> HealthFinding:
    return HealthFinding("profile", "ok", f"Replies are scored with the `{name}` profile.")


def stored_settings(settings: LiveSettings, own_checks: Collection[str]) -> HealthFinding:
    for org_id, key in settings.damaged:
        whose = f" for the organisation {org_id!r}" if org_id else ""
        detail = f"The stored value of {key}{whose} is damaged, and is passed over."
        remedy = "Store it again, or remove it, with `flask output-quality config`."
        return HealthFinding("settings", "warning", detail, remedy)
    if problem := unknown_check(settings.current.checks_off, own_checks):
        return HealthFinding("settings", "warning", f"{problem}.", "Correct that name.")
    return HealthFinding("settings", "ok", "Every setting has a value that it can take.")


def backlog(activity: HostActivity) -> HealthFinding:
    if not activity.unscored:
        return HealthFinding("backlog", "ok", "No call waits to be scored on this host.")
    detail = (
        f"{counted(activity.unscored, 'call waits', 'calls wait')} to be scored on this host,"
        f" the oldest for {duration(activity.longest_unscored)}."
    )
    # A queue of many is behind however young it is; one slow reply is not a queue.
    is_long = activity.unscored >= 50 or activity.longest_unscored > 30
    if is_long or (activity.unscored >= 10 and activity.longest_unscored > _LONG_WAIT_TO_BE_SCORED):
        remedy = "Add workers, lower output_scoring_sample_rate, or speed up a slow scorer."
        return HealthFinding("backlog", "warning", detail, remedy)
    return HealthFinding("backlog", "ok", detail)


def coverage(recent: Summary) -> HealthFinding:
    failures = recent.failures_to_score()
    failed = sum(failures.values())
    scored = counted(recent.scored, "reply was", "replies were")
    detail = f"{RECENTLY} {scored} scored and {failed:,} could not be."
    if failed * 20 <= recent.scored:
        return HealthFinding("coverage", "ok", detail)
    commonest = max(failures, key=failures.__getitem__)
    detail += f" The commonest reason: {commonest}."
    return HealthFinding("coverage", "warning", detail, _SKIP_REMEDIES[commonest])


def recognition(recent: Summary, activity: HostActivity) -> HealthFinding:
    missed = Counter(
        {name: n for name, n in activity.events.items() if name.startswith(UNRECOGNISED)}
    )
    if recent.calls or not missed:
        detail = f"{RECENTLY} {counted(recent.calls, 'LLM call was', 'LLM calls were')} recognised."
        return HealthFinding("recognition", "ok", detail)
    routes = ", ".join(name.removeprefix(UNRECOGNISED) for name, _ in missed.most_common(3))
    detail = (
        f"{RECENTLY} this host answered {counted(missed.total(), 'request')} ({routes}),"
        " and none was recognised as an LLM call."
    )
    remedy = "In a view that calls a model, call annotate(prompt=..., response=...)."
    return HealthFinding("recognition", "warning", detail, remedy)


def guard(tunables: Tunables, activity: HostActivity) -> HealthFinding:
    late, raised = activity.events[GUARD_LATE], activity.errors[_GUARD]
    detail = (
        "Streams, and replies in background mode, are not guarded."
        f" {RECENTLY} it failed open {counted(late + raised, 'time')} on this host"
    )
    if tunables.mode != "sync":
        detail = "No reply is guarded: streams never are, nor is any reply in background mode."
        return HealthFinding("guard", "warning", detail, "Set output_scoring_mode to sync.")
    if not late and not raised:
        if hurried := activity.events[GUARD_HURRIED]:
            detail += f", but {counted(hurried, 'prompt', 'prompts')} could not be read in time."
            return HealthFinding("guard", "warning", detail, "Raise output_scoring_timeout_ms.")
        return HealthFinding("guard", "ok", f"{detail}.")
    detail += f": {late:,} for want of scores in time, and {raised:,} because it raised an error."
    remedy = "Raise output_scoring_timeout_ms." if late > raised else "See the app's log."
    return HealthFinding("guard", "warning", detail, remedy)


def errors(activity: HostActivity) -> HealthFinding:
    detail = f"{RECENTLY} this host had {counted(activity.errors.total(), 'internal error')}"
    for place, _ in activity.errors.most_common(1):
        detail += f", most often in {place}."
        return HealthFinding("errors", "warning", detail, _SKIP_REMEDIES["error"])
    return HealthFinding("errors", "ok", f"{detail}.")
