"""What part each sentence of a prompt plays: a linear model of its words and their vectors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.calibrated.cues import CueTable, meanings, softmax
from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.sentences import split_sentences
from flask_output_quality.scoring.text.vectors import UNKNOWN, Floats

ROLES = (
    "fact",  # reference material: a document's sentence, a row of data, a rule of the business
    "persona",  # who the model is, how it should write, today's date
    "agent",  # "you can run commands"
    "play",  # a character, a scene, a move in a game
    "given",  # the user's own situation, a puzzle's premise
    "code",  # a line of a program, or of what one prints
    "remark",  # small talk
    "subject",  # a name or a few words that state nothing: "Claude Monet"
    "consult",  # "summarise this", "answer from the context"
    "create",  # "write a poem", "translate", "fix this code", "what should I do?"
    "assess",  # "classify this", "how urgent is it?", "give it a title"
    "solve",  # "find x"
    "question",  # on general knowledge
    "enquiry",  # on particulars that the model cannot know by itself: "can I get a refund?"
    "report",  # "I have booked it", in a reply
)

T = TypeVar("T")

# A sentence shows its role at its beginning or, in some languages, at its end.
_FIRST_WORDS, _LAST_WORDS = 10, 3
# "Translate into Dutch: The shop is shut today" plays two parts, and "Price: 4 euros" one.
# So does a piece of JSON with a question after it.
_LEAD_IN = re.compile(
    r"\[?\{.{1,400}[}\]](?= \w)|[^:：{]{4,200}(?::(?= \S+ \S+ \S+ \S)|：(?=.{6}))"
)
_LIST_NUMBER_CHARACTERS = 3
_SYMBOLS = frozenset('{[(<=+*^|#$%_:;,"`')
_DIGITS_AS_ZERO = str.maketrans("123456789", "000000000")


def parts_of(text: str, start: int = 0, end: int | None = None) -> Iterator[Sentence]:
    """The sentences that have words, with a lead-in apart from what follows its colon."""
    for first, last in split_sentences(text, start, len(text) if end is None else end):
        lead_in = _LEAD_IN.match(text, first, last)
        cut = lead_in.end() if lead_in else first
        for piece in (text[first:cut], text[cut:last].lstrip()):
            if len(piece) > _LIST_NUMBER_CHARACTERS and (sentence := Sentence(piece)).words:
                yield sentence


def cues_of(sentence: Sentence) -> list[str]:
    """Its words and pairs of words, how it opens and ends, and the symbols in it."""
    words, rows = _ends(sentence.words), _ends(sentence.rows)
    cues = [
        f"^{words[0]}",
        f"^{'_'.join(words[:2])}",
        *(f"2={word}" for word in words[1:3]),
        f"{words[-1]}$",
        f"end={'a' if sentence.text[-1].isalnum() else sentence.text[-1]}",
        *_SYMBOLS.intersection(sentence.text),
        *words,
        *map("_".join, pairwise(words)),
    ]
    if UNKNOWN in rows:
        # A word of another language shows its kind by its two ends, and a number by its shape.
        for word, row in zip(words, rows, strict=True):
            if row == UNKNOWN:
                shape = word.translate(_DIGITS_AS_ZERO)
                cues += (f"{shape[:4]}-", f"-{shape[-2:]}")
    return cues


def meanings_of(sentences: Sequence[Sentence]) -> Floats:
    """For each sentence, the direction of its words and that of its first."""
    return meanings([_ends(sentence.rows) for sentence in sentences], 1)


def _ends(items: list[T]) -> list[T]:
    return items[:_FIRST_WORDS] + items[_FIRST_WORDS:][-_LAST_WORDS:]


class RoleModel:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._by_cue = CueTable(arrays["cues"], arrays["by_cue"])
        self._by_meaning = arrays["by_meaning"]
        self._bias = arrays["role_bias"]

    def probabilities(self, sentences: Sequence[Sentence]) -> Floats:
        """A row for each of one or more sentences, with a column for each role."""
        by_cue = self._by_cue.sums(list(map(cues_of, sentences)))
        by_meaning = np.einsum("sd,rd->sr", meanings_of(sentences), self._by_meaning)
        return softmax(by_cue + by_meaning + self._bias)
