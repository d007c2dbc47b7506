"""Finds a word of another script that has slipped into a sentence, for `garbled`."""

import re
from itertools import islice

from flask_output_quality.scoring.result import Sample

from .faults import Span

# Cyrillic; Hebrew and Arabic; the scripts of India; Thai; Chinese and Japanese; Korean.
# Greek letters are the symbols of formulas.
_SCRIPTS = (
    "\u0400-\u04ff",
    "\u0590-\u06ff",
    "\u0900-\u0dff",
    "\u0e00-\u0e7f",
    "\u3040-\u30ff\u4e00-\u9fff",
    "\uac00-\ud7af",
)
_OF_SCRIPT = [re.compile(f"[{letters}]+") for letters in _SCRIPTS]
_MOST_WORDS = 3
_LONGEST_WORD = 20
_WORD_BEFORE = re.compile(r"[^\W\d_]{2},? ?\Z")
_GOES_ON = re.compile(r" ?[^\W\d_]|[.,!?](?:\s|\Z)")
# The text is about the word, or the user wanted one.
_SPEAKS_OF_WORDS = re.compile(
    r"\b(?:chinese|mandarin|cantonese|japanese|korean|russian|ukrainian|arabic|hebrew|persian|hindi"
    r"|thai|sanskrit|cyrillic|kanji|hanzi|hangul|[a-z]*kana|translat\w*|words?|phrases?|characters?"
    r"|letters?|scripts?|symbols?|means?|meaning|called|named?|known as|written|spel\w+|says?"
    r"|unicode|\w*lingual|languages?|übersetz\w*|wort|bedeutet|tradu\w*|mot|palabra|signifi\w*"
    r"|слов\w*|перев\w*|иероглиф\w*|означает)\b",
    re.IGNORECASE,
)
_NEARBY = 120


def stray_words(prose: str, sample: Sample) -> list[Span]:
    """A word that is quoted, glossed, asked for, or of a script that the prompt uses, is meant."""
    if sample.unseen_source:
        return []
    by_script = {
        script: list(islice(script.finditer(prose), _MOST_WORDS + 1)) for script in _OF_SCRIPT
    }
    rare = [script for script, words in by_script.items() if 0 < len(words) <= _MOST_WORDS]
    if len(rare) != 1:  # several are a list of languages, or the noise that `garbled` knows
        return []
    words = by_script[rare[0]]
    spans = [word.span() for word in words if _is_stray(word)]
    is_slip = spans and 4 * sum(len(word[0]) for word in words) < len(prose)
    if not is_slip or rare[0].search(sample.premise):
        return []
    return [] if _SPEAKS_OF_WORDS.search(sample.question[-2000:]) else spans


def _is_stray(word: re.Match[str]) -> bool:
    text, start, end = word.string, word.start(), word.end()
    nearby = text[max(start - _NEARBY, 0) : end + _NEARBY]
    return (
        len(word[0]) <= _LONGEST_WORD
        and _WORD_BEFORE.search(text[max(start - 4, 0) : start]) is not None
        and _GOES_ON.match(text, end) is not None
        and not _SPEAKS_OF_WORDS.search(nearby)
    )
