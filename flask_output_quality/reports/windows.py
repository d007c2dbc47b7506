"""The windows of time that reports cover."""

from datetime import UTC, date, datetime, time, timedelta

from flask_output_quality._util.times import DAY, to_text
from flask_output_quality.storage.log.filters import Window

PERIODS = {"day": DAY, "week": timedelta(days=7), "month": timedelta(days=30)}


def rolling(period: str, now: datetime) -> Window:
    return Window(now - PERIODS[period], now)


def between_dates(first: date, last: date) -> Window:
    """Both ends count."""
    start, end = (datetime.combine(min(d, date.max - DAY), time(), UTC) for d in (first, last))
    return Window(start, end + DAY)


def echo(window: Window, period: str | None) -> dict[str, str | None]:
    return {
        "period": period,
        "start": to_text(window.start),
        "end": to_text(window.end),
        "date_from": window.start.date().isoformat(),
        "date_to": (window.end - timedelta(microseconds=1)).date().isoformat(),
    }
