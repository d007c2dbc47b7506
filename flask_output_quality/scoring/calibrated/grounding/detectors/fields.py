"""Does a claim agree with the yes-or-no fields and the short texts of its records?"""

from flask_output_quality.scoring.calibrated.grounding.lexicon import lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Hit, Match
from flask_output_quality.scoring.text.clauses import Clause
from flask_output_quality.scoring.text.passages import labels_of

from .signals import Finding, Signals

FEATURES = {
    "flags_right": 0,
    "flag_wrong": 1,
    "flag_unknown": 1,
    "flag_unknown_denied": 0,
    "other_record": 1,
}
_RECORDS = 4


def detect(match: Match) -> Signals:
    signals = Signals()
    records = [
        hit for hit in match.hits[:_RECORDS] if not (hit.passage.text or hit.passage.is_count)
    ]
    if records:
        has_flags = any(field.flag for hit in records for field in hit.passage.clauses)
        for clause in [each for each in match.claim.clauses if has_flags and not each.is_condition]:
            _check_flags(match, clause, records, signals)
        _check_texts(match, records[0], signals)
    return signals


def _check_flags(match: Match, clause: Clause, records: list[Hit], signals: Signals) -> None:
    said = set[str]().union(*map(lexicon().synonyms, clause.terms))
    denied = {term[2:] for term in clause.terms if term.startswith("un")} - said
    # For each key, the field of the record that fits best, and of several the one that agrees.
    verdicts: dict[str, tuple[tuple[float, bool], Hit, Clause]] = {}
    for hit in records:
        flags = [field for field in hit.passage.clauses if field.flag and field.key]
        for field in flags:
            if said.isdisjoint(field.key or ()) and denied.isdisjoint(field.key or ()):
                continue
            head = _head_of(field, flags)
            if head in said or head in denied:
                agrees = (clause.negated ^ (head in denied)) != (field.flag == "yes")
                tied = match.query.keys() & field.terms.union(hit.passage.about, hit.passage.scope)
                rank = sum([match.query[term] for term in sorted(tied)]), agrees
                if head not in verdicts or rank > verdicts[head][0]:
                    verdicts[head] = rank, hit, field
    for (_, agrees), hit, field in verdicts.values():
        named = sum(term in said or term in denied for term in field.terms) / len(field.terms)
        if agrees:
            signals.add("flags_right" if field.flag != "unknown" else "flag_unknown_denied")
        else:
            is_unknown = field.flag == "unknown"
            kind = "unsupported_field" if is_unknown else "contradicted_field"
            finding = Finding(
                kind, match.span(), hit.span_of(field), (1 + named + match.fit(hit)) / 3
            )
            signals.found("flag_unknown" if is_unknown else "flag_wrong", finding)


def _head_of(field: Clause, flags: list[Clause]) -> str:
    """The term that tells its key from the others: "pets" in pets_allowed."""
    return max(
        field.key or (),
        key=lambda term: (-sum([term in each.terms for each in flags]), lexicon().rarity(term)),
    )


def _check_texts(match: Match, best: Hit, signals: Signals) -> None:
    """A word that another record has in a field for which this one has something else."""
    said, own = match.claim.terms | match.claim.scope, best.passage
    for word in dict.fromkeys(match.words):
        if word in own.terms or word in own.scope or not match.index.having[word]:
            continue
        holders = match.holders(word)
        if any(match.fit(hit) >= match.fit(best) and hit.passage.text for hit in holders):
            continue
        keys = {
            f.key
            for hit in holders[:2]
            if word in hit.passage.about
            for f in hit.passage.clauses
            if word in labels_of(f)
        }
        for field in own.clauses if keys else ():
            if field.key in keys and (labels := labels_of(field)) and said.isdisjoint(labels):
                finding = Finding(
                    "contradicted_field",
                    match.span(),
                    best.span_of(field),
                    match.fit_without(best, [word]),
                )
                signals.found("other_record", finding)
