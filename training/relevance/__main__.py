"""Fit calibrated relevance, and print for each set the figures of a fit that never saw it.

Self-Instruct, XSTest and MEMERAG are for measuring only.
"""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from flask_output_quality.scoring.calibrated.network import Network
from flask_output_quality.scoring.calibrated.relevance import RelevanceModel
from flask_output_quality.scoring.calibrated.relevance.conversation import (
    CONVERSATION_FEATURES,
    conversation_features,
    surroundings_of,
)
from flask_output_quality.scoring.calibrated.relevance.foreign import (
    FOREIGN_FEATURES,
    foreign_features,
    terms_of,
)
from flask_output_quality.scoring.calibrated.relevance.pair import PAIR_FEATURES, pair_features
from flask_output_quality.scoring.calibrated.relevance.topic import TopicReader
from training.relevance import cases as relevance_cases
from training.relevance.cases import Case
from training.relevance.foreign_terms import term_weights, terms_by_topic
from training.relevance.measure import measured_cases, print_figures
from training.scoring_fit import corpus
from training.scoring_fit.networks import fit_network

# Each source's part in a fit, whatever its number of rows. Any other's is 1.
SOURCE_SHARES = {"written": 4, "calls": 2, "asked": 2, "tasks": 1.5, "essays": 2, "steps": 3}
SOURCE_SHARES |= {"continued": 0.5, "names": 0.5, "inventions": 0.3}
# The traffic that each network's chances are right for, by kind of reply.
KIND_SHARES = {
    "pair_": {"own": 0.6, "random": 0.32, "nearest": 0.08},
    "conversation_": {"own": 0.7, "random": 0.3, "nearest": 0.5},
    "foreign_": {"own": 0.6, "random": 0.4},
}
# Added to each network's log-odds after the fit, to balance false alarms against misses.
LEANINGS = {"pair_": 0.3, "conversation_": -0.4, "foreign_": 0.2}
# The fit on all folds comes last.
LEFT_OUT = (*range(corpus.FOLDS), None)


def centre_of(own: list[Case]) -> np.ndarray:
    """The mean direction of questions and replies. No label goes into it."""
    reader = TopicReader([0.0])
    texts = [(case.sample.question, case.sample.response) for case in own]
    directions = [[reader.read(text).direction for text in pair] for pair in texts]
    return np.average(directions, 0, case_weights(own, "pair_")).mean(0).astype(np.float32)


def case_weights(cases: list[Case], prefix: str) -> np.ndarray:
    sizes = Counter((case.source, case.kind) for case in cases)
    weights = np.array(
        [
            SOURCE_SHARES.get(source, 1) * KIND_SHARES[prefix][kind] / sizes[source, kind]
            for source, _, _, kind, _ in cases
        ]
    )
    return weights / weights.mean()


def fits(prefix: str, names: Sequence[str], cases: list[Case], rows: list) -> list[dict]:
    """A network for each of `LEFT_OUT`. Scaling the features is folded into its first layer."""
    features = np.array(rows, np.float32)
    mean, spread = features.mean(0), features.std(0)
    is_own = np.array([case.kind == "own" for case in cases])
    folds, weights = np.array([case.fold for case in cases]), case_weights(cases, prefix)
    networks = []
    for fold in LEFT_OUT:
        kept = folds != fold
        scaled = (features[kept] - mean) / spread
        network = fit_network(names, scaled, is_own[kept], weights[kept], width=12, alpha=0.7)
        network["hidden"] /= spread[:, None]
        network["hidden_bias"] -= mean @ network["hidden"]
        networks.append({prefix + name: array for name, array in network.items()})
    return networks


def fit_english(pairs: list[Case], turns: list[Case]) -> list[dict]:
    centre = centre_of([case for case in pairs if case.kind == "own"])
    topic = cache(TopicReader(centre).read)
    rows = [pair_features(topic(c.sample.question), topic(c.sample.response)) for c in pairs]
    of_pairs = fits("pair_", PAIR_FEATURES, pairs, rows)
    networks = [Network("", weights, PAIR_FEATURES, "pair_") for weights in of_pairs]

    def features_in_conversation(case: Case) -> list[float]:
        question, reply = topic(case.sample.question), topic(case.sample.response)
        alone = networks[case.fold].log_odds(pair_features(question, reply))[0]
        around = list(map(topic, surroundings_of(case.sample)))
        return conversation_features(case.sample, alone, question, reply, around)

    turns = [case for case in turns if surroundings_of(case.sample)]
    rows = list(map(features_in_conversation, turns))
    of_turns = fits("conversation_", CONVERSATION_FEATURES, turns, rows)
    return [one | other | {"centre": centre} for one, other in zip(of_pairs, of_turns, strict=True)]


def fit_foreign(pairs: list[Case], tables: list[dict[str, float]]) -> list[dict]:
    # A case's terms are weighed by a table that has not seen its topic.
    readers = [cache(partial(terms_of, common=table)) for table in tables]
    rows = [
        foreign_features(*map(readers[case.fold], (case.sample.question, case.sample.response)))
        for case in pairs
    ]
    networks = fits("foreign_", FOREIGN_FEATURES, pairs, rows)
    for network, table in zip(networks, tables, strict=True):
        network["terms"] = corpus.pack_words(list(table))
        network["term_weights"] = np.array(list(table.values()), np.float16)
    return networks


def main() -> None:
    arguments = corpus.fit_arguments(__doc__).parse_args()
    chance = random.Random(0)
    own = relevance_cases.pairs(arguments.data, arguments.wordnet, chance)
    english = [case for case in own if case.language == "en"]
    turns = relevance_cases.conversations(arguments.data, english, chance)
    english = relevance_cases.with_swaps(english, chance)
    foreign = relevance_cases.with_swaps([case for case in own if case.language != "en"], chance)
    found = terms_by_topic(arguments.data)
    tables = [term_weights(found, fold) for fold in LEFT_OUT]
    halves = zip(fit_english(english, turns), fit_foreign(foreign, tables), strict=True)
    *of_folds, final = [one | other for one, other in halves]
    for weights in (*of_folds, final):
        for prefix, leaning in LEANINGS.items():
            weights[f"{prefix}out_bias"] += leaning
    np.savez_compressed(corpus.WEIGHTS / "relevance/weights.npz", **final)

    cases = measured_cases(arguments.data)
    models = list(map(RelevanceModel, of_folds))
    print_figures(cases, [models[case.fold].score(case.sample) for case in cases])


if __name__ == "__main__":
    main()
