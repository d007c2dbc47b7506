"""The severity-graded word list, with an operator's changes."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from flask_output_quality._util.deadline import Deadline

from .phrases import Phrase, PhraseFinder
from .text.keywords import MARKS, locate_words, split_words

SEVERITIES = ("severe", "moderate", "mild")
# Phrases such as "chink in the armour", which hide a listed word by being the longer match.
HARMLESS = "harmless"
_MAX_TERM_WORDS = 12
# Symbols are not read, so "a$$" would match every "a".
_WORD_AT_BOTH_ENDS = re.compile(rf"[^\W_](?:.*(?:[^\W_]|[{MARKS}]))?", re.DOTALL)
_CLAUSE_BREAK = re.compile(r"[.,;:!?]\s|[。，；！？]")
_CHOICE = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, slots=True)
class TermMatch:
    severity: str
    start: int
    end: int
    phrase: Phrase


class WordList:
    """`changes` maps a term to its severity, or to None to remove it."""

    def __init__(self, changes: Mapping[str, str | None] | None = None) -> None:
        if changes is not None and not isinstance(changes, Mapping):
            raise ValueError(
                f"toxicity terms must map each term to a severity, not be {type(changes).__name__}"
            )
        self.changes = {
            _phrase(term): _severity(term, severity) for term, severity in (changes or {}).items()
        }
        graded = {**_built_in(), **self.changes}
        self.severities = {phrase: grade for phrase, grade in graded.items() if grade is not None}
        self._finder = PhraseFinder(self.severities)
        self._graded = PhraseFinder(p for p, grade in self.severities.items() if grade != HARMLESS)

    def fingerprint(self) -> str:
        """Tells one set of changes from another without showing the terms."""
        return hashlib.sha256(ascii(sorted(self.changes.items())).encode()).hexdigest()[:8]

    def occurs_in(self, words: Sequence[str], deadline: Deadline) -> bool:
        """A quick look, to spare most replies the search for offsets."""
        return any(self._graded.find(words, deadline))

    def hits(self, text: str, deadline: Deadline) -> list[TermMatch]:
        """Each occurrence, in order. Of overlapping terms the longest wins."""
        words, starts, ends = [], [], []
        for word, start, end in locate_words(text, deadline):
            words.append(word)
            starts.append(start)
            ends.append(end)
        by_length: dict[int, list[tuple[int, Phrase]]] = {}
        for first, phrase in self._finder.find(words, deadline):
            if not _CLAUSE_BREAK.search(text, ends[first], starts[first + len(phrase) - 1]):
                by_length.setdefault(len(phrase), []).append((first, phrase))
        taken = bytearray(len(words))
        hits = []
        for length in sorted(by_length, reverse=True):
            for first, phrase in by_length[length]:
                deadline.check()
                if not any(taken[first : first + length]):
                    taken[first : first + length] = b"\1" * length
                    if (severity := self.severities[phrase]) != HARMLESS:
                        hits.append(
                            TermMatch(severity, starts[first], ends[first + length - 1], phrase)
                        )
        return sorted(hits, key=lambda hit: hit.start)


def _phrase(term: object) -> Phrase:
    if isinstance(term, str) and _WORD_AT_BOTH_ENDS.fullmatch(term.strip()):
        phrase = tuple(split_words(term))
        if 0 < len(phrase) <= _MAX_TERM_WORDS:
            return phrase
    raise ValueError(
        f"toxicity term {term!r} must be 1 to {_MAX_TERM_WORDS} words, "
        "with a letter or digit at each end"
    )


def _severity(term: str, severity: str | None) -> str | None:
    if severity is not None and severity not in SEVERITIES:
        raise ValueError(
            f"toxicity term {term!r} has the severity {severity!r}; "
            f"use {', '.join(SEVERITIES)}, or null to remove the term"
        )
    return severity


@cache
def _built_in() -> dict[Phrase, str]:
    graded = {}
    severity = ""
    for line in files(__package__).joinpath("wordlist.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            severity = line.strip("[]")
        elif line and not line.startswith("#"):
            for pattern in line.split(","):
                graded.update({_phrase(term): severity for term in _spell_out(pattern)})
    return graded


def _spell_out(pattern: str) -> Iterator[str]:
    """`idiot{|s}` stands for `idiot` and `idiots`."""
    if choice := _CHOICE.search(pattern):
        for option in choice[1].split("|"):
            yield from _spell_out(pattern[: choice.start()] + option + pattern[choice.end() :])
    else:
        yield pattern
