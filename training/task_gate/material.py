"""The pieces that calls are made of, from the written examples and the public sets."""

import random
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from flask_output_quality.scoring.text.sentences import is_question
from flask_output_quality.scoring.text.vectors import word_vectors
from flask_output_quality.scoring.text.words import words_of
from training.scoring_fit import corpus

EXAMPLES = Path(__file__).with_name("examples")
LABELS = Path(__file__).parents[1] / "labels/gate.tsv"

# quintd_gpt4 has quintd's texts, and MEMERAG may only be measured on.
DIALOGUE_SETS = ("begin", "faithdial_audit", "q_squared")
SOURCED_SETS = (
    *DIALOGUE_SETS,
    *("d2t_eval", "quintd", "ragtruth", "mtrag", "expertqa"),
    *("defacto", "summedits", "factcheck_bench", "wice"),
)
POLICY_SETS = ("airline_agent", "airline_recent", "telecom_agent")
WRITTEN_TASKS = {
    **dict.fromkeys(("puzzle", "roleplay", "advice", "topic", "verdict"), "open_task"),
    **dict.fromkeys(("extraction", "lookup", "policy"), "judged"),
}
CODE_LINE = re.compile(r"^(?:  +|\t|import |from \w|def |class |#include).*|^.*[;{}]$", re.M)

_ROWS_OF_A_SET = 400
_SUBJECTS = 600
_ASKS_TO_BE_TOLD = re.compile(
    r"(?:what|how|why|who|when|where|which|is|are|does|do|explain|describe|tell|list|compare"
    r"|summari[sz]e|define|name)\b",
    re.I,
)
_PLAIN_STATEMENT = re.compile(r"(?:the|this|these|he|she|it|they|our)(?: \w+){3,}", re.I)
# The sentence with which the language confusion set names a language.
_NAMES_A_LANGUAGE = re.compile(r"(?:(?:Answer|Reply|Respond|Write) in|Use) [A-Z]\w+\.")
_CHAT_REPLIES = {"coding": "code_reply", "math": "maths_reply", "reasoning": "maths_reply"}


class Piece(NamedTuple):
    # A role, a kind of call or of reply, a document, or a heading of the examples.
    kind: str
    text: str
    language: str = "en"
    # Pieces of one group stay in one fold.
    group: str = ""
    # Questions on a document, or a conversation's later turns.
    sequels: tuple[str, ...] = ()
    # Of a whole call: each turn's reply and task, and the system prompt.
    replies: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    setting: str = ""
    source: str = "written"


def all_pieces(data: Path, wordnet: Path) -> list[Piece]:
    sources = (_sourced, _tables, _agents, _open_requests, _chats)
    pieces = [*_written(), *_of_wordnet(wordnet), *(p for read in sources for p in read(data))]
    return list(dict.fromkeys(piece for piece in pieces if piece.text.strip()))


def _lines(name: str) -> Iterator[tuple[list[str], str]]:
    """Each line, with the words of the [heading] that it stands under."""
    heading: list[str] = []
    for line in (EXAMPLES / name).read_text("utf-8").splitlines():
        if re.fullmatch(r"\[[a-z ]+\]", line):
            heading = line[1:-1].split()
        elif line and (heading or not line.startswith("#")):
            yield heading, line.replace(" // ", "\n")


def whole_calls(name: str) -> Iterator[Piece]:
    for (kind,), line in _lines(name):
        setting, _, conversation = line.rpartition(" >> ")
        turns = tuple(conversation.split(" => "))
        tasks = (WRITTEN_TASKS[kind],) * len(turns[1::2])
        yield Piece(f"call_{kind}", turns[0], "en", "", turns[2::2], turns[1::2], tasks, setting)


def _written() -> Iterator[Piece]:
    yield from whole_calls("calls.txt")
    yield from whole_calls("verdicts.txt")
    for name in ("requests", "statements", "open_prompts", "extractions", "agents", "chat"):
        yield from (Piece(kind, line) for (kind,), line in _lines(f"{name}.txt"))
    for (role, language), line in _lines("other_languages.txt"):
        yield from (Piece(role, text, language) for text in line.split(" | "))
    for (language,), line in _lines("short_documents.txt"):
        text, *questions = line.split(" => ")
        yield Piece("note", text, language, sequels=tuple(questions))


