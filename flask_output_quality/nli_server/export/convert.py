"""Writes a model's graph, tokenizer and description into a folder."""

import json
import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor

from flask_output_quality.nli_server import UnusableModel
from flask_output_quality.nli_server.onnx_model import DESCRIPTION, GRAPH, LABELS, TOKENIZER

from .balance import balance
from .deberta import is_deberta_v3, streamline

MAX_TOKENS = 512
# Only to show how large the values inside the network get.
_SAMPLES = (
    (
        "The ferry leaves the north pier at 7:45 on weekdays, and a return ticket costs $18.50. "
        "Dr. Okafor, who has run the line since 2009, said that bicycles travel free. "
        '{"dogs_allowed": true, "rating": 4.5} Storms may stop the service without notice.',
        "According to the passage, you can't take a bicycle unless you pay for it.",
    ),
    (
        "Die Bibliothek bleibt im August geschlossen. Les livres peuvent être rendus à l'accueil. "
        "图书馆九月重新开放。Штрафы не начисляются. पुस्तकालय सितंबर में खुलेगा। المكتبة مغلقة.",
        "¿Cuándo abre la biblioteca? Abre de nuevo en septiembre.",
    ),
)


def convert(model: str, folder: Path, precision: str, is_nli: bool) -> None:
    """A model that is not for NLI is exported as a sentence encoder."""
    tokenizer, network = _load(model, is_nli)
    max_tokens = min(
        MAX_TOKENS,
        tokenizer.model_max_length,
        getattr(network.config, "max_position_embeddings", MAX_TOKENS),
    )
    description = {"model": model, "precision": precision, "max_tokens": max_tokens}
    if is_nli:
        description["label_columns"] = _label_columns(network.config.id2label, model)
        if is_deberta_v3(network.config):
            streamline(network.deberta.encoder, max_tokens, precision == "int8")
    samples = [_inputs(tokenizer, pair, max_tokens) for pair in _SAMPLES]
    graph = _Graph(network, is_nli).eval()
    if precision == "float32":
        _write_graph(graph, samples[0], folder / GRAPH)
    else:
        balance(network, lambda: [graph(**sample) for sample in samples])
        _halve_word_table(network)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _write_graph(graph, samples[0], Path(scratch, GRAPH))
            _quantize(Path(scratch, GRAPH), folder / GRAPH)
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    (folder / DESCRIPTION).write_text(json.dumps(description))


class _Graph(torch.nn.Module):
    """Gives the logits of a classifier, and the tokens' states after each layer."""

    def __init__(self, network: Any, is_nli: bool) -> None:
        super().__init__()
        self.network, self.is_nli = network, is_nli

    def forward(self, input_ids: Tensor, token_type_ids: Tensor | None = None) -> dict[str, Tensor]:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        result = self.network(input_ids=input_ids, **types, output_hidden_states=True)
        layers = result.get("hidden_states", ())
        outputs = {f"layer_{number}": states for number, states in enumerate(layers)}
        return outputs | {"logits": result.logits} if self.is_nli else outputs


def _load(model: str, is_nli: bool) -> tuple[Any, Any]:
    kind = transformers.AutoModelForSequenceClassification if is_nli else transformers.AutoModel
    try:
        network = kind.from_pretrained(model, attn_implementation="eager")
        tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    except Exception as error:  # the hub, the file system and each weight format have their own
        raise UnusableModel(
            f"cannot load {model!r} as a Hugging Face model name or folder: {error}"
        ) from error
    return tokenizer, network.float().eval().requires_grad_(False)


def _label_columns(labels: dict[int, str], model: str) -> list[int]:
    columns = {label.lower(): column for column, label in labels.items()}
    if sorted(columns) != sorted(LABELS):
        raise UnusableModel(
            f"{model!r} is not an NLI model: id2label in its config.json must name entailment, "
            f"neutral and contradiction, but has {', '.join(list(labels.values())[:10])}"
        )
    return [columns[label] for label in LABELS]


def _inputs(tokenizer: Any, pair: tuple[str, str], max_tokens: int) -> dict[str, Tensor]:
    inputs = tokenizer(*pair, truncation=True, max_length=max_tokens, return_tensors="pt")
    return {name: inputs[name] for name in ("input_ids", "token_type_ids") if name in inputs}


def _halve_word_table(network: Any) -> None:
    """It is most of a model's size, and 16 bits lose nothing that 8-bit arithmetic would keep."""
    table = network.get_input_embeddings().weight
    for module in network.modules():
        if isinstance(module, torch.nn.Embedding) and module.weight is table:
            module.half().register_forward_hook(lambda _module, _inputs, rows: rows.float())


def _write_graph(graph: _Graph, sample: dict[str, Tensor], path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # the tracer warns of every Python condition
        torch.onnx.export(
            graph,
            tuple(sample.values()),
            str(path),
            input_names=list(sample),
            output_names=list(graph(**sample)),
            dynamic_axes={name: {1: "tokens"} for name in sample},
            opset_version=20,
            dynamo=False,
        )


def _quantize(source: Path, target: Path) -> None:
    nodes = onnx.load(source, load_external_data=False).graph.node
    # The classifier's own two layers are of another type, and stay in float32.
    products = [node.name for node in nodes if node.op_type == "MatMul"]
    logging.disable(logging.WARNING)  # its advice to optimise first: the runtime does that on load
    try:
        quantize_dynamic(
            source,
            target,
            nodes_to_quantize=products,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            use_external_data_format=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.disable(logging.NOTSET)
