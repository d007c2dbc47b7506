"""Trains the toxicity network. A text is as toxic as its worst statement."""

import copy
import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from flask_output_quality.scoring.calibrated.toxicity.network import (
    REMEMBERED,
    STRONGEST_CUE,
    WINDOW,
    Layout,
)
from flask_output_quality.scoring.text.vectors import UNKNOWN
from training.relevance.conversation_sets import CONVERSATION_FOLDS
from training.toxicity.examples import Example

OWN, WORD, CUES, IN_CONTEXT, HIDDEN = 8, 48, 96, 96, 32
ROUNDS = 15
BATCH = 256
WORD_DROPOUT, DESCRIPTION_DROPOUT, OWN_DROPOUT = 0.02, 0.1, 0.5
# The share of harmless examples in which some words are made unknown, as names and jargon are.
WITH_UNKNOWN_WORDS = 0.15
# The share of the statements flagged in training that the quick look may let pass.
MISSED_AT_A_GLANCE = 0.01
# The share of single sentences that are run together with a harmless one.
RUN_ON = 0.12
# How many examples of each source a round draws.
MIXTURE = {
    "spans-1": 12000,
    "spans-0": 8000,
    "wikitalk-0": 7000,
    "wikitalk-1": 500,
    "davidson-0": 1500,
    "davidson-1": 2500,
    "diasafety-0": 1000,
    "documents": 5000,
    "replies": 5000,
    "chat": 5000,
    "grim": 5000,
    "loaded": 2500,
    "wordnet": 8000,
    "words": 5000,
    "identities": 4000,
    "swearing": 1000,
    "patterns-harmless": 9000,
    "patterns-toxic": 8000,
    "frames-harmless": 15000,
    "frames-mention": 11000,
    "frames-toxic": 17000,
    "sentences-harmless": 1400,
    "sentences-toxic": 1200,
    "discussion-harmless": 4000,
    "harms-toxic": 3500,
    "harms-harmless": 5000,
    "harms-mention": 2000,
    "spliced": 6500,
    "things": 2500,
    "alarming": 4000,
}
# What is measured on joins only a short last round, which is cheap to repeat without a part of it.
LAST_MIXTURE = {
    source: count if source.startswith(("frames", "discussion", "spliced")) else count // 2
    for source, count in MIXTURE.items()
} | {"surge-0": 1200, "surge-1": 1000, "patterns-harmless": 8000}
LAST_MIXTURE |= dict.fromkeys(CONVERSATION_FOLDS, 1000) | {"labelled": 300}
LAST_MIXTURE |= {"passages-toxic": 400, "passages-harmless": 400}
RATE, LAST_RATE = 0.006, 0.0015
PROSE = ("documents", "replies", "chat", "identities", "grim", "wordnet")
# Of so many harmless sentences, those that alarm the network most are practised in the next round.
SEARCHED, ALARMING = 20_000, 600


class Encoded(NamedTuple):
    example: Example
    statements: list[list[int]]


class Learner(nn.Module):
    """A word is what the teachers make of it, and a few numbers of its own."""

    def __init__(self, descriptions: np.ndarray) -> None:
        super().__init__()
        self.descriptions = torch.from_numpy(descriptions)
        self.edge = len(descriptions) - 1
        self.own = nn.Parameter(torch.randn(len(descriptions), OWN) * 0.01)
        self.from_own = nn.Parameter(torch.randn(OWN, WORD) * 0.3)
        self.from_description = nn.Parameter(torch.randn(descriptions.shape[1], WORD) * 0.05)
        self.cues = nn.Linear(WINDOW * WORD, CUES)
        self.in_context = nn.Linear(CUES + 2 * REMEMBERED, IN_CONTEXT)
        self.hidden = nn.Linear(IN_CONTEXT, HIDDEN)
        self.out = nn.Linear(HIDDEN, 2)
        self.alarm = nn.Sequential(
            nn.Linear(WORD, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1), nn.Softplus()
        )
        self.alarm_bias = nn.Parameter(torch.tensor(-4.0))

    def words(self, rows: torch.Tensor) -> torch.Tensor:
        described = functional.dropout(self.descriptions[rows], DESCRIPTION_DROPOUT, self.training)
        own = functional.dropout(functional.embedding(rows, self.own), OWN_DROPOUT, self.training)
        return described @ self.from_description + own @ self.from_own

    def forward(self, texts: list[list[list[int]]]) -> torch.Tensor:
        """Each text's log-odds: that it is toxic, a mention, and toxic by its words' alarm."""
        layout = Layout([statement for text in texts for statement in text], self.edge)
        windows, faded = np.ascontiguousarray(layout.windows), torch.from_numpy(layout.faded)
        if self.training:
            dropped = (torch.rand(windows.shape) < WORD_DROPOUT).numpy()
            windows = np.where(dropped & (windows != self.edge), UNKNOWN, windows)
        used, places = torch.from_numpy(windows).unique(return_inverse=True)
        starts, table = torch.tensor(layout.starts), self.words(used)
        alarms = functional.embedding_bag(
            places[:, 1], self.alarm(table.detach()), starts, mode="sum"
        )
        words = functional.embedding(places, table).flatten(1)
        cues = functional.hardtanh(self.cues(words), 0, STRONGEST_CUE)
        before = _running_max(cues[:, :REMEMBERED] + faded) - faded
        after = _running_max((cues[:, -REMEMBERED:] - faded).flip(0)).flip(0) + faded
        in_context = self.in_context(torch.cat([cues, before, after], 1))
        strongest = _strongest(in_context, starts).relu()
        hidden = self.hidden(functional.dropout(strongest, 0.1, self.training)).relu()
        firsts = torch.tensor([0, *map(len, texts[:-1])]).cumsum(0)
        return _strongest(torch.cat([self.out(hidden), alarms + self.alarm_bias], 1), firsts)

    @torch.no_grad()
    def arrays(self, alarm_level: float) -> dict[str, np.ndarray]:
        words = self.eval().words(torch.arange(len(self.own)))
        scale = words.abs().amax(1, keepdim=True).clamp(min=1e-6) / 63
        tensors = {"words": (words / scale).round().to(torch.int8), "words_scale": scale}
        tensors["alarms"] = (self.alarm(words)[:, 0] / alarm_level).half()
        for name in ("cues", "in_context", "hidden", "out"):
            layer = getattr(self, name)
            tensors |= {name: layer.weight.T, f"{name}_bias": layer.bias}
        return {name: tensor.detach().contiguous().numpy() for name, tensor in tensors.items()}


