"""Fits grounding, and prints for each set the figures of a fit that never saw it."""

import argparse
import gc
from pathlib import Path

import numpy as np
import torch

from training.scoring_fit.corpus import WEIGHTS

from . import report
from .fitting import Fitter
from .measuring import DEFAULT_CACHE, examples, weights_without
from .stems import stem_arrays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    gc.disable()  # it would walk the examples' millions of objects again and again
    folder = WEIGHTS / "grounding"
    np.savez_compressed(folder / "stems.npz", **stem_arrays(arguments.data, arguments.cache))

    fitter = Fitter(examples(arguments.data, arguments.cache))
    everything = np.ones(len(fitter.examples), bool)
    np.savez_compressed(folder / "claims.npz", **fitter.claim_weights(frozenset()))
    np.savez_compressed(folder / "weights.npz", **fitter.fit(everything, fitter.acts(None)))

    results = {}
    for by in ("fold", "part"):
        outcomes, fits = fitter.left_out(by)
        results[by] = report.by_set(fitter.examples, outcomes)
        for number, weights in enumerate(fits):
            np.savez(weights_without(arguments.cache, by, number), **weights)
    report.print_documents(results["fold"], results["part"])
    print()
    report.print_agents(results["fold"])
    print()
    print("With the set seen, on other conversations:\n")
    report.print_agents(results["part"])
    print()
    report.print_agreement()


if __name__ == "__main__":
    main()
