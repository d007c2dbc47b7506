"""Writes each row back with its scores, as JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any, TextIO

from flask_output_quality.audit.csv_export import text_cell
from flask_output_quality.scoring.dimensions import DIMENSIONS

from .run import Row

_RESULTS = (
    *(f"{name}_score" for name in DIMENSIONS),
    "deberta_used",
    "has_context",
    "refusal",
    "not_judged",
    "checks",
    "profile_version",
)
_OUR_COLUMNS = (*_RESULTS, "evidence", "scoring_error")


def write_json_lines(rows: Iterable[Row], out: TextIO) -> None:
    for row in rows:
        out.write(json.dumps(_their_fields(row) | _our_fields(row), ensure_ascii=False) + "\n")


def write_csv(rows: Iterator[Row], out: TextIO, delimiter: str) -> None:
    """The first readable row sets the columns; fields that only later rows have share the last."""
    opening = []
    for row in rows:
        opening.append(row)
        if row.record.fields:
            break
    columns = [name for row in opening for name in _their_fields(row)]
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(_cell(name, delimiter) for name in [*columns, *_OUR_COLUMNS, "other_fields"])
    for row in chain(opening, rows):
        theirs, ours = _their_fields(row), _our_fields(row)
        values = [theirs.pop(name, None) for name in columns]
        values += [ours.get(name) for name in _OUR_COLUMNS]
        writer.writerow(_cell(value, delimiter) for value in [*values, theirs or None])


def _their_fields(row: Row) -> dict[str, Any]:
    """Without the results of an earlier run."""
    return {name: value for name, value in row.record.fields.items() if name not in _OUR_COLUMNS}


def _our_fields(row: Row) -> dict[str, Any]:
    if row.scores is None:
        return {"scoring_error": row.problem}
    results = {name: getattr(row.scores, name) for name in _RESULTS}
    results |= {f"{name}_score": None for name in row.scores.not_judged}
    return results | {"evidence": [asdict(item) for item in row.scores.evidence]}


def _cell(value: object, delimiter: str) -> str:
    if isinstance(value, str):
        return text_cell(value, delimiter)
    text = "" if value is None else json.dumps(value, ensure_ascii=False)
    return text_cell(text, delimiter) if isinstance(value, list | dict) else text
