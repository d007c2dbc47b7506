"""Reads lines of `key: value`, which is how a tool's JSON reaches us through the request hook.

Such lines do not show where a record ends. So a record is taken to end where the first key of an
open record comes again.
"""

import re
from collections.abc import Iterator

from ....text.sentences import Span
from .fields import LONGEST_VALUE, FieldReader, key_in_words
from .passage import Passage, Record

_KEY = r"[-* ]{0,12}([\w#./@-]{1,60}(?: [\w()-]{1,20}){0,2})(?::(?: +|\r?$)| ?= ?)"
_KEY_LINE = re.compile(rf"^{_KEY}(.*)", re.M)
_LINE = re.compile(r"[^\n]+")
_SENTENCE = re.compile(r"\S+ \S+ .*[.!?]\s*$|.*[a-z]{3}[.!?] [A-Z]")
_LONGEST_ITEM = 40
_DEEPEST = 12


def find_key_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """From a line with a key to the end of its paragraph."""
    while start < end:
        if match := _KEY_LINE.match(text, start, end):
            stop = text.find("\n\n", match.end(), end)
            start = end if stop < 0 else stop
            yield match.start(), start
        start = text.find("\n", start, end) + 1 or end


def read_key_lines(text: str, start: int, end: int) -> Iterator[Passage | Span]:
    """A passage for each short value, and the spans of what has to be read as prose."""
    reader = FieldReader()
    # The records that are open, the outermost first, each with its first key.
    opened: list[tuple[Record, str]] = []
    heading, prose_start = "", start
    # Those since the last value. An id among them belongs to the record of the next one.
    headings: list[tuple[str, Span]] = []
    for line in _LINE.finditer(text, start, end):
        keyed = _KEY_LINE.match(text, line.start(), line.end())
        key, value = (key_in_words(keyed[1]), keyed[2]) if keyed else (heading, line[0])
        value = value.strip().removesuffix(",")
        is_item = not keyed and heading and len(value) <= _LONGEST_ITEM and " " not in value
        if not (keyed or is_item) or len(value) > LONGEST_VALUE or _SENTENCE.match(value):
            continue
        if line.start() > prose_start + 1:
            yield prose_start, line.start()
        prose_start = line.end()
        is_first = False
        if keyed or not opened:
            is_first = _open_record(opened, key, heading, reader)
            heading = "" if value else key
        record = opened[-1][0]
        if value:
            if is_first and not value[0].isdecimal():
                reader.name(record, value)
            # The last heading is in the record's passages already.
            for name, span in headings[:-1]:
                if any(map(str.isdecimal, name)):
                    yield reader.passage(record, "id", name, *span)
            headings.clear()
            yield reader.passage(record, key, value, *line.span())
        elif keyed:
            headings.append((keyed[1], line.span()))
    reader.finish()
    yield prose_start, end


def _open_record(
    opened: list[tuple[Record, str]], key: str, heading: str, reader: FieldReader
) -> bool:
    """Starts a record if this key begins one: under the heading before it, or beside its like."""
    first_keys = [first_key for _, first_key in opened]
    if key in first_keys:
        depth = first_keys.index(key)
        heading = heading or opened[depth][0].key
        del opened[depth:]
    elif opened and not heading:
        return False
    del opened[_DEEPEST:]
    opened.append((reader.record(opened[-1][0] if opened else None, heading), key))
    return True
