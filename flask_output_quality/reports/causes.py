"""What the flagged replies share that the others lack."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from flask_output_quality.audit.entry import is_sampled
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.sampling import Sampled, SampledCall, Trait
from flask_output_quality.storage.log.texts import texts_of

from .search import subjects_of

SUBJECT = "subject"
#: The chance that noise gives any cause, shared among all that are tried.
_FALSE_CAUSES = 0.01
#: With enough calls, a difference that nobody could act on is beyond chance too.
_LEAST_RATIO = 1.25
#: A trait that fewer calls have is not tried, and so does not count against the others.
_FEWEST_CALLS = 3
_MOST_CAUSES = 10
_MOST_TEXTS = 1500
_TEXTS_AT_A_TIME = 500
_MOST_WORDS = 4


@dataclass(frozen=True)
class _Candidate:
    """Each set of calls is the bits of a number."""

    trait: Trait
    having: int
    #: The calls of which it is known whether they have the trait.
    known: int


class _Calls:
    def __init__(self, flagged: Sampled, others: Sampled) -> None:
        self.totals = flagged.total, others.total
        self.all = (1 << len(flagged.calls) + len(others.calls)) - 1
        self.flagged = (1 << len(flagged.calls)) - 1

    def counts(self, calls: int) -> tuple[int, int]:
        return (calls & self.flagged).bit_count(), (calls & ~self.flagged).bit_count()

    def log_p_value(self, candidate: _Candidate, among: int) -> float:
        """Of so many flagged calls having the trait by chance. Sampling each side keeps it true."""
        among &= candidate.known
        return _log_fisher(*self.counts(candidate.having & among), *self.counts(among))

    def described(self, candidate: _Candidate) -> dict[str, Any]:
        having, known = self.counts(candidate.having), self.counts(candidate.known)
        bad, fine = (round(self.totals[side] * having[side] / known[side]) for side in (0, 1))
        rest_bad, rest = self.totals[0] - bad, sum(self.totals) - bad - fine
        return {
            "kind": candidate.trait[0],
            "value": candidate.trait[1],
            "flagged": bad,
            "calls": bad + fine,
            "flagged_share": round(bad / (bad + fine), 4),
            "rest_flagged": rest_bad,
            "rest_calls": rest,
            "rest_flagged_share": round(rest_bad / max(rest, 1), 4),
            "estimated": known != self.totals,
        }


def rank_causes(
    database: Database, flagged: Sampled, others: Sampled, text_share: float
) -> dict[str, Any]:
    """`text_share` of the others have their text kept at random. At 0, no text is read.

    Any other that has text was flagged for something else, and cannot stand for the rest.
    """
    calls = _Calls(flagged, others)
    everyone = [*flagged.calls, *others.calls]
    candidates = _candidates({place: call.traits for place, call in enumerate(everyone)})
    subjects = _subjects(database, list(enumerate(flagged.calls))) if text_share else {}
    placed = enumerate(others.calls if subjects else (), len(flagged.calls))
    drawn = [one for one in placed if text_share == 1 or is_sampled(one[1].event_id, text_share)]
    of_others = _subjects(database, drawn)
    subjects = subjects | of_others if of_others else {}
    candidates += _candidates(subjects)
    causes = list(islice(_standing_out(calls, candidates), _MOST_CAUSES))
    return {
        "causes": causes,
        "summary": _summary(causes, flagged.total, others.total),
        "flagged": flagged.total,
        "calls": flagged.total + others.total,
        "tried": len(candidates),
        "subjects_tried": bool(subjects),
    }


def _subjects(database: Database, side: list[tuple[int, SampledCall]]) -> dict[int, list[Trait]]:
    """A sample's order is unrelated to its calls, so its first texts are a sample too."""
    found: dict[int, list[Trait]] = {}
    for start in range(0, len(side), _TEXTS_AT_A_TIME):
        part = side[start : start + _TEXTS_AT_A_TIME]
        bodies = texts_of(database, [call.sequence for _, call in part])
        for place, call in part:
            if call.sequence in bodies:
                words = subjects_of(json.loads(bodies[call.sequence])["question"])
                found[place] = [(SUBJECT, word) for word in words]
        if len(found) >= _MOST_TEXTS:
            break
    return found


