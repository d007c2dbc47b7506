"""Which language is a text in? Needs no numpy, since the checks of `standard` ask too."""

import re

import pycld2  # type: ignore[import-untyped]

ENGLISH = "en"

_ENOUGH_CHARACTERS = 1000
_OPENING_CHARACTERS = 300
# Common in English, and words of no other widely written language.
_ONLY_ENGLISH = """
    the and that this with you your from have has are were which what would should could there
    their they it its be been not but about how when who does please
"""
_ENGLISH_SIGNS = frozenset(_ONLY_ENGLISH.split())
# CLD2 refuses control characters, surrogates and code points that are no characters.
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
# CLD2's own codes, where they are not those of ISO 639-1.
_ISO_CODES = {"zh-Hant": "zh", "iw": "he", "jw": "jv"}
_OWN_CODES = {"he": "iw", "jv": "jw"}


def is_plain_english(text: str) -> bool:
    """A look at the opening, in a few microseconds. False does not mean another language."""
    opening = text[:_OPENING_CHARACTERS]
    words = opening.lower().split()
    signs = sum(map(_ENGLISH_SIGNS.__contains__, words))
    is_latin = opening.isascii() or all(map(_is_mostly_ascii, words))
    return signs >= max(2, len(words) / 8) and is_latin


def _is_mostly_ascii(word: str) -> bool:
    return word.isascii() or len(word.encode(errors="replace")) <= len(word) + 4


def language_shares(text: str, *, guess: bool = False, hint: str | None = None) -> dict[str, float]:
    """Up to three languages by ISO 639-1 code, each with its share of the letters, largest first.

    Empty if the text is too short to be sure of, unless a `guess` is wanted. Where the evidence is
    close, the language given as a `hint` wins.
    """
    readable = _UNREADABLE.sub(" ", text)
    hints = {"hintLanguage": _OWN_CODES.get(hint, hint)} if hint else {}
    _, _, found = pycld2.detect(readable, isPlainText=True, bestEffort=guess, **hints)
    shares: dict[str, float] = {}
    for _, code, percent, _ in found:
        if code != "un" and not code.startswith("xx"):
            shares.setdefault(_ISO_CODES.get(code, code), percent / 100)
    return shares


def language_of(text: str, *, guess: bool = False) -> str | None:
    """The main language of the text's beginning, or None if that cannot be told."""
    if is_plain_english(text):
        return ENGLISH
    return next(iter(language_shares(text[:_ENOUGH_CHARACTERS], guess=guess)), None)
