"""How a rollup's row stores its totals.

A row has room for hundreds of values, most of which are 0 in any one hour. As columns they were
slow to write and to sum. So a row holds a run of cells of twelve bytes, one for each value that
is not 0: the number of the value's name, the number of the scoring method, and the amount.
"""

import json
import struct
from collections.abc import Mapping
from functools import lru_cache

import sqlalchemy as sa

from flask_output_quality.audit.entry import canonical_json
from flask_output_quality.storage.log.filters import Method
from flask_output_quality.storage.schema import PARTS, rollups, terms

CELL = struct.Struct("<HHq")

#: The casts are for SQLite, which lets a column be overwritten with a value of any type.
PART_COLUMNS = {part: sa.cast(rollups.c[part], sa.LargeBinary).label(part) for part in PARTS}
_ALL_TERMS = terms.select()


class TermIds:
    """The numbers that stand for names and methods in one database."""

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self.texts: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        for number, text in connection.execute(_ALL_TERMS).all():
            self.texts[number], self._numbers[text] = text, number

    def are_distinct(self) -> bool:
        return len(self._numbers) == len(self.texts)

    def method(self, number: int) -> Method:
        return _parse_method(self.texts[number])

    def pack(self, method: Method, values: Mapping[str, int]) -> bytes:
        """The caller holds the chain's head, since new terms are stored."""
        number, its_number = self._number, self._number(_text_of_method(method))
        return b"".join([CELL.pack(number(name), its_number, n) for name, n in values.items()])

    def _number(self, text: str) -> int:
        if text not in self._numbers:
            number = max(self.texts, default=0) + 1
            self._connection.execute(terms.insert().values(number=number, term=text))
            self.texts[number], self._numbers[text] = text, number
        return self._numbers[text]


@lru_cache(1024)
def _text_of_method(method: Method) -> str:
    """With no version it is the text that format 2 stored, and so has the same number."""
    return canonical_json(method if method.version else method[:-1])


@lru_cache(1024)
def _parse_method(text: str) -> Method:
    return Method(*json.loads(text))
