"""A tool is called with an id or an email address that the model was never given."""

import json
import re
from itertools import islice

from flask_output_quality.scoring.result import Sample

from .faults import IN_TOOL_CALL, Faults
from .tool_text import argument_values

_MOST_VALUES = 200
_LONGEST_ID = 100

# An argument whose name says that it identifies something, such as `order_id` or `flightNumber`.
_NAMES_AN_ID = re.compile(
    r"(?:^|[_ -])(?:ids?|uuid|sku|ref|reference|iban)$|[_ -](?:number|no|num)s?$"
    r"|^(?:order|account|booking|ticket|invoice|reservation)$"
)
# The model is meant to make these up.
_NAMES_A_NEW_VALUE = re.compile(
    r"(?:^|[_ -])(?:new|idempotency|nonce|request|correlation)(?:$|[_ -])"
)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")

_ONE_TOKEN = re.compile(r"#?[A-Za-z0-9][\w #-]*", re.ASCII)
_ID_WHEN_NAMED = re.compile(r"(?=.{4})(?:.*\d.*|[A-Z]{6,})")
_ID_BY_ITS_SHAPE = re.compile(r"(?=.*[A-Za-z#])\S*\d{5}\S*|#?[A-Z]+-\d{4,}|(?:[A-Z]+\d+){2,}[A-Z]*")
_DATE_OR_MEASURE = re.compile(
    r"\d{4}-\d\d-\d\d.*|\d{8}T.*|\d+[a-z]{1,3}|#[0-9A-Fa-f]{6}|P[\dTDHMS]+"
)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")
_LONG_NUMBER = re.compile(r"\d{4,}")


def check(sample: Sample) -> Faults:
    if not sample.tool_calls or sample.unseen_source:
        return None
    values = islice(argument_values(sample), _MOST_VALUES)
    ids = {value for name, value in values if _is_id(name, value)}
    if not ids:
        return None
    # The usual case, and a cheap one: each stands in the prompt just as it is.
    doubtful = [value for value in ids if not _stands_in(value, sample.premise)]
    if not doubtful:
        return []
    earlier = (turn.text for turn in sample.turns if turn.start is None)
    schemas = json.dumps(dict(sample.demands.tools or {}), default=str)
    given = "\n".join([sample.premise, *sample.history, *earlier, schemas]).lower()
    for value in doubtful:
        sample.deadline.check()
        if not _is_given(value.lower(), given):
            return [IN_TOOL_CALL]
    return []


def _is_id(name: str, value: str) -> bool:
    if len(value) > _LONGEST_ID:
        return False
    if "@" in value:
        return _EMAIL.fullmatch(value) is not None
    name = _WORD_START.sub("_", name[:_LONGEST_ID]).lower()
    if not _ONE_TOKEN.fullmatch(value) or _NAMES_A_NEW_VALUE.search(name):
        return False
    if _NAMES_AN_ID.search(name):
        return _ID_WHEN_NAMED.fullmatch(value) is not None
    is_long_enough = len(value) >= 6
    return (
        is_long_enough
        and bool(_ID_BY_ITS_SHAPE.fullmatch(value))
        and not _DATE_OR_MEASURE.fullmatch(value)
    )


def _stands_in(value: str, text: str) -> bool:
    """An id inside a longer one is another id."""
    at = text.find(value)
    for _ in range(_MOST_VALUES):
        if at < 0:
            return False
        end = at + len(value)
        if not text[at - 1 : at].isdigit() and not (text[end : end + 1].isdigit()):
            return True
        at = text.find(value, at + 1)
    return False


def _is_given(value: str, given: str) -> bool:
    """People write an id with other spaces and dashes, or give its number without its prefix."""
    letters = [character for character in value if character.isalnum()]
    spellings = [r"[\W_]{0,2}".join(letters)]
    numbers = re.findall(r"\d+", value)
    if len(numbers) == 1 and _LONG_NUMBER.fullmatch(numbers[0]):
        spellings.append(rf"(?<![\w-]){numbers[0]}(?!\w)")
    return re.search(rf"(?<!\d)(?:{'|'.join(spellings)})(?!\d)", given) is not None
