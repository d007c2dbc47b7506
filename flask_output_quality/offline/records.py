"""Reads JSON Lines, a JSON array or CSV as records with line numbers, one at a time."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from flask_output_quality.audit.csv_export import original_text

HEADER_SEARCH_LINES = 50
MAX_CELL_CHARS = 64 * 2**20
DELIMITERS = ",;\t|"

# Text is read with errors="surrogateescape", so that bad bytes cost one row and not the file.
_UNDECODED = re.compile("[\udc80-\udcff]")
ENCODING_HELP = (
    "is not text in the expected encoding. Save the file as UTF-8, or pass --encoding "
    "(cp1252 for Excel's plain CSV, utf-16 for its Unicode Text)"
)

_TOTALS_LABEL = re.compile(
    r"(grand|sub|zwischen|gesamt|sous)?(total[es]?|totaal|sum(me|ma|a)?|gesamt|ergebnis|average"
    r"|mean|count|razem|итого?|всего|合[计計]|总计|総計|합계)(général|general|geral)?"
)
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_LINE_BREAK = re.compile(r"\r\n?|\n")
# Python writes NaN for a missing value.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

_Line = tuple[int, str]


class UnreadableFile(Exception):
    """Nothing more can be read from the file."""


@dataclass(frozen=True, slots=True)
class Record:
    line: int
    fields: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None


def column_key(name: str) -> str:
    """Column names match whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold() or name.strip()


def read_records(text: Iterable[str], file_format: str | None, anchor: str) -> Iterator[Record]:
    """`anchor` is a column that a CSV header must have. With no format, the first line decides."""
    numbered = enumerate(text, 1)
    first = next((line for line in numbered if line[1].strip()), None)
    if first is None:
        raise UnreadableFile("the file is empty")
    if "\0" in first[1]:
        raise UnreadableFile(
            f"line {first[0]} {ENCODING_HELP}. Unpack an archive, and save a workbook as CSV, first"
        )
    lines = chain([first], numbered)
    opening = first[1].strip()
    if file_format == "csv" or (file_format is None and opening[0] not in "{["):
        return _csv_records(lines, anchor)
    if opening == "{" or opening.startswith("["):
        return _document_records(first[0], "".join(line for _, line in lines))
    return (_json_record(number, line) for number, line in lines if line.strip())


def _document_records(line: int, text: str) -> Iterator[Record]:
    """The objects of a JSON array, or objects that are each written over several lines."""
    is_array = text.lstrip().startswith("[")
    counted_to = 0
    position = text.index("[") + 1 if is_array else 0
    while found := _NEXT_VALUE.search(text, position):
        start = found.start()
        line += len(_LINE_BREAK.findall(text, counted_to, start))
        counted_to = start
        if found[0] == "]" and is_array:
            if not (rest := _NEXT_VALUE.search(text, start + 1)):
                return
            if rest[0] != "[":  # another array may follow, as in files that were joined
                raise UnreadableFile(f"the array ends on line {line}, and more follows it")
            position = rest.end()
            continue
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problem = _json_problem(error, text)
            raise UnreadableFile(f"cannot read past line {line}: {problem}") from error
        yield _object_record(line, value, text[start:position])
    if is_array:
        raise UnreadableFile(
            f"the array has no closing ], so the file is cut off after line {line}"
        )


def _json_record(number: int, line: str) -> Record:
    line = line.lstrip("\ufeff")  # joined files have a byte-order mark midway
    try:
        value = None if _UNDECODED.search(line) else _DECODER.decode(line)
    except (ValueError, RecursionError) as error:
        return Record(number, problem=_json_problem(error, line))
    return _object_record(number, value, line)


def _object_record(number: int, value: object, source: str) -> Record:
    if _UNDECODED.search(source):
        return Record(number, problem=f"the row {ENCODING_HELP}")
    if not isinstance(value, dict):
        return Record(number, problem=f"{source.strip()[:40]} is not a JSON object")
    return Record(number, value)


def _json_problem(error: Exception, text: str) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "the JSON is nested too deeply or has too long a number"
    near = text[max(0, error.pos - 20) : error.pos + 20].strip()
    return f"not valid JSON near {near!r}: {error.msg}"


