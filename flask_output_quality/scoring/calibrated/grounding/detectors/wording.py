"""How far a claim's words lie from those of its passages."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from operator import and_
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES, lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.vectors import UNKNOWN
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .signals import Signals

FEATURES = {
    **dict.fromkeys(["words", "rarity", "first_person", "second_person", "hedged"], 0),
    # Its words that the source lacks, each less far as something there means nearly the same.
    **dict.fromkeys(["novel_share", "distance", "distance_share", "farthest"], 1),
    "only_asked_share": 1,
    "parted_pairs": 1,
    # Whether its other words stand together in the source.
    **dict.fromkeys(
        ["drift", "drift_share", "unseen_pairs", "unseen_pair_share", "unseen_glue"], 1
    ),
    **dict.fromkeys(["new_absolutes", "new_reasons", "dropped_hedge"], 1),
    **dict.fromkeys(["best_fit", "joint_fit"], -1),
    **dict.fromkeys(["best_used", "rests_on_fields", "rests_on_own_words"], 0),
}
#: What is known of a word that the claim's passages lack, beside its meaning.
STRAY_FEATURES = ("novel", "nearness", "rooted", "rarity", "unknown", "neighbours", "asked")

_NEAR_PASSAGES, _CLAIMS_AT_ONCE = 3, 10
_FIRST_PERSON = stems_of("i me my")
_SECOND_PERSON = stems_of("you your")
_FIRST_IDEOGRAPH = "\u3400"
_SAME_ROOT = 0.8


class Stray(NamedTuple):
    term: str
    # Its row in the table of vectors.
    row: int
    features: tuple[float, ...]


def detect_all(matches: Sequence[Match]) -> Iterator[tuple[Signals, list[Stray]]]:
    """The words of several claims are compared with their passages in one array operation."""
    for first in range(0, len(matches), _CLAIMS_AT_ONCE):
        batch = [(match, *_away(match)) for match in matches[first : first + _CLAIMS_AT_ONCE]]
        hits = [hit for match, away, _ in batch if away for hit in match.hits[:_NEAR_PASSAGES]]
        terms = {hit.place: hit.passage.terms | hit.passage.scope for hit in hits}
        cosines = lexicon().nearness_to_each({w for _, away, _ in batch for w in away}, terms)
        for match, away, novel in batch:
            places = [hit.place for hit in match.hits[:_NEAR_PASSAGES]]
            nearness = {
                w: max([cosines[w][at] for at in places]) for w in away if places and w in cosines
            }
            yield _detect(match, away, novel, nearness)


def _away(match: Match) -> tuple[list[str], set[str]]:
    """The words that its best passages lack, and those of them that the whole source lacks."""
    under, stated = match.index.under, match.index.stated
    near = sum([1 << hit.place for hit in match.hits[:_NEAR_PASSAGES]])
    away = [word for word in dict.fromkeys(match.words) if not under[word] & near]
    novel = {word for word in away if word not in stated and not under[word]}
    # Any long text has a Chinese character somewhere, so it counts only beside its neighbour.
    loose = set() if match.claim.text.isascii() else _loose_characters(match)
    return away + sorted(loose.difference(away)), novel | loose


def _detect(
    match: Match, away: list[str], novel: set[str], nearness: Mapping[str, float]
) -> tuple[Signals, list[Stray]]:
    words, tokens, index = match.words, match.claim.tokens, match.index
    rarities, stated = index.rarities, index.stated
    passages = [hit.passage for hit in match.hits[:_NEAR_PASSAGES]]
    any_hit = sum([1 << hit.place for hit in match.hits])
    strays, gaps = _strays(match, away, novel, nearness)
    distances = [gap for word, gap in gaps.items() if word in novel]
    total, count = sum(map(rarities.__getitem__, words)) + 0.3, len(words) + 0.5
    # Such a word has one passage, or none, so the question is all that holds it.
    only_asked = [
        w for w in match.asked.intersection(words) if w not in stated or index.counts[w] <= 2
    ]
    said = set(tokens)
    unsaid = said.difference(*[passage.tokens for passage in passages[:2]])
    pairs = set(_pairs(match.claim))
    unseen = pairs.difference(*map(_pairs, passages))
    holding = [index.having[term] & any_hit for term in match.terms if term in stated]
    signals = Signals()
    signals.features = {
        "words": len(words),
        "rarity": total / count,
        "first_person": not _FIRST_PERSON.isdisjoint(said),
        "second_person": not _SECOND_PERSON.isdisjoint(said),
        "hedged": not CUES["modals"].isdisjoint(said),
        "novel_share": sum(map(novel.__contains__, words)) / count,
        "distance": sum(distances),
        "distance_share": sum(distances) / total,
        "farthest": max(distances, default=0.0),
        "only_asked_share": len(only_asked) / count,
        "parted_pairs": list(map(and_, holding, holding[1:])).count(0)
        / max(len(holding) - 0.5, 0.5),
        "drift": sum(gaps.values()),
        "drift_share": sum(gaps.values()) / total,
        "unseen_pairs": len(unseen),
        "unseen_pair_share": len(unseen) / (len(pairs) + 0.5),
        "unseen_glue": len(FUNCTION_TOKENS & unsaid),
        "new_absolutes": len(CUES["absolutes"] & unsaid),
        "new_reasons": len(CUES["reasons"] & unsaid),
        "joint_fit": 1
        - sum(map(match.weights.__getitem__, away)) / (sum(match.weights.values()) or 1),
    }
    if passages:
        best, fit = passages[0], match.best_fit
        is_hedged = not CUES["modals"].isdisjoint(best.tokens)
        signals.features |= {
            "best_fit": fit,
            "best_used": len(best.terms & match.claim.terms) / (len(best.terms) or 1),
            "dropped_hedge": fit * (is_hedged and not signals.features["hedged"]),
            "rests_on_fields": [passage.text for passage in passages].count("") / len(passages),
            "rests_on_own_words": match.hits[0].part.is_own,
        }
    return signals, strays


def _strays(
    match: Match, away: list[str], novel: set[str], nearness: Mapping[str, float]
) -> tuple[list[Stray], dict[str, float]]:
    """With how far each word lies from the passages."""
    known, index, words = lexicon(), match.index, match.words
    strays, gaps = [], {}
    for word in away:
        at, row = words.index(word), known.rows.get(word, UNKNOWN)
        cosine, rarity, is_novel = nearness.get(word, 0.0), index.rarities[word], word in novel
        is_rooted = is_novel and word in index.rooted
        gaps[word] = rarity * (1 - max(cosine, _SAME_ROOT * is_rooted))
        beside = (at > 0 and words[at - 1] in novel) + (
            not novel.isdisjoint(words[at + 1 : at + 2])
        )
        features = is_novel, cosine, is_rooted, rarity, row == UNKNOWN, beside, word in match.asked
        strays.append(Stray(word, row, features))
    return strays, gaps


def _pairs(passage: Passage) -> Iterator[tuple[str, str]]:
    """Of neighbouring tokens, with all values alike."""
    if not passage.values:
        return pairwise(passage.tokens)
    blanks = {value.keys[0]: "#" for value in passage.values}
    return pairwise(map(blanks.get, passage.tokens, passage.tokens))


def _loose_characters(match: Match) -> set[str]:
    characters = {word for word in match.words if len(word) == 1 and word >= _FIRST_IDEOGRAPH}
    theirs = chain(*[pairwise(hit.passage.tokens) for hit in match.hits if characters])
    return characters.difference(*set(pairwise(match.claim.tokens)).intersection(theirs))
