"""A text that is parsed once, when first asked, for all the scorers of a reply."""

from itertools import chain, compress
from operator import not_

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline
from flask_output_quality.scoring.result import Sample

from .identify import ENGLISH, is_plain_english, language_of
from .keywords import STOP_WORDS
from .sentences import split_sentences
from .vectors import UNKNOWN, word_vectors
from .words import tokens_of, words_of

# A long text's language is that of its opening.
_ENOUGH_CHARACTERS = 500


class Sentence:
    """`text` is what stands between the two offsets in the document."""

    __slots__ = ("_rows", "_tokens", "end", "start", "text", "words")

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start
        self.end = start + len(text)
        self.words = words_of(text)
        self._tokens: list[str] | None = None
        self._rows: list[int] | None = None

    @property
    def tokens(self) -> list[str]:
        if self._tokens is None:
            self._tokens = tokens_of(self.text)
        return self._tokens

    @property
    def rows(self) -> list[int]:
        """Each word's row in the table of vectors."""
        if self._rows is None:
            self._rows = word_vectors().look_up(self.words)
        return self._rows

    @property
    def language(self) -> str:
        return _language(self.text, self.words, self.rows)

    @property
    def is_foreign(self) -> bool:
        return self.language != ENGLISH


class Document:
    """Its lists are shared, so copy one before changing it."""

    __slots__ = ("_deadline", "_language", "_rows", "_sentences", "_words", "text")

    def __init__(self, text: str, deadline: Deadline = NO_DEADLINE) -> None:
        self.text = text
        self._deadline = deadline
        self._sentences: list[Sentence] | None = None
        self._words: list[str] | None = None
        self._rows: list[int] | None = None
        self._language: str | None = None

    @property
    def sentences(self) -> list[Sentence]:
        """All that are not blank, so some may have no words."""
        if self._sentences is None:
            sentences = []
            for start, end in split_sentences(self.text, 0, len(self.text)):
                self._deadline.check()
                sentences.append(Sentence(self.text[start:end], start))
            self._sentences = sentences
        return self._sentences

    @property
    def words(self) -> list[str]:
        if self._words is None:
            self._words = list(chain.from_iterable(each.words for each in self.sentences))
        return self._words

    @property
    def rows(self) -> list[int]:
        if self._rows is None:
            rows: list[int] = []
            for sentence in self.sentences:
                self._deadline.check()
                rows += sentence.rows
            self._rows = rows
        return self._rows

    @property
    def language(self) -> str:
        """An ISO 639-1 code. Text that shows no other language, such as a name, is English."""
        if self._language is None:
            opening = self.text[:_ENOUGH_CHARACTERS]
            self._language = ENGLISH if is_plain_english(opening) else Sentence(opening).language
        return self._language

    @property
    def is_foreign(self) -> bool:
        return self.language != ENGLISH


def reply_of(sample: Sample) -> Document:
    return _shared(sample, "reply", sample.response)


def question_of(sample: Sample) -> Document:
    return _shared(sample, "question", sample.question)


def _shared(sample: Sample, name: str, text: str) -> Document:
    if name not in sample.parsed:
        sample.parsed[name] = Document(text, sample.deadline)
    document: Document = sample.parsed[name]
    return document


def _language(text: str, words: list[str], rows: list[int]) -> str:
    """The library is asked only about text with many words that the English table lacks."""
    if UNKNOWN not in rows:
        return ENGLISH
    unknown = [w for w in compress(words, map(not_, rows)) if w.isalpha() or not w.isascii()]
    stop_words = sum(map(STOP_WORDS.__contains__, words))
    if len(unknown) < 0.25 * len(words) or len(unknown) <= stop_words:
        return ENGLISH
    has_foreign_letters = not all(map(str.isascii, unknown))
    if len(unknown) == 1 and not has_foreign_letters:
        return ENGLISH
    # A guess would take a few names or typing errors for another language.
    is_clearly_foreign = has_foreign_letters or len(unknown) > max(2, 2 * stop_words)
    return language_of(text, guess=is_clearly_foreign) or ENGLISH
