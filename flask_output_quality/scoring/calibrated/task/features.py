"""What the gate sees of a call."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...result import Sample
from ...text.code import bare_code_length
from ...text.document import Document
from ...text.keywords import share
from ..borrowing import Borrowing
from .outline import FACT, Outline, joined, size_of
from .roles import ROLES, Floats, RoleModel

_PARTS = ("setting", "earlier", "request")
FEATURES = (
    *(f"{part}_{role}_{how}" for how in ("amount", "peak") for part in _PARTS for role in ROLES),
    "documents",
    "facts",
    "share_of_facts",
    "asked_in_facts",
    "share_asked_in_facts",
    "reply_size",
    "reply_has_code",
    "reply_is_data",
    "reply_has_equations",
    "reply_shows_working",
    "reply_against_facts",
    "reply_against_prompt",
    "reply_from_prompt",
    "reply_from_setting",
)

# Of a longer conversation, the first turn and the latest are read.
_LATEST_TURNS = 3
_DOCUMENTS = 8
_REPLY_SENTENCES = 5
_BARE_ANSWER_WORDS = 5
_WORKING = FEATURES.index("reply_shows_working")
# Gives a share about the range of the other features.
_SHARE_SCALE = 3
# About one short sentence.
_UNIT_BYTES = 40
# A key of JSON, or a row of a table in Markdown or CSV.
_DATA = re.compile(r'": ?["\d\[{]|\| ?:?---|,[^\s,]+,[^\s,]+\n')


class Prompt(NamedTuple):
    # What the app wrote: system text, and a reply that it began for the model.
    setting: list[str]
    # The user's turns before the last.
    earlier: list[str]
    request: str
    documents: tuple[str, ...] = ()

    def texts(self) -> list[str]:
        return [*self.setting, *self.documents[:_DOCUMENTS], *self.earlier, self.request]


def prompt_of(sample: Sample) -> Prompt:
    if not sample.turns:
        before, _, after = sample.premise.rpartition(sample.question or "\0")
        return Prompt([before + after], [], sample.question)
    said = [turn for turn in sample.turns if turn.start is not None]
    *earlier, request = [turn.text for turn in said if turn.role == "user"] or [""]
    setting = [turn.text for turn in said if turn.role in ("system", "assistant")]
    documents = [turn.text for turn in said if turn.role == "document"]
    return Prompt(_first_and_latest(setting), _first_and_latest(earlier), request, tuple(documents))


def _first_and_latest(texts: list[str]) -> list[str]:
    return texts[:1] + texts[1:][-_LATEST_TURNS:]


def has_code(reply: str) -> bool:
    return reply.count("```") > 2 * reply.count("```json") or bare_code_length(reply) > 0


def share_of_working(reply: Document, model: RoleModel) -> float:
    """How far the reply reads as the solution of a problem."""
    sentences = [each for each in reply.sentences[:_REPLY_SENTENCES] if len(each.words) > 2]
    if sum(len(each.words) for each in sentences) <= _BARE_ANSWER_WORDS:
        return 0.0
    return float(model.chances(sentences)[:, ROLES.index("working")].mean())


def with_working(features: Floats, shares: list[float]) -> Floats:
    """The features in a row for each `share_of_working` that the reply might have."""
    rows = np.array([features] * len(shares))
    rows[:, _WORKING] = [_SHARE_SCALE * each for each in shares]
    return rows


def features_of(
    prompt: Prompt,
    reply: str,
    borrowing: Borrowing,
    working: float,
    outline: Callable[[str], Outline],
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
    reply_bytes = size_of(reply[:2000])
    others = [
        math.log1p(documents / _UNIT_BYTES),
        math.log1p(facts / _UNIT_BYTES),
        facts / (prompt_bytes + 1),
        math.log1p(found),
        share(found, len(asked)),
        math.log1p(reply_bytes / _UNIT_BYTES),
        has_code(reply),
        _DATA.search(reply, 0, 300) is not None,
        math.log1p(min(reply.count("="), 8)),
        _SHARE_SCALE * working,
        max(-2.0, math.log((reply_bytes + _UNIT_BYTES) / (facts + _UNIT_BYTES))),
        max(-1.0, math.log((reply_bytes + _UNIT_BYTES) / (prompt_bytes + _UNIT_BYTES))),
        _SHARE_SCALE * borrowing.share_from(prompt.texts()),
        _SHARE_SCALE * borrowing.share_from([*prompt.setting, *prompt.documents[:_DOCUMENTS]]),
    ]
    peaks = [part.peaks for part in parts]
    return np.concatenate([np.log1p(amounts / _UNIT_BYTES), *peaks, others], dtype=np.float32)
