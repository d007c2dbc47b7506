"""Fits the model of a sentence's role."""

import random
import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from flask_output_quality.scoring.calibrated.task.roles import (
    ROLES,
    cues_of,
    meanings_of,
    parts_of,
)
from flask_output_quality.scoring.text.document import Sentence
from flask_output_quality.scoring.text.sentences import is_question
from flask_output_quality.scoring.text.words import ends_of
from training.scoring_fit import corpus
from training.task_gate.material import CODE_LINE, Piece

FOLDS = 3
# A written example was chosen to show its role, and the public sets' labels follow from rules.
WRITTEN_WEIGHT = 5
# Words' vectors count for less than the words themselves.
MEANING_SCALE = 0.35
# The kinds of piece whose sentences all play one role.
ROLE_OF_KIND = {
    **{role: role for role in ROLES},
    **{f"public_{role}": role for role in ("question", "enquiry", "create", "remark")},
    **dict.fromkeys(("layout", "restriction"), "consult"),
    **dict.fromkeys(("statement", "item", "note", "field"), "fact"),
    **dict.fromkeys(("rework", "drill", "embellish", "brief"), "create"),
    "errand": "enquiry",
}
# Those of which a few sentences are drawn, and how many.
ROLE_OF_SOME = {
    "document": ("fact", 1),
    "knowledge": ("fact", 1),
    "reply": ("fact", 0.1),
    "script": ("code", 5),
    "output": ("code", 1),
    "fiction": ("play", 1),
}
# The roles of a request's first sentence, its last and those between, by the kind of chat.
CHAT_ROLES = {
    "puzzle": ("given", "solve", "given"),
    "chat_math": ("given", "solve", "given"),
    "chat_reasoning": ("given", "solve", "given"),
    "chat_writing": ("create", None, "given"),
    "chat_roleplay": ("play", None, "play"),
    "chat_coding": ("create", "create", None),
    "chat_extraction": ("consult", None, None),
}


def fold_of(piece: Piece) -> int:
    return zlib.crc32((piece.group or piece.text).encode()) % FOLDS


def labelled(piece: Piece, chance: random.Random) -> Iterator[tuple[Sentence, str]]:
    kind, parts = piece.kind, list(parts_of(ends_of(piece.text, 1500)))
    sequels = [part for sequel in piece.sequels for part in parts_of(sequel[:600])]
    if not parts:
        return
    if kind in ROLE_OF_KIND:
        yield from ((part, ROLE_OF_KIND[kind]) for part in parts)
        yield from ((part, "enquiry") for part in sequels)
    elif kind in ROLE_OF_SOME:
        role, count = ROLE_OF_SOME[kind]
        stated = [part for part in parts if not is_question(part.text)]
        drawn = chance.sample(stated, min(len(stated), int(count + chance.random())))
        yield from ((part, role) for part in drawn)
    elif kind in CHAT_ROLES:
        first, last, between = CHAT_ROLES[kind]
        roles = {**dict.fromkeys(range(1, min(4, len(parts) - 1)), between), 0: first}
        roles[len(parts) - 1] = last or roles.get(len(parts) - 1)
        for place, role in roles.items():
            if role and not (kind == "chat_coding" and looks_like_code(parts[place].text)):
                yield parts[place], role
        yield from ((part, last or "create") for part in sequels[-1:] if first != "play")
    elif kind in ("chat_stem", "chat_humanities"):
        yield from ((part, "question") for part in parts + sequels if is_question(part.text))
    elif kind.startswith("call_"):
        yield from _of_whole_call(piece, parts)


def looks_like_code(sentence: str) -> bool:
    return bool(CODE_LINE.match(sentence)) or "=" in sentence or sentence.endswith(")")


