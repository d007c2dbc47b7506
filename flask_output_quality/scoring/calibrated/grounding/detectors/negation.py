"""Does a clause deny what its passages affirm, affirm what they deny, or say the opposite?"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Hit, Match
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.values import is_value
from flask_output_quality.scoring.text.values.units import is_money
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, stem

from .signals import Finding, Signals

FEATURES = {
    "negated": 0,
    "denies_unknown": 0,
    # How well the conflicting clause fits, and by how much it beats the best that agrees.
    **dict.fromkeys(["denies", "affirms", "opposes", "conflict", "conflict_margin"], 1),
}
_PASSAGES = 4
# What a term counts for in another clause of the sentence, or another field of the record.
_NEARBY = 0.6
_LEAST_FIT, _WORTH_SHOWING = 0.35, 0.55
_PRICE = frozenset(map(stem, ["price", "charge", "cost", "fee"]))


class _Pairing(NamedTuple):
    fit: float
    conflicts: bool
    is_opposite: bool
    hit: Hit
    other: Clause


def detect(match: Match) -> Signals:
    signals = Signals()
    claim, stated = match.claim, match.index.stated
    # What the user wants is not yet so.
    hits = [hit for hit in match.hits[:_PASSAGES] if hit.part.role not in ("request", "tool_call")]
    hits = [hit for hit in hits if match.fit(hit) > max(_NEARBY * match.best_fit, _LEAST_FIT)]
    if not (hits or claim.denies):
        return signals
    # "Departs at 9, arrives at 11" says both of "departure" and "arrival".
    said = claim.terms.union(*map(lexicon().synonyms, match.words))
    nearby = _PRICE.union(*[hit.passage.terms for hit in hits]) - said
    opposites = lexicon().opposites(match.words, set(nearby)) if hits else {}
    denying = [c for hit in hits if hit.passage.denies for c in hit.passage.clauses if c.negated]
    if not (opposites or denying or claim.denies):
        return signals
    for clause in claim.clauses:
        own = [token for token in clause.tokens if token not in FUNCTION_TOKENS]
        if clause.is_condition or all(map(is_value, own)):
            continue
        if clause.negated:
            signals.features["negated"] = 1
            signals.raise_to("denies_unknown", sum(term not in stated for term in own) / len(own))
        # No source says what the assistant itself cannot do.
        if clause.negated and "i" in clause.tokens:
            continue
        is_denied = any(not other.terms.isdisjoint(own) for other in denying)
        if not (clause.negated or is_denied or any(map(opposites.__contains__, own))):
            continue
        weights = {
            term: weight
            for term, weight in match.subject_of(clause).items()
            if term in own or (term in stated and (term in claim.terms or term in claim.scope))
        }
        pairings = [p for hit in hits for p in _pairings(clause, own, hit, weights, opposites)]
        best = max(pairings, key=lambda each: (each.fit, not each.conflicts), default=None)
        if best and best.conflicts:
            agreeing = max([each.fit for each in pairings if not each.conflicts], default=0.0)
            way = "opposes" if best.is_opposite else "denies" if clause.negated else "affirms"
            signals.raise_to(way, best.fit)
            signals.raise_to("conflict_margin", best.fit - agreeing)
            if best.fit > _WORTH_SHOWING:
                kind = "contradicted_field" if best.other.key else "contradicted_claim"
                span = best.hit.span_of(best.other)
                signals.found("conflict", Finding(kind, match.span(), span, min(1.0, best.fit)))
    return signals


def _pairings(
    clause: Clause,
    own: list[str],
    hit: Hit,
    weights: Mapping[str, float],
    opposites: Mapping[str, set[str]],
) -> Iterator[_Pairing]:
    passage, total = hit.passage, sum(weights.values())
    values = {value.keys[0] for value in clause.values if not value.is_label}
    for other in passage.clauses:
        terms, nearby = other.terms, _NEARBY
        if other.is_exception:
            # "Except sale items" speaks for the whole rule, to a claim that is about sale items.
            rest = [each.tokens for each in passage.clauses if each is not other]
            if clause.terms.isdisjoint(other.terms.difference(*rest)):
                continue
            terms = passage.terms
        if other.values and any(is_money(each.unit) and each.amount for each in other.values):
            terms = terms | _PRICE
        present = [t for t in weights if t in terms or t in passage.terms or t in passage.scope]
        flipped = [
            t for t, each in opposites.items() if t in own and t not in terms and terms & each
        ]
        # "It ends at 3" and "it is not 3" both agree with "it starts at 2".
        has_other_values = values and other.values and values.isdisjoint(passage.terms)
        if other.flag == "unknown" or has_other_values or (terms.isdisjoint(own) and not flipped):
            continue
        if other.key and (flipped or other.key[-1] in clause.terms):
            nearby = 1.0
        # In "Parcels leave daily and arrive on Monday", the second clause is about parcels too.
        subject = (
            own[: own.index(other.tokens[0])] if passage.text and other.tokens[0] in own else []
        )
        found = sum([weights[t] * (1 if t in terms or t in subject else nearby) for t in present])
        found += sum([weights[t] * (1 - nearby * (t in present)) for t in flipped])
        fit = 0.1 * other.is_exception + found / total
        conflicts = clause.negated ^ other.negated ^ bool(flipped)
        # "Ann has no car" does not conflict with "Ann is 30", though both are about Ann.
        affirmed, denying = (terms, clause) if clause.negated else (clause.terms, other)
        denied = set(denying.denied) - FUNCTION_TOKENS
        if conflicts and not flipped and denied and affirmed.isdisjoint(denied):
            fit *= _NEARBY
        yield _Pairing(fit, conflicts, bool(flipped), hit, other)
