"""What the gate sees of a call."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flask_output_quality.scoring.calibrated.borrowing import Borrowing
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.document import Document
from flask_output_quality.scoring.text.keywords import share
from flask_output_quality.scoring.text.vectors import Floats
from flask_output_quality.scoring.text.words import ends_of

from .outline import FACT, Outline, joined, size_of
from .roles import ROLES, RoleModel

_PARTS = ("setting", "earlier", "request")
# These tell code, sums and data from prose in any language.
_SYMBOLS = ("=", "`", "_", "+*^\\", "{}[]|", "\n")
FEATURES = (
    *(f"{part}_{role}_{how}" for how in ("amount", "peak") for part in _PARTS for role in ROLES),
    *(f"reply_has_{symbols!r}" for symbols in _SYMBOLS),
    "documents",
    "facts",
    "share_of_facts",
    "asked_in_facts",
    "share_asked_in_facts",
    "tools",
    "reports_a_deed",
    "reply_size",
    "reply_against_facts",
    "reply_against_prompt",
    "reply_from_prompt",
    "reply_from_setting",
)

# Of a longer conversation, the first turn and the latest are read.
_LATEST_TURNS = 3
_DOCUMENTS = 8
_REPLY_SENTENCES, _REPLY_END_CHARACTERS = 12, 1000
# Gives a share about the range of the other features.
_SHARE_SCALE = 3
# About one short sentence.
_UNIT_BYTES = 40


class Prompt(NamedTuple):
    # What the app wrote: system text, and a reply that it began for the model.
    setting: list[str]
    # The user's turns before the last.
    earlier: list[str]
    request: str
    documents: tuple[str, ...] = ()
    offers_tools: bool = False

    def texts(self) -> list[str]:
        return [*self.setting, *self.documents[:_DOCUMENTS], *self.earlier, self.request]


def prompt_of(sample: Sample) -> Prompt:
    offers_tools = bool(sample.demands.tools)
    if not sample.turns:
        before, _, after = sample.premise.rpartition(sample.question or "\0")
        return Prompt([before + after], [], sample.question, (), offers_tools)
    said = [turn for turn in sample.turns if turn.start is not None]
    *earlier, request = [turn.text for turn in said if turn.role == "user"] or [""]
    setting = [turn.text for turn in said if turn.role in ("system", "assistant")]
    documents = tuple(turn.text for turn in said if turn.role == "document")
    setting, earlier = _first_and_latest(setting), _first_and_latest(earlier)
    return Prompt(setting, earlier, request, documents, offers_tools)


def features_of(
    prompt: Prompt,
    reply: Document,
    borrowing: Borrowing,
    outline: Callable[[str], Outline],
    model: RoleModel,
) -> Floats:
    parts = [
        joined([outline(text) for text in texts if text])
        for texts in (prompt.setting, prompt.earlier, [prompt.request])
    ]
    amounts = np.concatenate([part.amounts for part in parts])
    documents = sum(map(len, prompt.documents))
    facts = documents + float(amounts[FACT :: len(ROLES)].sum())
    prompt_bytes = documents + float(amounts.sum())
    asked = parts[-1].asked
    found = len(frozenset().union(*(asked & part.stated for part in parts)))
    ends, reply_bytes = ends_of(reply.text, _REPLY_END_CHARACTERS), size_of(reply.text)
    others = [
        *(math.log1p(min(sum(map(ends.count, symbols)), 20)) for symbols in _SYMBOLS),
        math.log1p(documents / _UNIT_BYTES),
        math.log1p(facts / _UNIT_BYTES),
        facts / (prompt_bytes + 1),
        math.log1p(found),
        share(found, len(asked)),
        prompt.offers_tools,
        _SHARE_SCALE * _reports_a_deed(reply, model) if prompt.offers_tools else 0,
        math.log1p(reply_bytes / _UNIT_BYTES),
        max(-2.0, math.log((reply_bytes + _UNIT_BYTES) / (facts + _UNIT_BYTES))),
        max(-1.0, math.log((reply_bytes + _UNIT_BYTES) / (prompt_bytes + _UNIT_BYTES))),
        _SHARE_SCALE * borrowing.share_from(prompt.texts()),
        _SHARE_SCALE * borrowing.share_from([*prompt.setting, *prompt.documents[:_DOCUMENTS]]),
    ]
    peaks = [part.peaks for part in parts]
    return np.concatenate([np.log1p(amounts / _UNIT_BYTES), *peaks, others], dtype=np.float32)


def _reports_a_deed(reply: Document, model: RoleModel) -> float:
    sentences = [each for each in reply.sentences[:_REPLY_SENTENCES] if each.words]
    return (
        float(model.probabilities(sentences)[:, ROLES.index("report")].max()) if sentences else 0.0
    )


def _first_and_latest(texts: list[str]) -> list[str]:
    return texts[:1] + texts[1:][-_LATEST_TURNS:]
