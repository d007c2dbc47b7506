"""Judges wording outside English, by how much of it the context has letter for letter."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, pairwise

from ....text.words import tokens_of
from ....weights import check_features
from ..comparison import Comparison
from ..values import is_value
from .phrasebook import is_unspaced, phrasebook_of

WEIGHTS_FILE = "letters.json"
#: Nothing here knows a language, so weights that were fitted on English carry over.
FEATURES = (
    "always",
    "values_missing",
    "new_word_share",
    "only_asked_share",
    "beyond_best_passage",
    "unseen_pair_share",
)

_RUN = 4


def letter_logits(assertions: Sequence[Comparison], question: str, language: str) -> list[float]:
    """For each assertion of one reply, the log-odds that it is unsupported."""
    weights = _packaged_weights()
    rows = measure_letters(assertions, question, language)
    return [sum([weights[name] * row[name] for name in FEATURES]) for row in rows]


def measure_letters(
    assertions: Sequence[Comparison], question: str, language: str
) -> list[dict[str, float]]:
    if not assertions:
        return []
    known, asked = _runs(assertions[0].context.terms), _runs(tokens_of(question))
    return [_measure(each, _words_of(each, language), known, asked) for each in assertions]


def _words_of(comparison: Comparison, language: str) -> set[str]:
    """The claim's terms, without its fillers and courtesies."""
    substance = set(tokens_of(phrasebook_of(language).substance(comparison.claim.text)))
    return {term for term in comparison.terms if term in substance or is_value(term)}


def _measure(
    comparison: Comparison, words: set[str], known: set[str], asked: set[str]
) -> dict[str, float]:
    passages = [comparison.context.passages[index] for index in comparison.passages]
    own = _runs(words)
    unknown = own - known
    invented = unknown - asked
    pairs = set(pairwise(comparison.tokens))
    unseen_pairs = pairs.difference(*[pairwise(passage.tokens) for passage in passages[:4]])
    in_seen_pairs = set(chain.from_iterable(pairs - unseen_pairs))

    def is_new(word: str) -> bool:
        if is_unspaced(word):  # only a character or two, which any long text has somewhere
            return word not in in_seen_pairs and not _runs_of(word) <= asked
        # Most of a word's letters stay the same when it is inflected, or is part of a compound.
        return 2 * len(_runs_of(word) & invented) > len(_runs_of(word))

    beyond_best = min([len(own - _runs(passage.terms)) for passage in passages], default=len(own))
    # Adding to each divisor keeps a claim of a few words from looking sure either way.
    return {
        "always": 1.0,
        "values_missing": min(1.0, comparison.features["values_missing"]),
        "new_word_share": sum(map(is_new, words)) / (len(words) + 2),
        "only_asked_share": len(unknown & asked) / (len(own) + 10),
        "beyond_best_passage": beyond_best / (len(own) + 10),
        "unseen_pair_share": len(unseen_pairs) / (len(pairs) + 2),
    }


def _runs(words: Iterable[str]) -> set[str]:
    return set[str]().union(*map(_runs_of, words))


@lru_cache(maxsize=5_000)
def _runs_of(word: str) -> frozenset[str]:
    """Every run of four letters, counting the word's two ends as letters."""
    padded = f" {word} "
    return frozenset([padded[at : at + _RUN] for at in range(max(1, len(padded) - _RUN + 1))])


@cache
def _packaged_weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())
    check_features(WEIGHTS_FILE, list(weights), FEATURES)
    return weights
