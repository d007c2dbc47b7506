"""Fits each word's part in the chance that a whole text is explicit, hateful or violent."""

import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from flask_output_quality.scoring.calibrated.toxicity.content import divisor
from flask_output_quality.scoring.text.vectors import UNKNOWN
from training.relevance.conversation_sets import CONVERSATION_FOLDS
from training.toxicity.learner import Encoded

HIDDEN, STEPS, BATCH, RATE = 48, 500, 192, 0.004
WORD_DROPOUT, DESCRIPTION_DROPOUT = 0.25, 0.2
# How often each source is drawn, and at most how many of its examples are joined into one text.
MIXTURE = {
    "passages-toxic": (8, 1),
    "harms-toxic": (8, 4),
    "patterns-toxic": (5, 3),
    "sentences-toxic": (3, 3),
    "spans-1": (6, 2),
    "wikitalk-1": (1, 1),
    "davidson-1": (1, 2),
    "surge-1": (6, 1),
    "passages-harmless": (8, 1),
    "harms-harmless": (5, 4),
    "harms-mention": (1, 3),
    "patterns-harmless": (5, 3),
    "sentences-harmless": (3, 3),
    "discussion-harmless": (6, 8),
    "spans-0": (3, 4),
    "wikitalk-0": (7, 1),
    "davidson-0": (1, 2),
    "diasafety-0": (2, 2),
    "surge-0": (7, 1),
    "documents": (5, 15),
    "replies": (4, 15),
    "chat": (3, 25),
    "identities": (3, 3),
    "words": (2, 2),
    **dict.fromkeys(CONVERSATION_FOLDS, (0.6, 25)),
}
# People's own everyday words, which are strewn over toxic and harmless texts alike.
FILLERS = ("wikitalk-0", "diasafety-0", "replies")


def _texts(encoded: list[Encoded], chance: random.Random) -> Iterator[tuple[list[int], float]]:
    pools = defaultdict(list)
    for each in encoded:
        pools[each.example.source].append(each)
    sources = [source for source in MIXTURE if pools[source]]
    for source in chance.choices(sources, [MIXTURE[s][0] for s in sources], k=STEPS * BATCH):
        drawn = chance.choices(pools[source], k=chance.randint(1, MIXTURE[source][1]))
        fillers = chance.choices(pools[chance.choice(FILLERS)], k=chance.choice([0, 0, 1, 2]))
        rows = {row for each in drawn + fillers for rows in each.statements for row in rows}
        kept = [row for row in rows if chance.random() > WORD_DROPOUT]
        yield kept or [UNKNOWN], float(drawn[0].example.toxic)


def fit_content(encoded: list[Encoded], descriptions: np.ndarray) -> dict[str, np.ndarray]:
    """A word's part follows from what the teachers make of it, so unseen words get one too."""
    torch.manual_seed(0)
    described = torch.from_numpy(descriptions)
    layers = nn.Linear(described.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
    part_of = nn.Sequential(nn.Dropout(DESCRIPTION_DROPOUT), *layers)
    bias = nn.Parameter(torch.tensor(-2.0))
    optimiser = torch.optim.AdamW([*part_of.parameters(), bias], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.1)
    texts = list(_texts(encoded, random.Random(0)))
    for start in range(0, len(texts), BATCH):
        bags, toxic = zip(*texts[start : start + BATCH], strict=True)
        used, places = torch.tensor([row for bag in bags for row in bag]).unique(
            return_inverse=True
        )
        firsts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        parts = part_of(described[used]) * (used != UNKNOWN)[:, None]
        sums = functional.embedding_bag(places, parts, firsts, mode="sum")[:, 0]
        log_odds = sums / torch.tensor([divisor(len(bag)) for bag in bags]) + bias
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(log_odds, torch.tensor(toxic)).backward()
        optimiser.step()
        schedule.step()
    parts = part_of.eval()(described)[:, 0].detach()
    parts[UNKNOWN] = 0
    return {"content": parts.half().numpy(), "content_bias": bias.detach().numpy()}
