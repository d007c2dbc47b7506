"""The log as CSV, for a spreadsheet. Programs count on the columns' order, so new ones go last."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from flask_output_quality.scoring.dimensions import DIMENSIONS

from .entry import Entry
from .export import read_metadata

_NAMES = ("sequence", "event_id", "event_type", "timestamp", "org_id", "model_id", "provider")
_SCORES = (*(f"{name}_score" for name in DIMENSIONS), "deberta_used", "scoring_latency_ms")
_CHAIN = ("key_id", "prev_hmac", "hmac")
_CALL = ("outcome", "latency_ms", "tags", "failed_checks", "not_judged")

#: Gives, from an entry's metadata, the reason for each score that was not judged.
NotJudged = Callable[[dict[str, Any]], dict[str, str]]


def csv_lines(entries: Iterable[Entry], not_judged_in: NotJudged) -> Iterator[str]:
    yield _line(*_NAMES, *_SCORES, "scoring_skipped", "extra_metadata", *_CHAIN, *_CALL)
    for entry in entries:
        metadata = read_metadata(entry)
        scores, quality = metadata.get("output_scores", {}), metadata.get("quality", {})
        not_judged = not_judged_in(metadata) if scores else {}
        fillers = {f"{name}_score" for name in not_judged}
        yield _line(
            *(getattr(entry, column) for column in _NAMES),
            *(None if column in fillers else scores.get(column) for column in _SCORES),
            metadata.get("scoring_skipped"),
            json_cell(str(entry.extra_metadata)),
            *(getattr(entry, column) for column in _CHAIN),
            quality.get("outcome"),
            quality.get("latency_ms"),
            quality.get("tags"),
            ",".join(name for name, passed in quality.get("checks", {}).items() if passed is False),
            not_judged,
        )


def _line(*values: object) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(map(_cell, values))
    return buffer.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict | list):
        value = json_cell(json.dumps(value, ensure_ascii=False)) if value else ""
    if isinstance(value, str):
        return text_cell(value.encode(errors="replace").decode())  # no lone surrogate
    return value


# Spreadsheets in East Asian locales start a formula with the full-width signs too.
_FORMULA = r"""(?=(?:[^\S\t\r\n]|")*+[=+\-@＝＋－＠])"""
_SEPARATORS = ",;\t"


def text_cell(value: str, delimiter: str = ",") -> str:
    """Puts an apostrophe wherever a spreadsheet could begin a formula."""
    others = _SEPARATORS.replace(delimiter, "")
    return re.sub(rf"^(?=[\t\r\n])|(?:^|(?<=[{others}\r\n])){_FORMULA}", "'", value)


def json_cell(text: str) -> str:
    """For JSON in a comma-separated file. An escape does the same, and changes no value."""
    return text_cell(re.sub(f";{_FORMULA}", r"\\u003b", text))


def original_text(cell: str) -> str:
    """Undoes `text_cell`."""
    return re.sub(rf"^'(?=[\t\r\n])|(?:^|(?<=[{_SEPARATORS}\r\n]))'{_FORMULA}", "", cell)
