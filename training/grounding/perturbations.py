"""Extra training rows: true sentences from the labelled sets, and the same with one fact changed.

The sets hold few of the plainest faults, such as one wrong number against a one-line context.
"""

import random
import re
from collections.abc import Iterator

import numpy as np

from flask_output_quality.scoring.cache import NO_CACHE
from flask_output_quality.scoring.calibrated.grounding.faults.polarity import OPPOSITES
from flask_output_quality.scoring.calibrated.grounding.lexicon import Lexicon
from flask_output_quality.scoring.calibrated.grounding.reading import read
from flask_output_quality.scoring.calibrated.grounding.reply.markup import blanked, opening_length
from flask_output_quality.scoring.calibrated.grounding.source.context import Context
from flask_output_quality.scoring.calibrated.grounding.source.reader import read_text
from flask_output_quality.scoring.calibrated.grounding.values.units import UNITS
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stem

from .data import made_row, sample_of
from .names import commonest_spellings

SENTENCES_A_DOCUMENT = 4
FRAMES = (
    *["{}"] * 8,
    "Yes, {}",
    "Currently, {}",
    "As far as we know, {}",
    "To answer your question, {}",
    "In short, {}",
    "Keep in mind that {}",
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|can|should|has(?= \w+e[dn] ))\b(?!')")
_NEGATION = re.compile(r" not(?! only)\b|(?<=[sde])n't\b| never\b")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
_WORD = re.compile(r"\b[a-z]{3,}\b")


class Editor:
    """Each edit returns the changed sentence, or None where it does not apply."""

    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        self.lexicon, self.rng = lexicon, rng
        self.spelling = {
            s: w
            for s, w in commonest_spellings().items()
            if s not in FUNCTION_TOKENS and w.isalpha()
        }
        self.stems = list(self.spelling)
        self.vectors = lexicon.directions[[lexicon.rows[term] for term in self.stems]]
        self.names = [self.spelling[name].title() for name in self.stems if name in lexicon.names]
        self.common = [
            self.spelling[term] for term in self.stems[:4000] if term not in lexicon.names
        ]

    def falsify(self, sentence: str, context: str) -> str | None:
        edits = [self._number, self._number, self._unit, self._name, self._negate, self._oppose]
        self.rng.shuffle(edits)
        if self.rng.random() < 0.6:  # else negation, which nearly always applies, crowds the rest
            edits.sort(key=lambda edit: edit == self._negate)
        edits.insert(0 if self.rng.random() < 0.08 else len(edits), self._other_word)
        return next(filter(None, (edit(sentence, context) for edit in edits)), None)

    def reword(self, sentence: str) -> str:
        """Shorter, with a synonym or two, in a frame such as an assistant uses."""
        clauses = re.split(r", (?=and|but|which|with|while|although)", sentence)
        if len(clauses) > 1 and len(clauses[0].split()) > 3 and self.rng.random() < 0.5:
            sentence = clauses[0] + "."
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            if match := self._pick(_WORD.finditer(sentence)):
                sentence = _replaced(sentence, match.span(), self._synonym(match[0]))
        return sentence

    def frame(self, sentence: str, frame: str) -> str:
        first = stem(sentence.split()[0].lower())
        if frame != "{}" and (first in FUNCTION_TOKENS or not self.lexicon.is_name(first)):
            sentence = sentence[0].lower() + sentence[1:]
        return frame.format(sentence)

    def _synonym(self, word: str) -> str:
        term = stem(word)
        if term not in self.lexicon.rows or term in OPPOSITES or term in self.lexicon.names:
            return word
        cosines = self.vectors[:8000] @ self.lexicon.directions[self.lexicon.rows[term]]
        near = [self.stems[row] for row in np.flatnonzero(cosines > 0.66)]
        near = [t for t in near if t not in self.lexicon.names and not t.startswith(("un", "dis"))]
        spelled = [self.spelling[t] for t in near if not read(self.spelling[t]).values]
        return self.rng.choice(spelled) if spelled and not read(word).values else word

    def _pick(self, matches):
        matches = list(matches)
        return self.rng.choice(matches) if matches else None

    def _number(self, sentence: str, context: str) -> str | None:
        if not (match := self._pick(re.finditer(r"(?<![\w,.:])[1-9]\d*", sentence))):
            return None
        number = int(match[0])
        if 1000 < number < 2100:
            other = number + self.rng.choice([-1, 1]) * self.rng.randint(1, 30)
        elif number <= 12:
            other = self.rng.choice([n for n in range(2, 13) if n != number])
        else:
            other = max(2, round(number * self.rng.choice([0.3, 0.5, 0.7, 1.4, 2, 3])))
        elsewhere = [n for n in re.findall(r"\b[1-9]\d+\b", context) if n not in sentence]
        if elsewhere and self.rng.random() < 0.25:
            other = self.rng.choice(elsewhere)
        return _replaced(sentence, match.span(), str(other))

    def _unit(self, sentence: str, context: str) -> str | None:
        matches = re.finditer(r"(?<=\d )[a-z]+\b", sentence)
        if not (match := self._pick(m for m in matches if m[0] in UNITS)):
            return None
        unit = UNITS[match[0]]
        others = [name for name, u in UNITS.items() if u != unit and u.dimension == unit.dimension]
        return _replaced(sentence, match.span(), self.rng.choice(others or ["yen"]))

    def _name(self, sentence: str, context: str) -> str | None:
        def names(text: str) -> list[re.Match[str]]:
            found = ((match, stem(match[0].lower())) for match in _NAME.finditer(text))
            return [m for m, t in found if t not in FUNCTION_TOKENS and self.lexicon.is_name(t)]

        if not (match := self._pick(m for m in names(sentence) if m[0] in context)):
            return None
        elsewhere = [name[0] for name in names(context) if name[0] not in sentence]
        term = stem(match[0].lower())
        if elsewhere and self.rng.random() < 0.25:
            other = self.rng.choice(elsewhere)
        elif term in self.lexicon.names and self.rng.random() < 0.5:  # Monday for Tuesday
            cosines = self.vectors @ self.lexicon.directions[self.lexicon.rows[term]]
            near = [self.stems[row] for row in np.argsort(-cosines)[1:20]]
            near = [t for t in near if t in self.lexicon.names and t[:3] != term[:3]]
            other = self.spelling[near[0]].title() if near else self.rng.choice(self.names)
        else:
            other = self.rng.choice(self.names)
        return _replaced(sentence, match.span(), other)

    def _negate(self, sentence: str, context: str) -> str | None:
        if match := _NEGATION.search(sentence):
            return _replaced(sentence, match.span(), "")
        match = _AUXILIARY.search(sentence)
        return match and _replaced(sentence, match.span(), f"{match[0]} not")

    def _other_word(self, sentence: str, context: str) -> str | None:
        words = (
            m for m in _WORD.finditer(sentence) if self.lexicon.rarity.get(stem(m[0]), 0) > 0.6
        )
        match = self._pick(m for m in words if m[0] in context)
        other = self.spelling[self.rng.choice(self.stems[1000:])]
        return match and _replaced(sentence, match.span(), other)

    def _oppose(self, sentence: str, context: str) -> str | None:
        matches = _WORD.finditer(sentence)
        match = self._pick(m for m in matches if stem(m[0]) in OPPOSITES and m[0] in context)
        if not match:
            return None
        other = self.rng.choice(sorted(OPPOSITES[stem(match[0])]))
        return other in self.spelling and _replaced(sentence, match.span(), self.spelling[other])


def _replaced(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]


def edited_sources(rows: list[dict], editor: Editor) -> Iterator[dict]:
    """A source sentence, reworded or falsified, against itself, its neighbours or its document."""
    rng, previous = editor.rng, []
    for group, prompt in {row["group"]: row["prompt"] for row in rows}.items():
        texts = [p.text for p in read_text(prompt).statements if not p.field]
        usable = [
            at
            for at, text in enumerate(texts)
            if re.fullmatch(r"[A-Z][^:\"\n]{15,170}\.", text) and not re.search(r"\b(I|my)\b", text)
        ]
        for at in rng.sample(usable, min(SENTENCES_A_DOCUMENT, len(usable))):
            context = rng.choice([texts[at], " ".join(texts[max(0, at - 2) : at + 2]), prompt])
            true, frame = editor.reword(texts[at]), rng.choice(FRAMES)
            # Other true sentences around it, so that a fault is not only seen in a lone one.
            others = [texts[i] for i in usable if i != at and texts[i] in context]
            others = rng.sample(others, min(len(others), rng.choice([0, 1, 2, 4, 6])))
            others = list(map(editor.reword, others))
            cut = rng.randint(0, len(others))
            for label, sentence in enumerate((true, editor.falsify(true, context))):
                if sentence:
                    before = "".join(f"{other} " for other in others[:cut])
                    edited = before + editor.frame(sentence, frame)
                    row = made_row(
                        "source", group, context, " ".join([edited, *others[cut:]]), label
                    )
                    yield row | {"focus": [len(before), len(edited)]}
            if previous and rng.random() < 0.5:
                yield made_row("foreign", group, context, rng.choice(previous), 1)
        previous = [texts[at] for at in usable]


def edited_replies(rows: list[dict], editor: Editor) -> Iterator[dict]:
    """A faithful reply's sentence, a true paraphrase, against just the passages it rests on."""
    for row in rows:
        if row["label"] or row["set"] != "ragtruth" or row["task"] == "Data2txt":
            continue
        sentences = [p.text for p in read_text(row["response"]).statements if len(p.tokens) > 6]
        sentences = editor.rng.sample(sentences, min(2, len(sentences)))
        terms = read(" ".join(sentences)).terms()
        context = Context(sample_of(row), sentences, terms, NO_CACHE)
        for written in map(blanked, sentences):
            sentence = " ".join(written[opening_length(written) :].split())
            weights = context.weigh(read(sentence).tokens)
            excerpt = context.excerpt(sentence, weights, context.search(weights))
            if not weights or not read_text(excerpt).terms.issuperset(weights):
                continue
            yield made_row("reply", row["group"], excerpt, sentence, 0)
            if editor.rng.random() < 0.5 and (false := editor.falsify(sentence, excerpt)):
                yield made_row("reply", row["group"], excerpt, false, 1)
