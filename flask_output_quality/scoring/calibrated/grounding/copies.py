"""Spares the judge the rows and sentences that a long reply copies from its source.

Those that are copied in the same way are all right or all wrong, so the first few stand for all.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable

from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.layout import Node, Piece, pieces_of, unescaped

_FEWEST_ROWS = 60
# Enough for the operands of a sum over a list.
_READ_CLOSELY = 30
# Scanning this much of the source costs about as much as judging one row.
_CHARACTERS_A_ROW = 2000
_MOST_CANDIDATES = 8
_FIGURE = re.compile(
    r"([$€£¥₹]?)(-?\d{1,3}(?:,\d{3})+|-?\d+)(?:(\.\d*[1-9])0*|\.0+)?( ?[^\d.]{0,9})"
)

# A cell's key, and what stands around its number.
Form = tuple[str | None, str]
# A record's heading, and by bare content the forms of the cells that have it.
Record = tuple[Node | None, dict[str, tuple[Form, ...]]]


def without_copies(
    pieces: list[Piece], text: str, sample: Sample
) -> tuple[list[Piece], Counter[int]]:
    """The pieces to read, and for a row that starts at an offset, how many more it stands for."""
    rows, copies = _rows_of(pieces) if len(pieces) > _FEWEST_ROWS else [], Counter[int]()
    if len(rows) <= max(_FEWEST_ROWS, len(sample.premise) / _CHARACTERS_A_ROW):
        return pieces, copies
    by_content = _index(unescaped(sample.premise), sample)
    read: dict[Hashable, list[int]] = defaultdict(list)
    kept = []
    for row in rows:
        sample.deadline.check()
        way = _way_of_copying(row, text, by_content)
        if way and len(read[way]) == _READ_CLOSELY:
            copies[read[way][-1]] += 1
        else:
            read[way].append(row[0].start)
            kept += row
    return sorted(kept, key=lambda piece: piece.start), copies


def _rows_of(pieces: list[Piece]) -> list[list[Piece]]:
    """The fields of each record, and each sentence by itself."""
    rows: dict[Node | int, list[Piece]] = defaultdict(list)
    for piece in pieces:
        rows[piece.start if piece.key is None else piece.node].append(piece)
    return list(rows.values())


def _cell(piece: Piece, text: str) -> tuple[str, Form]:
    if piece.key is None:
        return text[piece.start : piece.end], (None, "")
    content = text[piece.value_start : piece.value_end].lower()
    if figure := _FIGURE.fullmatch(content):
        sign, whole, decimals, unit = figure.groups("")
        return whole.replace(",", "") + decimals, (piece.key, f"{sign}0{unit}")
    return content, (piece.key, "")


def _heading(row: list[Piece]) -> Node | None:
    return row[0].node if row[0].key is None else row[0].node.parent


def _index(source: str, sample: Sample) -> dict[str, list[Record]]:
    by_content = defaultdict(list)
    for row in _rows_of(pieces_of(source, sample.deadline)):
        sample.deadline.check()
        if len({piece.key for piece in row}) == len(row):  # or else it is several records
            record: Record = _heading(row), {}
            for content, form in [_cell(piece, source) for piece in row]:
                record[1][content] = (*record[1].get(content, ()), form)
            for content in record[1]:
                by_content[content].append(record)
    return by_content


def _way_of_copying(row: list[Piece], text: str, by_content: dict[str, list[Record]]) -> Hashable:
    """Where each cell comes from and how it is written. None unless one record has them all."""
    if row[0].opens:
        return None
    cells = [_cell(piece, text) for piece in row]
    candidates = min([by_content.get(content, []) for content, _ in cells], key=len)
    for heading, record in candidates[:_MOST_CANDIDATES]:
        origins = [record.get(content) for content, _ in cells]
        if None not in origins:
            return _heading(row), heading, *origins, *[form for _, form in cells]
    return None
