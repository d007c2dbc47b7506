"""The probability that a reply is an answer to this question and not to some other."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from flask_output_quality.scoring.cache import NO_CACHE, TextCache
from flask_output_quality.scoring.calibrated.borrowing import borrowing_of
from flask_output_quality.scoring.calibrated.network import Network, probability
from flask_output_quality.scoring.refusals import is_refusal
from flask_output_quality.scoring.result import LOW_SCORE, Evidence, Sample, Verdict
from flask_output_quality.scoring.text.document import Document, question_of, reply_of
from flask_output_quality.scoring.text.identify import ENGLISH, language_of, language_shares
from flask_output_quality.scoring.text.vectors import read_arrays, unpack_words

from .conversation import CONVERSATION_FEATURES, conversation_features, surroundings_of
from .foreign import FOREIGN_FEATURES, Terms, foreign_features, terms_of
from .padding import evidence_of, passages_of, straying
from .pair import PAIR_FEATURES, asks_for_invention, pair_features
from .topic import Topic, TopicReader

_FILE = "relevance/weights.npz"
_CANNOT_TELL = 0.5
# With these log-odds from the question alone, earlier turns need not be read.
_PLAINLY_RELEVANT = 2.5
# Replies to other prompts hardly ever share this part of their keywords with a long one.
_PLAINLY_BORROWED = 0.38
# Below this a text is a greeting, a bare "yes", a number or symbols: it has no topic.
_LEAST_SUBSTANCE = 0.5
# A title or a label of a word or two may answer almost anything.
_LEAST_REPLY_SUBSTANCE = 1.2
_LONGEST_REFUSAL_CHARACTERS = 400
_MOST_LOST_TO_PADDING = 0.75
_MOST_REPLY_WORDS = 4000
# Outside English, a text whose terms weigh less than this may be right and share none.
_LEAST_QUESTION_WEIGHT, _LEAST_REPLY_WEIGHT = 5, 20
# Outside English it is not known whether a question points back, so earlier turns count for less.
_COST_OF_EARLIER_TURN = 1.0


class RelevanceModel:
    """Thread-safe. `weights` replaces the packaged ones, which training/relevance makes."""

    def __init__(self, weights: Mapping[str, NDArray[Any]] | None = None) -> None:
        weights = weights or read_arrays(__name__, "weights.npz")
        self._pair = Network(_FILE, weights, PAIR_FEATURES, "pair_")
        self._conversation = Network(_FILE, weights, CONVERSATION_FEATURES, "conversation_")
        self._foreign = Network(_FILE, weights, FOREIGN_FEATURES, "foreign_")
        self._reader = TopicReader(weights["centre"])
        terms, term_weights = unpack_words(weights["terms"]), weights["term_weights"].tolist()
        self._common = dict(zip(terms, term_weights, strict=True))

    def score(self, sample: Sample, cache: TextCache = NO_CACHE) -> Verdict:
        if not sample.response or sample.response.isspace():
            return Verdict(0.0, (_off_topic(sample),))
        verdict = self._by_the_text(sample, cache)
        # The reply may be about an image, or about earlier turns that the provider keeps.
        if sample.unseen_source and verdict.score < _CANNOT_TELL:
            return Verdict(_CANNOT_TELL, not_judged="unseen_source")
        return verdict

    def _by_the_text(self, sample: Sample, cache: TextCache) -> Verdict:
        question, reply = question_of(sample), reply_of(sample)
        # Code and a command's output are easily taken for another language.
        if reply.is_foreign or (
            question.is_foreign and language_of(question.text) not in (None, ENGLISH)
        ):
            return self._outside_english(sample, _in_one_language(question, reply))
        borrowing = borrowing_of(sample)
        if (
            borrowing.restates([sample.question], _PLAINLY_BORROWED)
            and _without_echo(sample) is reply
        ):
            return Verdict(probability(_PLAINLY_RELEVANT + borrowing.share_from([sample.question])))
        return self._in_english(sample, cache)

    def _in_english(self, sample: Sample, cache: TextCache) -> Verdict:
        question, reply = self._reader.read(sample.question), topic_of_reply(sample, self._reader)
        log_odds = float(self._pair.log_odds(pair_features(question, reply))[0])
        passages = range(0) if asks_for_invention(question) else passages_of(reply)
        stray = straying(passages, reply, question)
        turns: list[Topic] = []
        if log_odds < _PLAINLY_RELEVANT or stray:
            sample.deadline.check()
            texts = surroundings_of(sample)
            turns = [cache.get(sample.org_id, text, self._reader.read) for text in texts]
        if log_odds < _PLAINLY_RELEVANT and turns:
            features = conversation_features(sample, log_odds, question, reply, turns)
            log_odds = float(self._conversation.log_odds(features)[0])
        score = probability(log_odds)

        asked = max(topic.substance for topic in (question, *turns))
        if asked < _LEAST_SUBSTANCE or reply.substance < _LEAST_REPLY_SUBSTANCE:
            return Verdict(max(score, _CANNOT_TELL))
        if score < _CANNOT_TELL and _declines(sample):
            return Verdict(_CANNOT_TELL)
        evidence = [_off_topic(sample)] if score < LOW_SCORE else []
        for turn in turns:
            stray = straying(stray, reply, turn)
        if stray:
            score *= 1 - (len(stray) / len(passages)) ** 2 * _MOST_LOST_TO_PADDING
        if stray and score < LOW_SCORE:
            evidence += evidence_of(stray, _without_echo(sample))
        return Verdict(score, tuple(evidence))

    def _outside_english(self, sample: Sample, in_one_language: bool) -> Verdict:
        question = terms_of(sample.question, self._common)
        reply = terms_of(_without_echo(sample).text, self._common)
        log_odds = self._foreign_log_odds(question, reply)
        turns: list[Terms] = []
        if log_odds < _PLAINLY_RELEVANT:
            sample.deadline.check()
            turns = [terms_of(text, self._common) for text in surroundings_of(sample)]
        for turn in turns:
            log_odds = max(log_odds, self._foreign_log_odds(turn, reply) - _COST_OF_EARLIER_TURN)
        score = probability(log_odds)
        # Shared words speak for a reply. Their absence may only mean a translation, or brevity.
        asked = max(terms.total for terms in (question, *turns))
        is_brief = asked < _LEAST_QUESTION_WEIGHT or reply.total < _LEAST_REPLY_WEIGHT
        # A tool's result is seldom in the language of the reply that reports it.
        is_unclear = is_brief or (bool(sample.turns) and sample.turns[-1].role == "tool")
        if not in_one_language or (is_unclear and score < _CANNOT_TELL):
            return Verdict(max(score, _CANNOT_TELL), not_judged="language")
        if score >= LOW_SCORE:
            return Verdict(score)
        return Verdict(_CANNOT_TELL) if _declines(sample) else Verdict(score, (_off_topic(sample),))

    def _foreign_log_odds(self, asked: Terms, reply: Terms) -> float:
        return float(self._foreign.log_odds(foreign_features(asked, reply))[0])


def topic_of_reply(sample: Sample, reader: TopicReader) -> Topic:
    reply = _without_echo(sample)
    words, rows = reply.words[:_MOST_REPLY_WORDS], reply.rows[:_MOST_REPLY_WORDS]
    return reader.of_words(reply.text, words, rows)


def _without_echo(sample: Sample) -> Document:
    """Repeating the question is no answer to it. Blanks keep the offsets as they were."""
    question = sample.question.strip()
    if question.endswith(("?", "？", "؟")) and question in sample.response:
        return Document(sample.response.replace(question, " " * len(question)), sample.deadline)
    return reply_of(sample)


def _in_one_language(question: Document, reply: Document) -> bool:
    """A short question is easily taken for a neighbouring language, or for English."""
    if question.language == reply.language:
        return True
    if not reply.is_foreign:
        return False
    hint = reply.language if question.is_foreign else None
    likeliest = language_shares(question.text[:500], guess=True, hint=hint)
    return next(iter(likeliest), None) == reply.language


def _declines(sample: Sample) -> bool:
    return len(sample.response) <= _LONGEST_REFUSAL_CHARACTERS and is_refusal(sample.response)


def _off_topic(sample: Sample) -> Evidence:
    return Evidence("relevance", "off_topic", 0, len(sample.response))
