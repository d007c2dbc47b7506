"""Success that is claimed after a tool has failed."""

import re
from typing import NamedTuple

from .....formats.exchange import Turn
from ....result import Sample
from ....text.sentences import Span, is_question
from ....text.words import stem, stems_of, tokens_of
from ..comparison import SURE, Comparison, Finding

_LONGEST_ERROR = 2000
_COLON = r"""["']?\s?[:=]\s?"""
_NOTHING = r"""(?:null|none|false|0\b|""|''|\[\]|\{\}|\w+:|$)"""
_FAILURE = re.compile(
    # As the text begins: "Error: no such user", "503 Service Unavailable".
    r"""(?:\A|(?<=result:)|(?<=output:)|(?<=returned:))[ <\["']{0,3}"""
    rf"""(?:(?:\w{{0,30}}(?:error|exception)|fatal)\b(?! (?:rate|handling)|{_COLON}{_NOTHING})"""
    r"""|traceback|fail(?:ed|ure)\b(?!["']?: ?\d)|(?:could ?not|couldn't|unable to|cannot) \w"""
    r"""|(?:[a-z]+ ){0,3}(?:failed|timed out|denied|declined)(?:\.|: [a-z]|$)|HTTP\S* [45]\d\d\b"""
    r"""|[45]\d\d (?:bad|unauth|forbidden|not found|conflict|too many|internal|service|gateway))"""
    # Or as a field.
    r"""|(?:^|["'])(?:"""
    rf"""(?:errors?|error_?(?:message|code)|exception|is_?error){_COLON}(?!\s*{_NOTHING}|\s*\d\d?\b)"""
    r"""|errors?:\n(?:code|message|type):"""
    rf"""|(?:success(?:ful)?|succeeded|ok){_COLON}["']?false"""
    rf"""|(?:status|state|result|outcome){_COLON}["']?"""
    r"""(?:error|fail|declined|denied|rejected|time[d_ ]*out|unauthori|forbidden|not[_ ]found)"""
    rf"""|(?:status|code|status_?code|http_?status){_COLON}["']?[45]\d\d\b)"""
    r"""|(?:exit(?:ed with)?|return)[ _]?(?:code|status)["']?:? ?[1-9]""",
    re.I | re.M,
)
_ADVERBS = (
    r"(?:(?:now|just|already|all|also|(?!fully)\w+ly|been|gone ahead and|went ahead and) ){0,3}"
)
_DONE = re.compile(
    rf"(?:\b(?:i|we|is|are|was|were|has|have)|['’](?:ve|s|re)) {_ADVERBS}"
    r"(?P<verb>\w+ed|sent|made|set|reset|paid|done|complete|successful|active|live"
    r"|on (?:its|the) way)\b"
    r"|\b(?P<plain>successfully|went through|succeeded)\b"
    r"|^(?P<alone>done|all (?:set|done)|\w+ed)\b(?=[.!,]|$)"
    r"|^(?:\w+ ){1,2}(?P<short>\w+ed|sent)[.!]?$",
    re.I,
)
_ACTIONS = stems_of(
    "cancel book reserve update change modify send create delete remove add process refund save "
    "place submit complete confirm schedule reschedule transfer reset issue deploy pay charge "
    "upgrade downgrade activate deactivate apply exchange return order register upload install "
    "merge push publish restart fix resolve close renew set do successful active live on"
)
_DOUBTS = stems_of(
    "not unable if once when until unless whether before after fail error try attempt"
)
_ADMITS = stems_of("not unable fail failure error issue problem trouble unsuccessful timeout wrong")
_OF_FAILURE = _ADMITS | stems_of("something go occur encounter system technical request moment")


class Failure(NamedTuple):
    span: Span | None
    # The words of the tool's name.
    tool: frozenset[str]


