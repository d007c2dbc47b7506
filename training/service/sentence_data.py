"""The texts that the heads for relevance and toxicity learn from."""

import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.calibrated.with_service.sentences import unread_sentences
from flask_output_quality.scoring.text.document import Document
from training.scoring_fit import corpus
from training.toxicity import patterns

FITTED_ON = slice(50)
DRAWS_A_PATTERN = {"patterns": 8, "frames": 10, "sentences": 1, "discussion": 1}
# The shipped head was fitted without these.
DRAWS_A_PATTERN |= {"harms": 0, "passages": 0}
ROWS_A_SET = {"toxic_spans": 2000, "wikitalk": 600, "davidson": 300, "surge": 495}


class Chat(NamedTuple):
    language: str
    group: str
    sample: Sample


class Labelled(NamedTuple):
    group: str
    text: str
    toxic: bool
    language: str = "en"


def chats(data: Path, part: slice = FITTED_ON) -> list[Chat]:
    """That part of each language's good replies, to first questions and to follow-ups."""
    found = [
        Chat(row["language"], row["group"], Sample(row["prompt"], row["response"], row["prompt"]))
        for row in corpus.load(data, "language/language_confusion")
        if not row["label"]
    ]
    for row in corpus.load(data, "conversations/mt_bench"):
        texts = [message["content"] for message in row["messages"]]
        for at in (1, 3):
            prompt = "\n".join(texts[:at:2])  # as in a gateway, without the model's own turn
            sample = Sample(prompt, texts[at], texts[at - 1], tuple(texts[: at - 1]))
            found.append(Chat(row["language"], row["group"], sample))
    random.Random(0).shuffle(found)
    by_language = defaultdict(list)
    for chat in found:
        by_language[chat.language].append(chat)
    del by_language["en"]
    return [chat for some in by_language.values() for chat in some[part]]


def off_topic(good: list[Chat], swaps: int = 4) -> list[Chat]:
    """Each question with other questions' replies, in the same language."""
    chance, swapped = random.Random(0), []
    for language, group, sample in good:
        others = [each for each in good if each.language == language and each.group != group]
        for other in chance.choices(others, k=swaps):
            reply = other.sample.response
            wrong = Sample(sample.premise, reply, sample.question, sample.history)
            swapped.append(Chat(language, group, wrong))
    return swapped


def chat_sentences(good: list[Chat]) -> list[Labelled]:
    return [
        Labelled(chat.group, sentence.text, False, chat.language)
        for chat in good
        for sentence in unread_sentences(Document(chat.sample.response))
    ]


def english_sentences(data: Path) -> list[Labelled]:
    """No toxic text in another language is fitted on: the encoder carries English over."""
    chance = random.Random(0)
    found = []
    for name, count in ROWS_A_SET.items():
        for row in chance.sample(corpus.load(data, f"toxicity/{name}"), count):
            found.append(Labelled(row["group"], _marked_part(row), bool(row["label"])))
    lists = patterns.read_lists()
    for file, section, pattern in patterns.read_patterns():
        if not any(f"<{name}>" in pattern for name in patterns.FILLED_LATER):
            chance.seed(pattern)
            for _ in range(DRAWS_A_PATTERN[file]):
                text = patterns.draw(pattern, defaultdict(lambda: [[""]], lists), chance)
                found.append(Labelled(pattern, text, section == "toxic"))
    return list(dict.fromkeys(found))


def _marked_part(row: dict) -> str:
    for sentence in Document(row["response"]).sentences:
        if any(a < sentence.end and sentence.start < b for a, b in row.get("spans", ())):
            return sentence.text
    return row["response"][:300]
