"""The tables of docs/accuracy.md, from outcomes of fits that left the rows out."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import cohen_kappa_score, f1_score, roc_auc_score

from training.scoring_fit.measure import THRESHOLD

from .agents import AGENTS
from .documents import WEIGHTS
from .fitting import Outcome
from .measuring import Example
from .rows import TRAINING, read_lines

_FAULTS = {
    "Number changed": ("changed number",),
    "Fact from elsewhere added": ("added",),
    "Fitting fact or action added": ("invented", "action"),
    "Wrong record, name, negation or relation": ("record", "name", "negation", "relation"),
}


class Results:
    """Of one set."""

    def __init__(self, pairs: Sequence[tuple[Example, Outcome]]) -> None:
        self.scores = np.array([outcome.score for _, outcome in pairs])
        self.reasons = np.array([outcome.reason or "" for _, outcome in pairs])
        self.is_bad = np.array([example.row.is_bad for example, _ in pairs])
        self.kinds = np.array([example.row.kind for example, _ in pairs])

    def auroc(self) -> float:
        return roc_auc_score(self.is_bad, -self.scores)

    def flagged(self, chosen: np.ndarray) -> float:
        return (self.scores[chosen] < THRESHOLD).mean() if chosen.any() else np.nan

    def figures(self) -> str:
        caught, false_alarms = self.flagged(self.is_bad), self.flagged(~self.is_bad)
        return f"{self.auroc():.3f} | {caught:.0%} | {false_alarms:.0%}"


def by_set(examples: Sequence[Example], outcomes: Sequence[Outcome]) -> dict[str, Results]:
    pairs = defaultdict(list)
    for example, outcome in zip(examples, outcomes, strict=True):
        pairs[example.row.set].append((example, outcome))
    return {name: Results(each) for name, each in pairs.items()}


def _print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def print_documents(unseen_set: dict[str, Results], unseen_documents: dict[str, Results]) -> None:
    figures = ("AUROC", "Caught", "False alarms")
    _print_row("Set", "Replies", "No claim", *figures, *[f"{each}, set seen" for each in figures])
    print("|---|" + "--:|" * 8)
    for name in WEIGHTS:
        results, others = unseen_set[name], unseen_documents[name]
        no_claim = f"{(results.reasons == 'no_claims').mean():.0%}"
        _print_row(name, f"{len(results.scores):,}", no_claim, results.figures(), others.figures())
    ragtruth = unseen_documents["ragtruth"]
    print(f"\nRAGTruth, set seen: F1 at 0.5 {f1_score(ragtruth.is_bad, ragtruth.scores < 0.5):.3f}")
    for name in ("ragtruth", "tatqa", "memerag"):
        results = unseen_documents[name]
        for kind in np.unique(results.kinds):
            own, is_bad = results.kinds == kind, results.is_bad
            auroc = roc_auc_score(is_bad[own], -results.scores[own])
            print(
                f"{name}, {kind}: AUROC {auroc:.3f}, caught {results.flagged(own & is_bad):.0%},"
                f" false alarms {results.flagged(own & ~is_bad):.1%}"
            )


def print_agents(unseen_set: dict[str, Results]) -> None:
    _print_row("Agent", "Good replies", "No claim", "Flagged", *_FAULTS)
    print("|---|" + "--:|" * (3 + len(_FAULTS)))
    for name in AGENTS:
        results = unseen_set[name]
        good = ~results.is_bad
        faults = [np.isin(results.kinds, kinds) for kinds in _FAULTS.values()]
        caught = [f"{results.flagged(each):.0%} of {each.sum()}" for each in faults]
        no_claim = (results.reasons[good] == "no_claims").mean()
        _print_row(name, good.sum(), f"{no_claim:.0%}", f"{results.flagged(good):.1%}", *caught)


def print_agreement() -> None:
    twice = [
        line for line in read_lines(TRAINING / "labels" / "sentences.jsonl") if "second" in line
    ]
    # General knowledge is one kind of no claim.
    first, second = (
        [*"".join(each[by] for each in twice).replace("K", "N")] for by in ("labels", "second")
    )
    agreement, kappa = np.equal(first, second).mean(), cohen_kappa_score(first, second)
    print(f"Two readers agree on {agreement:.1%} of {len(first):,} sentences (kappa {kappa:.2f})")
