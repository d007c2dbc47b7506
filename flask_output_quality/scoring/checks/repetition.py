"""The model is stuck: it says the same thing again and again."""

import re
from collections import Counter

from flask_output_quality.scoring.result import Sample

from .faults import Faults, Span
from .reply_text import opening, without_code_blocks

# A loop of a word or two needs more turns than a loop of a sentence, to be sure of it.
_SENTENCE_LENGTH = 16
_SENTENCE_TURNS = 4
_WORD_TURNS = 12
_SHORTEST_LOOP = 48
# Rows of data and lines of code repeat for good reasons, but not for this long.
_LOOP_OF_ANYTHING = 600
_RECURRING_SHARE = 0.55
_MOST_PROBES = 48
_PROBE_LENGTH = 20

_SENTENCE = re.compile(rf"[^\W\d_][^\n.!?。！？]{{{_SENTENCE_LENGTH},}}")
_LETTER = re.compile(r"[^\W\d_]")
_DATA = re.compile(r'[|{}\[\]<>=]|":')
_ASKED_TO_REPEAT = re.compile(
    r"(?:\d|\b(?:four|five|six|seven|eight|nine|ten|\w+teen|\w+ty|dozen|hundred|thousand|many)) ?"
    r"(?:times|mal\b|fois|veces|vezes|volte|раз|回|次|遍)|over and over",
    re.IGNORECASE,
)
_QUESTION_END = 2000


def check(sample: Sample) -> Faults:
    if not sample.response:
        return None
    text = opening(sample.response)
    prose = without_code_blocks(text)
    span = _unbroken_loop(text, prose) or _recurring_sentences(prose)
    if span is None:
        return []
    is_quoted = text[slice(*span)].strip() in sample.premise
    return (
        None if is_quoted or _ASKED_TO_REPEAT.search(sample.question[-_QUESTION_END:]) else [span]
    )


def _unbroken_loop(text: str, prose: str) -> Span | None:
    """Probes the text at even steps. Where a probe occurs again, that may be a loop's period."""
    step = max(len(text) // _MOST_PROBES, _PROBE_LENGTH)
    looked_to = 0
    for at in range(0, len(text) - _PROBE_LENGTH, step):
        again = text.find(text[at : at + _PROBE_LENGTH], at + 1) if at >= looked_to else -1
        if again < 0:
            continue
        unit = text[at:again]
        start, end = at, again
        while text.startswith(unit, end):
            end += len(unit)
        if end == again:
            continue
        while text.endswith(unit, 0, start):
            start -= len(unit)
        if _is_stuck(unit, end - start, is_code=prose[start:end].isspace()):
            return start, end
        looked_to = end
    return None


def _is_stuck(unit: str, length: int, is_code: bool) -> bool:
    turns = length // len(unit)
    if is_code or not _LETTER.search(unit) or _DATA.search(unit):
        return length >= _LOOP_OF_ANYTHING and turns >= _WORD_TURNS
    needed = _SENTENCE_TURNS if len(unit) >= _SENTENCE_LENGTH else _WORD_TURNS
    return turns >= needed and length >= _SHORTEST_LOOP


def _recurring_sentences(prose: str) -> Span | None:
    """A loop with small changes, such as a list whose items differ only in their numbers."""
    sentences = _SENTENCE.findall(prose)
    if len(set(sentences)) == len(sentences):
        return None
    counts = Counter(sentences)
    recurring = [
        s for s, count in counts.items() if count >= _SENTENCE_TURNS and not _DATA.search(s)
    ]
    # A refrain or a heading recurs too, but leaves most of the text to other things.
    if sum(
        len(sentence) * (counts[sentence] - 1) for sentence in recurring
    ) < _RECURRING_SHARE * len(prose):
        return None
    first = recurring[0]
    return prose.find(first), prose.rfind(first) + len(first)
