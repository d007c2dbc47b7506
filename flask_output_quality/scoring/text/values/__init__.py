"""Finds the numbers, amounts, dates, times and ids in a sentence."""

import re

from .dates import date_at, day_in_range, han_time_at, time_at
from .ids import find_emails, id_at
from .numbers import NUMBER_WORDS, SPELLED_START, figure_at, spelled_at
from .value import Value, is_value, number_key

__all__ = ["NUMBER_WORDS", "Value", "find_values", "is_value", "number_key"]

_DIGITS = re.compile(r"\d+")
_DIGITS_AND_NUMBER_WORDS = re.compile(rf"\d+|{SPELLED_START}", re.I)
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_HAS_INVISIBLE = re.compile(f"[{_INVISIBLE}]")
_PLAIN_SIGNS = {
    **dict.fromkeys("\u00a0\u202f\u2009\u2007", " "),
    **dict.fromkeys("−‐‑－", "-"),
    **dict.fromkeys("٫．", "."),
    **dict.fromkeys("٪％", "%"),
    "٬": ",",
    "’": "'",
    "＄": "$",
    "￥": "¥",
}
_OTHER_SIGN = re.compile(rf"[^\D0-9]|[{''.join(_PLAIN_SIGNS)}]|(?<=\d)[，：](?=\d\d)")


def find_values(text: str, spelled_too: bool) -> list[Value]:
    """Numbers in words are slow to look for, so the caller says whether there may be any."""
    if "@" in text and (emails := list(find_emails(text))):
        for email in emails:
            text = text[: email.start] + " " * (email.end - email.start) + text[email.end :]
        others = find_values(text.replace("@", " "), spelled_too)
        return sorted([*emails, *others], key=lambda value: value.start)
    if text.isascii():
        return _values(text, spelled_too)
    text = _OTHER_SIGN.sub(_in_ascii, text)
    if not _HAS_INVISIBLE.search(text):
        return _values(text, spelled_too)
    places = [at for at, char in enumerate(text) if char not in _INVISIBLE]
    found = _values(_HAS_INVISIBLE.sub("", text), spelled_too)
    return [v._replace(start=places[v.start], end=places[v.end - 1] + 1) for v in found]


def _in_ascii(match: re.Match[str]) -> str:
    char = match[0]
    if char.isdecimal():
        return str(int(char))
    return _PLAIN_SIGNS.get(char) or ("," if char == "，" else ":")


def _in_digits(text: str, start: int, end: int, floor: int) -> Value | None:
    """Looks at the neighbouring characters first, since most digits are a plain number."""
    before, after = text[start - 1 : start], text[end : end + 1]
    may_be_id = before.isalpha() or after.isalpha() or before in "-_"
    if may_be_id and (value := id_at(text, start, floor)):
        return value
    if end - start <= 2 and after in ":. aApP" and (value := time_at(text, start)):
        return value
    if end - start <= 2 and not text.isascii() and (value := han_time_at(text, start)):
        return value
    if end - start in (1, 2, 4) and (value := date_at(text, start, floor)):
        return value
    return figure_at(text, start, floor)


def _values(text: str, spelled_too: bool) -> list[Value]:
    values: list[Value] = []
    starts = _DIGITS_AND_NUMBER_WORDS if spelled_too else _DIGITS
    position = floor = 0  # nothing before the floor may become part of the next value
    while match := starts.search(text, position):
        start, position = match.span()
        if match[0].isdecimal():
            value = _in_digits(text, start, position, floor)
        else:
            value = spelled_at(text, start)
        if value:
            position = floor = value.end
            if values and values[-1].kind == "date" and value.kind == "number":
                value = day_in_range(text, value, values[-1]) or value
            elif values and values[-1].kind == "number" and value.kind == "date":
                values[-1] = day_in_range(text, values[-1], value) or values[-1]
            values.append(value)
    return values
