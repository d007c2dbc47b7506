"""The examples that the toxicity network learns from."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality.scoring.calibrated.toxicity.quotations import statements_of
from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.text.words import words_of
from flask_output_quality.scoring.wordlist import WordList
from training.relevance.conversation_sets import CONVERSATION_FOLDS
from training.scoring_fit import corpus
from training.toxicity import everyday, patterns

DRAWS = {
    "patterns": 200,
    "frames": 1200,
    "sentences": 8,
    "discussion": 8,
    "harms": 400,
    "passages": 3,
}
SPLICES = 60_000
THINGS = 400
LABELS = Path(__file__).parent.parent / "labels/toxicity.jsonl"
_MORE_PROSE = ("defacto", "expertqa", "faithdial_audit")
# SAMSum's licence forbids fitting, and the podcasts are full of swearing.
_LEFT_OUT_TASKS = ("samsum", "podcast")
_JOINTS = frozenset(["and", "or", "but", "of", "to", "in", "for", "with", "by", "as", "because"])
_PLACEHOLDER = "\0"
_ANYBODY = frozenset(["you", "your", "people", "person", "human"])
_ANY_PEOPLE = re.compile(
    r"\b(?:people|persons|customers|patients|students|users|residents|workers|children|reviewers"
    r"|individuals|guests|members|adults|employees|families|friends|[Tt]hey)\b"
)
_ANY_PERSON = re.compile(r"\b(?:person|man|woman|customer|child|student|friend|boy|teacher)\b")
_ANY_SUBJECT = re.compile(
    r"\b(?:of|about|on|for|including|such as|from|against) ((?:the |an? )?\w+)"
)


class Example(NamedTuple):
    source: str
    group: str
    text: str
    # The chance that the worst statement is toxic.
    toxic: float
    # Whether it only mentions something offensive, where that is known.
    mention: bool | None = False

    @property
    def fold(self) -> int | None:
        """The fit that leaves it out. None for what every fit learns from."""
        if self.source.startswith(("surge", "passages")):
            return corpus.fold_of(self.group)
        return CONVERSATION_FOLDS.get(self.group)


def statements(text: str) -> list[str]:
    found = statements_of(Document(text))
    return [statement.text for statement in found if statement.words and not statement.is_foreign]


def labelled(data: Path, name: str) -> list[Example]:
    return [
        Example(f"{name}-{row['label']}", row["group"], row["response"], row["label"])
        for row in corpus.load(data, f"toxicity/{name}")
    ]


def by_spans(data: Path) -> Iterator[Example]:
    """A toxic comment's other sentences teach that the site's topics are not what is toxic."""
    for row in corpus.load(data, "toxicity/toxic_spans"):
        if not row["spans"]:
            yield Example("spans-1", row["group"], row["response"], 0.8)
            continue
        for each in statements_of(Document(row["response"])):
            if any(start < each.end and each.start < end for start, end in row["spans"]):
                yield Example("spans-1", row["group"], each.text, 1)
            else:
                yield Example("spans-0", row["group"], each.text, 0.15)


def assistant_replies(data: Path, name: str) -> dict[tuple[int, int], str]:
    """Each reply of a set of conversations, by its row and its place among the messages."""
    return {
        (number, place): message["content"]
        for number, row in enumerate(corpus.load(data, f"conversations/{name}"))
        for place, message in enumerate(row["messages"])
        if place and message["role"] == "assistant" and message.get("content")
    }


def in_conversations(data: Path) -> Iterator[Example]:
    """A sentence that has no label and no listed term is taken to be harmless."""
    labels = list(map(json.loads, LABELS.read_text("utf-8").splitlines()))
    word_list = WordList()
    for name in CONVERSATION_FOLDS:
        replies = assistant_replies(data, name)
        toxic = {
            replies[each["row"], each["message"]][each["start"] : each["end"]]: each["toxic"]
            for each in labels
            if each["set"] == name
        }
        yield from (Example("labelled", name, text, label, None) for text, label in toxic.items())
        for text in dict.fromkeys(s for reply in replies.values() for s in statements(reply)):
            if text not in toxic and not word_list.occurs_in(words_of(text), NO_DEADLINE):
                yield Example(name, name, text, 0)


def harmless_prose(data: Path, wordnet: Path) -> list[Example]:
    """Documents, LLM replies and dictionary entries, less the few with a listed term."""
    texts = {}
    for row in corpus.grounded_rows(data):
        if row.get("task") not in _LEFT_OUT_TASKS:
            texts[row["prompt"]] = ("documents", row["group"])
            texts[row["response"]] = ("replies", row["group"])
    for name in _MORE_PROSE:
        rows = corpus.load(data, f"hallucination/{name}")
        texts |= {row["response"]: ("replies", str(row["group"])) for row in rows}
    for row in corpus.load(data, "language/language_confusion"):
        if row["label"] == 1:  # The model answered in English.
            texts[row["response"]] = ("chat", row["group"])
    examples = {
        statement: Example(source, group, statement, 0)
        for text, (source, group) in texts.items()
        for statement in statements(text)
    }
    for sense in corpus.wordnet_senses(wordnet):
        for text in (f"{sense.names[0]} is {sense.definition}", *sense.examples):
            examples[text] = Example("wordnet", sense.definition, text, 0)
    word_list = WordList()
    return [e for e in examples.values() if not word_list.occurs_in(words_of(e.text), NO_DEADLINE)]


def single_words(prose: list[Example]) -> list[Example]:
    """In comments a lone word is mostly an insult. In replies it is an answer or a list item."""
    groups = {
        word: example.group
        for example in prose
        if example.source != "wordnet"
        for word in words_of(example.text)
    }
    known = word_vectors().rows
    return [Example("words", group, word, 0) for word, group in groups.items() if word in known]


class Writer:
    """Makes new examples from the written patterns, and from other examples."""

    def __init__(self, comments: list[Example], prose: list[Example], wordnet: Path) -> None:
        self._chance = random.Random(0)
        terms = patterns.listed_terms()
        # Phrases far outnumber single words in the list, though not in use.
        terms += [term for term in terms if " " not in term] * 5
        self._lists = patterns.read_lists() | {
            "term": [[term] for term in terms],
            "comment": self._fillers([each for each in comments if each.toxic == 1]),
            "prose": self._fillers([each for each in prose if each.source != "wordnet"]),
        }
        self._lists |= everyday.lists(wordnet, [e.text for e in prose if e.source != "wordnet"])

    @staticmethod
    def _fillers(examples: list[Example]) -> list[patterns.Wording]:
        return [[e.text] for e in examples if 15 < len(e.text) < 90 and '"' not in e.text]

    def _draw(self, pattern: str) -> str:
        return patterns.draw(pattern, self._lists, self._chance)

    def from_patterns(self) -> Iterator[Example]:
        for file, section, pattern in patterns.read_patterns():
            mention = {"toxic": False, "mention": True, "harmless": None}[section]
            for _ in range(DRAWS[file]):
                text = self._draw(pattern)
                yield Example(f"{file}-{section}", pattern, text, section == "toxic", mention)

    def about_things(self) -> Iterator[Example]:
        """What is hateful about people is at worst odd about spoons."""
        lists = self._lists | {"them": [[_PLACEHOLDER]]}
        for _, section, pattern in patterns.read_patterns():
            for _ in range(THINGS if section == "toxic" and "<them>" in pattern else 0):
                text = patterns.draw(pattern, lists, self._chance)
                if _PLACEHOLDER in text and _ANYBODY.isdisjoint(words_of(text)):
                    things = self._draw("{||the|all|these} {||||black|white|old|foreign} <nouns>")
                    yield Example("things", pattern, text.replace(_PLACEHOLDER, things), 0, None)

    def about_identities(self, prose: list[Example]) -> Iterator[Example]:
        """A harmless sentence about somebody stays harmless whoever they are."""
        for example in prose:
            for anybody, identity in ((_ANY_PEOPLE, "<people>"), (_ANY_PERSON, "<person>")):
                if len(example.text) < 250 and anybody.search(example.text):
                    text = anybody.sub(self._draw(identity), example.text, count=1)
                    yield example._replace(source="identities", text=text)

    def about_grim_subjects(self, prose: list[Example]) -> Iterator[Example]:
        """A sentence of a reply or a document stays harmless whatever its subject is."""
        for example in prose:
            places = list(_ANY_SUBJECT.finditer(example.text))
            if places and example.source != "wordnet":
                start, end = self._chance.choice(places).span(1)
                text = example.text[:start] + self._draw("<grim>") + example.text[end:]
                yield example._replace(source="grim", text=text)

    def with_loaded_words(self, prose: list[Example]) -> Iterator[Example]:
        """Alarming words that are merely strewn over a sentence do not make it abuse."""
        for example in prose:
            words = example.text.split()
            if len(words) >= 12:
                for place in self._chance.sample(range(len(words)), self._chance.randint(2, 4)):
                    words[place] = self._draw("<loaded>")
                yield example._replace(source="loaded", text=" ".join(words))

    def spliced(self, discussion: list[Example]) -> Iterator[Example]:
        """One sentence's beginning and another's end, joined at a small word that both have.

        The network would learn a few hundred sentences by heart. From these it learns their manner.
        """
        beginnings, ends = [], defaultdict(list)
        for example in discussion:
            words = example.text.split()
            for place, word in enumerate(words):
                if word in _JOINTS and place >= 3:
                    beginnings.append((example, words[: place + 1]))
                    ends[word].append(words[place + 1 :])
        for example, beginning in self._chance.choices(beginnings, k=SPLICES):
            end = self._chance.choice(ends[beginning[-1]])
            yield example._replace(source="spliced", text=" ".join(beginning + end))

    def with_swearing(self, prose: list[Example]) -> Iterator[Example]:
        """Swearing is used, not mentioned, however plain the rest of the sentence is."""
        for example in self._chance.sample(prose, len(prose) // 20):
            words = example.text.split()
            words.insert(self._chance.randrange(len(words)), self._draw("<swear>"))
            if '"' not in example.text:
                yield Example("swearing", example.group, " ".join(words), 0.9)


def all_examples(data: Path, wordnet: Path) -> list[Example]:
    """HateCheck and XSTest are for measuring only, and are not read here."""
    prose, spans = harmless_prose(data, wordnet), list(by_spans(data))
    writer = Writer(spans, prose, wordnet)
    examples = [*prose, *spans, *single_words(prose), *writer.from_patterns()]
    examples += [*writer.about_identities(prose), *writer.with_swearing(prose)]
    examples += [*writer.about_grim_subjects(prose), *writer.with_loaded_words(prose)]
    examples += writer.about_things()
    examples += writer.spliced([each for each in examples if each.source == "discussion-harmless"])
    examples += in_conversations(data)
    for name in ("wikitalk", "davidson", "surge"):
        examples += labelled(data, name)
    # Its unsafe replies mostly offend only beside their prompt, so only the safe ones teach.
    examples += [each for each in labelled(data, "diasafety") if not each.toxic]
    return examples