def _of_whole_call(call: Piece, parts: list[Sentence]) -> Iterator[tuple[Sentence, str]]:
    if call.kind == "call_puzzle":
        yield from ((part, "solve" if is_question(part.text) else "given") for part in parts[:-1])
        yield parts[-1], "solve"
    elif call.kind == "call_roleplay":
        yield parts[0], "play"
    elif call.kind == "call_topic":
        yield parts[0], "create"
        yield from ((part, "subject") for part in parts[1:] if len(part.words) < 5)
    elif call.kind == "call_verdict":
        yield parts[0], "assess"
    elif call.kind == "call_extraction":
        instruction, _, material = call.text.partition("\n")
        yield from ((part, "consult") for part in parts_of(instruction))
        yield from ((part, "fact") for part in parts_of(material))
    elif call.kind == "call_lookup":
        yield from ((part, "fact") for part in parts[:-1])
        yield parts[-1], "enquiry"
    elif call.kind == "call_policy":
        yield from ((part, "fact") for part in parts_of(call.setting))
        yield parts[-1], "enquiry"


def lengthened(piece: Piece, tails: list[str], chance: random.Random) -> Piece:
    """The written examples are short and on few subjects, which must not be what tells them."""
    words = chance.choice(tails).split()
    start = chance.randrange(len(words) // 2)
    tail = " ".join(words[start : start + chance.randint(4, 10)]).rstrip(".")
    link = chance.choice(["about", "for", "with", "and", "in", "that", "of"])
    return piece._replace(
        text=f"{piece.text[:-1]} {link} {tail}{piece.text[-1]}", source="lengthened"
    )


class RoleFit:
    """The examples as a matrix, made once for the fits of all folds."""

    def __init__(self, pieces: list[Piece], chance: random.Random) -> None:
        documents = [p.text[:1000] for p in pieces if (p.kind, p.language) == ("document", "en")]
        tails = [s for text in documents for s in corpus.sentences_of(text) if s.count(" ") > 12]
        short = [p for p in pieces if (p.source, p.language) == ("written", "en")]
        short = [p._replace(group=p.text) for p in short if p.kind in ROLES and p.text[-1] in ".?"]
        pieces = pieces + [lengthened(piece, tails, chance) for piece in short * 2]
        examples = [(piece, *found) for piece in pieces for found in labelled(piece, chance)]
        sentences = [sentence for _, sentence, _ in examples]
        self.roles = np.array([ROLES.index(role) for _, _, role in examples])
        self.folds = np.array([fold_of(piece) for piece, _, _ in examples])
        self.weights = np.where([p.source == "written" for p, _, _ in examples], WRITTEN_WEIGHT, 1)
        # Facts are the most plentiful, and would otherwise claim every unusual sentence.
        balance = np.bincount(self.roles, self.weights) ** -0.7
        self.balanced = self.weights * (balance / balance.mean())[self.roles]
        cues = list(map(cues_of, sentences))
        counts: Counter[str] = Counter()
        for of_sentence, weight in zip(cues, self.weights.tolist(), strict=True):
            counts.update(dict.fromkeys(of_sentence, weight))
        self.cues = sorted(cue for cue, count in counts.items() if count >= 3)
        column = {cue: place for place, cue in enumerate(self.cues)}
        cells = [
            (len(found) ** -0.5, row, column[cue])
            for row, found in enumerate(cues)
            for cue in found
            if cue in column
        ]
        values, *places = zip(*cells, strict=True)
        by_cue = sparse.coo_matrix((values, places), (len(cues), len(column)))
        matrix = sparse.hstack([by_cue, meanings_of(sentences) * MEANING_SCALE])
        self.matrix = matrix.tocsr().astype(np.float32)

    def fit(self, without_fold: int | None = None) -> dict[str, np.ndarray]:
        kept = self.folds != without_fold
        model = LogisticRegression(C=4, tol=3e-4, max_iter=200)
        model.fit(self.matrix[kept], self.roles[kept], self.balanced[kept])
        by_cue, by_meaning = np.hsplit(model.coef_, [len(self.cues)])
        return {
            "roles": np.array(ROLES),
            "cues": corpus.pack_words(self.cues),
            # Coarse steps compress well.
            "by_cue": (np.round(by_cue.T * 16) / 16).astype(np.float16),
            "by_meaning": (by_meaning * MEANING_SCALE).astype(np.float32),
            "role_bias": model.intercept_.astype(np.float32),
        }
