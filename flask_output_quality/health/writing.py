"""Are entries reaching the log?"""

from flask_output_quality._util.plural import counted, entries
from flask_output_quality.errors import DatabaseUnavailable
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.connections.watchdog import STALLED_AFTER, DatabaseBusy
from flask_output_quality.storage.log.log_store import newest_event_id
from flask_output_quality.storage.spool.queue import ENTRIES_LOST_EVENT, SpoolStatus, age_of
from flask_output_quality.storage.spool.recovery import SPOOL_REPLACED
from flask_output_quality.workers.heartbeat import HostActivity
from flask_output_quality.workers.rollbacks import NOT_WRITTEN_AGAIN, WRITTEN_AGAIN

from .finding import HealthFinding, Status, duration
from .scoring import RECENTLY

# The writer runs four times a second.
_LATE_SECONDS = 5
_STUCK_SECONDS = 60
_ROOM = "Free the disk of OUTPUT_QUALITY_STATE_DIR, or raise OUTPUT_QUALITY_SPOOL_MAX_BYTES."
_WRITES = "See whether the database is locked, read-only or full. Until then, entries wait."


def unavailable(error: DatabaseUnavailable) -> HealthFinding:
    if isinstance(error, DatabaseBusy):
        remedy = "See whether a table is locked, or the server is overloaded."
        return HealthFinding("database", "warning", f"It is slow: {error}.", remedy)
    remedy = (
        "Check the server and the URL, or restore a damaged file from a backup."
        " Until then, entries wait in the spool."
    )
    return HealthFinding("database", "failing", f"It cannot be used: {error}.", remedy)


def database_takes_writes(database: Database, activity: HostActivity) -> HealthFinding:
    with database.read() as connection:
        newest = newest_event_id(connection)
    last_write = "The log is empty."
    if newest:
        last_write = f"Its newest entry was made {duration(age_of(newest))} ago."
    if activity.write_failure:
        detail = f"{database.kind} answers, but takes no entries: {activity.write_failure}."
        return HealthFinding("database", "failing", f"{detail} {last_write}", _WRITES)
    if activity.longest_write_wait >= STALLED_AFTER:
        waited = duration(activity.longest_write_wait)
        detail = f"{database.kind} answers, but a write has been waiting for {waited}."
        return HealthFinding("database", "warning", f"{detail} {last_write}", _WRITES)
    again, lost = activity.events[WRITTEN_AGAIN], activity.events[NOT_WRITTEN_AGAIN]
    if again or lost:
        detail = (
            f"{RECENTLY} {database.kind} went back to an earlier state, as after a failover. Of"
            f" this host's entries, {again:,} were written again and {lost:,} are lost."
        )
        remedy = "Make again any change that the log's `audit.entries_lost` entry lists as undone."
        return HealthFinding("database", "warning", f"{detail} {last_write}", remedy)
    return HealthFinding("database", "ok", f"{database.kind} answers. {last_write}")


def spool(status: SpoolStatus, max_bytes: int, activity: HostActivity) -> HealthFinding:
    if problem := status.problem or activity.spool_problem:
        detail = (
            f"The state folder cannot be used: {problem}. Entries wait in memory"
            f" ({activity.in_memory:,} now), and are lost if their worker ends first."
        )
        remedy = "Make OUTPUT_QUALITY_STATE_DIR writable, or free its disk."
        return HealthFinding("spool", "failing", detail, remedy)
    if status.refused:
        detail = f"The database refused {entries(status.refused)}."
        remedy = "See the database's log for the cause. Each is tried again every hour."
        return HealthFinding("spool", "failing", detail, remedy)

    used = status.bytes / max_bytes
    detail = f"{counted(status.waiting, 'entry waits', 'entries wait')} on this host"
    if status.waiting:
        detail += f", the oldest for {duration(status.oldest_age)}"
    detail += f"; {used:.0%} of the spool's room is used."
    if lost := activity.events[ENTRIES_LOST_EVENT]:
        detail += f" {RECENTLY} {counted(lost, 'entry was', 'entries were')} lost."
        return HealthFinding("spool", "failing" if used > 0.9 else "warning", detail, _ROOM)
    if status.oldest_age > _LATE_SECONDS or (status.waiting and used > 0.5):
        how_bad: Status = "failing" if status.oldest_age > _STUCK_SECONDS else "warning"
        return HealthFinding("spool", how_bad, detail, "Check that the database keeps pace.")
    if activity.events[SPOOL_REPLACED]:
        detail += f" {RECENTLY} the spool was deleted or damaged, and another was started."
        remedy = "Keep clean-up jobs away from OUTPUT_QUALITY_STATE_DIR, and check its disk."
        return HealthFinding("spool", "warning", detail, remedy)
    return HealthFinding("spool", "ok", detail)
