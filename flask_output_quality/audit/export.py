"""Exported logs: writing JSON Lines, and verifying them without the database."""

import io
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from flask_output_quality.errors import OutputQualityError
from flask_output_quality.scoring.dimensions import DIMENSIONS

from .chain import ChainChecker, Verification
from .checkpoint import Checkpoint
from .entry import Entry, canonical_json
from .keys import KeyRing

MAX_LINE_LENGTH = 64 * 1024 * 1024


class BadExport(OutputQualityError, ValueError):
    pass


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError("JSON has no such number")
    return value


_read_json = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def read_metadata(entry: Entry) -> dict[str, Any]:
    """A damaged entry is still shown and exported; `verify` is what reports it."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        metadata: dict[str, Any] = _read_json(entry.extra_metadata)
        if _has_our_shape(metadata):
            return metadata
    return {"unreadable": str(entry.extra_metadata)}


def _has_our_shape(metadata: dict[str, Any]) -> bool:
    """As far as readers count on it. A part of the wrong kind may also raise."""
    quality = metadata.get("quality", {})
    if "output_scores" in metadata:
        scores = [metadata["output_scores"][f"{name}_score"] for name in DIMENSIONS]
        if "profile" not in quality or not all(isinstance(s, int | float) for s in scores):
            return False
    maps = [quality.get(name, {}) for name in ("not_judged", "checks", "tags")]
    return all(isinstance(part, dict) for part in (*maps, *quality.get("evidence", ())))


def as_dict(entry: Entry) -> dict[str, Any]:
    # SQLite lets a column of text be overwritten with bytes.
    fields = {k: repr(v) if isinstance(v, bytes) else v for k, v in entry._asdict().items()}
    return fields | {"extra_metadata": read_metadata(entry)}


def json_lines(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        yield json.dumps(as_dict(entry), separators=(",", ":")) + "\n"


def verify_export(
    file: io.TextIOBase, keys: KeyRing, checkpoint: Checkpoint | None = None, partial: bool = False
) -> Verification:
    """`partial` is for a filtered export, in which gaps are expected."""
    checker = ChainChecker(keys, checkpoint, allow_gaps=partial)
    for entry in read_export(file):
        checker.feed(entry)
    return checker.finish()


def read_export(file: io.TextIOBase) -> Iterator[Entry]:
    is_empty = True
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), start=1):
        if line.strip():
            is_empty = False
            yield _read_entry(line, number)
    if is_empty:  # a failed download must not pass for a sound log
        raise BadExport("the file holds no entries, so there is nothing to verify")


def _read_entry(line: str, number: int) -> Entry:
    try:
        fields = json.loads(line)
        entry = Entry(**fields | {"extra_metadata": canonical_json(fields["extra_metadata"])})
        if type(entry.sequence) is int and isinstance(entry.key_id, str):
            return entry
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    if "\0" in line:
        raise BadExport(f"line {number} is not UTF-8; was the export saved as UTF-16, or packed?")
    raise BadExport(
        f"line {number} is not an exported entry: only the JSON Lines export can be verified,"
        f" one object a line with exactly the keys {', '.join(Entry._fields)}"
    )