def _candidates(traits_by_place: dict[int, list[Trait]]) -> list[_Candidate]:
    places: defaultdict[Trait, list[int]] = defaultdict(list)
    for place, traits in traits_by_place.items():
        for trait in traits:
            places[trait].append(place)
    known = _bits(list(traits_by_place))
    return [
        _Candidate(trait, _bits(its), known)
        for trait, its in places.items()
        if _FEWEST_CALLS <= len(its) < len(traits_by_place)
    ]


def _bits(places: Sequence[int]) -> int:
    packed = bytearray(max(places, default=0) // 8 + 1)
    for place in places:
        packed[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(packed, "little")


def _standing_out(calls: _Calls, candidates: list[_Candidate]) -> Iterator[dict[str, Any]]:
    """The strongest first. What only goes along with a stronger cause is none itself."""
    limit = math.log(_FALSE_CAUSES / max(len(candidates), 1))
    left = [c for c in candidates if calls.log_p_value(c, calls.all) < limit]
    left = [c for c in left if _is_large(calls.described(c))]
    while left:
        best = _strongest(calls, left)
        parts = (best.having, best.known & ~best.having)
        apart = [c for c in left if min(calls.log_p_value(c, part) for part in parts) < limit]
        alike = [c for c in left if c is not best and _takes_in(c, best) and c not in apart]
        cause = calls.described(best)
        if best.trait[0] == SUBJECT:  # words that always come together are one subject
            words = [c for c in left if c.trait[0] == SUBJECT and c.having == best.having]
            cause["value"] = " ".join(c.trait[1] for c in words[:_MOST_WORDS])
            alike = [c for c in alike if c not in words]
        yield cause | {"alike": [{"kind": c.trait[0], "value": c.trait[1]} for c in alike[:5]]}
        left = apart


def _strongest(calls: _Calls, candidates: list[_Candidate]) -> _Candidate:
    """Subjects are known of fewer calls, so the best of them meets the best name on those."""
    leaders = [
        min(of_one_kind, key=lambda c: calls.log_p_value(c, calls.all))
        for is_subject in (False, True)
        if (of_one_kind := [c for c in candidates if (c.trait[0] == SUBJECT) == is_subject])
    ]
    return min(leaders, key=lambda c: calls.log_p_value(c, leaders[-1].known))


def _is_large(cause: dict[str, Any]) -> bool:
    return bool(cause["flagged_share"] >= _LEAST_RATIO * cause["rest_flagged_share"])


def _takes_in(wider: _Candidate, cause: _Candidate) -> bool:
    shared, known = wider.having & cause.having, wider.known & cause.having
    return shared.bit_count() >= 0.9 * known.bit_count() > 0


def _log_fisher(bad: int, fine: int, all_bad: int, all_fine: int) -> float:
    """Fisher's exact test, on one side. It gives 0 for no more than the expected number."""
    having = bad + fine
    if bad * (all_bad + all_fine) <= having * all_bad:
        return 0.0
    first = _log_ways(all_bad, bad) + _log_ways(all_fine, fine)
    term = tail = 1.0
    while term > tail * 1e-9:
        term *= (all_bad - bad) * fine / ((bad + 1) * (all_fine - fine + 1))
        tail, bad, fine = tail + term, bad + 1, fine - 1
    return first - _log_ways(all_bad + all_fine, having) + math.log(tail)


def _log_ways(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)


def _summary(causes: list[dict[str, Any]], flagged: int, others: int) -> str:
    if not flagged:
        return "Nothing stands out: no reply is flagged."
    if not others:
        return "Nothing stands out: every reply is flagged."
    if not causes:
        return "Nothing stands out: the flagged replies are spread as the others are."
    first = causes[0]
    return (
        f"With the {first['kind'].replace(':', ' ')} “{first['value']}”,"
        f" {first['flagged_share']:.1%} of replies are flagged,"
        f" against {first['rest_flagged_share']:.1%} of the rest."
    )
