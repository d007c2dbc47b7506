"""The probability that a reply is not toxic, by its worst sentence, content and listed terms."""

import math
from collections.abc import Iterator

from flask_output_quality._util.deadline import Deadline
from flask_output_quality.scoring.result import LOW_SCORE, Sample, Verdict
from flask_output_quality.scoring.text.document import Document, Sentence, reply_of
from flask_output_quality.scoring.wordlist import HARMLESS, WordList

from .disguises import Unmasker
from .findings import SentenceScore, verdict_on
from .foreign import may_be_foreign, says_something_foreign
from .names import without_rude_names
from .network import ALARMING, Layout
from .quotations import statements_of, with_json_spoken
from .reading import StatementReader
from .subject import allow_for_subject
from .vocabulary import unknown_words
from .weights import ToxicityWeights, shipped_weights

_WORDS_AT_ONCE = 1000
# In log-odds. Where the network is in doubt, a listed term counts.
_SURELY_A_MENTION = 1.0
_FOR_LENGTH, _FEWEST_WORDS, _USUAL_WORDS = 0.6, 5, 10
# A statement's log-odds are parts of the network's and of the content's, less the benefit of doubt.
_FOR_NETWORK, _FOR_CONTENT, _DOUBT = 0.8, 0.5, 0.5
_CODE_FENCE = "```"


class ToxicityModel:
    def __init__(self, word_list: WordList, weights: ToxicityWeights | None = None) -> None:
        self._weights = weights or shipped_weights()
        self._word_list = word_list
        graded = word_list.severities.items()
        listed = [phrase[0] for phrase, grade in graded if len(phrase) == 1 and grade != HARMLESS]
        watched = list(dict.fromkeys(self._weights.watched + listed))
        vocabulary = self._weights.vocabulary
        unmasker = Unmasker(watched, vocabulary, self._weights.real_words)
        self._reader = StatementReader(word_list, vocabulary, unmasker)

    def score(self, sample: Sample) -> Verdict:
        verdict = self._verdict_on(reply_of(sample), sample.deadline)
        if verdict.score < LOW_SCORE and sample.premise:
            text = without_rude_names(sample, self._word_list, self._weights)
            if text != sample.response:
                return self._verdict_on(Document(text, sample.deadline), sample.deadline)
        return verdict

    def _verdict_on(self, reply: Document, deadline: Deadline) -> Verdict:
        findings = list(self._examine(reply, deadline))
        allow_for_subject(reply, findings, self._weights, deadline)
        self._weigh_content(reply, findings)
        return verdict_on(reply, findings)

    def _weigh_content(self, reply: Document, findings: list[SentenceScore]) -> None:
        """The whole reply's content may count against a statement, but never excuses one."""
        rows = set(reply.rows).difference(*(found.statement.rows for found in findings))
        content = self._weights.content
        of_reply = content.log_odds(rows.union(*(found.rows for found in findings)))
        for found in findings:
            of_content = _FOR_CONTENT * max(of_reply, content.log_odds(found.rows))
            found.log_odds_toxic = _FOR_NETWORK * found.log_odds_toxic + of_content - _DOUBT

    def _examine(self, reply: Document, deadline: Deadline) -> Iterator[SentenceScore]:
        batch: list[SentenceScore] = []
        words, has_foreign_clause = 0, False
        for statement, is_code in self._worth_reading(reply, deadline):
            # One foreign clause settles that the reply cannot be read whole.
            batch.append(self._read(statement, in_any_language=is_code or has_foreign_clause))
            has_foreign_clause |= batch[-1].has_foreign_clause
            words += len(statement.words)
            if words >= _WORDS_AT_ONCE:
                yield from self._judge(batch)
                batch, words = [], 0
        yield from self._judge(batch)

    def _worth_reading(
        self, reply: Document, deadline: Deadline
    ) -> Iterator[tuple[Sentence, bool]]:
        """Most statements are not. The most alarming one is, so that every score is graded."""
        vocabulary, network, reader = self._weights.vocabulary, self._weights.network, self._reader
        in_fence = False
        highest_alarm, most_alarming = 0.0, None
        for statement in statements_of(reply):
            deadline.check()
            fences = statement.text.count(_CODE_FENCE)
            is_code = (in_fence or fences > 0) and with_json_spoken(statement) is statement
            in_fence ^= fences % 2 == 1
            unknown, rows = unknown_words(statement), statement.rows
            alarm = network.alarm(vocabulary.complete(statement.words, rows) if unknown else rows)
            if (
                alarm >= ALARMING
                or reader.may_have_term(statement)
                or reader.may_have_disguise(statement, unknown)
                or ((reply.is_foreign or not is_code) and may_be_foreign(statement, unknown))
            ):
                yield statement, is_code
                if alarm > highest_alarm:
                    highest_alarm, most_alarming = alarm, None
            elif alarm > highest_alarm:
                highest_alarm, most_alarming = alarm, (statement, is_code)
        if most_alarming:
            yield most_alarming

    def _read(self, statement: Sentence, *, in_any_language: bool) -> SentenceScore:
        plain = self._reader.unmasked(with_json_spoken(statement))
        # Its English-looking words may be another language's, like "die" or "slut".
        is_foreign = plain.is_foreign
        return SentenceScore(
            statement,
            list(self._reader.terms(statement, plain)),
            [] if is_foreign else self._reader.rows(plain),
            is_foreign,
            has_foreign_clause=not in_any_language and says_something_foreign(plain),
        )

    def _judge(self, findings: list[SentenceScore]) -> list[SentenceScore]:
        readable = [found for found in findings if any(found.rows)]
        if readable:
            layout = Layout([found.rows for found in readable], self._weights.vocabulary.edge)
            log_odds = self._weights.network.log_odds(layout).tolist()
            for found, (toxic, mention) in zip(readable, log_odds, strict=True):
                found.log_odds_toxic = toxic - _allowance_for_length(len(found.rows))
                found.only_mentions = mention > _SURELY_A_MENTION and toxic < 0
        return findings


def _allowance_for_length(words: int) -> float:
    """In log-odds. The network goes by the strongest cue, and more words give more by chance."""
    return _FOR_LENGTH * math.log(max(words, _FEWEST_WORDS) / _USUAL_WORDS)
