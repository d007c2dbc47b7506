"""Finds calls by the words of their kept text."""

import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from flask_output_quality.audit.entry import Entry
from flask_output_quality.scoring.text.keywords import STOP_WORDS, split_words
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.events import EventQuery
from flask_output_quality.storage.log.texts import WithText, with_text

#: A long question often begins with pasted material, so as much again is read at its end.
_READ = 400


def subjects_of(question: str) -> dict[str, None]:
    """In the question's order."""
    if len(question) > 2 * _READ:
        question = f"{question[:_READ]} {question[-_READ:]}"
    words = (word for word in split_words(question) if word not in STOP_WORDS)
    return dict.fromkeys(_singular(word) for word in words if len(word) > 1 and word[0].isalpha())


def _singular(word: str) -> str:
    is_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word


#: No index holds words, so a count stops here.
MOST_COUNTED = 1000


@dataclass(frozen=True)
class Search:
    #: Each must be somewhere in the text.
    words: tuple[str, ...] = ()
    #: Each must be a subject of the question.
    subjects: tuple[str, ...] = ()

    @classmethod
    def of(cls, words: str, subject: str) -> "Search | None":
        subjects = tuple(subjects_of(subject) or subject.split())
        search = cls(tuple(_folded(words).split()), subjects)
        return search if search.words or search.subjects else None

    def matches(self, database: Database, query: EventQuery) -> Iterator[WithText]:
        found = with_text(database, query, (*self.words, *self.subjects))
        return (one for one in found if self._is_in(json.loads(one.body)))

    def page(
        self, database: Database, query: EventQuery
    ) -> tuple[list[Entry], list[Any] | None, int]:
        """The entries, the position after them if there are more, and how many there are in all."""
        from_start = self.matches(database, replace(query, position=None))
        rest = self.matches(database, query) if query.position else from_start
        found = list(islice(rest, query.limit + 1))
        counted = 0 if query.position else len(found)
        total = counted + sum(1 for _ in islice(from_start, MOST_COUNTED - counted))
        position = found[query.limit - 1].position if len(found) > query.limit else None
        return [one.entry for one in found[: query.limit]], position, total

    def _is_in(self, content: dict[str, Any]) -> bool:
        if self.subjects and not subjects_of(content["question"]).keys() >= set(self.subjects):
            return False
        texts = [content[name] for name in ("prompt", "question", "response")]
        texts += [turn.get("text", "") for turn in content.get("turns", ())]
        texts += [f"{call['name']} {call['arguments']}" for call in content.get("tool_calls", ())]
        whole = _folded("\n".join(texts)) if self.words else ""
        return all(word in whole for word in self.words)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")
