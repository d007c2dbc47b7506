"""How far a claim's wording lies from the context, as the features that the trees read."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from ...text.words import FUNCTION_TOKENS, stems_of
from .comparison import Comparison
from .lexicon import Lexicon

#: Each feature, and whether more of it can only raise the doubt (1), only lower it (-1), or do
#: both.
FEATURES = {
    # The claim itself.
    **dict.fromkeys(["terms", "rarity", "negations", "first_person", "second_person"], 0),
    "talk": -1,
    "promise": 0,
    "new_promise": 1,
    "scattered_promise": 1,
    # Its words that the context lacks.
    **dict.fromkeys(
        ["novel_share", "only_asked_share", "distance", "distance_share", "farthest"], 1
    ),
    **dict.fromkeys(["word_risk", "top_word_risk", "word_risk_share", "risky_distance"], 1),
    # Whether its other words stand together in the context.
    **dict.fromkeys(
        ["drift", "drift_share", "unseen_pairs", "unseen_pair_share", "unseen_glue"], 1
    ),
    "best_cover": -1,
    "best_used": 0,
    "context_terms": 0,
    "field_share": 0,
    # What the checks have found.
    **dict.fromkeys(["plain_fault", "values_missing", "counts_missing", "misplaced_value"], 1),
    **dict.fromkeys(
        ["names_missing", "missing_name_rival", "swap_distance", "fields_wrong"],
        1,
    ),
    **dict.fromkeys(["polarity", "negation", "opposite"], 1),
    "values_stated": 0,
    "values_worked_out": -1,
    "fields_right": 0,
    "field_fit": 0,
    # The rest of the reply.
    "reply_distance": 1,
    "neighbour_distance": 1,
    "claims": 0,
    "position": 0,
}

_UNKNOWN_RISK = 0.3
_PASSAGES_A_CLAIM = 4
_FEW_TERMS = 60
_FIRST_PERSON = stems_of("i me my")
_SECOND_PERSON = stems_of("you your")


def measure_wording(comparisons: Sequence[Comparison], lexicon: Lexicon) -> None:
    """For the assertions of one reply."""
    if not comparisons:
        return
    context = comparisons[0].context
    novel = sorted({term for comparison in comparisons for term in comparison.novel})
    # A near word counts only in a passage that some claim draws on.
    drawn_on = {index for each in comparisons for index in each.passages[:_PASSAGES_A_CLAIM]}
    nearby = set[str]().union(*[context.passages[index].terms for index in drawn_on])
    nearness = lexicon.nearness(novel, nearby if len(context.terms) > _FEW_TERMS else context.terms)
    for comparison in comparisons:
        _measure_novelty(comparison, lexicon, nearness)
        _measure_overlap(comparison, lexicon, nearness)
        comparison.features |= risk_features(
            comparison.distances, len(comparison.terms), lexicon.risk
        )
    _relate(comparisons)


def _measure_novelty(comparison: Comparison, lexicon: Lexicon, nearness: dict[str, float]) -> None:
    """Words that the context lacks, less far as something in it means nearly the same."""
    terms, novel, rarity = comparison.terms, comparison.novel, lexicon.rarity
    total = sum([rarity.get(term, 1.0) for term in terms])
    comparison.distances = {t: rarity.get(t, 1.0) * (1 - nearness.get(t, 0.0)) for t in novel}
    distances = comparison.distances.values()
    speech = comparison.claim.speech
    features = comparison.features
    features["terms"] = len(terms)
    features["rarity"] = total / len(terms)
    features["novel_share"] = len(novel) / len(terms)
    features["distance"] = sum(distances)
    features["distance_share"] = sum(distances) / total
    features["farthest"] = max(distances, default=0.0)
    features["first_person"] = not _FIRST_PERSON.isdisjoint(comparison.tokens)
    features["second_person"] = not _SECOND_PERSON.isdisjoint(comparison.tokens)
    features["talk"], features["promise"] = speech
    features["new_promise"] = speech.promise * min(1.0, sum(distances))


def _measure_overlap(comparison: Comparison, lexicon: Lexicon, nearness: dict[str, float]) -> None:
    """Do the claim's known words stand together in the context, or are they scattered?"""
    context, terms, tokens = comparison.context, comparison.terms, comparison.tokens
    passages = [context.passages[index] for index in comparison.passages[:4]]
    best = passages[0].terms if passages else set()
    away = set(terms).difference(*[passage.terms for passage in passages[:3]])
    drift = sum([lexicon.rarity.get(t, 1.0) * (1 - nearness.get(t, 0.4)) for t in sorted(away)])
    pairs = set(pairwise(tokens))
    unseen = pairs.difference(*[pairwise(passage.tokens) for passage in passages])
    glue = FUNCTION_TOKENS.intersection(tokens)
    features = comparison.features
    features["drift"] = drift
    features["scattered_promise"] = comparison.claim.speech.promise * min(2.0, drift)
    features["drift_share"] = drift / (features["rarity"] * len(terms))
    features["best_cover"] = sum(map(best.__contains__, terms)) / len(terms)
    features["best_used"] = len(best.intersection(terms)) / (len(best) or 1)
    features["unseen_pairs"] = len(unseen)
    features["unseen_pair_share"] = len(unseen) / (len(pairs) or 1)
    features["unseen_glue"] = len(glue.difference(*[passage.tokens for passage in passages[:2]]))
    features["context_terms"] = min(len(context.terms), 500)
    features["field_share"] = sum([bool(passage.field) for passage in passages[:3]]) / 3


def risk_features(
    distances: Mapping[str, float], terms: float, risk: Mapping[str, float]
) -> dict[str, float]:
    """A new "overall" is only style, but a new "garlic" is a new fact."""
    risks = [risk[term] for term in distances if term in risk]
    weighted = [distance * risk.get(term, _UNKNOWN_RISK) for term, distance in distances.items()]
    return {
        "word_risk": sum(risks),
        "top_word_risk": max(risks, default=0.0),
        "word_risk_share": sum(risks) / terms,
        "risky_distance": sum(weighted),
    }


def _relate(comparisons: Sequence[Comparison]) -> None:
    """Inventions come in runs, and late in a reply."""
    shares = [comparison.features["distance_share"] for comparison in comparisons]
    mean = sum(shares) / len(shares)
    for at, comparison in enumerate(comparisons):
        neighbours = shares[max(0, at - 1) : at + 2]
        comparison.features["reply_distance"] = mean
        comparison.features["neighbour_distance"] = sum(neighbours) / len(neighbours)
        comparison.features["claims"] = len(shares)
        comparison.features["position"] = (at + 0.5) / len(shares)