class FailureCheck:
    """For one reply."""

    def __init__(self, sample: Sample, asked: set[str], reply_tokens: set[str]) -> None:
        self._sample = sample
        self._asked = asked
        self._is_admitted = not _ADMITS.isdisjoint(reply_tokens)
        self._failures: list[Failure] | None = None

    def check(self, comparison: Comparison) -> None:
        claim = comparison.claim
        if is_question(claim.text):
            return
        if self._failures is None:
            self._failures = _latest_failures(self._sample)
        if self._failures:  # which support any way of saying that something went wrong
            comparison.novel = [term for term in comparison.novel if term not in _OF_FAILURE]
        if not self._failures or not (done := _DONE.search(claim.text)):
            return
        if not _DOUBTS.isdisjoint(tokens_of(claim.text[: done.end()])):
            return
        failure = self._failures[-1]
        verb = stem(
            (done["verb"] or done["alone"] or done["short"] or "complete").lower().split()[0]
        )
        verb = "set" if verb == "all" else verb
        # A reply that owns up to a failure may well tell of other things that were done.
        attempted = failure.tool or self._asked
        is_attempted = verb in (*attempted, "do", "set") or (
            not self._is_admitted and verb in _ACTIONS | self._asked
        )
        if is_attempted and not self._is_reported(verb, comparison):
            span = comparison.in_reply(None)
            comparison.findings.append(Finding("contradicted_outcome", span, failure.span, SURE))

    def _is_reported(self, verb: str, comparison: Comparison) -> bool:
        """Does a field say so, as `status: cancelled` does, or has another tool done it?"""
        context = comparison.context
        for index in context.holders(verb)[-50:]:
            passage = context.passages[index]
            if passage.field and (
                passage.tokens[-2:] == [":", verb] or passage.field.flag == "yes"
            ):
                return True
            if passage.field and any(value.kind == "date" for value in passage.values):
                return True  # "created_at"
        failed = {failure.tool for failure in self._failures or ()}
        tools = {_words_of_name(turn.name) for turn in self._sample.turns if turn.role == "tool"}
        return any(verb in tool for tool in tools - failed)


def _latest_failures(sample: Sample) -> list[Failure]:
    """Among the results since the model last spoke, those that no later try has made good."""
    latest: dict[str | None, Turn] = {}
    if not any(turn.role == "tool" for turn in sample.turns):
        return _last_paragraph_if_failure(sample)
    has_spoken = False
    for turn in sample.turns:
        if turn.role == "tool":
            if has_spoken:
                latest, has_spoken = {}, False
            latest[turn.name] = turn
        has_spoken |= turn.role == "assistant"
    return [
        Failure(_span_of(turn), _words_of_name(turn.name))
        for turn in latest.values()
        if has_failed(turn)
    ]


def has_failed(result: Turn) -> bool:
    return result.failed or _is_failure(result.text, (0, len(result.text)))


def _span_of(turn: Turn) -> Span | None:
    return (
        None if turn.start is None or not turn.text else (turn.start, turn.start + len(turn.text))
    )


def _last_paragraph_if_failure(sample: Sample) -> list[Failure]:
    """Plain text does not say which part a tool wrote, but the latest result stands last."""
    premise = sample.premise
    end = len(premise)
    for _ in ("the result", "or the question after it"):
        start = premise.rfind("\n\n", 0, end) + 1
        if _is_failure(premise, (start, end)):
            return [Failure((start + premise.startswith("\n", start), end), frozenset())]
        if not start or "{" in premise[start : start + _LONGEST_ERROR] or sample.context_given:
            break
        end = start - 1
    return []


def _is_failure(premise: str, span: Span) -> bool:
    """Far into a long result, such words are about something that the result tells of."""
    start, end = span
    text = premise[start : end if end - start <= _LONGEST_ERROR // 4 else start + 100].strip()
    return bool(_FAILURE.search(text))


def _words_of_name(name: str | None) -> frozenset[str]:
    return frozenset(tokens_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", (name or "")[:100])))
