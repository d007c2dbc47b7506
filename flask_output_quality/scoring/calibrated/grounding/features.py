"""What the judge knows of each statement. Serving and training both call `measure`."""

from collections.abc import Sequence
from typing import NamedTuple

from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.document import reply_of
from flask_output_quality.scoring.text.sentences import is_question
from flask_output_quality.scoring.text.tokens import read

from .claims import Reply, last_question
from .detectors import fields, names, negation, order, outcomes, placement, values, wording
from .detectors.arithmetic import Operand
from .detectors.signals import Finding, Signals
from .detectors.wording import Stray
from .language import shares_language
from .retrieval import Index, Match, find_matches
from .source import Source

DETECTORS = {
    module.__name__.rpartition(".")[2]: module.FEATURES
    for module in (wording, values, placement, negation, fields, names, order, outcomes)
}
SETTING = dict.fromkeys(["has_tools", "earlier_replies", "source_size", "foreign", "asks"], 0) | {
    "same_language": 0,
    "is_answer": 0,
    "is_heading": 0,
    "is_field": 0,
    "unread": -1,
    "lead_asks": -1,
    "marked_false": -1,
    # Of all the detectors' findings, so that a rare kind learns from the common ones.
    "strongest": 1,
    "strongest_fitting": 1,
}
# Past this many, a statement's values are left unchecked, which keeps the time in step with the
# reply's length.
_MOST_VALUES = 3000
_KNOWN_VALUES = 12


class Measured(NamedTuple):
    # Which of the reply's statements it is.
    place: int
    match: Match
    # One that is left out is 0.
    features: dict[str, float]
    findings: list[Finding]
    strays: list[Stray]


class Measurements(NamedTuple):
    statements: list[Measured]
    # If not, only values were compared.
    same_language: bool


def has_tools(sample: Sample) -> bool:
    return bool(sample.demands.tools) or any(turn.role == "tool" for turn in sample.turns)


def measure(sample: Sample, reply: Reply, places: Sequence[int], cache: TextCache) -> Measurements:
    """For the statements at these places."""
    matches, source = _matches(sample, reply, places, cache)
    document = reply_of(sample)
    same_language = shares_language(document.language, matches, source)
    setting = {
        "has_tools": float(has_tools(sample)),
        "earlier_replies": min(3, sum(turn.role == "assistant" for turn in sample.turns)),
        "source_size": min(matches[0].index.size, 200),
        "foreign": document.is_foreign,
    }
    tools = outcomes.tools_of(sample)
    # German gives every noun a capital.
    detectors = [negation, fields, order, *[names] * (document.language != "de")]
    measured, of_words = [], wording.detect_all(matches)
    for place, match, of_values in zip(
        places, matches, _values(sample, matches, reply), strict=True
    ):
        sample.deadline.check()
        claim, found, strays = match.claim, [of_values], list[Stray]()
        if same_language:
            of_wording, strays = next(of_words)
            found += [each.detect(match) for each in detectors if not match.is_copy]
            of_outcomes = outcomes.detect(match, tools)
            strengths = [each.strength for signals in found for each in signals.findings]
            strongest = max([*strengths, of_outcomes.features.get("overstates", 0.0)])
            fitting = strongest * (1 - of_wording.features["distance_share"]) ** 2
            of_wording.features |= {"strongest": strongest, "strongest_fitting": fitting}
            found += [of_wording, of_outcomes]
        lead = match.statement.lead
        features = setting | {
            "same_language": same_language,
            "unread": source.unread_for(claim),
            "lead_asks": lead >= 0 and is_question(reply.statements[lead].passage.text),
            "marked_false": match.statement.is_marked_false,
            "asks": is_question(claim.text),
            "is_answer": match.statement.is_answer,
            "is_heading": claim.opens is not None,
            "is_field": claim.clauses[0].key is not None if claim.clauses else False,
        }
        for signals in found:
            features |= signals.features
        findings = [finding for signals in found for finding in signals.findings]
        measured.append(Measured(place, match, features, findings, strays))
    return Measurements(measured, same_language)


def _matches(
    sample: Sample, reply: Reply, places: Sequence[int], cache: TextCache
) -> tuple[list[Match], Source]:
    statements = [reply.statements[place] for place in places]
    claims = [statement.passage for statement in statements]
    asked = read(last_question(sample)).terms()
    source = Source(sample, claims, cache)
    wanted = asked.union(*[(*claim.terms, *claim.scope) for claim in claims])
    return find_matches(statements, Index(source, wanted), asked), source


def _values(sample: Sample, matches: Sequence[Match], reply: Reply) -> list[Signals]:
    """A value that holds may be an operand of later ones, and a stated one of earlier ones too."""
    index = matches[0].index
    holding = [[v for v in match.claim.values if v.keys[0] in index.stated] for match in matches]
    found, checked, worked_out = [], 0, set[str]()
    for at, match in enumerate(matches):
        sample.deadline.check()
        checked += len(match.claim.values)
        if not match.claim.values or match.is_copy or checked > _MOST_VALUES:
            found.append(Signals())
            found[-1].add("values_stated", len(match.claim.values) * match.is_copy)
            continue
        earlier = [v for each in holding[max(0, at - 30) : at] for v in each if v.amount]
        later = [v for each in holding[at + 1 : at + 12] for v in each if v.amount]
        known = [Operand(v, series=(earlier,)) for v in earlier[::-1][:_KNOWN_VALUES]]
        known += [Operand(v, series=(later,)) for v in later[: _KNOWN_VALUES // 2]]
        found.append(values.detect(match, known, reply.counts, worked_out))
        derived = {each.in_reply for each in found[-1].findings if each.kind == "derived_number"}
        holding[at] = [
            value
            for clause in match.claim.clauses
            for value in clause.values
            if value.keys[0] in index.stated or match.span(clause, value) in derived
        ]
        worked_out.update(v.keys[0] for v in holding[at] if v.keys[0] not in index.stated)
    return found
