"""Scheduled jobs, and retention above all, through wrong clocks and changed keys."""

import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from flask_output_quality import SettingError
from flask_output_quality._util.times import DAY, HOUR, cron_time, utc_now
from flask_output_quality.storage.stores import job_store
from flask_output_quality.workers import scheduler
from flask_output_quality.workers.scheduler import ScheduledJob, SteadyClock
from tests.reliability.test_health import check
from tests.support.waiting import wait_until

PRUNING = {"OUTPUT_QUALITY_PRUNE_CRON": "30 0 * * *", "OUTPUT_QUALITY_RETENTION_DAYS": 5}
OLD_KEY, NEW_KEY = "0c41d7be35a68c1d49f2-old", "9f2c41d07be35a68c1d4-new"


@pytest.fixture
def clock(monkeypatch):
    """The scheduler's date is `ahead`, and `passed` moves both of its clocks."""
    clock = SimpleNamespace(ahead=timedelta(), passed=timedelta())
    ticks = SimpleNamespace(monotonic=lambda: time.monotonic() + clock.passed.total_seconds())
    monkeypatch.setattr(scheduler, "utc_now", lambda: utc_now() + clock.ahead + clock.passed)
    monkeypatch.setattr(scheduler, "time", ticks)
    monkeypatch.setattr(scheduler, "POLL_INTERVAL", 0.05)
    return clock


def log_at(gateway, *days_ago):
    for days in days_ago:
        gateway.log(at=utc_now() - days * DAY)
    gateway.flush()


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("0 9 * * 1", "Mon 04"),
        ("0 9 * * 0", "Sun 03"),
        ("0 9 * * 7", "Sun 03"),
        ("0 9 * * 1-5", "Mon 04"),
        ("0 9 * * sat,sun", "Sat 02"),
        ("0 9 15 * tue", "Tue 05"),  # either of the two days
        ("0 9 */10 * *", "Mon 11"),
    ],
)
def test_a_cron_line_means_what_it_does_to_cron(line, first):
    assert f"{cron_time(line, datetime(2027, 1, 1, 12, tzinfo=UTC)):%a %d}" == first


@pytest.mark.parametrize("line", ["0 0 31 2 *", "0 0 * * 8", "0 0 0 * * *", "0 0 * *", "@reboot"])
def test_any_other_line_is_refused(make_gateway, line):
    with pytest.raises(SettingError, match="OUTPUT_QUALITY_PRUNE_CRON must be five cron fields"):
        make_gateway(OUTPUT_QUALITY_PRUNE_CRON=line)


def test_a_clock_that_was_a_year_ahead_stops_no_job_and_prunes_nothing(on_each_database, clock):
    gateway = on_each_database(**PRUNING)
    database = gateway.runtime.database
    log_at(gateway, 0)
    clock.ahead = 365 * DAY
    gateway.client.get("/")
    wait_until(lambda: job_store.last_run(database, "prune").finished)
    assert len(gateway.entries()) == 1

    log_at(gateway, 9)
    clock.ahead = timedelta()
    wait_until(lambda: gateway.entries("audit.pruned"))
    wait_until(lambda: check(gateway, "prune")["status"] == "ok")
    assert len(gateway.entries()) == 1


def test_a_run_that_died_while_the_clock_was_ahead_holds_no_lease(gateway):
    log_at(gateway, 0)
    database = gateway.runtime.database
    job_store.save(database, "job", job_store.JobRun(started=utc_now() + 365 * DAY))
    assert ScheduledJob("job", HOUR, lambda: None).run_if_due(database, utc_now())


def test_hosts_whose_clocks_disagree_do_not_run_a_job_without_pause(gateway):
    log_at(gateway, 1)
    right, fast = (ScheduledJob("job", HOUR, lambda: None) for _ in range(2))
    turns = [(fast, utc_now() + 3 * HOUR), (right, utc_now())] * 4
    ran = [job.run_if_due(gateway.runtime.database, now) for job, now in turns]
    assert ran == [True, True, True] + [False] * 5


def test_a_leap_of_the_clock_is_believed_once_it_has_lasted(clock):
    steady = SteadyClock()
    clock.ahead = 30 * DAY
    assert steady.now() < utc_now() + HOUR
    clock.passed = 1.1 * HOUR
    assert steady.now() > utc_now() + 30 * DAY


def test_a_key_that_is_missing_in_the_middle_of_the_log_shows_and_holds_up_only_its_days(
    on_each_database, clock
):
    for key, days in ((NEW_KEY, 20), (OLD_KEY, 19), (NEW_KEY, 18)):
        earlier = on_each_database(OUTPUT_QUALITY_AUDIT_KEYS=key)
        log_at(earlier, days)
        earlier.quality.close()
    gateway = on_each_database(OUTPUT_QUALITY_AUDIT_KEYS=NEW_KEY, **PRUNING)
    assert check(gateway, "keys")["status"] == "failing"
    gateway.client.get("/")
    wait_until(lambda: check(gateway, "prune")["status"] == "failing")
    assert "SECRET_KEY_FALLBACKS" in check(gateway, "prune")["detail"]
    assert check(gateway, "retention")["status"] == "warning"
    assert len(gateway.entries()) == 1

    assert gateway.cli("prune").exit_code == 1
    assert "Removed 1 entry" in gateway.cli("prune", "--lost-keys").output
    assert gateway.entries("audit.pruned")[-1]["extra_metadata"]["unverified_keys"]
    assert gateway.verify()["valid"]
    clock.passed = scheduler.LEASE * 1.1
    wait_until(lambda: check(gateway, "prune")["status"] != "failing")
    assert check(gateway, "keys")["status"] == check(gateway, "retention")["status"] == "ok"


@pytest.mark.parametrize("fallbacks", [[OLD_KEY], OLD_KEY, ["", OLD_KEY.encode()]])
@pytest.mark.parametrize("setting", ["SECRET_KEY", "OUTPUT_QUALITY_AUDIT_KEYS"])
def test_flasks_fallback_keys_verify_and_prune(make_gateway, setting, fallbacks):
    earlier = make_gateway(SECRET_KEY=OLD_KEY)
    log_at(earlier, 9, 0)
    earlier.quality.close()
    rotated = make_gateway(**{setting: NEW_KEY}, SECRET_KEY_FALLBACKS=fallbacks)
    assert len(list(rotated.runtime.keys)) == 2
    assert "Removed 1 entry" in rotated.cli("prune", "--days", 5).output
    assert rotated.cli("verify").exit_code == 0


def test_what_outlives_its_retention_shows_where_no_job_runs(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_RETENTION_DAYS=50, OUTPUT_QUALITY_STORE_CONTENT="all")
    log_at(gateway, 29)
    assert check(gateway, "retention")["status"] == "ok"
    log_at(gateway, 53)
    detail = check(gateway, "retention")["detail"]
    assert "past its 50 days" in detail
    assert "past its 30 days" in detail
    gateway.cli("prune")
    assert check(gateway, "retention")["status"] == "ok"
