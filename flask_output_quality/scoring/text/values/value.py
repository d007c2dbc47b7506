"""A number, date, time or id in a text. Equal values have equal keys, however they are written."""

from typing import Literal, NamedTuple

from .units import Unit


class Value(NamedTuple):
    kind: Literal["number", "date", "time", "id"]
    start: int
    end: int
    # Each way to read it, the likeliest first: 03/05/2021 has two.
    keys: tuple[str, ...]
    # What else it vouches for: a date for its year, 21:00 for "9".
    parts: tuple[str, ...] = ()
    amount: float | None = None
    unit: Unit | None = None
    # The place of the last digit written: 0.01 for "4.20", and 1 for "1,200".
    precision: float = 1.0
    # What a word multiplied the digits by: a million for "4.2 million".
    scale: float = 1.0
    spelled: bool = False
    # False where its place shows that it is a count, as for "signups: 1840".
    may_be_year: bool = True

    @property
    def is_year(self) -> bool:
        is_bare = self.end - self.start == 4 and self.unit is None and self.may_be_year
        return is_bare and self.amount is not None and 1500 <= self.amount <= 2100

    @property
    def is_small_count(self) -> bool:
        """A writer may have counted such a number, and it stands in most texts by chance."""
        return self.unit is None and self.amount is not None and 0 <= self.amount <= 12

    @property
    def is_label(self) -> bool:
        """Does it tell which thing is meant, more than it measures one?"""
        is_long = self.unit is None and self.end - self.start == len(self.keys[0]) - 1 > 5
        return self.kind in ("id", "date") or self.is_year or (is_long and self.precision == 1)


def is_value(term: str) -> bool:
    return term[0] in "#@"


def number_key(amount: float) -> str:
    return f"#{amount:.15g}"
