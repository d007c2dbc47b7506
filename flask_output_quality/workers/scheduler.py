"""Runs jobs on a schedule: once across all workers and hosts, and late rather than never."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from flask_output_quality._util.background import Worker
from flask_output_quality._util.shield import Shield, log
from flask_output_quality._util.times import EPOCH, HOUR, cron_time, utc_now
from flask_output_quality.errors import DatabaseUnavailable, OutputQualityError
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.log_store import first_timestamp
from flask_output_quality.storage.stores import job_store
from flask_output_quality.storage.stores.job_store import JobRun

POLL_INTERVAL = 5.0
#: After this long, a run that has not finished is taken to have died, and is tried again.
LEASE = timedelta(minutes=10)
# Hosts' clocks may differ by this much. A run that is dated later was dated by a wrong clock.
_SKEW = timedelta(minutes=1)


@dataclass
class ScheduledJob:
    name: str
    #: Five cron fields, or the time between runs.
    schedule: str | timedelta
    work: Callable[[], object]
    _overruled_at: float = -math.inf

    def due_at(self, database: Database, run: JobRun, now: datetime) -> datetime | None:
        """When it should next run, after that one. An empty log has missed no run."""
        if _is_misdated(run, now):
            # Seldom, or two hosts whose clocks disagree would run it in turn without a pause.
            has_rested = time.monotonic() - self._overruled_at > LEASE.total_seconds()
            return now if has_rested else None
        if run.error:
            return run.started
        since = run.finished
        if since is None and (first := first_timestamp(database)):
            since = datetime.fromisoformat(first)
        if since is None:
            return None
        if isinstance(self.schedule, str):
            return cron_time(self.schedule, since)
        # Counted from a fixed moment, so that all workers agree on when it is due.
        return since + self.schedule - (since - EPOCH) % self.schedule

    def run_if_due(self, database: Database, now: datetime) -> bool:
        last = job_store.last_run(database, self.name)
        due = self.due_at(database, last, now)
        if due is None or due > now or _is_under_way(last, now):
            return False
        is_misdated = _is_misdated(last, now)
        run = JobRun(now, None if is_misdated else last.finished, last.error)
        if not job_store.claim(database, self.name, last, run):
            return False
        if is_misdated:
            self._overruled_at = time.monotonic()
            log.warning("The last %s job is dated %s: a clock is wrong.", self.name, last.started)
        try:
            self.work()
        except Exception as error:
            # Only our own messages are sure to quote no prompt.
            why = str(error) if isinstance(error, OutputQualityError) else type(error).__name__
            job_store.save(database, self.name, run._replace(error=why))
            raise
        job_store.save(database, self.name, JobRun(now, max(now, utc_now())))
        return True


def _is_misdated(run: JobRun, now: datetime) -> bool:
    return any(moment and moment > now + _SKEW for moment in (run.started, run.finished))


def _is_under_way(run: JobRun, now: datetime) -> bool:
    is_unfinished = run.finished is None or (run.started or EPOCH) > run.finished
    return is_unfinished and now - LEASE < (run.started or EPOCH) <= now + _SKEW


class SteadyClock:
    """The time, for removing what is old: a leap forward counts only once it has lasted an hour."""

    def __init__(self) -> None:
        self._believed = (utc_now(), time.monotonic())
        self._jumped_at: float | None = None

    def now(self) -> datetime:
        wall, ticks = utc_now(), time.monotonic()
        expected = self._believed[0] + timedelta(seconds=ticks - self._believed[1])
        if wall > expected + HOUR:
            self._jumped_at = self._jumped_at or ticks
            if ticks - self._jumped_at < HOUR.total_seconds():
                return expected
        self._believed, self._jumped_at = (wall, ticks), None
        return wall


class Scheduler(Worker):
    """It sleeps by the monotonic clock, so no change of the date can make it oversleep."""

    def __init__(self, jobs: Sequence[ScheduledJob], database: Database, shield: Shield) -> None:
        self.jobs = jobs
        self.clock = SteadyClock()
        self._database = database
        super().__init__("scheduler", POLL_INTERVAL, self._run_due, shield)

    def start(self) -> None:
        if self.jobs:
            super().start()

    def _run_due(self) -> None:
        self.clock.now()  # so that it sees when a leap begins and ends
        for job in self.jobs:
            with self._shield(f"the scheduled {job.name} job"):
                try:
                    job.run_if_due(self._database, utc_now())
                except DatabaseUnavailable:
                    return  # the writer and health report it
                except OutputQualityError as error:
                    log.error("The scheduled %s job failed: %s", job.name, error)
