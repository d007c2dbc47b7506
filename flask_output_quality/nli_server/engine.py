"""Runs an NLI model on (premise, hypothesis) pairs, with no HTTP around it."""

import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from flask_output_quality.scoring.nli_protocol import Entailment, Pair, Probabilities

from . import DEFAULT_MODEL, UnusableModel
from .heads import CLAIM_LAYER, claim_head_for, sigmoid
from .onnx_model import Floats, OnnxModel
from .store import exported


class _Answer(NamedTuple):
    entailment: Entailment
    # None where no head has been fitted for the model.
    unsupported: float | None


class NliEngine:
    """Thread-safe. `model` is a Hugging Face name or a folder, and is exported if need be."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        precision: str = "auto",
        cache_size: int = 50_000,
        threads: int | None = None,
        exports: Path | None = None,
    ) -> None:
        self._network = network = OnnxModel(exported(model, precision, exports), threads)
        if network.label_columns is None:
            raise UnusableModel(f"{model!r} is not an NLI model, but a sentence encoder")
        self.model, self.precision = network.model, network.precision
        self.device, self.max_tokens = network.device, network.max_tokens
        self._head = claim_head_for(network.model)
        self._cache: LRUCache[bytes, _Answer] = LRUCache(cache_size)
        self._lock = threading.Lock()

    def judge(self, pairs: Sequence[Pair]) -> list[Entailment]:
        """One answer for each pair, in order."""
        return [self._answer(pair).entailment for pair in pairs]

    def check_claim(self, premise: str, hypothesis: str) -> Probabilities:
        """NLI's answer and, where the model has a head, the probability of an invention."""
        entailment, unsupported = self._answer((premise, hypothesis))
        return asdict(entailment) | ({} if unsupported is None else {"unsupported": unsupported})

    def _answer(self, pair: Pair) -> _Answer:
        key = hashlib.blake2b(json.dumps(pair).encode(), digest_size=16).digest()  # keeps no text
        with self._lock:
            if key not in self._cache:
                self._cache[key] = self._run(pair)
            return self._cache[key]

    def _run(self, pair: Pair) -> _Answer:
        tokens = self._network.tokenizer.encode(*pair)
        outputs = ["logits", CLAIM_LAYER] if self._head else ["logits"]
        logits, *states = self._network.run(tokens, outputs)
        entailment = entailment_of(logits[self._network.label_columns])
        in_claim = tokens.in_last_text
        if not (self._head and in_claim):
            return _Answer(entailment, None)
        return _Answer(entailment, sigmoid(self._head.logits(states[0][in_claim]).max()))


def entailment_of(logits: Floats) -> Entailment:
    odds = np.exp(logits.astype(np.float64) - logits.max())
    return Entailment(*(odds / odds.sum()).tolist())
