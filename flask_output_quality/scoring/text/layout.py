"""Cuts a text into sentences and fields, and finds what each stands under.

It reads JSON, tables and indented lines wherever they stand. It scans and does not parse, since
tool results arrive cut short, nested in strings and wrapped in prose, and evidence needs offsets.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .sentences import split_sentences
from .tables import TextTable, find_tables, header_of

_ESCAPE = re.compile(r"""\\+(?:u([0-9a-fA-F]{4})|([nr"'/]))""")
_KEY = r"""["'](?P<key>[^"'\n]{1,60})["']\s{0,20}:\s{0,20}"""
_OPENS_JSON = re.compile(rf"(?:\[\s{{0,40}})?[{{,]\s{{0,80}}{_KEY}")
_JSON_TOKEN = re.compile(
    rf"""[\s,]*+(?:(?:"\s{{0,20}}(?=[{{\[]\s*["{{]))?(?P<open>[{{\[])|(?P<close>[}}\]]"?)|{_KEY}"""
    r"""|(?P<string>"[^"]*+"|'[^']*+')|(?P<word>-?\d[\d.eE+-]{0,40}|(?i:true|false|null|none)\b))"""
)
_LINE = re.compile(
    r"(?P<indent>[ \t>]{0,40}+)(?:(?P<hashes>#{1,6}) +|(?P<bullet>[-*•+]|\d{1,3}[.)]) +)?"
    # A line goes on where it was only wrapped.
    r"(?P<body>\S[^\n]*(?:(?<=[a-z,])\r?\n(?=[a-z]+[ ,.][^\n:]{30})[^\n]*)*)"
)
_FIELD = re.compile(
    r"\**(?P<key>[\w#./@-]{1,60}(?: [\w()/-]{1,20}){0,2})\**(?::\**(?: +|\s*$)|(?<=\w)=(?=\S))"
)
_SENTENCE = re.compile(r"\S+ .*[.!?]\s*$|.*[a-z]{3}[.!?] [A-Z]|.*\n")
_PLAIN_KEY = re.compile(r"[a-z]{2}\w*")
_LONGEST_FIELD = 90
_PARAGRAPH, _BOLD_HEADING, _HEADING = -1, -2, -10
_DEEPEST = 24


@dataclass(slots=True, eq=False)
class Node:
    """A record, a list or a heading."""

    parent: "Node | None" = None
    key: str = ""
    # Only a part of its parent's record, as `options` is in {"name": ..., "options": {...}}.
    is_part: bool = False
    # How many things it lists.
    items: int = 0


class Piece(NamedTuple):
    start: int
    end: int
    node: Node
    # None for a sentence.
    key: str | None = None
    # A field's value, without its key and quotes.
    value_start: int = 0
    value_end: int = 0
    # What it heads, if anything.
    opens: Node | None = None


def unescaped(text: str) -> str:
    """As long as the text, so that offsets stay as they are."""
    return _ESCAPE.sub(_unescape, text) if "\\" in text else text


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:  # word joiners are read as nothing
        return chr(int(escape[1], 16)).ljust(len(escape[0]), "\u2060")
    return {"n": "\n", "r": " "}.get(escape[2], escape[2]).rjust(len(escape[0]))


def pieces_of(text: str, deadline: Deadline = NO_DEADLINE) -> list[Piece]:
    """In order, for a text that is `unescaped`."""
    scanner = _Scanner(text, deadline)
    scanner.scan()
    return scanner.pieces


class _Scanner:
    def __init__(self, text: str, deadline: Deadline) -> None:
        self.pieces: list[Piece] = []
        self._text = text
        self._deadline = deadline

    def scan(self) -> None:
        position, opened = 0, [Node()]
        has_keys = '":' in self._text or "':" in self._text
        while has_keys and (opening := _OPENS_JSON.search(self._text, position)):
            self._prose(position, opening.start(), opened[-1])
            position = self._json(opening.start(), opened)
        self._prose(position, len(self._text), opened[0])

    def _json(self, position: int, opened: list[Node]) -> int:
        """Reads as far as it is JSON, and returns that place."""
        key, key_start = "", 0
        while token := _JSON_TOKEN.match(self._text, position):
            position, node, kind = token.end(), opened[-1], token.lastgroup or ""
            if kind == "key":
                key, key_start = token["key"], token.start("key") - 1
                continue
            if kind == "open":
                self._deadline.check()
                is_part = bool(key) and not _has_digit(key)
                node.items += not is_part and len(opened) > 1
                opened.append(Node(opened[:_DEEPEST][-1], key, is_part))
            elif kind == "close":
                if len(opened) > 1:
                    opened.pop()
                if node.is_part and self._text[token.start() - 1] in "[{":  # an empty list
                    self.pieces.append(Piece(key_start, position, opened[-1], node.key))
                if len(opened) == 1:
                    break
            else:
                start, end = token.span(kind)
                node.items += not key
                first, last = start + (kind == "string"), end - (kind == "string")
                if self._is_prose(first, last):
                    self._prose(first, last, Node(node))
                else:
                    span = key_start if key else start, end
                    self.pieces.append(Piece(*span, node, key, first, last))
            key = ""
        return position

    def _is_prose(self, start: int, end: int) -> bool:
        return end - start > _LONGEST_FIELD or bool(_SENTENCE.match(self._text, start, end))

    def _is_value(self, field: re.Match[str], end: int) -> bool:
        """With nothing after it, "items:" is an empty list and "Overview:" a heading."""
        if _has_digit(field["key"]) and not _PLAIN_KEY.fullmatch(field["key"]):
            return False  # the number in "Invoice 3308: paid" is a value too
        return (
            not self._is_prose(field.end(), end)
            if field.end() < end
            else bool(_PLAIN_KEY.fullmatch(field["key"]))
        )

    def _prose(self, start: int, end: int, node: Node) -> None:
        opened = [(2 * _HEADING, node)]
        for table in find_tables(self._text, start, end):
            self._lines(start, table.start, opened)
            self._table(table, Node(opened[-1][1]))
            start = table.end
        self._lines(start, end, opened)

    def _table(self, table: TextTable, whole: Node) -> None:
        count, headings = header_of(table.rows)
        if count:
            self.pieces.append(Piece(table.start, table.rows[count - 1][-1].end, whole))
        section = whole
        for row in table.rows[count:]:
            self._deadline.check()
            cells = [pair for pair in zip(headings, row, strict=True) if pair[1].text]
            if len(cells) == 1:
                section = Node(whole, cells[0][1].text)
            node = Node(section)
            section.items += len(cells) > 1
            self.pieces += [Piece(a, b, node, key, a, b) for key, (a, b, _) in cells]

    def _lines(self, start: int, end: int, opened: list[tuple[int, Node]]) -> None:
        """`opened` has the depth and the node of each line that the next may stand under."""
        lines = list(_LINE.finditer(self._text, start, end))
        depths = [*map(_depth, lines), _PARAGRAPH]
        for at, line in enumerate(lines):
            self._deadline.check()
            while opened[-1][0] >= depths[at]:
                opened.pop()
            node = opened[:_DEEPEST][-1][1]
            node.items += bool(line["bullet"])
            heads = depths[at + 1] > depths[at]
            if child := self._line(line, node, heads):
                opened.append((depths[at], child))

    def _line(self, line: re.Match[str], node: Node, heads: bool) -> Node | None:
        """Returns the node that a line opens, if it `heads` the next."""
        start = line.start("body")
        end = start + len(line["body"].rstrip())
        field = _FIELD.match(self._text, start, end)
        child = None
        if field and field.end() == end and heads and " " not in field["key"]:
            is_part = not (_has_digit(field["key"]) or line["bullet"])
            node.items += not (is_part or line["bullet"])
            child = Node(node, field["key"], is_part)
            if not is_part:  # an id as a key is a value too
                self.pieces.append(Piece(start, end, child, "", *field.span("key")))
        elif field and self._is_value(field, end):
            child = Node(node) if heads else None
            self.pieces.append(Piece(start, end, child or node, field["key"], field.end(), end))
        elif line["bullet"] and node.is_part and " " not in line["body"] and not heads:
            self.pieces.append(Piece(start, end, node, "", start, end))
        else:
            *spans, (first, last) = split_sentences(self._text, start, end)
            self.pieces += [Piece(a, b, node) for a, b in spans]
            child = Node(node, self._text[max(start, end - 300) : end]) if heads else None
            self.pieces.append(Piece(first, last, node, opens=child))
        return child


def _depth(line: re.Match[str]) -> int:
    if line["hashes"]:
        return _HEADING + len(line["hashes"])
    if line["bullet"]:  # a bullet under a number is below it, indented or not
        return 2 * len(line["indent"]) + 1 + (not line["bullet"][0].isdecimal())
    if line["indent"]:
        return 2 * len(line["indent"])
    is_bold = line["body"].startswith("**") and line["body"].rstrip(": \r").endswith("**")
    return _BOLD_HEADING if is_bold else _PARAGRAPH


def _has_digit(key: str) -> bool:
    return any(map(str.isdecimal, key))
