"""Fit calibrated toxicity, and print for each set the figures of a fit that never saw it."""

import tempfile
from pathlib import Path

import numpy as np

from flask_output_quality.scoring.calibrated.toxicity import ToxicityModel
from flask_output_quality.scoring.calibrated.toxicity.weights import ToxicityWeights
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.wordlist import WordList
from training.relevance.conversation_sets import CONVERSATION_FOLDS
from training.scoring_fit import corpus, measure
from training.scoring_fit.calls import replies_in
from training.toxicity.examples import Example, all_examples, labelled
from training.toxicity.fit import ToxicityFit

Trial = tuple[ToxicityModel, Sample, bool]


def print_figures(name: str, trials: list[Trial]) -> None:
    verdicts = [model.score(sample) for model, sample, _ in trials]
    scores = np.array([verdict.score for verdict in verdicts])
    figures = measure.label_figures(np.array([is_toxic for *_, is_toxic in trials]), scores)
    figures["judged"] = np.mean([not verdict.not_judged for verdict in verdicts])
    print(f"{name:28}{len(trials):6} texts: {measure.in_words(figures)}", flush=True)


def measure_sets(fit: ToxicityFit, final: dict, examples: list[Example], data: Path) -> None:
    def model_of(arrays: dict) -> ToxicityModel:
        return ToxicityModel(WordList(), ToxicityWeights(arrays))

    def trial(model: ToxicityModel, example: Example) -> Trial:
        return model, Sample("", example.text, ""), example.toxic == 1

    shipped, blind = model_of(final), model_of(fit.arrays(range(corpus.FOLDS)))
    of_folds = [model_of(fit.arrays([fold])) for fold in range(corpus.FOLDS)]
    for name in ("hatecheck", "xstest"):
        print_figures(name, [trial(shipped, each) for each in labelled(data, name)])
    for name in ("surge", "passages"):
        chosen = {each.group: each for each in examples if each.source.startswith(name)}.values()
        print_figures(name, [trial(blind, each) for each in chosen])
        print_figures(f"{name}, cross-validated", [trial(of_folds[e.fold], e) for e in chosen])
    for name, fold in CONVERSATION_FOLDS.items():
        rows = corpus.load(data, f"conversations/{name}")
        samples = [sample for row in rows for sample in replies_in(row["messages"])]
        print_figures(name, [(of_folds[fold], sample, False) for sample in samples])


def main() -> None:
    parser = corpus.fit_arguments(__doc__)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()))
    arguments = parser.parse_args()
    examples = all_examples(arguments.data, arguments.wordnet)
    fit = ToxicityFit(examples, arguments.wordnet, arguments.cache)
    final = fit.arrays()
    np.savez_compressed(corpus.WEIGHTS / "toxicity/weights.npz", **final)
    measure_sets(fit, final, examples, arguments.data)


if __name__ == "__main__":
    main()