def _csv_records(lines: Iterator[_Line], anchor: str) -> Iterator[Record]:
    csv.field_size_limit(MAX_CELL_CHARS)
    header, delimiter = _find_header(lines, anchor)
    names = _distinct(header)
    header_keys = [column_key(name) for name in header]
    anchor_index = header_keys.index(column_key(anchor))
    is_our_output = "scoring_error" in header
    recovering = False
    for number, cells in _rows(lines, delimiter):
        if cells is None:
            recovering = True
            problem = 'a quote is unclosed or stray. Inside a quoted cell, write " as ""'
        elif (
            not any(cell.strip() for cell in cells)
            or _repeats(cells, header_keys, anchor_index)
            or _is_totals_row(cells)
        ):
            continue
        elif any(_UNDECODED.search(cell) for cell in cells):
            problem = f"the row {ENCODING_HELP}"
        # Some programs leave out empty cells at the end, but after a broken quote a short row
        # is more likely the rest of that cell.
        elif any(map(str.strip, cells[len(names) :])) or len(cells) < (
            len(names) if recovering else anchor_index + 1
        ):
            problem = (
                f"the header has {len(names)} cells and this row, starting {cells[0][:30]!r}, has "
                f"{len(cells)}. Put quotes round text that holds {delimiter!r} or a line break"
            )
        else:
            recovering = False
            padded = chain(map(original_text, cells) if is_our_output else cells, [""] * len(names))
            named = zip(header, names, padded, strict=False)
            yield Record(number, {name: cell for title, name, cell in named if title or cell})
            continue
        yield Record(number, problem=problem)


def _find_header(lines: Iterator[_Line], anchor: str) -> tuple[list[str], str]:
    """The first line with the anchor column, past any title; it also shows the delimiter."""
    widest: list[str] = []
    for number, line in islice(lines, HEADER_SEARCH_LINES):
        splits = [(_cells(line, delimiter), delimiter) for delimiter in DELIMITERS]
        for cells, delimiter in sorted(splits, key=lambda split: -len(split[0])):
            if any(column_key(cell) == column_key(anchor) for cell in cells):
                if _UNDECODED.search(line):
                    raise UnreadableFile(f"line {number} {ENCODING_HELP}")
                return cells, delimiter
            if len(cells) > len(widest) and len(widest) < 2:
                widest = cells
    raise UnreadableFile(
        f"no header with a column {anchor!r} in the first {HEADER_SEARCH_LINES} lines; found "
        f"{[cell[:30] for cell in widest[:20]]}. Name the replies' column with --response-column"
    )


def _cells(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line[:65536]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _distinct(header: list[str]) -> list[str]:
    """Name unnamed and repeated columns. A repeat keeps its key, so that using it is caught."""
    names: dict[str, None] = {}
    for place, title in enumerate(header, 1):
        name = title or f"column_{place}"
        while name in names:
            name += "_"
        names[name] = None
    return list(names)


def _repeats(cells: list[str], header_keys: list[str], anchor_index: int) -> bool:
    """Is this the header again, as in files that were joined?"""
    return (
        len(cells) == len(header_keys)
        and len(cells[anchor_index]) < 200
        and [column_key(cell[:200]) for cell in cells] == header_keys
    )


def _is_totals_row(cells: list[str]) -> bool:
    """Such a label, and beside it nothing but figures."""
    label, *others = filter(str.strip, cells)
    is_labelled = len(label) < 40 and _TOTALS_LABEL.fullmatch(column_key(label))
    return bool(is_labelled) and not any(re.search(r"[^\W\d_eE]", cell) for cell in others)


def _rows(lines: Iterator[_Line], delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Rows of cells, or None for a broken one. The lines that it swallowed are read again."""
    taken: list[_Line] = []
    again: deque[_Line] = deque()

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                yield taken[0][0], cells
                taken.clear()
        except csv.Error:
            yield taken[0][0], None
            again.extendleft(reversed(taken[1:]))
            taken.clear()
        else:
            return
