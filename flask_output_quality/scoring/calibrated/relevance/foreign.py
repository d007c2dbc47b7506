"""Relevance outside English, from the runs of letters that two texts have in common."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from flask_output_quality.scoring.text.keywords import UNSPACED
from flask_output_quality.scoring.text.words import ends_of, stem, words_of

FOREIGN_FEATURES = (
    "cosine",
    "shared",
    "share_of_question",
    "share_of_reply",
    "share_of_question_in_opening",
    "question_weight",
    "reply_weight",
    "unspaced",
    "asks_for_invention",
)

_END_CHARACTERS = 800
_RUN_LETTERS = 4
_OPENING_WORDS = 40
# A story, a poem, a character or a role may fit a request and share no word with it.
_INVENTION = re.compile(
    "geschichte|gedicht|charakter|rolle|verhaal|histoire|po[eè][ms]|person+a[gj]|rôle|cuento|storia"
    "|racconto|história|wiersz|hikaye|puisi|сказ[ко]|рассказ|истори[юя]|стих|персонаж|рол[ьи]|قصة"
    "|故事|角色|扮演|[诗詩]|小[说説]|虚构|物語|俳句|이야기"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_HAN_OR_HANGUL = re.compile("[\u3400-\u9fff가-힣]")


class Terms(NamedTuple):
    # Each with how telling it is, from 0 to 1.
    weights: dict[str, float]
    opening: set[str]
    total: float
    unspaced: bool
    speaks_of_invention: bool


def terms_of_word(word: str) -> list[str]:
    """Runs of letters match across endings and inside compounds."""
    if _HAN_OR_HANGUL.match(word):
        return [word[at : at + 2] for at in range(len(word) - 1)] + _HAN_OR_HANGUL.findall(word)
    if _UNSPACED.match(word):
        return [word]
    marked = f"^{stem(word)}$"
    return [marked[at : at + _RUN_LETTERS] for at in range(max(1, len(marked) - _RUN_LETTERS + 1))]


def terms_of(text: str, common: Mapping[str, float]) -> Terms:
    """`common` has the weights of the terms that many texts use. Any other weighs 1."""
    text = ends_of(text, _END_CHARACTERS)
    words = list(dict.fromkeys(words_of(text)))
    opening = {term for word in words[:_OPENING_WORDS] for term in terms_of_word(word)}
    rest = {term for word in words[_OPENING_WORDS:] for term in terms_of_word(word)}
    weights = {term: common.get(term, 1.0) for term in opening | rest}
    unspaced, invention = _UNSPACED.search(text), _INVENTION.search(text[:200].lower())
    return Terms(weights, opening, math.fsum(weights.values()), bool(unspaced), bool(invention))


def foreign_features(question: Terms, reply: Terms) -> list[float]:
    weight_of = question.weights.__getitem__
    both = question.weights.keys() & reply.weights.keys()
    shared = math.fsum(map(weight_of, both))
    early = math.fsum(map(weight_of, both & reply.opening))
    return [
        math.sqrt(shared / (math.sqrt(question.total * reply.total) + 1)),
        math.log1p(shared),
        math.sqrt(shared / (question.total + 1)),
        math.sqrt(shared / (reply.total + 1)),
        math.sqrt(early / (question.total + 1)),
        math.log1p(question.total),
        math.log1p(reply.total),
        question.unspaced,
        question.speaks_of_invention,
    ]
