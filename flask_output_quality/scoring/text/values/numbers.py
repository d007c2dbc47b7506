"""Numbers as people write them: grouped in any way, signed, spelled out, with scale and unit."""

import re

from .dates import HALF_DAY, timed, timestamp_parts
from .units import UNITS, Unit
from .value import Value, number_key

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth"
_SPELLED = (
    {word: number for number, word in enumerate(_SMALL.split())}
    | {word: number * 10 for number, word in enumerate(_TENS.split(), 2)}
    | {word: number for number, word in enumerate(_ORDINALS.split(), 3)}
    | {digit: number for number, digit in enumerate("零一二三四五六七八九")}
    | {"两": 2, "twice": 2}
)
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "十": 10, "百": 1e2, "千": 1e3, "万": 1e4, "亿": 1e8, "億": 1e8}
_SCALE_NAMES = {
    1e3: "thousands tausend mille тысяч тыс हजार हज़ार ألف",
    1e5: "lakh lakhs लाख",
    1e6: "millions millionen mio millón millones milione milioni milhões miljoen млн مليون",
    1e7: "crore crores करोड़",
    1e9: "billions milliarde milliarden mrd milliard milliards miliardi miljard млрд مليار",
}
_SCALES_AFTER_DIGITS = _SCALES | {
    name: scale for scale, names in _SCALE_NAMES.items() for name in names.split()
}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_HAN_NUMERALS = "零一二两三四五六七八九十百千万亿"
NUMBER_WORDS = [*_SPELLED, *_SCALES, "noon", "midnight"]

_NUMBER_WORD = "(?:" + "|".join(w for w in [*_SPELLED, *_SCALES] if w.isascii()) + r")\b"
SPELLED_START = (
    rf"[{_HAN_NUMERALS}]|(?<![a-z])(?=[bdefhmnostz])(?:{_NUMBER_WORD}|noon\b|midnight\b)"
)
_NOON_OR_MIDNIGHT = re.compile("(noon)|midnight", re.I)
_SPELLED_RUN = re.compile(
    rf"{_NUMBER_WORD}(?:(?:[ -]|(?<=[dn]) and (?<=(?:red|and) and )){_NUMBER_WORD}){{0,8}}"
    rf"|[{_HAN_NUMERALS}]{{1,12}}",
    re.I,
)
_NUMERAL = re.compile(rf"[a-z]+|[{_HAN_NUMERALS}]")

_DECIMALS = r"(?:\.\d{1,20})?(?!\d)"
_FIGURE = re.compile(
    rf"(?P<grouped>[1-9]\d{{0,2}}(?:[,']\d{{3}}){{1,8}}{_DECIMALS}"
    rf"|[1-9]\d?(?:,\d\d){{1,8}},\d{{3}}{_DECIMALS})"  # as in India: 1,50,000
    r"|(?P<spaced>[1-9]\d{0,2}(?: \d{3}){1,8}(?:[.,]\d\d?)?(?![.,]?\d|-\d))"
    r"|(?P<dotted>[1-9]\d{0,2}(?:(?:\.\d{3}){1,8},\d\d?|(?:\.\d{3}){2,8})(?![\d.]\d|\d))"
    r"|(?P<version>\d{1,9}(?:\.\d{1,9}){2,8})"
    r"|(?:(?P<whole>\d{1,3}) )?(?P<over>[1-7])/(?P<under>[2348])(?![\d/])"
    r"|\d{1,40}(?:\.\d{1,20}|,\d\d?(?!,?\d))?"
)
_GROUP_MARKS = str.maketrans("", "", ",' ")
_MOST_EXACT_DIGITS = 15
_SIGN_AND_CURRENCY = re.compile(
    r"(?:(?:(?<![^\s(\[:=|*~≈,])(?P<minus>[-–])|\b(?P<word>minus |negative ))?"
    r"(?:(?:US)?(?P<symbol>[$€£¥₹])|\b(?P<code>USD|EUR|GBP|CHF|JPY|INR)) {0,2}(?P<inner>[-(])?"
    r"|(?<![^\s(\[:=|*~≈,])(?P<bare>[-–])|\b(?P<spoken>minus |negative ))\Z"
)
_ENDS_OF_A_PREFIX = (*"-–$€£¥₹(DRPFY", "minus", "negative")
_SUFFIX = re.compile(
    r"(?:st|nd|rd|th)\b|( and a half)\b|[ -]?(?:(?:°|degrees? ) ?(?=[cf])|business |working )?"
    r"(km/h|m/s|per cent|[十百千万亿億%$€£]|[a-zµóõа-я\u0620-\u064a\u0900-\u0963]+)",
    re.I,
)
_SCALE_AFTER_BRACKET = re.compile(r"\) (?:thousand|million|billion)")
_AND_SMALLER = re.compile(r"(?:,? and |,? )?([0-5]?\d) ?([a-z]{1,7})\b")
# Each unit that may be followed by a smaller one, as in "2 hours 30 minutes".
_SMALLER = {
    UNITS[larger]: UNITS[smaller]
    for larger, smaller in [
        ("day", "hour"),
        ("hour", "minute"),
        ("minute", "second"),
        ("ft", "inch"),
    ]
}


