"""One exported model, run by ONNX Runtime."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from . import UnusableModel
from .tokenizer import Encoding, Tokenizer

GRAPH, TOKENIZER, DESCRIPTION = "model.onnx", "tokenizer.json", "export.json"
LABELS = ("entailment", "neutral", "contradiction")
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]

Floats = NDArray[np.float32]


def has_gpu() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


class OnnxModel:
    """Thread-safe. It reads one text at a time: on a CPU, a batch only adds padding."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        # Leaves the cores to others between runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if not _has_vnni():
            # Slower, but sums of 8-bit products would overflow on an x86 processor without it.
            options.add_session_config_entry("session.x64quantprecision", "1")
        providers = [_CUDA, _CPU] if has_gpu() else [_CPU]
        try:
            description = json.loads((folder / DESCRIPTION).read_bytes())
            self.model: str = description["model"]
            self.precision: str = description["precision"]
            self.max_tokens: int = description["max_tokens"]
            self.tokenizer = Tokenizer(folder / TOKENIZER, self.max_tokens)
            self._session = onnxruntime.InferenceSession(
                folder / GRAPH, options, providers, disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # both libraries raise plain exceptions
            raise UnusableModel(
                f"cannot load the export in {folder} ({error}). Delete it and export again."
            ) from error
        self.label_columns: list[int] | None = description.get("label_columns")
        self.device = "cuda" if _CUDA in self._session.get_providers() else "cpu"
        self._input_names = [item.name for item in self._session.get_inputs()]
        self._lock = threading.Lock()  # one run at a time: each already uses every core

    def run(self, tokens: Encoding, outputs: Sequence[str]) -> list[Floats]:
        """The outputs are "logits", and "layer_N" for the tokens' states after a layer."""
        given = {"input_ids": tokens.ids, "token_type_ids": tokens.type_ids}
        inputs = {name: np.array([given[name]], np.int64) for name in self._input_names}
        with self._lock:
            return [batch[0] for batch in self._session.run(list(outputs), inputs)]


def _has_vnni() -> bool:
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "_vnni" in cpu_info.read_text()
