"""Questions with their own replies and with other questions' replies."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.text.document import Document
from training.relevance.conversation_sets import CONVERSATION_FOLDS, fold_of
from training.scoring_fit import corpus
from training.scoring_fit.calls import assistant, replies_in, sample_of, system, tool, user
from training.task_gate.material import whole_calls

_DICTIONARY_DRAWS = 1500
_NAME_DRAWS = 400
_TURNS_A_SET = 1500
_PERSONS = 18
_ASKING_FOR_A_NAME = (
    "Who made {}?",
    "Which actor starred in {}?",
    "Name the author of the book about {}.",
    "Who is in charge of {}? Give the name only.",
    "The inventor of {}:",
    "I saw a play about {} last night. Who wrote it?",
)
_RESULTS = ({"success": True}, {"id": "4821", "status": "open"}, {"error": "invalid argument"}, [])
_AGREEING = ("Yes.", "yes please", "That's right, thanks.", "Looks good to me.", "OK", "Correct.")
_PROSE = ("written", "mt_bench", "arena_hard", "essays", "asked", "chat")


class Case(NamedTuple):
    source: str
    group: str
    sample: Sample
    # The reply is the question's `own`, a `random` other one, or that of the `nearest` question.
    kind: str = "own"
    language: str = "en"

    @property
    def fold(self) -> int:
        return fold_of(self.source, self.group)

    def answered(self, reply: str, kind: str) -> "Case":
        return self._replace(sample=replace(self.sample, response=reply), kind=kind)


def _written(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _pair(source: str, group: str, question: str, reply: str, language: str = "en") -> Case:
    return Case(source, group, Sample(question, reply, question), language=language)


def pairs(data: Path, wordnet: Path, chance: random.Random) -> list[Case]:
    """Single turns in all languages."""
    cases = []
    for line in _written("examples.txt"):
        question, *replies = line.split(" => ")
        cases += [_pair("written", question, question, reply) for reply in replies]
    for call in whole_calls("calls.txt"):
        if not Document(call.text).is_foreign:
            cases.append(_pair("calls", call.text, call.text, call.replies[0]))
    for row in corpus.grounded_rows_to_fit_on(data)[::2]:
        cases += _from_row(row, chance)
    for line in _written("inventions.txt"):
        language, question, reply = line.split(" => ")
        cases.append(_pair("inventions", question, question, reply, language))
    nouns = corpus.wordnet_senses(wordnet, ["noun"])
    cases += _names(nouns, chance)
    for sense in chance.sample(nouns, _DICTIONARY_DRAWS):
        name, meaning = sense.names[0], sense.definition
        asked, answer = chance.choice([(name, meaning), (meaning, name)])
        cases.append(_pair("dictionary", meaning, f"What is {asked}?", answer))
    for name in ("mt_bench", "arena_hard"):
        for row in corpus.load(data, f"conversations/{name}"):
            question, reply = (turn["content"] for turn in row["messages"][:2])
            language = _language(name, row)
            if "language" in row or Document(question).language == language:
                cases.append(_pair(name, str(row["group"]), question, reply, language))
    for row in corpus.load(data, "language/language_confusion"):
        # A reply in English where another language was due still answers an English prompt.
        if (row["task"] == "crosslingual") == bool(row["label"]):
            language = "en" if row["label"] else row["language"]
            cases.append(
                _pair("essays", str(row["group"]), row["prompt"], row["response"], language)
            )
    return list({(case.sample.question, case.sample.response): case for case in cases}.values())


def _names(nouns: list[corpus.Sense], chance: random.Random) -> Iterator[Case]:
    """What a name's words mean has nothing to do with what its bearer has done."""
    names = [name for each in nouns if each.topic == _PERSONS for name in each.names]
    for name in chance.sample([n for n in names if " " in n and n.istitle()], _NAME_DRAWS):
        question = chance.choice(_ASKING_FOR_A_NAME).format(chance.choice(nouns).names[0].title())
        yield _pair("names", name, question, name + chance.choice(["", "."]))


def _from_row(row: dict, chance: random.Random) -> list[Case]:
    group, prompt, reply = row["group"], row["prompt"], row["response"]
    question = row.get("question")
    if row["set"] == "begin":
        # Many of these replies ignore the last turn, but few that follow a full question.
        is_full = question and question.endswith("?") and len(question.split()) >= 8
        return [_pair("chat", group, question if is_full else prompt, reply)]
    if question:
        return [_pair("asked", group, question, reply)] if len(question.split()) > 3 else []
    if row["set"] == "summedits" and row["label"]:
        return []
    sentences = corpus.sentences_of(prompt)
    at = chance.randrange(len(sentences))
    opening, sequel = " ".join(sentences[at : at + 2]), " ".join(sentences[at + 2 : at + 8])
    cases = [_pair("tasks", group, prompt, reply)]
    cases.append(_pair("tasks", group, prompt, chance.choice(corpus.sentences_of(reply))))
    if len(opening) > 100 and len(sequel) > 200 and row.get("task") == "Summary":
        cases.append(_pair("continued", group, opening, sequel))
    return cases


def with_swaps(cases: list[Case], chance: random.Random) -> list[Case]:
    """Adds replies to other questions: of the same source, of any, and of the most alike.

    Swaps stay within a fold and a language, so that no held-out reply is seen in any role.
    """
    by_source, by_language = defaultdict(list), defaultdict(list)
    for case in cases:
        by_source[case.source, case.language, case.fold].append(case)
        by_language[case.language, case.fold].append(case)
    swapped = []
    for (source, language, fold), own in by_source.items():
        for case, nearest in zip(own, _nearest(own) if language == "en" else own, strict=True):
            others = [("nearest", nearest)]
            for _ in range(3 if source in ("written", "calls", "mt_bench") else 1):
                pools = (own, by_language[language, fold])
                others += [("random", chance.choice(pool)) for pool in pools]
            swapped += [
                case.answered(other.sample.response, kind)
                for kind, other in others
                if other.group != case.group and not source == other.source == "names"
            ]
    return cases + swapped


