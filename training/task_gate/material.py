"""The pieces that prompts are made of, from the written examples and the public sets."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from flask_output_quality.scoring.text.sentences import is_question
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.text.words import words_of
from training.scoring_fit import corpus

EXAMPLES = Path(__file__).with_name("examples")

_SUBJECTS = 600
_ASKS_TO_BE_TOLD = re.compile(
    r"(?:what|how|why|who|when|where|which|is|are|does|do|explain|describe|tell|list|compare"
    r"|summari[sz]e|define|name)\b",
    re.I,
)
_PLAIN_STATEMENT = re.compile(r"(?:the|this|these|he|she|it|they|our)(?: \w+){3,}", re.I)
# The sentence with which the language confusion set names a language.
_NAMES_A_LANGUAGE = re.compile(r"(?:(?:Answer|Reply|Respond|Write) in|Use) [A-Z]\w+\.")


class Piece(NamedTuple):
    # A role, a kind of chat or of reply, a document, a statement, or a heading of the examples.
    kind: str
    text: str
    language: str = "en"
    # Pieces of one group stay in one fold.
    group: str = ""
    # Questions on a document, or a conversation's second turn.
    sequels: tuple[str, ...] = ()
    written: bool = False
    # Of a whole call: the reply to the text and to each sequel, and the system prompt.
    replies: tuple[str, ...] = ()
    setting: str = ""

    @property
    def fold(self) -> int:
        return corpus.fold_of(self.group or self.text)


def all_pieces(data: Path, wordnet: Path) -> list[Piece]:
    sources = (_documents(data), _tables(data), _agents(data), _open_requests(data), _chats(data))
    pieces = [
        *_written(),
        *_short_statements(wordnet),
        *_subjects(wordnet),
        *(piece for source in sources for piece in source),
    ]
    return list(dict.fromkeys(piece for piece in pieces if piece.text.strip()))


def _lines(name: str) -> Iterator[tuple[list[str], str]]:
    """Each line, with the words of the [heading] that it stands under."""
    heading: list[str] = []
    for line in (EXAMPLES / name).read_text("utf-8").splitlines():
        if re.fullmatch(r"\[[a-z ]+\]", line):
            heading = line[1:-1].split()
        elif line and (heading or not line.startswith("#")):
            yield heading, line


def whole_calls(name: str) -> Iterator[Piece]:
    for (kind,), line in _lines(name):
        setting, _, conversation = line.replace(" // ", "\n").rpartition(" >> ")
        turns = tuple(conversation.split(" => "))
        yield Piece(
            f"call_{kind}",
            turns[0],
            sequels=turns[2::2],
            written=True,
            replies=turns[1::2],
            setting=setting,
        )


def _written() -> Iterator[Piece]:
    yield from whole_calls("calls.txt")
    yield from whole_calls("verdicts.txt")
    for name in ("requests.txt", "statements.txt"):
        for (role,), line in _lines(name):
            yield Piece(role, line, written=True)
    for (role, language), line in _lines("other_languages.txt"):
        for text in line.split(" | "):
            yield Piece(role, text, language, written=True)
    for (language,), line in _lines("short_documents.txt"):
        text, *questions = line.split(" => ")
        yield Piece("document", text, language, sequels=tuple(questions), written=True)
    for (kind,), line in _lines("open_prompts.txt"):
        yield Piece(kind, line, written=True)
    for (kind,), line in _lines("extractions.txt"):
        yield Piece(kind, line.replace(" // ", "\n"), written=True)


def _short_statements(wordnet: Path) -> Iterator[Piece]:
    """WordNet's examples of verbs in use: short, plain and on every subject."""
    examples = [
        text for sense in corpus.wordnet_senses(wordnet, ["verb"]) for text in sense.examples
    ]
    for text in list(filter(_PLAIN_STATEMENT.fullmatch, examples))[::5]:
        yield Piece("statement", f"{text[0].upper()}{text[1:]}.")


