"""Do the scheduled jobs run, and is what has expired really removed?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flask_output_quality._util.times import DAY, HOUR, cron_time, to_text, utc_now
from flask_output_quality.settings.table import Options
from flask_output_quality.storage import retention
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.stores import job_store
from flask_output_quality.workers.scheduler import ScheduledJob

from .finding import HealthFinding

_LATE = HOUR
_PRUNE_NOW = "Run `flask output-quality prune`, which names the cause if it cannot."


def schedule(scheduled: Sequence[ScheduledJob], database: Database) -> Iterator[HealthFinding]:
    if not any(job.name == "alerts" for job in scheduled):
        remedy = "Set OUTPUT_QUALITY_ALERT_CRON, or run the `alerts` command daily."
        yield HealthFinding("scheduler", "off", "No alerts are evaluated by themselves.", remedy)
    for job in scheduled:
        name, now = "scheduler" if job.name == "alerts" else job.name, utc_now()
        run = job_store.last_run(database, job.name)
        due = job.due_at(database, run, now)
        detail = f"Last run: {to_text(run.finished)[:19] + 'Z' if run.finished else 'none yet'}."
        if run.error:
            remedy = "It is tried again every ten minutes."
            yield HealthFinding(name, "failing", f"{detail} It now fails: {run.error}.", remedy)
        elif run.finished and run.finished > now + _LATE:
            remedy = "Set every host's clock right. The job runs all the same."
            yield HealthFinding(name, "warning", f"{detail} That is in the future.", remedy)
        elif due and due + _LATE < now:
            remedy = "It starts with a worker's first request; if there was one, see the app's log."
            yield HealthFinding(name, "warning", f"{detail} A run is overdue.", remedy)
        else:
            yield HealthFinding(name, "ok", detail)


def retention_kept(options: Options, database: Database) -> HealthFinding:
    """Judged by the data, so it shows whatever the cause, also where pruning is run by hand."""
    pruned_by = utc_now() - _LATE - DAY
    with suppress(ValueError):  # there is no schedule
        pruned_by = cron_time(options.prune_cron, utc_now() - _LATE, before=True)
    call, text = retention.oldest_expired(database, options, pruned_by)
    expired = [
        f"{what} from {timestamp[:10]} is past its {days} days."
        for what, timestamp, days in (
            ("An entry", call, options.retention_days),
            ("Kept text", text, options.content_retention_days),
        )
        if timestamp
    ]
    if expired:
        return HealthFinding("retention", "warning", " ".join(expired), _PRUNE_NOW)
    return HealthFinding("retention", "ok", "Nothing is kept past its time.")