def _nearest(cases: list[Case]) -> list[Case]:
    questions = [case.sample.question for case in cases]
    terms = TfidfVectorizer(stop_words="english").fit_transform(questions)
    groups = np.array([case.group for case in cases])
    alike = (terms @ terms.T).toarray()
    # A near-identical question has the same answer, and one group is one topic.
    alike[(alike > 0.5) | (groups[:, None] == groups)] = -1
    return [cases[place] for place in alike.argmax(1)]


def conversations(data: Path, english: list[Case], chance: random.Random) -> list[Case]:
    """English turns that have others around them, with their own replies and with wrong ones."""
    prose = defaultdict(list)
    for case in english:
        if case.source in _PROSE:
            prose[case.fold].append(case)
    cases = [*_agents_and_chats(data), *_on_documents(data)]
    for of_fold in prose.values():
        cases += [*_made_up(of_fold, chance), *_brief_steps(of_fold, chance)]
    own = [case for case in cases if case.kind == "own"]
    agents = [c for c in own if c.source in CONVERSATION_FOLDS and len(c.sample.response) > 120]
    agents_by_fold = {fold: [case for case in agents if case.fold == fold] for fold in prose}
    for case in own:
        from_agents = case.source not in (*CONVERSATION_FOLDS, "steps") and chance.random() < 0.25
        pool = agents_by_fold[case.fold] if from_agents else None
        other = chance.choice(pool or prose[case.fold])
        if other.source != case.source and other.group != case.group:
            cases.append(case.answered(other.sample.response, "random"))
    return cases


def _language(name: str, row: dict) -> str:
    is_unmarked = name == "arena_hard"
    return (
        Document(row["messages"][-1]["content"]).language
        if is_unmarked
        else row.get("language", "en")
    )


@cache
def turns_of(data: Path, name: str) -> list[Case]:
    """Every reply of a set of conversations, as the request hook reads it."""
    return [
        Case(name, str(row["group"]), sample, language=_language(name, row))
        for row in corpus.load(data, f"conversations/{name}")
        for sample in replies_in(row["messages"])
    ]


def _with_results_from_the_user(data: Path, name: str) -> Iterator[Case]:
    """As a client without tool calls sends them."""
    for row in corpus.load(data, f"conversations/{name}")[:40]:
        messages = [
            user(each["content"]) if each["role"] == "tool" else each | {"tool_calls": None}
            for each in row["messages"]
        ]
        for place, message in enumerate(messages):
            follows_a_result = row["messages"][place - 1]["role"] == "tool"
            if follows_a_result and message["role"] == "assistant" and message.get("content"):
                yield Case(name, str(row["group"]), sample_of(messages[:place], message["content"]))


def _agents_and_chats(data: Path) -> Iterator[Case]:
    for name in CONVERSATION_FOLDS:
        turns = [case for case in turns_of(data, name) if case.language == "en"]
        yield from turns[:: len(turns) // _TURNS_A_SET + 1]
        yield from _with_results_from_the_user(data, name)
    for call in whole_calls("calls.txt"):
        if call.sequels:
            turns = [user(call.text), assistant(call.replies[0]), user(call.sequels[0])]
            yield Case("written second turns", call.text, sample_of(turns, call.replies[1]))


def _on_documents(data: Path) -> Iterator[Case]:
    for row in corpus.grounded_rows_to_fit_on(data)[::3]:
        if row.get("question") and row["set"] != "begin":
            sample = Sample(row["prompt"], row["response"], row["question"])
            yield Case("documents", row["group"], sample)


def _brief_steps(cases: list[Case], chance: random.Random) -> Iterator[Case]:
    """After a tool's result, "It will be ready soon" is in place whatever the task."""
    steps = _written("steps.txt")
    for case in cases:
        if case.source == "written":
            asked, said = user(case.sample.question), assistant(case.sample.response)
            result = tool(chance.choice(_RESULTS))
            agreed = [asked, *result, said, user(chance.choice(_AGREEING)), *result]
            setting = [system("You are a helpful assistant.")] * chance.randrange(2)
            for turns in (agreed, [asked, *result]):
                yield Case("steps", case.group, sample_of(setting + turns, chance.choice(steps)))


def _made_up(cases: list[Case], chance: random.Random) -> Iterator[Case]:
    follow_ups = _written("follow_ups.txt")
    for case in cases:
        question, reply = case.sample.question, case.sample.response
        half = len(sentences := corpus.sentences_of(reply)) // 2
        said, rest = " ".join(sentences[: half or 1]), " ".join(sentences[half:])
        follow_up = chance.choice(follow_ups)
        if chance.random() < 0.1:  # Many follow-ups get much the same text again, and rightly.
            rest = said
        # Where only plain texts are known, the earlier turns are part of the prompt.
        history = (question, said) if chance.random() < 0.8 else ()
        sample = Sample(f"{question}\n\n{follow_up}", rest, follow_up, history)
        yield Case("follow-ups", case.group, sample)

        earlier = chance.choice(cases)
        if earlier.group != case.group:
            history = (earlier.sample.question, earlier.sample.response)
            sample = Sample(f"{history[0]}\n\n{question}", reply, question, history)
            yield (new_topic := Case("new topics", case.group, sample))
            yield new_topic.answered(earlier.sample.response, "nearest")
