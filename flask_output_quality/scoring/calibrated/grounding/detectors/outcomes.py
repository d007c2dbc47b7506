"""What the tools did, beside what a claim says has happened."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from flask_output_quality.scoring.calibrated.grounding.lexicon import CUES, lexicon
from flask_output_quality.scoring.calibrated.grounding.retrieval import Match
from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.passages import Passage
from flask_output_quality.scoring.text.sentences import Span
from flask_output_quality.scoring.text.words import FUNCTION_TOKENS, tokens_of

from .signals import Finding, Signals

FEATURES = {
    # Of the tool that the claim is about, or else the last one.
    "tool_failed": 1,
    "owns_up": -1,
    "tool_named": -1,
    "tool_not_called": 1,
    # The claim says "all", and its passages say that only some did.
    "says_all": 0,
    "only_some": 1,
    "overstates": 1,
}
_FAILURE = re.compile(
    r"""\A\W{0,9}(?:\w*(?:error|exception)\b(?!s?\W{1,4}(?:null|none|false|0|\[\]))
        |fail|traceback|[45]\d\d\ [a-z])
    |\b(?:success|ok|succeeded)\W{1,4}false
    |\b(?:status|result|state)(?:_?code)?\W{1,4}(?:error|fail|denied|declined|rejected|[45]\d\d\b)
    |\b(?:is_?)?error["']?[:=]\ ?+["'{\n]?+(?!null|none|false|0|["'\[\s]*(?:[\],}]|$))\W{0,9}\w""",
    re.I | re.M | re.X,
)
_OPENING = 400
_NAME_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ROOT = 5
_AKIN = 0.6
# Such a claim may mean "all" without saying so: "The tests passed."
_SHORT_CLAIM = 4


class Tool(NamedTuple):
    # The terms of its name, its verb first.
    name: list[str]
    was_called: bool
    # Of its latest result.
    failed: bool = False
    span: Span | None = None


def tools_of(sample: Sample) -> list[Tool]:
    """In the order of their latest results. A short context by itself counts as one result."""
    latest: dict[str, Tool] = {}
    for name in sample.demands.tools or ():
        latest[name] = Tool(_terms(name), False)
    results = {turn.name or "": at for at, turn in enumerate(sample.turns) if turn.role == "tool"}
    for name in sorted(results, key=results.__getitem__):
        turn = sample.turns[results[name]]
        span = None if turn.start is None else (turn.start, turn.start + len(turn.text))
        latest.pop(name, None)
        latest[name] = Tool(_terms(name), True, turn.failed or _has_failed(turn.text), span)
    if not sample.turns and len(sample.premise) < _OPENING:
        result = sample.premise.removeprefix(f"{sample.question}\n\n")
        span = len(sample.premise) - len(result), len(sample.premise)
        return [Tool([], True, _has_failed(result), span)]
    return list(latest.values())


def _has_failed(result: str) -> bool:
    return bool(_FAILURE.search(result, 0, _OPENING))


def _terms(name: str) -> list[str]:
    return [t for t in tokens_of(_NAME_BREAK.sub(" ", name[:100])) if t not in FUNCTION_TOKENS]


def detect(match: Match, tools: Sequence[Tool]) -> Signals:
    signals = Signals()
    if tools:
        _check_tools(match, tools, signals)
    _check_all(match, signals)
    return signals


def _check_tools(match: Match, tools: Sequence[Tool], signals: Signals) -> None:
    roots = {word[:_ROOT] for word in match.words}
    akin = lexicon().nearness({term for tool in tools for term in tool.name}, match.words)

    def share(tool: Tool) -> float:
        """How much of its name the claim has. The verb counts double."""
        found = [t[:_ROOT] in roots or akin.get(t, 0) > _AKIN for t in tool.name[:1] + tool.name]
        return sum(found) / len(found) if found else 0.0

    called = [tool for tool in reversed(tools) if tool.was_called]
    meant = max(called, key=share, default=None)
    named = share(meant) if meant else 0.0
    signals.features["tool_named"] = named
    claim = match.claim
    owns_up = CUES["failures"] & claim.terms or any(clause.negated for clause in claim.clauses)
    if meant and meant.failed and owns_up:
        signals.features["owns_up"] = 1
    elif meant and meant.failed:
        signals.found("tool_failed", Finding("contradicted_outcome", match.span(), meant.span, 1))
    offered = max([share(tool) for tool in tools if not tool.was_called], default=-1.0)
    if offered > named or (offered >= 0 and not called):
        strength = offered - named + 0.2 * (not called)
        signals.found("tool_not_called", Finding("unsupported_claim", match.span(), None, strength))


def _check_all(match: Match, signals: Signals) -> None:
    claim = match.claim
    denies_faults = any(c.negated and CUES["shortfalls"] & c.terms for c in claim.clauses)
    is_hedged = not CUES["partials"].isdisjoint(claim.tokens) or "but" in claim.tokens
    says_all = denies_faults or (not CUES["universals"].isdisjoint(claim.tokens) and not is_hedged)
    signals.features["says_all"] = says_all
    # Of several runs the last counts.
    if not (says_all or len(match.words) <= _SHORT_CLAIM or match.best_fit == 1):
        return
    hits = [h for h in match.hits[:3] if not h.part.is_own and h.part.role != "request"]
    hits = [hit for hit in hits if match.fit(hit) >= match.fit(hits[0])]
    if not hits and match.index.size:
        hits = [match.index.hit(match.index.size - 1)]
    hit = max(hits, key=lambda hit: hit.place, default=None)
    if hit and not is_hedged and (kind := _shortfall(hit.passage, claim, denies_faults)):
        strength = 0.5 + match.fit(hit) / 2
        signals.features["only_some"] = strength
        if says_all or (kind == "omitted_exception" and _asks_of_exception(match, hit.passage)):
            signals.found("overstates", Finding(kind, match.span(), hit.span, strength))


def _asks_of_exception(match: Match, passage: Passage) -> bool:
    exceptions = [clause.terms for clause in passage.clauses if clause.is_exception]
    return not any(each.negated for each in match.claim.clauses) and any(
        terms <= match.asked for terms in exceptions
    )


def _shortfall(passage: Passage, claim: Passage, denies_faults: bool) -> str | None:
    """The kind of evidence, if the passage says that only some did, and the claim does not."""
    is_said = not denies_faults and CUES["shortfalls"] & claim.terms
    for clause in passage.clauses:
        has_count = any(value.amount for value in clause.values if not value.is_label)
        if has_count and CUES["shortfalls"] & clause.terms and not (is_said or clause.negated):
            return "contradicted_count"
        if clause.is_exception and not clause.terms <= claim.terms:
            return "omitted_exception"
    amounts = {v.keys[0]: v.amount or 0 for v in passage.values if not v.unit and v.precision == 1}
    tokens = [token for token in passage.tokens if token not in ("of", "out", "the", ":", "total")]
    for part, whole in pairwise(tokens):
        if 0 < amounts.get(part, 0) < amounts.get(whole, 0) and part not in claim.terms:
            return "contradicted_count"
    return None if CUES["partials"].isdisjoint(passage.tokens) else "contradicted_count"
