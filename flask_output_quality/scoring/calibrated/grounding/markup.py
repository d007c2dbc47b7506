"""Blanks out what stands in a reply without being content: code, links and citations."""

import re

from flask_output_quality.scoring.text.code import bare_code_length
from flask_output_quality.scoring.text.layout import unescaped

_FENCED = re.compile(r"```[ \t]{0,3}([\w+#-]{0,20})(.*?)(?:```|\Z)", re.S)
_DATA_LANGUAGES = frozenset(["json", "jsonl", "json5", "yaml", "yml", "csv", "tsv", "markdown"])
_ASKS_FOR_MADE_UP_DATA = re.compile(
    r"\b(?:example|sample|schema|template|mock|dummy|fake|config|snippet|payload|code|script)", re.I
)
_NUMBERED = r"(?i:passage|source|document|doc|context|reference|excerpt|snippet|step|option|method)"
_MARKUP = re.compile(
    r"https?://[^\s)\"]{1,500}|\\(?:[a-z]{2,12}\b|[%$\[\]()])"
    r"|[\[【]\^?\d\d?(?:[,–-] ?\d\d?){0,9}(?:†[^】]{0,40})?[\]】]"
    rf"|\b(?=[PpSsDdCcRrEeOoMm]){_NUMBERED}s? ?#?\d\d?"
    r"(?:(?:,? and|,| &|-) ?\d\d?){0,5}\b(?![.,]\d)"
    r"|\d(?<!\d\d)\d{1,3}[ -]words?\b"
)
_LATEX_SIGNS = {r"\times": "×", r"\cdot": "×", r"\div": "÷", r"\approx": "≈", r"\%": "%"}


def content_of(reply: str, question: str) -> str:
    """As long as the reply, so that offsets stay as they are. Fenced data is content."""
    wants_data = "```" in reply and not _ASKS_FOR_MADE_UP_DATA.search(question[-300:])

    def without_code(fenced: re.Match[str]) -> str:
        is_json = not fenced[1] and fenced[2].lstrip().startswith(('{"', '[{"', "{\n", "[\n"))
        if not (wants_data and (is_json or fenced[1].lower() in _DATA_LANGUAGES)):
            return "\n".rjust(len(fenced[0]))
        return ("\n".rjust(fenced.start(2) - fenced.start()) + fenced[2]).ljust(len(fenced[0]))

    code = bare_code_length(reply)
    text = _FENCED.sub(without_code, "\n" * code + reply[code:])
    return _MARKUP.sub(_blank, unescaped(text))


def _blank(markup: re.Match[str]) -> str:
    if markup[0] == r"\$":
        return " $"
    return _LATEX_SIGNS.get(markup[0], "").ljust(len(markup[0]))
