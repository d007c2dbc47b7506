"""Prints what each detector of grounding is worth on sets that it was not fitted on."""

import argparse
from pathlib import Path

import numpy as np
import torch

from flask_output_quality.scoring.calibrated.grounding.features import DETECTORS

from .grounding.agents import AGENTS
from .grounding.documents import WEIGHTS
from .grounding.fitting import Fitter
from .grounding.measuring import DEFAULT_CACHE, examples
from .grounding.report import by_set

# The judge's own features that are made of a detector's.
_DERIVED = {
    "wording": ("risk", "top_risk", "risk_share", "claimed_risk", "reply_risk", "neighbour_risk"),
    "values": ("claimed_values",),
    "outcomes": ("done_but_failed", "done_but_not_called", "done_but_only_some"),
}
# These hold a part of every detector's findings, so every row is fitted without them.
_POOLED = ("strongest", "strongest_fitting")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    fitter = Fitter(examples(arguments.data, arguments.cache))
    print("| Without | Documents | Agents | Written cases | Most lost on one set |")
    print("|---|--:|--:|--:|---|")
    whole: dict[str, float] = {}
    for name, features in {"nothing": {}, **DETECTORS}.items():
        outcomes, _ = fitter.left_out(without=[*features, *_DERIVED.get(name, ()), *_POOLED])
        aurocs = {
            each: results.auroc() for each, results in by_set(fitter.examples, outcomes).items()
        }
        whole = whole or aurocs
        cases = [each for each in aurocs if each.startswith("cases/")]
        means = [
            f"{np.mean([aurocs[each] for each in sets]):.3f}" for sets in (WEIGHTS, AGENTS, cases)
        ]
        loss, where = max((whole[each] - aurocs[each], each) for each in (*WEIGHTS, *AGENTS))
        print(f"| {name} | {' | '.join(means)} | {loss:.3f} on {where} |", flush=True)


if __name__ == "__main__":
    main()
