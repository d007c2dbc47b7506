"""Dates and times of day. A date's key is @year-month-day, and a time's is @hour:minute."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

from flask_output_quality.scoring.text.words import stem

from .value import Value, number_key

# English first, then German, French, Spanish, Italian, Portuguese, Dutch and Russian.
_MONTH_NAMES = """
    january jan januar janvier enero gennaio janeiro januari января
    february feb februar février febrero febbraio fevereiro februari февраля
    march mar märz mars marzo março maart марта
    april apr avril abril aprile апреля
    may mai mayo maggio maio mei мая
    june jun juni juin junio giugno junho июня
    july jul juli juillet julio luglio julho июля
    august aug août agosto augustus августа
    september sep sept septembre septiembre settembre setembro сентября
    october oct oktober octobre octubre ottobre outubro октября
    november nov novembre noviembre novembro ноября
    december dec dezember décembre diciembre dicembre dezembro декабря
"""
_NAMES_BY_MONTH = [line.split() for line in _MONTH_NAMES.strip().splitlines()]
_MONTHS = {name: month for month, names in enumerate(_NAMES_BY_MONTH, 1) for name in names}
_MONTH_TERMS = {month: stem(names[0]) for month, names in enumerate(_NAMES_BY_MONTH, 1)}

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
WEEK = [stem(name) for name in _WEEKDAYS.split()]

_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_YEAR_FIRST = re.compile(r"(\d{4})[-/年](\d\d?)[-/月](\d\d?)(?!\d)[T日]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)(?!\d)")
_DAY_AND_WORD = re.compile(rf"({_DAY})(?:st|nd|rd|th|er|\.)?[ -](?:of |de )?([^\W\d]{{3,10}})\b")
_YEAR_AFTER = re.compile(r"\.?,?[ -](?:de )?(\d{4})(?!\d)")
_AFTER_MONTH = re.compile(
    rf"(?:({_DAY})(?:st|nd|rd|th)?\b(?![:.,]\d)(?: ?,? (\d{{4}}))?|(\d{{4}}))(?!\d)", re.I
)
_RANGE = re.compile(r" ?[-–/] ?| (?:to|and|or|through|until) ")
_LONGEST_MONTH_AND_LINK = 16

_HALF_DAY = r"\s?(?P<half>[ap])(?:\.\s?m\b\.?|m\b)"
HALF_DAY = re.compile(_HALF_DAY, re.I)
_24_HOUR_CLOCK = re.compile(r":(?:(?<=\b1[3-9]:)|(?<=\b2[0-3]:))")
_CLOCK = re.compile(
    rf"(?P<hour>2[0-4]|[01]?\d)(?:(?::|\.(?=\d\d ?(?:[ap]\.?m|uhr)\b))(?P<minute>[0-5]\d|0)(?!\d)"
    rf"(?P<second>:\d\d(?:\.\d{{1,9}})?Z?)?(?:\+\d(?::?\d\d?){{0,2}}\b)?)?(?:{_HALF_DAY})?",
    re.I,
)
_HAN_CLOCK = re.compile(r"(2[0-4]|[01]?\d) ?[時时点點](?:([0-5]?\d)分|(半)|(?![間间\d]))")
_HAN_EARLIER = ("午前", "朝", "上午", "早上", "凌晨")
_HAN_LATER = ("午後", "夕方", "夜", "下午", "晚上", "傍晚")


def date_at(text: str, start: int, floor: int) -> Value | None:
    """The date whose first digit is at `start`. Its month may stand before, back to `floor`."""
    if match := _YEAR_FIRST.match(text, start):
        return _dated(start, match.end(), match[1], [(int(match[2]), int(match[3]))])
    if match := _YEAR_LAST.match(text, start):
        first, second = int(match[1]), int(match[3])
        year = match[4] if len(match[4]) == 4 else f"20{match[4]}"
        return _dated(start, match.end(), year, [(second, first), (first, second)])
    return _day_then_month(text, start) or _month_then_day(text, start, floor)


def _day_then_month(text: str, start: int) -> Value | None:
    match = _DAY_AND_WORD.match(text, start)
    if not match or not (month := _MONTHS.get(match[2].lower())):
        return None
    if year := _YEAR_AFTER.match(text, match.end()):
        return _dated(start, year.end(), year[1], [(month, int(match[1]))])
    is_verb = match[2] == "may"
    return None if is_verb else _dated(start, match.end(), None, [(month, int(match[1]))])


def _month_then_day(text: str, start: int, floor: int) -> Value | None:
    before = text[max(floor, start - _LONGEST_MONTH_AND_LINK) : start]
    words = before.removesuffix("the ").removesuffix("of ").removesuffix("de ").rstrip(" .,")
    name = words.rpartition(" ")[2].lstrip("(*\"'\n")
    month = _MONTHS.get(name.lower())
    if not (month and before.endswith(" ") and (match := _AFTER_MONTH.match(text, start))):
        return None
    first = start - len(before) + len(words) - len(name)
    return _dated(first, match.end(), match[2] or match[3], [(month, int(match[1] or 0))])


def _dated(start: int, end: int, year: str | None, readings: list[tuple[int, int]]) -> Value | None:
    """`readings` are (month, day), with day 0 where there is none."""
    keys, parts = [], [number_key(int(year))] if year else []
    for month, day in readings:
        if 1 <= month <= 12 and day <= 31:
            keys.append(f"@{year or ''}-{month}-{day}")
            parts += [f"@-{month}-{day}", f"@{year or ''}-{month}-0", _MONTH_TERMS[month]]
            parts += [f"#{day}"] if day else []
            with suppress(ValueError):  # no year, or no such day
                parts.append(WEEK[date(int(year or 0), month, day).weekday()])
    return Value("date", start, end, tuple(keys), tuple(parts)) if keys else None


def timestamp_parts(seconds: float) -> tuple[str, ...]:
    """The date and time that a number would mean as Unix time, if it could be one."""
    if not 1e9 < seconds < 2e9:
        return ()
    moment = datetime.fromtimestamp(seconds, UTC)
    day = _dated(0, 0, str(moment.year), [(moment.month, moment.day)])
    return (*day.keys, *day.parts, f"@{moment.hour}:{moment.minute}") if day else ()


def day_in_range(text: str, day: Value, beside: Value) -> Value | None:
    """The 27 of "May 26-27", or the 26 of "26 to 27 May", as a date."""
    first, second = sorted((day, beside), key=lambda value: value.start)
    if day.unit or not _RANGE.fullmatch(text, first.end, second.start):
        return None
    year, month, other = year_month_day(beside)
    number = int(day.amount or 0)
    is_in_order = number > other if second is day else number < other
    if not (other and number and is_in_order and number == day.amount):
        return None
    return _dated(day.start, day.end, str(year) if year else None, [(month, number)])


def time_at(text: str, start: int) -> Value | None:
    match = _CLOCK.match(text, start)
    if not match or not (match["minute"] or match["half"]):
        return None
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    is_by_machine = text[start] == "0" or match["second"] or len(match["minute"] or "") == 1
    if match["half"] and hour <= 12:
        hours = [hour % 12 + 12 * (match["half"] in "pP")]
    elif hour >= 12 or is_by_machine or _24_HOUR_CLOCK.search(text):
        hours = [hour % 24]
    else:
        hours = [hour, hour + 12]
    return timed(start, match.end(), hours, minute)


def han_time_at(text: str, start: int) -> Value | None:
    """As in 午後3時 and 下午3点30分."""
    if not (match := _HAN_CLOCK.match(text, start)):
        return None
    hour, minute = int(match[1]), 30 if match[3] else int(match[2] or 0)
    before = text[max(0, start - 3) : start].rstrip()
    if before.endswith(_HAN_LATER):
        hours = [hour % 12 + 12]
    else:
        hours = [hour % 24] if hour >= 12 or before.endswith(_HAN_EARLIER) else [hour, hour + 12]
    return timed(start, match.end(), hours, minute)


def timed(start: int, end: int, hours: list[int], minute: int) -> Value:
    keys = tuple([f"@{hour}:{minute}" for hour in hours])
    parts = () if minute else (f"#{hours[0] % 12 or 12}", f"#{hours[0]}")
    return Value("time", start, end, keys, parts)


def minute_of_day(time: Value) -> int:
    hour, minute = time.keys[0][1:].split(":")
    return 60 * int(hour) + int(minute)


def year_month_day(value: Value) -> tuple[int, int, int]:
    """With 0 for what is not given."""
    year, month, day = value.keys[0][1:].split("-")
    return int(year or 0), int(month), int(day)


def day_number(value: Value, usual_year: int) -> int | None:
    """Days since a fixed day, or None for a date that is no single day of the calendar."""
    year, month, day = year_month_day(value)
    try:
        return date(year or usual_year, month, day).toordinal()
    except ValueError:
        return None
