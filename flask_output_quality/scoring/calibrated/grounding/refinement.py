"""The second stage: a model's opinion of each claim revises the first stage's doubt."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

from flask_output_quality.scoring.nli_protocol import Probabilities
from flask_output_quality.scoring.weights import check_features

from .retrieval import Hit, Match
from .verdicts import ClaimScore

WEIGHTS_FILE = "second_stage.json"
# The weights for a multilingual model's answer by itself, with no head and no first stage.
MULTILINGUAL_ALONE = "multilingual_alone"
FEATURES = (
    "always",
    "first_stage",
    "not_entailed",
    "contradicted",
    "brief_not_entailed",
    "brief_contradicted",
    "unsupported",
    "length",
    "fields",
    "fields_first_stage",
)
# Past the most doubtful few, another answer hardly moves a score.
MOST_CLAIMS = 32
# NLI models learn from sentences of about this many letters, and are surest on those.
_BRIEF_CLAIM = 34
_SHORTEST_EXCERPT, _LONGEST_EXCERPT = 220, 720
_MARKUP = re.compile(r"[*`]+| (?=[.,;:!])")


def worth_asking(claim_scores: Sequence[ClaimScore]) -> list[ClaimScore]:
    """In the order given, which is most doubtful first."""
    return [
        claim_score
        for claim_score in claim_scores
        if claim_score.is_claim and not claim_score.measured.match.statement.is_answer
    ][:MOST_CLAIMS]


def hypothesis_of(claim_score: ClaimScore) -> str:
    return _MARKUP.sub("", " ".join(claim_score.measured.match.claim.text.split()))


def excerpt_for(claim_score: ClaimScore) -> str:
    """A short premise: the passages that together cover most of the claim, in their order."""
    match = claim_score.measured.match
    room = min(_LONGEST_EXCERPT, _SHORTEST_EXCERPT + 2 * len(match.claim.text))
    ranked = _by_what_each_adds(match)
    best = ranked[0].place if ranked else 0
    beside = [
        match.index.hit(at) for at in (best, best - 1, best + 1) if 0 <= at < match.index.size
    ]
    chosen: dict[str, int] = {}
    for hit in (*ranked, *beside):
        text = hit.passage.text or _record_in_words(hit, match)
        if text not in chosen and not hit.is_asked and (not chosen or len(text) <= room):
            chosen[text] = hit.place
            room -= len(text)
    return " ".join(sorted(chosen, key=chosen.__getitem__))[:_LONGEST_EXCERPT]


def _by_what_each_adds(match: Match) -> list[Hit]:
    left, ranked = dict(match.query), []
    hits = [hit for hit in match.hits if not hit.passage.is_count]
    while hits:
        ranked.append(
            max(hits, key=lambda h: sum(w for t, w in left.items() if t in h.passage.terms))
        )
        hits.remove(ranked[-1])
        for term in ranked[-1].passage.terms & left.keys():
            left[term] /= 5  # not to zero: a second passage may contradict the first
    return ranked


def _record_in_words(hit: Hit, match: Match) -> str:
    """Its first field, which mostly names it, and those that the claim is about."""
    first, *others = hit.passage.clauses
    fields = [first, *[each for each in others if not match.claim.terms.isdisjoint(each.terms)]]
    return " ".join(f"{field.text}." for field in fields if field.text)


def _letters_in(text: str) -> int:
    """A Chinese, Japanese or Korean character says about as much as three letters."""
    widths = map(unicodedata.east_asian_width, text.replace(" ", ""))
    return sum([3 if width == "W" else 1 for width in widths])


def features_of(claim_score: ClaimScore, answer: Probabilities) -> dict[str, float]:
    not_entailed, contradicted = -log_odds(answer["entailment"]), log_odds(answer["contradiction"])
    length = max(1.0, _letters_in(hypothesis_of(claim_score)) / _BRIEF_CLAIM)
    # How much of the claim rests on JSON or a table, which the model reads less well than prose.
    fields = claim_score.measured.features.get("rests_on_fields", 0.0)
    return {
        "always": 1.0,
        "first_stage": claim_score.logit,
        "not_entailed": not_entailed,
        "contradicted": contradicted,
        "brief_not_entailed": not_entailed / length**2,
        "brief_contradicted": max(0.0, contradicted) / length**2,
        "unsupported": log_odds(answer.get("unsupported", 0.5)),
        "length": math.log(length),
        "fields": fields,
        "fields_first_stage": fields * claim_score.logit,
    }


def revise(
    claim_score: ClaimScore, answer: Probabilities, weights: Mapping[str, float]
) -> ClaimScore:
    logit = sum(weights[name] * value for name, value in features_of(claim_score, answer).items())
    if claim_score.has_wrong_value:  # a model easily overlooks one wrong digit
        logit = max(logit, claim_score.logit)
    return replace(claim_score, logit=logit, contradicted=answer["contradiction"] > 0.5)


@cache
def packaged_weights() -> Mapping[str, Mapping[str, float]]:
    """For each task's answers, and for `MULTILINGUAL_ALONE`, the weight of each feature."""
    weights: dict[str, dict[str, float]] = json.loads(
        files(__package__).joinpath(WEIGHTS_FILE).read_bytes()
    )
    for of_task in weights.values():
        check_features(WEIGHTS_FILE, list(of_task), FEATURES)
    return weights


def log_odds(p: float) -> float:
    """Finite even for 0 and 1."""
    return math.log((p + 1e-4) / (1 - p + 1e-4))