def figure_at(text: str, start: int, floor: int) -> Value | None:
    """The number whose first digit is at `start`. Its sign may stand before, back to `floor`."""
    match = _FIGURE.match(text, start)
    if match and text[start - 1 : start] == ",":  # a cell of "Lamp,25,3"
        match = _FIGURE.match(text, start, start + len(match[0].partition(",")[0]))
    if not match:
        return None
    written, end = match[0], match.end()
    if match["version"] or (written.isdecimal() and len(written) > _MOST_EXACT_DIGITS):
        return Value("number", start, end, (f"#{written}",))
    other_keys: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    if match["over"]:
        amount, precision = int(match["whole"] or 0) + int(match["over"]) / int(match["under"]), 0.1
    else:
        whole, _, decimals = _plain_digits(match).partition(".")
        amount, precision = float(f"{whole}.{decimals}"), 10.0 ** -len(decimals)
        if len(decimals) == 3 and whole != "0":  # in much of Europe, 1.200 is twelve hundred
            other_keys = (f"#{whole}{decimals}",)
        if match["spaced"]:  # which may be numbers side by side
            parts = tuple([number_key(float(n.replace(",", "."))) for n in written.split()])
        elif len(whole) > 6 and not match["grouped"]:  # as in "the card that ends in 7447"
            parts = (number_key(int(whole[-4:])), *timestamp_parts(amount))
    in_brackets = text[start - 1 : start] == "(" and text[end : end + 1] in (")", "%")
    if in_brackets and _SCALE_AFTER_BRACKET.match(text, end):
        end += 1
    start, is_negative, unit = _prefix(text, start, floor)
    amount = -amount if is_negative else amount
    value = _measured(text, (start, end), amount, precision, unit, other_keys, parts)
    if in_brackets and not value.is_year:  # accountants write -94 as (94)
        return value._replace(parts=(*value.parts, number_key(-(value.amount or 0))))
    return value


def _plain_digits(figure: re.Match[str]) -> str:
    if figure["grouped"]:
        return figure[0].translate(_GROUP_MARKS)
    if figure["dotted"]:
        return figure[0].replace(".", "").replace(",", ".")
    return figure[0].replace(" ", "").replace(",", ".")


def _prefix(text: str, start: int, floor: int) -> tuple[int, bool, Unit | None]:
    """Where a number really starts, whether it is negative, and its currency."""
    if not text[max(0, start - 10) : start].rstrip(" ").endswith(_ENDS_OF_A_PREFIX):
        return start, False, None
    match = _SIGN_AND_CURRENCY.search(text, max(floor, start - 14), start)
    if not match:
        return start, False, None
    currency = match["symbol"] or match["code"]
    unit = UNITS[currency.lower()] if currency else None
    is_signed = match["minus"] or match["word"] or match["bare"] or match["spoken"]
    # What follows another number is a range or a subtraction: "5 -10", "$8 minus $3".
    if is_signed and floor and not text[floor : match.start()].strip():
        return match.start("symbol") if match["symbol"] else start, False, unit
    return match.start(), bool(is_signed) or match["inner"] == "-", unit


def spelled_at(text: str, start: int) -> Value | None:
    if match := _NOON_OR_MIDNIGHT.match(text, start):
        return timed(start, match.end(), [12 if match[1] else 0], 0)
    if not (match := _SPELLED_RUN.match(text, start)):
        return None
    total, current, precision, end = 0.0, 0.0, 1.0, start
    for numeral in _NUMERAL.finditer(match[0].lower()):
        if scale := _SCALES.get(numeral[0]):
            if scale > 100 or not numeral[0].isascii():
                below = total % scale if total < scale else 0
                total, current = total - below + ((current + below) or 1) * scale, 0
            else:
                current = (current or 1) * scale
            precision = scale if scale > 100 else 1
        elif numeral[0] in _SPELLED:
            if current % 10 or (current % 100 and _SPELLED[numeral[0]] > 9):
                break  # "two three-room flats"
            current, precision = current + _SPELLED[numeral[0]], 1
        end = start + numeral.end()
    amount = total + current
    if 1 <= amount <= 12 and (half := HALF_DAY.match(text, end)):
        return timed(start, half.end(), [int(amount) % 12 + 12 * (half[1] in "pP")], 0)
    value = _measured(text, (start, end), amount, precision)._replace(spelled=True)
    # "One of them" counts nothing.
    return None if amount == 1 and value.unit is None else value


def _measured(
    text: str,
    span: tuple[int, int],
    amount: float,
    precision: float,
    unit: Unit | None = None,
    other_keys: tuple[str, ...] = (),
    parts: tuple[str, ...] = (),
) -> Value:
    """Completes a number with the scale and unit that follow it, and with its key."""
    (start, end), scale = span, 1.0
    while match := _SUFFIX.match(text, end):
        word = (match[2] or "").lower().replace(" ", "")
        is_attached = unit or (match.start(2) == end and match[2] != "m")
        factor = _SCALES_AFTER_DIGITS.get(word) or (is_attached and _SHORT_SCALES.get(word))
        if match[1] and precision == 1:
            amount, precision, end = amount + 0.5, 0.1, match.end()
        elif factor and scale == 1:
            parts += (number_key(amount),) if word == "k" else ()  # 401k is 401(k)
            amount, precision, scale, end = amount * factor, precision * factor, factor, match.end()
        else:
            is_cups = match[0] == " c" and amount < 5
            if not word or (word in UNITS and unit in (None, UNITS[word]) and not is_cups):
                unit, end = UNITS.get(word, unit), match.end()
            break
    while unit in _SMALLER and (rest := _AND_SMALLER.match(text, end)):
        smaller = _SMALLER[unit]
        if UNITS.get({"m": "min", "s": "sec"}.get(rest[2], rest[2])) != smaller:
            break
        parts += (number_key(amount), number_key(int(rest[1])))
        amount = round(amount * unit.factor / smaller.factor) + int(rest[1])
        unit, end = smaller, rest.end()
    keys = (number_key(amount), *other_keys)
    return Value("number", start, end, keys, parts, amount, unit, precision, scale)
