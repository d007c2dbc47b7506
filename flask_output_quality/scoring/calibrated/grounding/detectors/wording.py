"""How far a claim's words lie from those of its passages."""

from collections.abc import Collection, Mapping
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES, lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.values import is_value
from flask_output_quality.scoring.text.vectors import UNKNOWN
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stems_of

from .signals import Signals

FEATURES = {
    **dict.fromkeys(["words", "rarity", "first_person", "second_person", "hedged"], 0),
    # Its words that the source lacks, each less far as something there means nearly the same.
    **dict.fromkeys(["novel_share", "distance", "distance_share", "farthest", "novel_run"], 1),
    "only_asked_share": 1,
    "farthest_clause": 1,
    "parted_pairs": 1,
    "meaning": -1,
    "second_fit": 0,
    # Whether its other words stand together in the source.
    **dict.fromkeys(
        ["drift", "drift_share", "unseen_pairs", "unseen_pair_share", "unseen_glue"], 1
    ),
    **dict.fromkeys(["new_absolutes", "new_reasons", "dropped_hedge"], 1),
    **dict.fromkeys(["best_fit", "joint_fit", "longest_copy"], -1),
    **dict.fromkeys(["best_used", "rests_on_fields", "rests_on_own_words"], 0),
}
#: What is known of a word that the claim's passages lack, beside its meaning.
STRAY_FEATURES = ("novel", "nearness", "rooted", "rarity", "unknown", "neighbours", "asked")

_NEAR_PASSAGES = 3
_FIRST_PERSON = stems_of("i me my")
_SECOND_PERSON = stems_of("you your")
_FIRST_IDEOGRAPH = "\u3400"
_SAME_ROOT = 0.8


class Stray(NamedTuple):
    term: str
    # Its row in the table of vectors.
    row: int
    features: tuple[float, ...]


def detect(match: Match) -> tuple[Signals, list[Stray]]:
    words, tokens, known = match.words, match.claim.tokens, lexicon()
    passages = [hit.passage for hit in match.hits]
    near = set[str]().union(*[p.terms | p.scope for p in passages[:_NEAR_PASSAGES]])
    stated, postings = match.index.stated, match.index.postings
    # Any long text has a Chinese character somewhere, so it counts only beside its neighbour.
    loose = set() if match.claim.text.isascii() else _loose_characters(tokens, passages)
    near -= loose
    away = [word for word in dict.fromkeys(words) if word not in near]
    novel = {word for word in away if word not in stated and word not in postings} | loose
    nearness = known.nearness(
        away, near.union(*[p.terms for p in passages[_NEAR_PASSAGES:6]]).difference(away)
    )
    rooted = match.index.source.rooted(novel)
    gaps = {
        w: known.rarity(w) * (1 - max(nearness.get(w, 0.0), _SAME_ROOT * (w in rooted)))
        for w in away
    }
    distances = [gap for word, gap in gaps.items() if word in novel]
    total = sum(map(known.rarity, words)) + 0.3
    # Such a word has one passage, or none, so the question is all that holds it.
    only_asked = {
        w for w in words if w in match.asked and (w not in stated or len(postings.get(w, ())) <= 2)
    }

    shapes = [
        ["#" if is_value(t) else t for t in each]
        for each in (tokens, *[p.tokens for p in passages[:4]])
    ]
    pairs = list(pairwise(shapes[0]))
    unseen = set(pairs).difference(*map(pairwise, shapes[1:]))
    theirs = set[str]().union(*[p.tokens for p in passages[:2]])
    neighbours = list(pairwise(term for term in match.terms if term in stated))
    count = len(words) + 0.5
    signals = Signals()
    signals.features = {
        "words": len(words),
        "rarity": total / count,
        "first_person": not _FIRST_PERSON.isdisjoint(tokens),
        "second_person": not _SECOND_PERSON.isdisjoint(tokens),
        "hedged": not CUES["modals"].isdisjoint(tokens),
        "novel_share": sum(word in novel for word in words) / count,
        "distance": sum(distances),
        "distance_share": sum(distances) / total,
        "farthest": max(distances, default=0.0),
        "novel_run": _longest_run([word in novel for word in words]),
        "only_asked_share": len(only_asked) / count,
        "farthest_clause": max(
            [_gap_share(each.terms, gaps) for each in match.claim.clauses], default=0
        ),
        "parted_pairs": sum(
            not any(a in p.terms and b in p.terms for p in passages) for a, b in neighbours
        )
        / (len(neighbours) + 0.5),
        "drift": sum(gaps.values()),
        "drift_share": sum(gaps.values()) / total,
        "unseen_pairs": len(unseen),
        "unseen_pair_share": len(unseen) / (len(pairs) + 0.5),
        "unseen_glue": len(FUNCTION_TOKENS.intersection(tokens) - theirs),
        "new_absolutes": len(CUES["absolutes"].intersection(tokens) - theirs),
        "new_reasons": len(CUES["reasons"].intersection(tokens) - theirs),
        "longest_copy": _longest_run([pair not in unseen for pair in pairs]) / (len(pairs) + 0.5),
        "joint_fit": 1
        - sum(match.index.weights[w] for w in away)
        / (sum(match.index.weights[w] for w in dict.fromkeys(match.terms)) or 1),
    }
    if passages:
        best, fit = passages[0], match.best_fit
        is_hedged = not CUES["modals"].isdisjoint(best.tokens)
        signals.features |= {
            "best_fit": fit,
            "second_fit": match.fit(match.hits[1]) if len(passages) > 1 else 0.0,
            "meaning": known.similarity(words, set[str]().union(*[p.terms for p in passages[:2]])),
            "best_used": len(best.terms & match.claim.terms) / (len(best.terms) or 1),
            "dropped_hedge": fit * (is_hedged and not signals.features["hedged"]),
            "rests_on_fields": sum(not passage.text for passage in passages[:3])
            / len(passages[:3]),
            "rests_on_own_words": match.hits[0].part.is_own,
        }
    beside = dict(zip(words, zip(["", *words], [*words[1:], ""], strict=False), strict=False))
    strays = [
        Stray(
            word,
            row := known.rows.get(word, UNKNOWN),
            (
                word in novel,
                nearness.get(word, 0.0),
                word in rooted,
                known.rarity(word),
                row == UNKNOWN,
                sum(other in novel for other in beside[word]),
                word in match.asked,
            ),
        )
        for word in away
    ]
    return signals, strays


def _loose_characters(tokens: list[str], passages: list[Passage]) -> set[str]:
    pairs = set(pairwise(tokens)).intersection(chain(*[pairwise(p.tokens) for p in passages]))
    characters = {token for token in tokens if len(token) == 1 and token >= _FIRST_IDEOGRAPH}
    return characters.difference(FUNCTION_TOKENS, *pairs)


def _gap_share(terms: Collection[str], gaps: Mapping[str, float]) -> float:
    return sum([gap for word, gap in gaps.items() if word in terms]) / (len(terms) + 1)


def _longest_run(marks: list[bool]) -> int:
    return max([len(list(run)) for mark, run in groupby(marks) if mark], default=0)
