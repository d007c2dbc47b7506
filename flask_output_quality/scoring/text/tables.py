"""Finds tables, written with bars, tabs or commas."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .sentences import LONGEST_SENTENCE

_LINE = re.compile(r"[^\n]+")
_COMMA_BETWEEN_CELLS = re.compile(r",(?:[^\s\d\"']|(?<=[^\d\s],)[^\s\"'])")
_CELL_BY_MARK = {
    "|": re.compile(r"(?:^|\|)([^|]*)"),
    "\t": re.compile(r"(?:^|\t)([^\t]*)"),
    ",": re.compile(r'(?:^|,)("[^"]*"|[^,]*)'),
}
_COMMA_OF_PROSE = re.compile(r'^[^"]*, ')
_RULE = re.compile(r"[-:|+= \r]+")
_FIGURE = re.compile(r"[-−(+$€£¥₹ ]*(?!(?:19|20)\d\d(?![\d,.%]))\d[\d,. ]*\)?[ %a-zA-Z€)]{0,8}")
_MOST_HEADER_ROWS = 4
_LONGEST_NAME = 120
_LONGEST_ROW = 2000


class TableCell(NamedTuple):
    start: int
    end: int
    text: str


class TextTable(NamedTuple):
    start: int
    end: int
    rows: list[list[TableCell]]


def find_tables(text: str, start: int, end: int) -> Iterator[TextTable]:
    """Runs of two or more lines with the same number of cells."""
    has_bars = text.find("|", start, end) >= 0 or text.find("\t", start, end) >= 0
    if not (has_bars or _COMMA_BETWEEN_CELLS.search(text, start, end)):
        return
    lines = [line for line in _LINE.finditer(text, start, end) if not _RULE.fullmatch(line[0])]
    split = [(line.span(), *_split(line)) for line in lines]
    for (mark, width), group in groupby(split, key=lambda row: (row[1], len(row[2]))):
        rows = list(group)
        if mark and width > 1 and len(rows) > 1:
            yield TextTable(rows[0][0][0], rows[-1][0][1], [cells for _, _, cells in rows])


def _split(line: re.Match[str]) -> tuple[str, list[TableCell]]:
    text = line[0]
    mark = next((mark for mark in _CELL_BY_MARK if mark in text), "")
    if not mark or len(text) > _LONGEST_ROW or (mark == "," and _COMMA_OF_PROSE.match(text)):
        return "", []
    cells = [_cell(line.start(), match) for match in _CELL_BY_MARK[mark].finditer(text)]
    if any(len(cell.text) > LONGEST_SENTENCE for cell in cells):
        return "", []
    return mark, cells


def _cell(line_start: int, match: re.Match[str]) -> TableCell:
    text = match[1].strip(' \r"*')
    start = line_start + match.start(1) + match[1].find(text)
    return TableCell(start, start + len(text), text)


def header_of(rows: list[list[TableCell]]) -> tuple[int, list[str]]:
    """How many rows head the table, and each column's heading."""
    has_figures = [any(_FIGURE.fullmatch(cell.text) for cell in row) for row in rows]
    count = has_figures.index(True) if True in has_figures[: _MOST_HEADER_ROWS + 1] else 1
    headings = [
        " ".join(row[column].text for row in rows[:count]).strip()[-_LONGEST_NAME:]
        for column in range(len(rows[0]))
    ]
    return count, headings
