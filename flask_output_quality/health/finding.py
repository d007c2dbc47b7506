"""What one check of health found."""

from typing import Literal, NamedTuple

Status = Literal["ok", "off", "warning", "failing"]


class HealthFinding(NamedTuple):
    name: str
    status: Status
    detail: str
    remedy: str | None = None


def duration(seconds: float) -> str:
    from babel.dates import format_timedelta

    return format_timedelta(max(1, round(seconds)), threshold=2, locale="en")
