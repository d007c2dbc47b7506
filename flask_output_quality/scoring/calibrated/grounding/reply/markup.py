"""What stands in a reply without being content: code, citations, list markers and openers."""

import re
from collections.abc import Iterator

from ....text.code import bare_code_length
from ....text.sentences import Span

_FENCE = "```"
_FENCE_LANGUAGE = re.compile(r"[ \t]{0,3}([\w+#-]{0,20})")
_DATA_LANGUAGES = frozenset(["json", "jsonl", "json5", "yaml", "yml", "csv", "tsv", "markdown"])
_STARTS_AS_JSON = re.compile(r"\s{0,40}\[?\s{0,40}\{\s{0,40}\"")
_ASKS_FOR_MADE_UP_DATA = re.compile(
    r"\b(?:example|sample|schema|template|mock|dummy|fake|config|snippet|payload|code|script)", re.I
)

_SOURCE = r"(?:passage|source|document|doc|context|reference|excerpt|snippet)s?"
_NUMBERED = rf"{_SOURCE} ?#?\d\d?(?:(?:,? and|,| &|-) ?(?:{_SOURCE} )?\d\d?){{0,5}}\b"
_GIVEN = r"(?:given|provided|above|available|following|retrieved)"
_ATTRIBUTION = (
    rf"(?:based (?:solely |only )?on|according to) (?:the |these |this |your )?(?:{_GIVEN} ){{0,2}}"
    rf"(?:{_NUMBERED}|{_SOURCE}|information|(?:\w+ )?data|text|article|notes|table)"
    rf"(?: {_GIVEN})?(?: in the (?:{_GIVEN} )?{_SOURCE})?\b,?"
)
_CITATION = re.compile(
    rf"[\[【]\^?\d\d?(?:[,–-] ?\d\d?){{0,9}}(?:†[^】]{{0,40}})?[\]】]"
    rf"|[\[(](?:(?:[a-z]{{2,12}} ){{0,3}}{_SOURCE}\b[^\])]{{0,80}}[\])]|(?<=\]\()[^)\s]{{1,300}}\))"
    rf"|\b(?:{_ATTRIBUTION}|{_NUMBERED}"
    r"|(?:step|option|method)s? \d\d?(?:(?: and | to |-)\d\d?)?\b(?![.,]\d):?|\d{2,4}[ -]words?\b)",
    re.I,
)
_HINTS = "[ 【 passage source doc context reference excerpt snippet based according step option"
_CITATION_HINTS = (*_HINTS.split(), "method", "word")
_LATEX = re.compile(r"\\(?:[a-z]{2,12}\b|[%$\[\]()])")
_LATEX_SIGNS = {
    r"\times": "×",
    r"\cdot": "×",
    r"\div": "÷",
    r"\approx": "≈",
    r"\%": "%",
    r"\$": "$",
}
# Emphasis, and a placeholder such as [NAME] or [Your name], which stands for what is not said.
_EMPHASIS = re.compile(
    r"\*\*|__|`|\[(?:[A-Z_]{2,20}|(?:[Yy]our|[Ii]nsert) [A-Za-z ]{2,30})\](?!\()"
)
_OPENING = re.compile(
    r"\s*(?:[-*•+>#]{1,6}\s+|\(?(?:\d\d?|[a-z])\)\s+|(?:yes|no|sure|certainly|of course|okay|ok"
    r"|absolutely|hello|hi|hey|thanks|sorry|great|perfect|good (?:morning|afternoon|evening)"
    r"|hm+|oh|oops|ah|well|alright|all right|awesome|cool|excellent|wonderful)"
    r"(?: there)? ?[,!.—–]+\s*|(?:un)?fortunately,? |good news[:,!] |i['’]m afraid (?:that )?"
    r"|it (?:looks like|seems that|appears that) "
    r"|(?:i (?:found|can confirm|can see|see)|(?:please )?note|(?:the|our|your) \w{1,12} "
    r"(?:say|show|state|indicate|mention)s?) that "
    rf"|(?:it|(?:the|this) (?:{_SOURCE}|text|article|report|summary)) (?:also |then |further )?"
    r"(?:describe|discuss|mention|highlight|report|note|explain|outline|detail|cover|emphasi[sz]e"
    r"|state|focuse|talk)e?s (?:that |on |about |how )?"
    r"|(?:additionally|furthermore|moreover|meanwhile|overall|therefore|thus|finally), |\s+){0,5}",
    re.I,
)
LIST_NUMBER = re.compile(r"[#* ]{0,8}\d{1,3}\.")


def outside_code(response: str, question: str) -> Iterator[tuple[Span, bool]]:
    """Stretches of the reply, and whether each is fenced data. An open fence runs to the end."""
    start = bare_code_length(response)
    while (fence := response.find(_FENCE, start)) >= 0:
        yield (start, fence), False
        tag = _FENCE_LANGUAGE.match(response, fence + len(_FENCE))
        assert tag  # it may be empty
        close = response.find(_FENCE, tag.end())
        close = len(response) if close < 0 else close
        is_json = not tag[1] and _STARTS_AS_JSON.match(response, tag.end())
        is_data = is_json or tag[1].lower() in _DATA_LANGUAGES
        if is_data and not _ASKS_FOR_MADE_UP_DATA.search(question[-300:]):
            yield (tag.end(), close), True
        start = min(len(response), close + len(_FENCE))
    yield (start, len(response)), False


def blanked(sentence: str) -> str:
    """With spaces in place of citations, emphasis and LaTeX, so that offsets stay as they are."""
    lowered = sentence.lower()
    if any(map(lowered.__contains__, _CITATION_HINTS)):
        sentence = _CITATION.sub(_spaces, sentence)
    if "\\" in sentence:
        sentence = _LATEX.sub(_plain_sign, sentence)
    return _EMPHASIS.sub(_spaces, sentence)


def _plain_sign(command: re.Match[str]) -> str:
    sign = _LATEX_SIGNS.get(command[0], "")
    return sign.rjust(len(command[0])) if sign == "$" else sign.ljust(len(command[0]))


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def opening_length(sentence: str) -> int:
    """How much of its start is a list marker, a greeting or a phrase like "note that"."""
    match = _OPENING.match(sentence)
    return match.end() if match else 0
