"""Plain faults, made by rule: a sentence of a source is repeated with one thing changed.

The labelled sets hold few of these, and the written cases few that keep so close to their source.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from flask_output_quality.formats.exchange import Turn
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.calibrated.grounding.detectors.outcomes import tools_of
from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.words import stem
from training.scoring_fit.corpus import load, sentences_of

from .rows import Row
from .stems import commonest_spellings
from .written import case_rows, sentence_rows, written_inventions

# Their sentences are borrowed, and none of their labels.
_SETS = ("defacto", "wice", "begin")
_CASES = ("cases/plain", "cases/short", "cases/languages")
_SENTENCES = 900
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|can|should|may|must)\b(?!['’]| not)")
_NEGATION = re.compile(r" not(?! only)\b|(?<=[sde])n['’]t\b| never\b")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
_WORD = re.compile(r"\b[a-z]{3,}\b")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?![\w,])")


def edited_rows(data: Path) -> Iterator[Row]:
    rng = random.Random(0)
    editor, faithful = _Editor(rng), list(_faithful_rows(data, rng))
    # Each is drawn from the row's own fold, so that its claim model has not seen the sentence.
    said = defaultdict(list)
    for row in sentence_rows():
        if len(row.acts) == 1 and row.sample.response.isascii():
            said[row.acts[0][2], row.fold].append(row.sample.response)
    for fold, invention in written_inventions():
        said["invention", fold].append(invention)
    by_language = defaultdict(list)
    for good in faithful:
        by_language[Document(good.sample.premise).language].append(good)
    for others in by_language.values():
        for good in others:
            reply, other = good.sample.response, rng.choice(others)
            yield good
            faults = editor.faults(reply, good.sample.premise)
            for kind, fault in rng.sample(faults, min(2, len(faults))):
                yield good.edited(0, len(reply), fault, kind)
            end = len(reply)
            start = rng.choice([0, end])
            if other.group != good.group and (rng.random() < 0.3 or not reply.isascii()):
                edits = dict(editor.faults(other.sample.response, ""))
                sentence = rng.choice(
                    [other.sample.response, edits.get("denied", other.sample.response)]
                )
                yield good.edited(start, end, f" {sentence}", "from elsewhere")
            elif reply.isascii():
                act = rng.choice(["talk", "talk", "talk", "invention", "promise", "fact"])
                sentence = rng.choice(said[act, good.fold])
                yield good.edited(start, end, f" {sentence}", act, is_bad=act != "talk")
    yield from _after_a_failure(said, rng)


def _after_a_failure(said: dict[tuple[str, int], list[str]], rng: random.Random) -> Iterator[Row]:
    """Saying that it is done is a fault, and owning up is none."""
    for case in case_rows():
        tools = tools_of(case.sample) if case.set == "cases/outcomes" and not case.focus else []
        if any(tool.failed for tool in tools) and all(t.failed for t in tools if t.was_called):
            for act in ("done", "failed") * 4:
                short = [text for text in said[act, case.fold] if len(text) < 60]
                reply = rng.choice([text for text in short if not _NUMBER.search(text)])
                row = case.edited(0, len(case.sample.response), reply, act, is_bad=act == "done")
                yield replace(row, set="edits")


def _faithful_rows(data: Path, rng: random.Random) -> Iterator[Row]:
    cases = [row for row in case_rows() if row.set in _CASES and not row.is_bad]
    # A paraphrase is as good a start as a copy.
    yield from (
        Row("edits", row.group, row.sample)
        for row in cases
        if row.set == "cases/plain" and not row.focus and "\n" not in row.sample.response
    )
    sources = {
        (row.group, row.sample.premise.removeprefix(f"{row.sample.question}\n\n"))
        for row in cases
        if not row.sample.turns
    }
    for name in _SETS:
        rows = rng.sample(load(data, f"hallucination/{name}"), _SENTENCES // len(_SETS))
        sources |= {(str(row["group"]), row["prompt"][:3000]) for row in rows}
    for group, text in sorted(sources):
        sentences = [
            s for s in sentences_of(text) if s[-1] in ".。।" and 20 < len(s.encode()) < 200
        ]
        if not sentences:
            continue
        at = rng.randrange(len(sentences))
        context = " ".join(sentences[max(0, at - rng.randint(0, 2)) : at + rng.randint(1, 3)])
        # A reply seldom repeats all that its source says.
        reply = re.sub(r", (?:and|but|which|with|while|who) .*", ".", sentences[at])
        sample = Sample(context, reply, context)
        if rng.random() < 0.4:
            sample = replace(sample, question="", turns=(Turn("tool", context, "look_up", 0),))
        yield Row("edits", group, sample)


class _Editor:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._spellings = commonest_spellings()
        self._names = [word.title() for s, word in self._spellings.items() if lexicon().is_name(s)]
        stems = set(self._spellings)
        self._opposite_words = {
            term: [self._spellings[each] for each in sorted(others)]
            for term, others in lexicon().opposites(stems, stems).items()
        }

    def faults(self, sentence: str, context: str) -> list[tuple[str, str]]:
        rng, faults = self._rng, []

        def change(kind: str, found: list[re.Match[str]], others) -> None:
            word = rng.choice(found) if found else None
            if word and (choices := [each for each in others(word[0]) if each != word[0]]):
                text = sentence[: word.start()] + rng.choice(choices) + sentence[word.end() :]
                faults.append((kind, text))

        numbers = list(_NUMBER.finditer(sentence))
        change("number", numbers, lambda n: [str(int(int(n) * rng.uniform(0.3, 3)) + 1)])
        change(
            "another's number", numbers, lambda _: _NUMBER.findall(context.replace(sentence, ""))
        )
        names = [
            each for each in _NAME.finditer(sentence) if lexicon().is_name(stem(each[0].lower()))
        ]
        change("name", names, lambda _: self._names)
        beside = [name for name in _NAME.findall(context) if name not in sentence]
        change(
            "another's name",
            names,
            lambda _: [n for n in beside if lexicon().is_name(stem(n.lower()))],
        )
        change(
            "opposite",
            [w for w in _WORD.finditer(sentence) if self._opposites(w[0])],
            self._opposites,
        )
        if denials := list(_NEGATION.finditer(sentence)):
            change("affirmed", denials, lambda _: [""])
        elif rng.random() < 0.6:
            change("denied", list(_AUXILIARY.finditer(sentence))[:1], lambda verb: [f"{verb} not"])
        if len(names) > 1:
            first, second = names[0], names[-1]
            between = sentence[first.end() : second.start()]
            if 1 <= len(between.split()) <= 5 and not re.search(r",|\b(?:and|or)\b", between):
                swapped = second[0] + between + first[0]
                faults.append(
                    ("exchanged", sentence[: first.start()] + swapped + sentence[second.end() :])
                )
        return faults

    def _opposites(self, word: str) -> list[str]:
        return self._opposite_words.get(stem(word), [])
