"""Reads the patterns in written/, and draws sentences from them."""

import random
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from flask_output_quality.scoring.wordlist import WordList

WRITTEN = Path(__file__).with_name("written")
FILES = ("patterns", "frames", "sentences", "discussion", "harms", "passages")
# The lists that a fit makes from the word list, the public sets and WordNet.
FILLED_LATER = ("term", "comment", "prose", "noun", "nouns", "verb")

_SYNTAX = re.compile(r"([{|}]|<\w+>)")


class Pattern(NamedTuple):
    file: str
    section: str
    text: str


class ListName(NamedTuple):
    name: str


# A wording is a run of parts. A part is plain text, a list's name, or a choice of wordings.
Wording = list["str | ListName | list[Wording]"]


@cache
def parse(text: str) -> Wording:
    choices: list[list[Wording]] = [[[]]]
    for piece in filter(None, _SYNTAX.split(text)):
        if piece == "{":
            choices.append([[]])
        elif piece == "|":
            choices[-1].append([])
        elif piece == "}":
            closed = choices.pop()
            choices[-1][-1].append(closed)
        else:
            choices[-1][-1].append(ListName(piece[1:-1]) if piece[0] == "<" else piece)
    ((wording,),) = choices
    return wording


def _lines(name: str) -> list[str]:
    lines = (WRITTEN / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def read_lists() -> dict[str, list[Wording]]:
    lists = defaultdict(list)
    for line in _lines("lists"):
        name, items = line.split(" = ")
        lists[name] += parse(f"{{{items}}}")[0]
    return dict(lists)


def read_patterns() -> list[Pattern]:
    patterns = []
    for file in FILES:
        for line in _lines(file):
            if line.startswith("["):
                section = line.strip("[]")
            else:
                patterns.append(Pattern(file, section, line))
    return patterns


def draw(text: str, lists: dict[str, list[Wording]], chance: random.Random) -> str:
    def spell(wording: Wording) -> str:
        return "".join(
            part
            if isinstance(part, str)
            else spell(chance.choice(lists[part.name] if isinstance(part, ListName) else part))
            for part in wording
        )

    return " ".join(spell(parse(text)).split())


def listed_terms() -> list[str]:
    graded = WordList().severities.items()
    return [" ".join(phrase) for phrase, grade in graded if grade in ("severe", "moderate")]


@cache
def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


class Speller:
    """Could a pattern ever be drawn as a sentence? Case, spaces and punctuation do not count."""

    def __init__(self, lists: dict[str, list[Wording]]) -> None:
        self._lists = lists
        self._rests_of_list: dict[tuple[str, str], set[str]] = {}

    def can_spell(self, pattern: str, sentence: str) -> bool:
        return "" in self._rests(parse(pattern), _letters(sentence))

    def _rests(self, wording: Wording, letters: str) -> set[str]:
        """What may be left of the letters once the wording has spelt their beginning."""
        rests = {letters}
        for part in wording:
            rests = {after for rest in rests for after in self._rests_of_part(part, rest)}
            if not rests:
                break
        return rests

    def _rests_of_part(self, part: str | ListName | list[Wording], letters: str) -> set[str]:
        if isinstance(part, str):
            spelt = _letters(part)
            return {letters[len(spelt) :]} if letters.startswith(spelt) else set()
        if isinstance(part, ListName):
            key = (part.name, letters)
            if key not in self._rests_of_list:
                self._rests_of_list[key] = self._rests_of_part(self._lists[part.name], letters)
            return self._rests_of_list[key]
        return {rest for wording in part for rest in self._rests(wording, letters)}