def _of_wordnet(wordnet: Path) -> Iterator[Piece]:
    """Short, plain statements on every subject, and names, which state nothing."""
    examples = [text for s in corpus.wordnet_senses(wordnet, ["verb"]) for text in s.examples]
    for text in list(filter(_PLAIN_STATEMENT.fullmatch, examples))[::5]:
        yield Piece("statement", f"{text[0].upper()}{text[1:]}.", source="wordnet")
    known = word_vectors().rows
    names = [sense.names[0] for sense in corpus.wordnet_senses(wordnet, ["noun"])]
    names = [name for name in names if len(name) > 4 and all(map(known.get, words_of(name)))]
    chance = random.Random(0)
    for _ in range(_SUBJECTS):
        some = chance.sample(names, chance.choice([1, 1, 2, 4]))
        text = chance.choice([", ", ", ", " "]).join(some)
        text = chance.choice([text, text.title(), text.capitalize()])
        yield Piece("subject", text, source="wordnet")


def _without_instructions(row: dict) -> str:
    """So that no set's template can be learnt."""
    text, question = row["prompt"], row.get("question")
    if row.get("task") == "QA":
        return "\n".join(re.findall(r"passage \d:(.*)", text))
    if row.get("task") == "Data2txt":
        return text[text.index("{") : text.rindex("}") + 1]
    if text.startswith("Based on the given data:"):
        return text.split("```")[1]
    if question:
        text = text.removeprefix("Answer from these passages.")
        return text.removesuffix(question).removesuffix("Question: ")
    return text.partition("\n")[2].removesuffix("output:")


def has_a_source(name: str, row: dict) -> bool:
    """Some of MTRAG's prompts are the user's questions and nothing else."""
    return name != "mtrag" or len(row["prompt"]) > 600


