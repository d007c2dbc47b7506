"""What a sentence does: state something, promise something, or only keep up the conversation."""

import math
from collections.abc import Mapping
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ....text.vectors import unpack_words
from ....text.words import stems_of
from ..reading import read

_PERSONAL = stems_of("i me my we us our you your please not thank sorry apologies")


class Speech(NamedTuple):
    """Two chances."""

    # That it is a courtesy, an offer, a request or an abstention, and so asserts nothing.
    talk: float = 0.0
    # That it grants the reader something, or says that something will be done for them.
    promise: float = 0.0


def speech_features(text: str, tokens: list[str]) -> list[str]:
    """A sentence's tokens and their pairs, with every value as # and its start as ^."""
    if "'ll" in text or "’ll" in text:  # which tokens leave out
        tokens = read(text.replace("'ll", " will").replace("’ll", " will")).tokens
    plain = ["#" if token[0] in "#@" else token for token in tokens]
    voice = "+impersonal" if _PERSONAL.isdisjoint(tokens) else "+personal"
    return [voice, *plain, *map("+".join, pairwise(["^", *plain, "$"]))]


class SpeechModel:
    """Two logistic models. A word that no example had is weighted by its meaning."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        names = unpack_words(weights["speech_features"])
        talk, promise = weights["speech_weights"].astype(float)
        # As complex numbers, both weights of a word are found and added in one step.
        self._weights = dict(zip(names, (talk + 1j * promise).tolist(), strict=True))
        self._biases = complex(*weights["speech_biases"])

    def judge(self, text: str, tokens: list[str]) -> Speech:
        features = speech_features(text, tokens)
        total = sum(map(self._weights.get, features, repeat(0j)), 0j)
        logits = total / math.sqrt(len(features)) + self._biases
        return Speech(talk=_chance(logits.real), promise=_chance(logits.imag))


def _chance(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
