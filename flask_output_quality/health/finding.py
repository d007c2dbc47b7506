"""What one check of health found."""

from typing import Literal, NamedTuple

Status = Literal["ok", "off", "warning", "failing"]


class HealthFinding(NamedTuple):
    name: str
    status: Status
    detail: str
    remedy: str | None = None


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds" if seconds >= 1.5 else "a second"
