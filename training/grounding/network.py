"""Fits the small network whose answer is averaged with the trees'.

Trees find thresholds, and a network adds up faint signs. Together they err less on unseen sets.
"""

import numpy as np
import torch
from torch import nn

HIDDEN, EPOCHS, BATCHES = 48, 14, 50


def fit_network(
    inputs: np.ndarray, reply: np.ndarray, label: np.ndarray, weight: np.ndarray, bias: float
) -> dict[str, np.ndarray]:
    """`label` is NaN for each claim of a bad reply that is labelled only as a whole."""
    torch.manual_seed(0)
    mean, spread = inputs.mean(0), inputs.std(0) + 0.1
    hidden, out = nn.Linear(inputs.shape[1], HIDDEN), nn.Linear(HIDDEN, 1)
    nn.init.constant_(out.bias, bias)
    network = nn.Sequential(hidden, nn.ReLU(), nn.Dropout(0.1), out)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=EPOCHS * BATCHES)
    # A reply's claims stay in one batch, since they share its blame.
    batch_of = np.random.default_rng(0).integers(BATCHES, size=reply.max() + 1)[reply]
    batches = []
    for own in (batch_of == number for number in range(BATCHES)):
        columns = (inputs[own] - mean) / spread, label[own], weight[own]
        replies = torch.tensor(np.unique(reply[own], return_inverse=True)[1])
        batches.append([replies, *[torch.tensor(each, dtype=torch.float32) for each in columns]])
    for replies, features, labels, weights in batches * EPOCHS:
        logits = network(features)[:, 0]
        with torch.no_grad():
            hazards = replies.bincount(nn.functional.softplus(logits))[replies]
            blame = (logits.sigmoid() / (1e-6 - torch.expm1(-hazards))).clamp(max=1)
        targets = torch.where(labels.isnan(), blame, labels)
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, targets, weights).backward()
        optimiser.step()
        schedule.step()
    first = hidden.weight.detach().numpy().T / spread[:, None]
    return {
        "hidden": first,
        "hidden_bias": hidden.bias.detach().numpy() - mean @ first,
        "out": out.weight.detach().numpy()[0],
        "out_bias": out.bias.detach().numpy(),
    }