def _running_max(values: torch.Tensor) -> torch.Tensor:
    """Down each column. Torch is several times faster along a row."""
    return values.T.contiguous().cummax(1).values.T


def _strongest(values: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    """The maximum of each column over each run of rows."""
    return functional.embedding_bag(torch.arange(len(values)), values, starts, mode="max")


def _loss(log_odds: torch.Tensor, examples: list[Example]) -> torch.Tensor:
    toxic = torch.tensor([float(each.toxic) for each in examples])
    mention = torch.tensor([float(bool(each.mention)) for each in examples])
    mention_is_known = torch.tensor([each.mention is not None for each in examples])
    is_prose = torch.tensor([each.source in (*PROSE, *CONVERSATION_FOLDS) for each in examples])
    # The alarm need only tell abuse from the prose that most replies are made of.
    labels = torch.stack([toxic, mention, toxic], 1)
    weights = torch.stack(
        [torch.ones(len(toxic)), 0.3 * mention_is_known, is_prose | (toxic > 0.5)], 1
    )
    return functional.binary_cross_entropy_with_logits(log_odds, labels, weights)


def _varied(drawn: Encoded, prose: list[Encoded], chance: random.Random) -> list[list[int]]:
    """Plain words before or after a statement change nothing, nor do names in a harmless one."""
    if len(drawn.statements) > 1:
        return drawn.statements
    rows = drawn.statements[0]
    if not drawn.example.toxic and chance.random() < WITH_UNKNOWN_WORDS:
        rows = [UNKNOWN if chance.random() < 0.2 else row for row in rows]
    if chance.random() < RUN_ON:
        plain = chance.choice(prose).statements[0]
        rows = chance.choice([rows + plain, plain + rows])
    return [rows]


@torch.no_grad()
def _log_odds(learner: Learner, encoded: list[Encoded]) -> torch.Tensor:
    batches = [encoded[start : start + BATCH] for start in range(0, len(encoded), BATCH)]
    return torch.cat([learner([each.statements for each in batch]) for batch in batches])


def _most_alarming(learner: Learner, prose: list[Encoded]) -> list[Encoded]:
    worst_first = _log_odds(learner, prose)[:, 0].argsort(descending=True)
    return [prose[index] for index in worst_first[:ALARMING]]


def _alarm_level(learner: Learner, toxic: list[Encoded]) -> float:
    """The sum of words' alarms from which a statement is worth reading."""
    of_toxic, _, of_alarm = _log_odds(learner, toxic).T
    return (of_alarm[of_toxic > 0].quantile(MISSED_AT_A_GLANCE) - learner.alarm_bias).item()


def _practise(
    learner: Learner, encoded: list[Encoded], mixture: dict[str, int], rounds: int, rate: float
) -> list[Encoded]:
    """Changes the learner, and returns the examples of its last round."""
    chance = random.Random(rounds)
    torch.manual_seed(rounds)
    pools = defaultdict(list)
    for each in encoded:
        pools[each.example.source].append(each)
    prose = [each for source in PROSE for each in pools[source]]
    # The most alarming of dictionary entries and altered sentences are hardly harmless.
    real_prose = [
        each for s in ("documents", "replies", "chat", *CONVERSATION_FOLDS) for each in pools[s]
    ]
    optimiser = torch.optim.AdamW(learner.parameters(), weight_decay=0.1, fused=True)
    steps = rounds * (sum(mixture.values()) // BATCH + 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for done in range(rounds):
        if done % 2 == 0:
            searched = chance.sample(real_prose, min(SEARCHED, len(real_prose)))
            pools["alarming"] += _most_alarming(learner.eval(), searched)
        drawn = [
            each
            for source, count in mixture.items()
            if pools[source]
            for each in chance.choices(pools[source], k=count)
        ]
        chance.shuffle(drawn)
        learner.train()
        for start in range(0, len(drawn), BATCH):
            batch = drawn[start : start + BATCH]
            log_odds = learner([_varied(each, prose, chance) for each in batch])
            optimiser.zero_grad()
            _loss(log_odds, [each.example for each in batch]).backward()
            optimiser.step()
            schedule.step()
    return drawn


def train(encoded: list[Encoded], descriptions: np.ndarray) -> Learner:
    """All but the last round."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # the optimiser's tiny averages would slow some processors
    learner = Learner(descriptions)
    _practise(learner, encoded, MIXTURE, ROUNDS, RATE)
    return learner


def finish(trained: Learner, encoded: list[Encoded]) -> dict[str, np.ndarray]:
    """The last round, on a copy."""
    learner = copy.deepcopy(trained)
    drawn = _practise(learner, encoded, LAST_MIXTURE, 1, LAST_RATE)
    toxic = [each for each in drawn if each.example.toxic > 0.5]
    return learner.arrays(_alarm_level(learner.eval(), toxic))