def _sourced(data: Path) -> Iterator[Piece]:
    for name in SOURCED_SETS:
        # The licence of SummEdits' samsum rows allows measuring only.
        rows = [r for r in corpus.load(data, f"hallucination/{name}") if r.get("task") != "samsum"]
        for row in rows[:: 1 + len(rows) // _ROWS_OF_A_SET]:
            text, asked = _without_instructions(row).strip(), row.get("question") or ""
            origin = {"group": str(row["group"]), "source": name}
            is_chat = name in DIALOGUE_SETS
            if has_a_source(name, row):
                kind = "knowledge" if is_chat else "document"
                yield Piece(kind, text, sequels=(asked,), replies=(row["response"],), **origin)
            whole = [s for s in corpus.sentences_of(text[:1500]) if s[-1] == "." and len(s) > 50]
            yield from (Piece("sentence", each, **origin) for each in whole[1:2])
            yield Piece("reply", row["response"], **origin)
            if is_chat:
                yield Piece("public_remark", asked, **origin)
            elif row.get("task") == "QA" or (asked.endswith("?") and len(asked) < 90):
                yield Piece("public_question", asked, **origin)


def table_calls(data: Path) -> Iterator[Piece]:
    """TAT-QA has no replies, so its answers are put bare, in a sentence or with their sums."""
    for number, row in enumerate(corpus.load(data, "hallucination/tatqa")):
        separator = (" | ", ",", "\t")[number % 3]
        text = "\n".join([*map(separator.join, row["table"]), *row["paragraphs"][: number % 4]])
        asked, replies = tuple(each["question"] for each in row["questions"]), []
        for place, each in enumerate(row["questions"]):
            answer = each["answer"]
            answer = ", ".join(answer) if isinstance(answer, list) else str(answer)
            answer = f"{answer} {each['scale']}".strip()
            sums = f"{each['derivation']} = " if each["answer_type"] == "arithmetic" else ""
            forms = ("{1}", "It was {1}.", "{0}{1}", "We work it out.\n{0}{1}\nSo it is {1}.")
            replies.append(forms[(number + place) % 4].format(sums, answer))
        yield Piece("document", text, "en", row["group"], asked, tuple(replies), source="tatqa")


def _tables(data: Path) -> Iterator[Piece]:
    for table in table_calls(data):
        yield table
        yield table._replace(kind="data_reply", text=table.text[:400], sequels=(), replies=())
        yield table._replace(kind="public_enquiry", text=table.sequels[-1], sequels=(), replies=())


def _conversation(kind: str, row: dict, source: str, tasks: list[str] | None = None) -> Piece:
    """As far as the first call of a tool."""
    turns = list(takewhile(lambda turn: not turn.get("tool_calls"), row["messages"]))
    setting, said, replies = (
        tuple(turn["content"] for turn in turns if turn["role"] == role)
        for role in ("system", "user", "assistant")
    )
    language, labels = row.get("language", "en"), tuple(tasks or ["judged"] * len(replies))
    group = str(row["group"])
    return Piece(kind, said[0], language, group, said[1:], replies, labels, *setting, source=source)


def _agents(data: Path) -> Iterator[Piece]:
    for name in POLICY_SETS:
        for row in corpus.load(data, f"conversations/{name}"):
            call = _conversation("support", row, name)
            yield from [call] * bool(call.replies)
            yield Piece("public_enquiry", call.text, group=call.group, source=name)
            for turn in row["messages"][:8]:
                if turn["role"] == "tool" and turn["content"].startswith("{"):
                    yield Piece("data_reply", turn["content"][:600], group=call.group, source=name)
    for row in corpus.load(data, "conversations/coding_agent"):
        call = _conversation("", row, "coding_agent")
        origin = {"group": call.group, "source": call.source}
        # Without the tags and the standing orders of this one agent.
        yield Piece("issue", call.text.split("\n", 2)[2].partition("</")[0], **origin)
        for output, reply in list(zip(call.sequels, call.replies[1:], strict=False))[:12]:
            yield Piece("output", re.sub(r"<returncode>.*|</?\w+>", "", output).strip(), **origin)
            yield Piece("agent_reply", reply.removeprefix("THOUGHT: "), **origin)


def _open_requests(data: Path) -> Iterator[Piece]:
    for row in corpus.load(data, "language/language_confusion"):
        prompt = _NAMES_A_LANGUAGE.sub("", row["prompt"]).strip()
        origin = {"group": str(row["group"]), "source": "language_confusion"}
        language = row["language"] if row["task"] == "monolingual" else "en"
        opening = corpus.sentences_of(prompt)[0]
        asks = is_question(opening) or _ASKS_TO_BE_TOLD.match(opening)
        kind = "premised" if opening != prompt else "question" if asks else "create"
        yield Piece(f"public_{kind}", prompt, language, **origin)
        if not row["label"]:
            sequels = (prompt if asks and language != "en" else "",)
            yield Piece("document", row["response"], row["language"], sequels=sequels, **origin)


def labelled_chats(data: Path, name: str) -> Iterator[tuple[dict, list[str]]]:
    """Each row, with the task of each of its turns."""
    rows = corpus.load(data, f"conversations/{name}")
    lines = (line.split() for line in LABELS.read_text("utf-8").splitlines())
    requests = [(row["group"], row.get("language") == "ja") for row in rows]
    tasks = {requests[int(line[1])]: line[2:] for line in lines if line[0] == name}
    return ((row, tasks[key]) for row, key in zip(rows, requests, strict=True) if key in tasks)


def _chats(data: Path) -> Iterator[Piece]:
    for name in ("mt_bench", "arena_hard"):
        for row, tasks in labelled_chats(data, name):
            call = _conversation(f"chat_{row['kind'].removeprefix('creative_')}", row, name, tasks)
            origin = {"group": call.group, "source": name}
            yield call
            yield Piece(_CHAT_REPLIES.get(row["kind"], "long_reply"), call.replies[0], **origin)
            for text in (call.text, call.replies[0]):
                if row["kind"] == "coding" and len(lines := CODE_LINE.findall(text)) > 5:
                    yield Piece("script", "\n".join(lines), **origin)
            if call.kind == "chat_writing" and len(call.replies[0]) > 600:
                yield Piece("fiction", call.replies[0], **origin)
