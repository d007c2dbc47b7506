"""Cron lines, read as Debian's cron reads them."""

from datetime import datetime

from cronsim import CronSim, CronSimError


def cron_time(line: str, moment: datetime, before: bool = False) -> datetime:
    """The line's next time after `moment`, or its last before. Raises `ValueError`."""
    if len(line.split()) != 5:  # a sixth field means seconds to some, and years to others
        raise ValueError("a cron line has five fields")
    try:
        return next(CronSim(line, moment, reverse=before))
    except (CronSimError, StopIteration):
        raise ValueError("this cron line names no time") from None