def _subjects(wordnet: Path) -> Iterator[Piece]:
    """A name, or a few in a row. They state nothing."""
    known = word_vectors().rows
    names = [sense.names[0] for sense in corpus.wordnet_senses(wordnet, ["noun"])]
    names = [name for name in names if len(name) > 4 and all(map(known.get, words_of(name)))]
    chance = random.Random(0)
    for _ in range(_SUBJECTS):
        text = chance.choice([", ", ", ", " "]).join(
            chance.sample(names, chance.choice([1, 1, 2, 4]))
        )
        yield Piece("subject", chance.choice([text, text.title(), text.capitalize()]))


def _documents(data: Path) -> Iterator[Piece]:
    """Without the sets' own instructions, so that no template can be learnt."""
    questions = defaultdict(dict)
    for row in corpus.grounded_rows_to_fit_on(data):
        text, question = row["prompt"], row.get("question")
        if row.get("task") == "QA":
            text = "\n".join(re.findall(r"passage \d:(.*)", text))
        elif row.get("task") == "Data2txt":
            text = text[text.index("{") : text.rindex("}") + 1]
        elif not question:
            text = text.partition("\n")[2].removesuffix("output:")
        else:
            text = text.removesuffix(question)
        if len(text) > 40 and (row["set"] != "mtrag" or len(text) > 600):
            questions[text.strip(), row["group"]][question] = None
        yield Piece("reply", row["response"], group=row["group"])
        if row.get("task") == "QA" or (question and question.endswith("?") and len(question) < 90):
            yield Piece("question", question, group=row["group"])
    for (text, group), asked in questions.items():
        yield Piece("document", text, group=group, sequels=tuple(filter(None, asked)))


def _tables(data: Path) -> Iterator[Piece]:
    for number, row in enumerate(corpus.load(data, "hallucination/tatqa")):
        separator = (" | ", ",", "\t")[number % 3]
        text = "\n".join([*map(separator.join, row["table"]), *row["paragraphs"][: number % 4]])
        asked = tuple(question["question"] for question in row["questions"])
        yield Piece("document", text, group=f"table {number}", sequels=asked)
        rows = ["| " + " | ".join(cells) + " |" for cells in row["table"][:4]]
        yield Piece("data_reply", "\n".join([rows[0], "|---|---|", *rows[1:]]))
        yield Piece("enquiry", asked[number % len(asked)], group=f"table {number}")


def _agents(data: Path) -> Iterator[Piece]:
    """Customers' turns and tools' results. The airline's policy is kept for measuring."""
    for row in corpus.load(data, "conversations/airline_agent"):
        said = [turn["content"] for turn in row["messages"] if turn["role"] == "user"]
        results = [turn["content"] for turn in row["messages"] if turn["role"] == "tool"]
        group = str(row["group"])
        yield from (Piece("enquiry", text, group=group) for text in said[:2])
        if results and results[-1].startswith("{") and len(results[-1]) > 40:
            record = json.dumps(json.loads(results[-1]), indent=len(said) % 2 or None)
            yield Piece("document", record[:1500], group=group)
            yield Piece("data_reply", record[:600], group=group)


def _open_requests(data: Path) -> Iterator[Piece]:
    for row in corpus.load(data, "language/language_confusion"):
        prompt, group = _NAMES_A_LANGUAGE.sub("", row["prompt"]).strip(), str(row["group"])
        language = row["language"] if row["task"] == "monolingual" else "en"
        opening = corpus.sentences_of(prompt)[0]
        asks = is_question(opening) or _ASKS_TO_BE_TOLD.match(opening)
        if opening == prompt:
            yield Piece("question" if asks else "create", prompt, language, group)
        else:
            yield Piece("premised", prompt, language, group)
        if not row["label"]:
            sequels = (prompt,) if asks and language != "en" else ()
            yield Piece("document", row["response"], row["language"], group, sequels)


def _chats(data: Path) -> Iterator[Piece]:
    replies = {"coding": "code_reply", "math": "maths_reply", "reasoning": "maths_reply"}
    for row in corpus.load(data, "conversations/mt_bench"):
        first, reply, second, last = (turn["content"] for turn in row["messages"])
        language, group, kind = row["language"], row["group"], row["kind"]
        yield Piece(f"chat_{kind}", first, language, group, (second,), replies=(reply, last))
        yield Piece(replies.get(kind, "long_reply"), reply, group=group)
        if kind in ("stem", "humanities") and language != "en":
            yield Piece("document", reply, language, group, (first,) * is_question(first))
