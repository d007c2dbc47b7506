"""Makes passages of keys and their values."""

import re

from ....text.words import stems_of
from ..reading import ParsedText, read
from ..values import Value
from ..values.units import UNITS
from .passage import Field, Passage, Record

_KEY_BREAK = re.compile(r"[_.]+|(?<=[a-z]{2})(?<!\bWi)(?=[A-Z])(?!(?:Out|Up|Off|Away)\b)")
_FLAGS = {
    **dict.fromkeys(["true", "yes"], "yes"),
    **dict.fromkeys(["false", "no", "none"], "no"),
    **dict.fromkeys(["null", "n/a", ""], "unknown"),
}
_FLAG_TOKENS = {"yes": ["yes"], "no": ["not"], "unknown": ["unknown"]}
_OF_YEARS = stems_of("year date born died founded built opened published released since")
_LONGEST_LABEL = 40
# A longer text is read sentence by sentence.
LONGEST_VALUE = 90


def key_in_words(key: str) -> str:
    return _KEY_BREAK.sub(" ", key).strip()


def _is_a_count(value: Value, key_terms: frozenset[str]) -> bool:
    """It looks like a year, but no record would hold that year without saying so."""
    is_recent = 1950 <= (value.amount or 0) <= 2040
    return value.is_year and not is_recent and bool(key_terms) and _OF_YEARS.isdisjoint(key_terms)


class FieldReader:
    """For one text, whose keys and values repeat from record to record."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[ParsedText, frozenset[str]]] = {}
        self._records: list[Record] = []

    def record(self, parent: Record | None, key: str = "", label: str = "") -> Record:
        record = Record(parent, key, label, {*self._parse(key)[1], *self._parse(label)[1]})
        self._records.append(record)
        return record

    def passage(self, record: Record, key: str, value: str, start: int, end: int) -> Passage:
        flag = _FLAGS.get(value.lower())
        (key_tokens, _), key_terms = self._parse(key)
        (value_tokens, values), value_terms = self._parse("" if flag else value)
        (parent_tokens, _), parent_terms = self._read[record.key]
        (label_tokens, _), label_terms = self._parse(record.label)
        if values and (unit := next(filter(None, map(UNITS.get, key.lower().split()[::-1])), None)):
            # A unit is often in the key: capacity_litres.
            values = [v._replace(unit=unit) if v.amount and not v.unit else v for v in values]
        if len(values) == 1 and _is_a_count(values[0], key_terms):
            values = [values[0]._replace(may_be_year=False)]
        if len(values) != 1 or len(value_tokens) > 1 or values[0].is_label:
            record.about |= value_terms
        said = _FLAG_TOKENS[flag] if flag else value_tokens
        tokens = [*label_tokens, *parent_tokens, *key_tokens, ":", *said]
        terms = {*label_terms, *parent_terms, *key_terms, *value_terms}
        field = Field(record, key, key_terms, value, flag)
        return Passage(start, end, value, tokens, terms, values, field)

    def name(self, record: Record, value: str) -> None:
        """Takes a record's first value for its name, if it looks like one."""
        if len(value) <= _LONGEST_LABEL and ":" not in value and value.lower() not in _FLAGS:
            record.label = value

    def finish(self) -> None:
        """Only now is all known that each record is about."""
        for record in self._records:
            if record.parent and len(record.parent.about) < 100:  # else it would grow with depth
                record.about |= record.parent.about

    def _parse(self, text: str) -> tuple[ParsedText, frozenset[str]]:
        if text not in self._read:
            parsed = read(text)
            self._read[text] = parsed, frozenset(parsed.terms())
        return self._read[text]
