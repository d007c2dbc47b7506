"""Ids: words that mix letters and digits, such as HAT072, QX-55102 and gift_card_6941833."""

import re
from collections.abc import Iterator

from flask_output_quality.scoring.text.words import tokens_of

from .units import UNITS
from .value import Value, number_key

_LONGEST_PREFIX = 40
_PREFIX = re.compile(r"(?:\b[A-Z]{1,8}-){0,3}(?:(?<![A-Za-z])[A-Za-z][A-Za-z_]*)?\Z")
_REST = re.compile(r"[A-Za-z0-9]{1,80}(?:(?:_|-(?=[A-Za-z]{0,8}\d))[A-Za-z0-9]{1,40}){0,8}")
# Those of currencies, versions and multiples.
_NO_PREFIXES = frozenset(["USD", "EUR", "GBP", "CHF", "JPY", "INR", "Rs", "v", "x"])
# Unlike "5G", "1990s", "2x4" and "2h30".
_LETTERS_INSIDE = re.compile(r"\d+(?:([A-Z]{2,})|[A-Z]\d|[a-f]{1,8}\d(?=[0-9a-f]{3}))")
_NOT_CODES = frozenset([*UNITS, "am", "pm", "st", "nd", "rd", "th", "bn", "mn"])
_EMAIL = re.compile(r"(?<![\w.+-])([\w.+-]{1,64})@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", re.A)
_RUNS = re.compile(r"\d{1,15}|[A-Za-z]+")
_NOT_ALPHANUMERIC = str.maketrans("", "", "-_")


def id_at(text: str, start: int, floor: int) -> Value | None:
    """The id whose first digit is at `start`. Its letters may stand before, back to `floor`."""
    before = text[start - 1 : start]
    first = start
    if start > floor and (before.isalpha() or before in "-_"):
        prefix = _PREFIX.search(text, max(floor, start - _LONGEST_PREFIX), start)
        if prefix and prefix[0] not in _NO_PREFIXES:
            first = prefix.start()
    if first == start:
        letters = _LETTERS_INSIDE.match(text, start)
        if not letters or (letters[1] or "").lower() in _NOT_CODES:
            return None
    rest = _REST.match(text, start)
    end = rest.end() if rest else start + 1
    written = text[first:end]
    parts = []
    for run in _RUNS.findall(written):
        if run.isdecimal():
            # A long number is often cited by its last four digits.
            parts += [number_key(int(run)), number_key(int(run[-4:]))][: 1 + (len(run) > 4)]
        else:
            parts += tokens_of(run)
    key = f"#{written.translate(_NOT_ALPHANUMERIC).lower()}"
    return Value("id", first, end, (key,), tuple(parts))


def find_emails(text: str) -> Iterator[Value]:
    for match in _EMAIL.finditer(text):
        name = f"#{match[1].translate(_NOT_ALPHANUMERIC).lower()}"
        yield Value("id", *match.span(), (f"#{match[0].lower()}",), (name, *tokens_of(match[0])))
