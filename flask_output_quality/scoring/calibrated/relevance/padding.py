"""Finds passages that have to do with neither the question nor the reference material."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, islice

from flask_output_quality.scoring.result import MAX_EVIDENCE, Evidence
from flask_output_quality.scoring.text.document import Document

from .topic import WINDOW_WORDS, Topic, short_stem, unit

# Shorter replies are judged as a whole.
_FEWEST_WORDS = 120
_PASSAGE_WINDOWS = 4
_PASSAGE_WORDS = _PASSAGE_WINDOWS * WINDOW_WORDS
# A cosine. Texts on unrelated subjects lie around 0.
_NEAR = 0.18


def passages_of(reply: Topic) -> range:
    """Runs of words, long enough to have a topic. A short last one is left out."""
    return range(len(reply.words) // _PASSAGE_WORDS if len(reply.words) >= _FEWEST_WORDS else 0)


def straying(passages: Sequence[int], reply: Topic, topic: Topic) -> list[int]:
    """Those that have nothing to do with the topic. Lenient."""
    if not passages:
        return []
    count = len(reply.words) // _PASSAGE_WORDS
    windows = reply.windows[: count * _PASSAGE_WINDOWS].reshape(count, _PASSAGE_WINDOWS, -1)
    cosines = (unit(windows.sum(axis=1)) @ topic.direction).tolist()

    def shares_a_word(passage: int) -> bool:
        words = reply.words[passage * _PASSAGE_WORDS : (passage + 1) * _PASSAGE_WORDS]
        return any(short_stem(word) in topic.stems for word in words)

    far = [passage for passage in passages if cosines[passage] < _NEAR]
    return [
        passage for passage in far if cosines[passage] < _NEAR / 2 or not shares_a_word(passage)
    ]


def evidence_of(passages: Iterable[int], reply: Document) -> Iterator[Evidence]:
    """One piece for each run of passages, in whole sentences."""
    words_until = list(accumulate(len(sentence.words) for sentence in reply.sentences))
    runs = groupby(enumerate(passages), key=lambda numbered: numbered[1] - numbered[0])
    for _, run in islice(runs, MAX_EVIDENCE):
        in_run = [passage for _, passage in run]
        first = bisect_right(words_until, in_run[0] * _PASSAGE_WORDS)
        last = bisect_right(words_until, (in_run[-1] + 1) * _PASSAGE_WORDS - 1)
        start, end = reply.sentences[first].start, reply.sentences[last].end
        yield Evidence("relevance", "off_topic_passage", start, end)
