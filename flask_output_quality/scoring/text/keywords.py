"""Text as words, in time that grows in step with its length.

`re` and `str` methods hold the GIL, so long texts are read in slices with the deadline checked
between them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

SLICE_CHARS = 8192

_STOP_WORDS = """
    a about above after again against all also am an and any are aren't as at be because been
    before being below between both but by can can't cannot could couldn't did didn't do does
    doesn't doing don't down during each few for from further had hadn't has hasn't have haven't
    having he her here hers herself him himself his how i if in into is isn't it its itself just
    may me might more most must my myself no nor not of off on once only or other our ours
    ourselves out over own same shall she should shouldn't so some such than that the their theirs
    them themselves then there these they this those through to too under until up us very was
    wasn't we were weren't what when where which while who whom whose why will with won't would
    wouldn't you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def character_class(belongs: Callable[[str], bool]) -> str:
    """The inside of a `[...]` for the characters of the basic plane that pass a test."""
    flags = bytes(map(belongs, map(chr, range(0x10000))))
    runs = re.finditer(b"\x01+", flags)
    return "".join(f"\\u{run.start():04x}-\\u{run.end() - 1:04x}" for run in runs)


# Vowel signs and accents, which `\w` leaves out. Those from U+20D0 and U+FE00 decorate symbols.
MARKS = character_class(
    lambda char: (
        unicodedata.category(char)[0] == "M"
        and not ("\u20d0" <= char <= "\u20ff" or "\ufe00" <= char <= "\ufe0f")
    )
)
# Thai, Lao, Burmese, Khmer, kana and Han: scripts written without spaces between words.
UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a"
    "\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff"
# One character of a word or number, in a script that has spaces.
LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}{_INVISIBLE}])"

_MARK_PILE = re.compile(f"([{MARKS}]{{30}})[{MARKS}]+")
_FOREIGN_SYMBOL = re.compile(rf"[^\x00-\x7f\w{MARKS}]")
_SYMBOL_READINGS = {"’": "'", **dict.fromkeys(_INVISIBLE, "")}
_UNSPACED_RUN = re.compile(f"[{UNSPACED}][{UNSPACED}]*")
_BLANK_SYMBOLS = {
    with_marks: bytes(b if b > 127 or chr(b).isalnum() or b in kept else 32 for b in range(256))
    for with_marks, kept in ((False, b".,'\n"), (True, b".,'\n;:"))
}
# Drops endings such as 's and 'll, and any . , ' but those inside 4.5, 1,200 and don't.
# Three patterns, since `re` finds one character many times faster than any of three.
_LOOSE_PUNCTUATION = {
    ".": re.compile(r"\.(?!(?<=\d\.)\d)"),
    ",": re.compile(r",(?!(?<=\d,)\d{3}(?!\d))"),
    "'": re.compile(r"'(?:(?<=\w')(?:s|re|ve|ll|d|m)\b|(?!(?<=n')t\b))"),
}
_WRITTEN_WORD = re.compile(
    rf"([{UNSPACED}]++)|{LETTER}++(?:(?:['’]|(?<=\d)[.,](?=\d)){LETTER}++)*+"
)
_UP_TO_LAST_BREAK = re.compile(r".*[\s。，、！？]", re.DOTALL)


def slices(text: str, deadline: Deadline) -> Iterator[tuple[int, int]]:
    """Offsets that cover the text, cut between words wherever there is a gap to cut at."""
    start = 0
    while start < len(text):
        deadline.check()
        end = min(start + SLICE_CHARS, len(text))
        if end < len(text) and (gap := _UP_TO_LAST_BREAK.match(text, end - SLICE_CHARS // 2, end)):
            end = gap.end()
        yield start, end
        start = end


def split_words(piece: str) -> list[str]:
    """The normalised, case-folded words and numbers of a text no longer than a slice."""
    return spaced(piece).split()


def spaced(piece: str, with_marks: bool = False) -> str:
    """With blanks for all but its words, its line breaks and, if wanted, the marks , ; and :."""
    if piece.isascii():
        piece = piece.lower()
    else:
        if not unicodedata.is_normalized("NFKC", piece):
            # Normalising sorts each run of marks in quadratic time.
            piece = unicodedata.normalize("NFKC", _MARK_PILE.sub(r"\1", piece))
        piece = _FOREIGN_SYMBOL.sub(_read_symbol, piece.casefold())
        if not piece.isascii():
            piece = _UNSPACED_RUN.sub(_spaced_pairs, piece)
    piece = piece.encode().translate(_BLANK_SYMBOLS[with_marks]).decode()
    for mark, loose in _LOOSE_PUNCTUATION.items():
        if mark in piece:
            piece = loose.sub(" , " if with_marks and mark == "," else " ", piece)
    return piece.replace(";", " ; ").replace(":", " : ") if with_marks else piece


def _read_symbol(symbol: re.Match[str]) -> str:
    return _SYMBOL_READINGS.get(symbol[0], " ")


def _spaced_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(str.__add__, run[0], run[0][1:])) or run[0]} "


def all_words(text: str, deadline: Deadline) -> list[str]:
    """`split_words` for a text of any length."""
    if len(text) <= SLICE_CHARS:
        deadline.check()
        return split_words(text)
    in_order: list[str] = []
    # A long text repeats its words, and one copy of each takes a tenth of the memory.
    one_copy: dict[str, str] = {}
    for start, end in slices(text, deadline):
        words = split_words(text[start:end])
        in_order += map(one_copy.setdefault, words, words)
    return in_order


@dataclass(frozen=True, slots=True)
class Words:
    """A text's words in order, and its keywords: the distinct ones, less stop words."""

    in_order: list[str]
    keywords: set[str]

    @classmethod
    def of(cls, text: str, deadline: Deadline = NO_DEADLINE) -> "Words":
        in_order = all_words(text, deadline)
        keywords = set(in_order[:SLICE_CHARS])
        for start in range(SLICE_CHARS, len(in_order), SLICE_CHARS):
            deadline.check()
            keywords.update(in_order[start : start + SLICE_CHARS])
        keywords -= STOP_WORDS
        return cls(in_order, keywords)


def locate_words(text: str, deadline: Deadline = NO_DEADLINE) -> Iterator[tuple[str, int, int]]:
    """Each word with its offsets in the original text. Several times slower than `Words`."""
    for slice_start, slice_end in slices(text, deadline):
        for match in _WRITTEN_WORD.finditer(text, slice_start, slice_end):
            written, (start, end) = match[0], match.span()
            if written.isascii() and written.isalnum():
                yield written.lower(), start, end
            elif match[1]:
                for offset, pair in enumerate(split_words(written), start):
                    yield pair, min(offset, end - 1), min(offset + 2, end)
            else:
                for word in split_words(written):
                    yield word, start, end


def share(part: int, whole: int) -> float:
    """A share of nothing is 0."""
    return part / whole if whole else 0.0
