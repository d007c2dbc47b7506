"""Is everything working? Each check gives a finding and, for a fault, its remedy.

This module hands each check what it needs. None judges by a count since the start, so a fault that
has passed stops showing.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from flask_output_quality._util.shield import RECENT_MINUTES
from flask_output_quality._util.times import utc_now
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.integration.admission import BRIEF_WAIT
from flask_output_quality.integration.runtime import Runtime
from flask_output_quality.reports.aggregates import Reports
from flask_output_quality.reports.summary import Summary
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.log.filters import Filters, Window
from flask_output_quality.tokens.decoding import has_key
from flask_output_quality.workers.heartbeat import HostActivity

from . import access, dependencies, jobs, scoring, writing
from .finding import HealthFinding

# SQLite lets a column be overwritten with a value of any type.
_DAMAGE = (TypeError, ValueError, LookupError, OverflowError)


def health_report(
    runtime: Runtime, in_request: bool = False, more: Sequence[HealthFinding] = ()
) -> dict[str, Any]:
    findings = [*_findings(runtime, in_request), *more]
    statuses = {finding.status for finding in findings}
    status = next((worst for worst in ("failing", "warning") if worst in statuses), "ok")
    return {"status": status, "checks": [finding._asdict() for finding in findings]}


def _findings(runtime: Runtime, in_request: bool) -> Iterator[HealthFinding]:
    options, services = runtime.options, runtime.services
    recent, ids_in_log = Summary(), []
    try:
        if in_request:
            runtime.admit(brief=True)
        else:
            runtime.catch_up()
        activity = services.heartbeat.host_activity()
        recent = _recent_replies(runtime)
        with runtime.database.read() as connection:
            ids_in_log = sorted(log_store.key_ids(connection))
        from_database = _from_database(runtime, activity, recent)
    except (DatabaseUnavailable, *_DAMAGE) as error:
        activity = services.heartbeat.host_activity()
        if not isinstance(error, DatabaseUnavailable):
            error = DatabaseUnavailable("a stored value is damaged; `verify` may tell which")
        from_database = [writing.unavailable(error)]

    tunables = runtime.settings.current
    yield scoring.switched_on(tunables, options.force_off)
    yield scoring.profile(tunables.profile)
    yield scoring.stored_settings(runtime.settings, runtime.hooks.checks)
    yield scoring.backlog(activity)
    if runtime.hooks.guard:
        yield scoring.guard(tunables, activity)
    yield from from_database
    yield writing.spool(services.spool.status(), options.spool_max_bytes, activity)
    yield scoring.errors(activity)
    if probe := runtime.service_probe:
        timeout = BRIEF_WAIT if in_request else None
        yield dependencies.in_use(probe.problem(timeout), probe.models, recent)
    else:
        yield dependencies.not_configured()
    if runtime.second_opinions.is_configured:
        yield dependencies.judge(activity)
    yield access.keys(runtime.app, options, runtime.keys, ids_in_log)
    yield access.admin_api(has_key(runtime.app), runtime.route_collisions, options.url_prefix)


def _from_database(
    runtime: Runtime, activity: HostActivity, recent: Summary
) -> list[HealthFinding]:
    database = runtime.database
    return [
        writing.database_takes_writes(database, activity),
        scoring.coverage(recent),
        scoring.recognition(recent, activity),
        *jobs.schedule(runtime.services.scheduler.jobs, database),
        jobs.retention_kept(runtime.options, database),
        dependencies.webhook(
            bool(runtime.options.webhook_url or runtime.options.webhooks), database
        ),
    ]


def _recent_replies(runtime: Runtime) -> Summary:
    now = utc_now()
    window = Window(now - timedelta(minutes=RECENT_MINUTES), now)
    return Reports(runtime.database, runtime.settings, window, Filters()).summarise()
