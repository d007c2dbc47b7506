"""Fits the model of a sentence's role."""

import random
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
from training.scoring_fit import corpus
from training.task_gate.material import Piece

# A written example was chosen to show its role, and the public sets' labels follow from rules.
WRITTEN_WEIGHT = 5
# Words' vectors count for less than the words themselves.
MEANING_SCALE = 0.35
SENTENCES_OF_A_DOCUMENT = 2
# The role of a chat's first sentence, by the kind of chat.
OPENING_ROLES = {"writing": "create", "roleplay": "play", "extraction": "consult"}


def labelled(piece: Piece, chance: random.Random) -> Iterator[tuple[Sentence, str]]:
    parts = list(parts_of(piece.text[:3000]))
    kind = piece.kind.removeprefix("chat_")
    sequels = [part for sequel in piece.sequels for part in parts_of(sequel)]
    if not parts:
        return
    if kind in ROLES:
        yield from ((part, kind) for part in parts)
    elif kind == "document":
        stated = [part for part in parts if not is_question(part.text)]
        count = min(len(stated), SENTENCES_OF_A_DOCUMENT)
        yield from ((part, "fact") for part in chance.sample(stated, count))
        if piece.written:
            yield from ((part, "enquiry") for part in sequels)
    elif kind.startswith("call_"):
        yield from _of_whole_call(piece, parts)
    elif kind in ("layout", "restriction"):
        yield from ((part, "consult") for part in parts)
    elif kind in ("statement", "item"):
        yield parts[0], "fact"
    elif kind == "maths_reply":
        yield from ((part, "working") for part in parts[:8] if len(part.words) > 2)
    elif kind == "reply" and chance.random() < 0.3:
        yield chance.choice(parts), "fact"
    elif kind in ("puzzle", "math", "reasoning"):
        yield from ((part, "given") for part in parts[:-1])
        yield from ((part, "solve") for part in parts[-1:] + sequels[-1:])
    elif kind in OPENING_ROLES:
        yield parts[0], OPENING_ROLES[kind]
        if kind == "writing":
            yield from ((part, "given") for part in parts[1:3])
            yield from ((part, "create") for part in sequels)
        elif kind == "roleplay":
            yield from ((part, "play") for part in parts[1:] if not is_question(part.text))
    elif kind == "coding":
        yield from ((part, "create") for part in parts[-1:] + sequels[-1:])
    elif kind in ("stem", "humanities"):
        yield from ((part, "question") for part in parts + sequels if is_question(part.text))
        yield from ((part, "create") for part in sequels if not is_question(part.text))


def _of_whole_call(call: Piece, parts: list[Sentence]) -> Iterator[tuple[Sentence, str]]:
    if call.kind == "call_puzzle":
        yield from ((part, "solve" if is_question(part.text) else "given") for part in parts[:-1])
        yield parts[-1], "solve"
        yield from ((part, "working") for reply in call.replies for part in parts_of(reply))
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
    return piece._replace(text=f"{piece.text[:-1]} {link} {tail}{piece.text[-1]}", written=False)


class RoleFit:
    """The examples as a matrix, made once for the fits of all folds."""

    def __init__(self, pieces: list[Piece], chance: random.Random) -> None:
        documents = [p.text[:1000] for p in pieces if (p.kind, p.language) == ("document", "en")]
        tails = [s for text in documents for s in corpus.sentences_of(text) if s.count(" ") > 12]
        short = [p for p in pieces if p.written and p.kind in ROLES and p.language == "en"]
        short = [p._replace(group=p.text) for p in short if p.text[-1] in ".?"]
        pieces = pieces + [lengthened(piece, tails, chance) for piece in short * 2]
        examples = [(piece, *found) for piece in pieces for found in labelled(piece, chance)]
        sentences = [sentence for _, sentence, _ in examples]
        self.roles = np.array([ROLES.index(role) for _, _, role in examples])
        self.folds = np.array([piece.fold for piece, _, _ in examples])
        self.weights = np.array([WRITTEN_WEIGHT if p.written else 1 for p, _, _ in examples])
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
