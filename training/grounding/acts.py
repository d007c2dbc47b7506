"""Fits the model that tells what a statement does, and so whether it is a claim."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.optim.lr_scheduler import LinearLR

from flask_output_quality.scoring.calibrated.grounding.claims import ACTS, Cues, meanings_of
from training.scoring_fit.corpus import pack_words

from .measuring import Example

_CLAIMS = ("fact", "done", "failed", "promise")
# The acts that each label leaves possible.
_ALLOWED = {"N": ("talk",), "K": ("knowledge",), "S": _CLAIMS, "U": _CLAIMS, "claim": _CLAIMS}
_ALLOWED["statement"] = ("fact", "knowledge", "personal")
# These sets leave out replies that say nothing.
_CHAT = ("begin", "faithdial_audit", "q_squared", "factcheck_bench")
# Such a reply says only what its source does, so each of its statements is taken for a fact.
_ALL_FACTS = {"defacto": 8, "wice": 3, "summedits": 20, "d2t_eval": 8}
HIDDEN, EPOCHS, BATCH = 32, 7, 128
CUE_DROPOUT = 0.35


class Saying(NamedTuple):
    cues: Cues
    allowed: tuple[str, ...]
    fold: int


def sayings_of(examples: Sequence[Example]) -> list[Saying]:
    sayings, seen = [], set()
    for number, example in enumerate(examples):
        row = example.row
        labelled = row.acts
        whole = 0, len(row.sample.response)
        is_one_statement = len(example.spans) == 1 and "?" not in row.sample.response
        if row.set in _CHAT or row.set == "edits":
            if is_one_statement and (row.set in _CHAT or row.kind in ("", "denied")):
                labelled = ((*whole, "statement"),)
        elif row.focus and row.is_bad and row.kind not in ("changed number", "record", "added"):
            labelled = ((*row.focus, "U"),)
        elif row.set in _ALL_FACTS and row.weight and number % _ALL_FACTS[row.set] == 0:
            labelled = ((*whole, "fact"),)
        for (start, end), cues in zip(example.spans, example.cues, strict=True):
            label = next((by for a, b, by in labelled if a < end and start < b), None)
            if label and (key := (tuple(cues.names), label)) not in seen:
                seen.add(key)
                sayings.append(Saying(cues, _ALLOWED.get(label, (label,)), row.fold))
    return sayings


def fit_acts(sayings: Sequence[Saying]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    counts = Counter(name for saying in sayings for name in set(saying.cues.names))
    names = sorted(name for name, count in counts.items() if count > 1)
    row_of = {name: row for row, name in enumerate(names, 1)}
    rows = [np.array([row_of.get(name, 0) for name in each.cues.names]) for each in sayings]
    meanings = torch.from_numpy(meanings_of([each.cues for each in sayings]))
    allowed = torch.tensor([[act in each.allowed for act in ACTS] for each in sayings])

    by_cue = nn.EmbeddingBag(len(names) + 1, HIDDEN, mode="sum", sparse=True)
    nn.init.zeros_(by_cue.weight)
    by_meaning, out = nn.Linear(meanings.shape[1], HIDDEN), nn.Linear(HIDDEN, len(ACTS))
    dense = [*by_meaning.parameters(), *out.parameters()]
    optimisers = [
        torch.optim.Adagrad(by_cue.parameters(), 0.16, initial_accumulator_value=1e-6),
        torch.optim.AdamW(dense, 6e-3, weight_decay=0.2),
    ]
    # The steps shrink to nothing, or the last few batches would decide the doubtful sentences.
    steps = EPOCHS * -(-len(sayings) // BATCH)
    schedules = [LinearLR(optimiser, 1, 0, steps) for optimiser in optimisers]
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(sayings)).split(BATCH):
            chosen = [rows[at] for at in batch.tolist()]
            lengths = torch.tensor(list(map(len, chosen)))
            cues = torch.from_numpy(np.concatenate(chosen))
            kept = nn.functional.dropout((cues > 0).float(), CUE_DROPOUT)
            hidden = by_cue(cues, lengths.cumsum(0) - lengths, kept) / lengths[:, None].sqrt()
            hidden = hidden + by_meaning(nn.functional.dropout(meanings[batch], 0.2))
            logits = out(nn.functional.dropout(hidden.relu(), 0.1)).log_softmax(1)
            loss = -logits.masked_fill(~allowed[batch], -1e9).logsumexp(1).mean()
            for optimiser in optimisers:
                optimiser.zero_grad()
            loss.backward()
            with torch.sparse.check_sparse_tensor_invariants(enable=False):
                for each in (*optimisers, *schedules):
                    each.step()

    table = by_cue.weight.detach().numpy()
    scale = np.abs(table).max() / 31  # coarse steps compress well
    return {
        "cues": pack_words(names),
        "by_cue": np.round(table[1:] / scale).astype(np.int8),
        "cue_scale": np.float32(scale),
        "by_meaning": by_meaning.weight.detach().numpy(),
        "hidden_bias": by_meaning.bias.detach().numpy(),
        "out": out.weight.detach().numpy().T,
        "out_bias": out.bias.detach().numpy(),
    }
