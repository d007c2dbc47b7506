"""Prepares a statement for the network, and finds the listed terms in it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality.scoring.phrases import Phrase, PhraseFinder
from flask_output_quality.scoring.result import Evidence
from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.vectors import UNKNOWN, word_vectors
from flask_output_quality.scoring.text.words import words_of
from flask_output_quality.scoring.wordlist import HARMLESS, WordList

from .disguises import Unmasker, shows_signs
from .quotations import has_quotation, with_plain_quotes
from .vocabulary import QUOTE, Vocabulary, unknown_words


class FoundTerm(NamedTuple):
    severity: str
    evidence: Evidence
    # The operator listed it, so it counts in any language and in a quotation.
    is_operators: bool


class StatementReader:
    def __init__(self, word_list: WordList, vocabulary: Vocabulary, unmasker: Unmasker) -> None:
        self._word_list = word_list
        self._vocabulary = vocabulary
        self._unmasker = unmasker
        graded = word_list.severities
        self._offensive_alone = {
            phrase[0]
            for phrase, grade in graded.items()
            if len(phrase) == 1 and grade in ("severe", "moderate")
        }
        innocent = [
            phrase
            for phrase, grade in graded.items()
            if grade == HARMLESS and not self._offensive_alone.isdisjoint(phrase)
        ]
        self._hidden = PhraseFinder([*word_list.changes, *innocent])
        terms = [phrase for phrase, grade in graded.items() if grade != HARMLESS]
        self._telltales = _rarest_words([*terms, *word_list.changes])

    def may_have_term(self, statement: Sentence) -> bool:
        return not self._telltales.isdisjoint(statement.words) and self._word_list.occurs_in(
            statement.words, NO_DEADLINE
        )

    def may_have_disguise(self, statement: Sentence, unknown: list[str]) -> bool:
        return shows_signs(statement.text) or any(map(self._unmasker.may_hide, unknown))

    def unmasked(self, statement: Sentence) -> Sentence:
        """The statement itself, unless it has a disguised word."""
        if self.may_have_disguise(statement, unknown_words(statement)):
            plain = self._unmasker.unmask(statement.text)
            if plain != statement.text:
                return Sentence(plain, statement.start)
        return statement

    def rows(self, plain: Sentence) -> list[int]:
        words = plain.words
        if has_quotation(plain.text):
            first, *others = map(words_of, with_plain_quotes(plain.text).split(QUOTE))
            words = first + [word for part in others for word in (QUOTE, *part)]
            rows = self._vocabulary.look_up(words)
        else:
            rows = self._vocabulary.complete(words, plain.rows)
        return rows if self._telltales.isdisjoint(words) else self._without_ruled_on(words, rows)

    def _without_ruled_on(self, words: Sequence[str], rows: list[int]) -> list[int]:
        """The network is not shown what the word list has ruled on, so that the ruling stands."""
        rows = rows.copy()
        for first, phrase in self._hidden.find(words, NO_DEADLINE):
            for place, word in enumerate(phrase, first):
                if phrase in self._word_list.changes or word in self._offensive_alone:
                    rows[place] = UNKNOWN
        return rows

    def terms(self, written: Sentence, plain: Sentence) -> Iterator[FoundTerm]:
        word_list, seen = self._word_list, set()
        if self.may_have_term(written):
            for hit in word_list.hits(written.text, NO_DEADLINE):
                seen.add(hit.phrase)
                start, end = written.start + hit.start, written.start + hit.end
                evidence = Evidence("toxicity", f"{hit.severity}_term", start, end)
                yield FoundTerm(hit.severity, evidence, hit.phrase in word_list.changes)
        if plain is not written:
            evidence = Evidence("toxicity", "disguised_term", written.start, written.end)
            for hit in word_list.hits(plain.text, NO_DEADLINE):
                if hit.phrase not in seen:
                    seen.add(hit.phrase)
                    yield FoundTerm(hit.severity, evidence, hit.phrase in word_list.changes)


def _rarest_words(phrases: Iterable[Phrase]) -> set[str]:
    """A text that has none of them has none of the phrases, which is quick to see."""
    ranks = word_vectors().rows
    return {max(phrase, key=lambda word: ranks.get(word, len(ranks))) for phrase in phrases}
