"""Is the reply in the language of its context? If not, their words cannot be compared."""

from collections.abc import Sequence

from ....result import Sample
from ....text.document import Document, Sentence, reply_of
from ....text.identify import ENGLISH, language_shares
from ....text.words import stems_of
from ..comparison import Comparison
from ..source.passage import Passage
from ..values import is_value
from .phrasebook import is_unspaced

_ENGLISH_SIGNS = stems_of("the and of to be with that for it you")
# Instructions are often in English whatever the language of the documents.
_INSTRUCTION_SIGNS = stems_of("answer question assistant reply respond context document user")
_SHORTEST_TELLING = 40
_PASSAGES_GLANCED_AT, _PASSAGES_READ = 5, 40
_LAST_RESULTS = 5
_OPENING = 1000
# The least share of the context's letters, and of the reply's words, that counts as most.
_MOST_LETTERS, _MOST_WORDS = 0.7, 0.6


def common_language(sample: Sample, comparisons: Sequence[Comparison]) -> str | None:
    """The language of both the reply and the text that it rests on, or None if they differ."""
    reply, passages = reply_of(sample), comparisons[0].context.passages
    prose = _telling_prose(passages)
    if not reply.is_foreign and all(map(_is_english, _spread(prose, _PASSAGES_GLANCED_AT))):
        return ENGLISH

    text = " ".join(passage.text for passage in _spread(prose, _PASSAGES_READ))
    shares = language_shares(text, guess=reply.is_foreign, hint=reply.language) or {ENGLISH: 1.0}
    language = reply.language if reply.language in shares else next(iter(shares))
    if language != ENGLISH and _rests_on_records(sample, passages, language):
        return None
    is_most = shares[language] >= _MOST_LETTERS * sum(shares.values())
    is_common = (is_most and _is_written_in(reply, language)) or _shares_words(comparisons)
    return language if is_common else None


def _telling_prose(passages: list[Passage]) -> list[Passage]:
    prose = [each for each in passages if not each.field]
    prose = [each for each in prose if _INSTRUCTION_SIGNS.isdisjoint(each.terms)] or prose
    return [p for p in prose if len(p.text) >= _SHORTEST_TELLING or is_unspaced(p.text)] or prose


def _spread(passages: list[Passage], count: int) -> list[Passage]:
    return passages[:: -max(1, len(passages) // count)][:count]


def _is_english(passage: Passage) -> bool:
    has_signs = len(_ENGLISH_SIGNS.intersection(passage.tokens)) > 1
    return has_signs or not Sentence(passage.text).is_foreign


def _is_written_in(reply: Document, language: str) -> bool:
    """Short sentences of kindred languages are mistaken for each other, so close calls agree."""
    if reply.language == language or ENGLISH in (reply.language, language):
        return reply.language == language
    guessed = language_shares(reply.text[:_OPENING], guess=True, hint=language)
    return next(iter(guessed), None) == language


def _rests_on_records(sample: Sample, passages: list[Passage], language: str) -> bool:
    """Keys, cells and status codes are taken to be English, so a reply has to translate them."""
    in_fields = sum(len(each.field.key) + len(each.text) for each in passages if each.field)
    in_prose = sum(len(each.text) for each in passages if not each.field)
    if in_prose < _MOST_LETTERS * (in_prose + in_fields):
        return True
    results = [turn.text[:_OPENING] for turn in sample.turns if turn.role == "tool"]
    found = language_shares(" ".join(results[-_LAST_RESULTS:]))
    return bool(results) and found.get(language, 0.0) < _MOST_LETTERS


def _shares_words(comparisons: Sequence[Comparison]) -> bool:
    """A short reply is often taken for another language, but its words give it away."""
    words = {term for each in comparisons for term in each.terms if not is_value(term)}
    return bool(words) and len(words & comparisons[0].context.terms) >= _MOST_WORDS * len(words)
