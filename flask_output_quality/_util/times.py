"""The two ways in which a moment is stored: fixed-width UTC text, and hours since 1970."""

from datetime import UTC, datetime, timedelta

from cronsim import CronSim, CronSimError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)


def utc_now() -> datetime:
    return datetime.now(UTC)


def to_text(moment: datetime) -> str:
    """`2026-04-01T14:23:11.000000Z`, which sorts as time does and reads alike everywhere."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"


def to_hour(moment: datetime) -> int:
    return (moment - EPOCH) // HOUR


def from_hour(hour: int) -> datetime:
    return EPOCH + hour * HOUR


def floor_to(moment: datetime, step: timedelta) -> datetime:
    return moment - (moment - EPOCH) % step


def ceil_to(moment: datetime, step: timedelta) -> datetime:
    return moment + (EPOCH - moment) % step


def cron_time(line: str, moment: datetime, before: bool = False) -> datetime:
    """The line's next time after `moment`, or its last before. Raises `ValueError`."""
    if len(line.split()) != 5:  # a sixth field means seconds to some, and years to others
        raise ValueError("a cron line has five fields")
    try:
        return next(CronSim(line, moment, reverse=before))
    except (CronSimError, StopIteration):
        raise ValueError("this cron line names no time") from None
