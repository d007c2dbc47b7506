"""Runs an NLI model on (premise, hypothesis) pairs, with no HTTP around it."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
import transformers

from ..scoring.nli_client import MAX_TEXT_CHARS, Entailment, Pair
from . import DEFAULT_MODEL, UnusableModel
from .deberta import FastDeberta, is_deberta_v3

MAX_TOKENS = 512
# On a CPU, small batches stay in its cache and padding is paid in full; a GPU wants them large.
BATCH_TOKENS = {"cpu": 768, "gpu": 16_384}
MOST_PADDING = {"cpu": 0.1, "gpu": 0.5}


class NliEngine:
    """Thread-safe. `model` is a Hugging Face name or a folder."""

    def __init__(
        self, model: str = DEFAULT_MODEL, *, precision: str = "auto", cache_size: int = 50_000
    ) -> None:
        self.model = model
        self.device = _best_device()
        self.precision = _best_precision(self.device) if precision == "auto" else precision
        self._tokenizer, network = _load(model)
        self._columns = _label_columns(network.config.id2label, model)
        self.max_tokens: int = min(
            MAX_TOKENS,
            self._tokenizer.model_max_length,
            getattr(network.config, "max_position_embeddings", MAX_TOKENS),
        )
        network.to(self.device)
        dtype = getattr(torch, self.precision)
        self._logits: Callable[..., torch.Tensor]
        if is_deberta_v3(network.config):
            self._logits = FastDeberta(network, self.max_tokens, dtype)
        else:
            network.to(dtype)
            self._logits = lambda **inputs: network(**inputs).logits
        self._cache: OrderedDict[bytes, Entailment] = OrderedDict()
        self._cache_size = cache_size
        self._lock = threading.Lock()  # one run at a time: each already uses every core

    def judge(self, pairs: Sequence[Pair]) -> list[Entailment]:
        """One answer for each pair, in order."""
        texts = [(_readable(premise), _readable(hypothesis)) for premise, hypothesis in pairs]
        keys = [_digest(pair) for pair in texts]
        with self._lock:
            new = {k: pair for k, pair in zip(keys, texts, strict=True) if k not in self._cache}
            self._cache.update(zip(new, self._run(list(new.values())), strict=True))
            answers = [self._cache[key] for key in keys]
            for key in keys:
                self._cache.move_to_end(key)
            while len(self._cache) > self._cache_size:
                self._cache.popitem(last=False)
        return answers

    @torch.inference_mode()
    def _run(self, pairs: Sequence[Pair]) -> list[Entailment]:
        encoded = [self._encode(*pair) for pair in pairs]
        answers: dict[int, Entailment] = {}
        for batch in self._batches([len(item["input_ids"]) for item in encoded]):
            inputs = self._tokenizer.pad([encoded[i] for i in batch], return_tensors="pt")
            logits = self._logits(**inputs.to(self.device))
            chances = logits.float().softmax(-1)[:, self._columns].tolist()
            answers.update(zip(batch, (Entailment(*row) for row in chances), strict=True))
        return [answers[i] for i in range(len(pairs))]

    def _encode(self, premise: str, hypothesis: str) -> dict[str, list[int]]:
        """Cut the premise to fit. A hypothesis is cut only past three quarters of the window."""
        most = self.max_tokens * 3 // 4
        offsets = self._tokenizer(
            hypothesis, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        if len(offsets) > most:
            hypothesis = hypothesis[: offsets[most][0]]
        inputs = self._tokenizer(
            [premise], [hypothesis], truncation="only_first", max_length=self.max_tokens
        )
        return {name: rows[0] for name, rows in inputs.items()}

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Indices, in batches of about equal length."""
        kind = "cpu" if self.device == "cpu" else "gpu"
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lengths.__getitem__):
            full = (len(batch) + 1) * lengths[index] > BATCH_TOKENS[kind]
            if batch and (full or lengths[batch[0]] < lengths[index] * (1 - MOST_PADDING[kind])):
                yield batch
                batch = []
            batch.append(index)
        if batch:
            yield batch


def _load(model: str) -> tuple[Any, Any]:
    try:
        network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, padding_side="right")
    except Exception as error:  # the hub, the file system and each weight format have their own
        raise UnusableModel(
            f"cannot load {model!r} as a Hugging Face model name or folder: {error}"
        ) from error
    return tokenizer, network.float().eval()


def _label_columns(labels: Mapping[int, str], model: str) -> list[int]:
    columns = {label.lower(): column for column, label in labels.items()}
    wanted = ("entailment", "neutral", "contradiction")
    if sorted(columns) != sorted(wanted):
        raise UnusableModel(
            f"{model!r} is not an NLI model: id2label in its config.json must name entailment, "
            f"neutral and contradiction, but has {', '.join(list(labels.values())[:10])}"
        )
    return [columns[label] for label in wanted]


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _best_precision(device: str) -> str:
    """bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def _readable(text: str) -> str:
    # JSON can carry lone surrogates, which the tokenizer refuses.
    return text[:MAX_TEXT_CHARS].encode(errors="replace").decode()


def _digest(pair: Pair) -> bytes:
    """The cache keeps no text."""
    return hashlib.blake2b(b"\xff".join(text.encode() for text in pair), digest_size=16).digest()
