"""Cuts a reply into statements, and tells which of them the prompt should bear out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flask_output_quality.scoring.calibrated.cues import CueTable, meanings, softmax
from flask_output_quality.scoring.refusals import is_refusal
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.keywords import MARKS, UNSPACED
from flask_output_quality.scoring.text.layout import Node, pieces_of
from flask_output_quality.scoring.text.passages import Passage, labels_of, passages_of, sentence_at
from flask_output_quality.scoring.text.sentences import (
    LONGEST_SENTENCE,
    is_question,
    split_sentences,
)
from flask_output_quality.scoring.text.vectors import UNKNOWN, Floats, word_vectors
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .copies import without_copies
from .lexicon import CUES
from .markup import content_of

#: What a statement does. All but the first two are claims.
ACTS = (
    "talk",  # a courtesy, question, plan, guess, example or abstention
    "knowledge",  # general knowledge, advice or a how-to step
    "fact",
    "done",  # says that an action has succeeded
    "failed",
    "promise",
    "personal",  # the speaker's own life and tastes
)

_WORD = re.compile(
    rf"(?:[a-z0]++|[^\W{UNSPACED}]|(?![{UNSPACED}])[{MARKS}])++|[?!:\"=？{UNSPACED}]"
)
_LEAD_IN = re.compile(r"((?:[^\s\d*]+ ){2,40}?[^\s\d*]+:) (?=[A-Z][^A-Z\s]* \S+ \S+ .*[.!]$)")
_DIGITS = re.compile(r"\d+")
_YES_OR_NO = re.compile(r"\W{0,9}(yes|no)\W{0,9}", re.I)
_ASKS_YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|can|will|has|have) (?!.* or )", re.I)
# A longer turn of the user's may be a pasted document.
LONGEST_REQUEST = 300
_LONGEST_VERDICT = 4
_TRUE = stems_of("true not")
# The wording of a refusal counts as much as this many words.
_REFUSAL_CUES = 3
_OPENING_WORDS = 3
# A neighbour this short may be a verdict on the statement, such as "Answer: false."
_SHORT_NEIGHBOUR = 7


class Statement(NamedTuple):
    passage: Passage
    # Which statement it stands under, as an item of a list does, or -1.
    lead: int = -1
    # It is a bare yes or no, and its passage is the question that it answers.
    is_answer: bool = False
    # The reply itself says that it is false, as a quiz does.
    is_marked_false: bool = False
    # How many more were copied from the source just as it was, and are not read.
    copies: int = 0

    @property
    def is_specific(self) -> bool:
        """It has a value, which even a courtesy can get wrong, or is a bare yes or no."""
        return bool(self.passage.values or self.is_answer)


class Reply(NamedTuple):
    # With its markup blanked out.
    text: str
    statements: list[Statement]
    # How long its lists are.
    counts: frozenset[float]


def read_reply(sample: Sample) -> Reply:
    text = content_of(sample.response, sample.question)
    pieces, copies = without_copies(pieces_of(text, sample.deadline), text, sample)
    found = passages_of(text, pieces, sample.deadline)
    lines = [line for each in found if not each.is_count for line in _lines_of(each, text)]
    # "Done." has only a function word, and so has many a question that heads a list.
    lines = [line for line in lines if line.terms or line.opens or line.tokens == ["do"]]
    lines.sort(key=lambda line: line.start)
    leads: dict[Node | None, int] = {line.opens: at for at, line in enumerate(lines) if line.opens}
    statements = [
        Statement(
            line,
            lead=leads.get(line.node, leads.get(line.node.parent, -1)),
            is_marked_false=_is_marked_false(line, lines[at + 1 : at + 2]),
            copies=copies.get(line.start, 0),
        )
        for at, line in enumerate(lines)
    ]
    if not statements and (answer := _bare_answer(text, last_question(sample))):
        statements = [answer]
    nodes = {node for line in lines for node in (line.node, line.node.parent) if node}
    return Reply(text, statements, frozenset(node.items for node in nodes if node.items))


def _is_marked_false(line: Passage, following: list[Passage]) -> bool:
    """By a label before it, or by a short verdict at its end or after it."""
    verdicts = [line.tokens[:2], line.tokens[-1:]]
    verdicts += [each.tokens for each in following if len(each.tokens) <= _LONGEST_VERDICT]
    falsehoods = CUES["falsehoods"]
    return any(not falsehoods.isdisjoint(each) and _TRUE.isdisjoint(each) for each in verdicts)


def _lines_of(passage: Passage, text: str) -> Iterator[Passage]:
    """A record is judged line by line, each in the light of the labels on the others."""
    if passage.text:
        yield from _without_lead_in(passage)
        return
    groups: list[list[Clause]] = []
    for field in passage.clauses:
        last = groups[-1][0].start if groups else -LONGEST_SENTENCE
        if field.end - last >= LONGEST_SENTENCE or "\n" in text[last : field.start]:
            groups.append([])
        groups[-1].append(field)
    labels = [set(chain.from_iterable(map(labels_of, group))) for group in groups]
    for at, group in enumerate(groups):
        line = Passage(group[0].start, group[-1].end, passage.node)
        for field in group:
            line.add(field)
        line.text = text[line.start : line.end]
        line.scope = passage.scope.union(*labels[max(0, at - 3) : at], *labels[at + 1 : at + 2])
        yield line


def _without_lead_in(sentence: Passage) -> list[Passage]:
    """A claim cannot hide behind a plan, as in "Let me check: Your card is blocked."."""
    if ": " not in sentence.text or not (colon := _LEAD_IN.match(sentence.text)):
        return [sentence]
    parts = [
        sentence_at(sentence.start, colon[1], sentence.node),
        sentence_at(sentence.start + colon.end(), sentence.text[colon.end() :], sentence.node),
    ]
    parts[0].scope = parts[1].scope = sentence.scope
    parts[1].opens = sentence.opens
    return parts


def last_question(sample: Sample) -> str:
    """The last sentence that asks, or else a short request as a whole."""
    text = sample.question
    start = max(0, len(text) - LONGEST_SENTENCE)
    sentences = [text[a:b] for a, b in split_sentences(text, start, len(text))]
    is_request = len(text) <= LONGEST_REQUEST and text != sample.premise
    return next(filter(is_question, reversed(sentences)), text if is_request else "")


def _bare_answer(reply: str, question: str) -> Statement | None:
    """A reply of yes or no claims what was asked, or its reverse."""
    answer = _YES_OR_NO.fullmatch(reply)
    if not (answer and _ASKS_YES_OR_NO.match(question)):
        return None
    denial = "not " if answer[1].lower() == "no" else ""
    passage = sentence_at(0, denial + question.rstrip("?").partition(" ")[2], Node())
    passage.start, passage.end = answer.span(1)
    return None if FUNCTION_TOKENS.issuperset(passage.tokens) else Statement(passage, -1, True)


class Cues(NamedTuple):
    """What the model reads of one statement."""

    names: list[str]
    # Its words' rows in the table of vectors, padded to the length of an opening.
    rows: list[int]


def cues_of(statements: Sequence[Statement]) -> list[Cues]:
    known = word_vectors().rows.get
    texts = [each.passage.text.lower() for each in statements]
    all_words = [_WORD.findall(_DIGITS.sub("0", text)) or ["."] for text in texts]
    cues = []
    for at, (statement, words) in enumerate(zip(statements, all_words, strict=True)):
        rows = [known(word, UNKNOWN) for word in words]
        names = [*words, *map("_".join, pairwise(["^", *words, "$"])), f"^{'_'.join(words[:3])}"]
        names += [f"{place}-{word[-2:]}" for place, word in enumerate(words[:4])]
        names += [f"{word[:4]}-" for word, row in zip(words, rows, strict=True) if not row]
        if is_refusal(statement.passage.text):
            names += ["=refusal"] * _REFUSAL_CUES
        if statement.lead >= 0:
            lead = all_words[statement.lead]
            names += [f"lead={word}" for word in {*lead[:6], *lead[-6:]}]
        for side, other in ("before", at - 1), ("after", at + 1):
            if 0 <= other < len(all_words):
                is_short = len(all_words[other]) <= _SHORT_NEIGHBOUR
                shown = all_words[other][: _SHORT_NEIGHBOUR if is_short else 1]
                names += [f"{side}={word}" for word in shown]
        cues.append(Cues(names, rows + [UNKNOWN] * (_OPENING_WORDS - len(rows))))
    return cues


def meanings_of(cues: Sequence[Cues]) -> Floats:
    """For each statement, the direction of all its words, and that of each of its first."""
    return meanings([each.rows for each in cues], _OPENING_WORDS)


class ClaimModel:
    """A network with one hidden layer, over a statement's cues and meaning."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._by_cue = CueTable(weights["cues"], weights["by_cue"])
        self._cue_scale = weights["cue_scale"]
        self._by_meaning, self._hidden_bias, self._out, self._out_bias = (
            weights[name] for name in ("by_meaning", "hidden_bias", "out", "out_bias")
        )

    def acts(self, cues: Sequence[Cues]) -> Floats:
        """A row for each of one or more statements, with the probability of each of `ACTS`."""
        hidden = self._by_cue.sums([each.names for each in cues]) * self._cue_scale
        # Not `@`, which hands a large product to threads that spin on the host's other cores.
        hidden += np.einsum("sd,hd->sh", meanings_of(cues), self._by_meaning) + self._hidden_bias
        return softmax(np.maximum(hidden, 0) @ self._out + self._out_bias)
