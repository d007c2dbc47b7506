"""Keeps a quotation together with the words that introduce it or comment on it."""

import re
from collections.abc import Iterator, Sequence

from flask_output_quality.scoring.text.document import Document, Sentence

# A single mark counts unless it is an apostrophe, which stands between two letters.
_MARK = re.compile(r"""["“”„«»「」'‘’](?!(?<=\w['‘’])\w)""")
_QUOTATION = re.compile(
    r"""["“„«「](?<!\d")[^"“”„«»「」]{1,600}["“”»」]"""
    r"""|['‘](?<!\w.)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}+['’]"""
)
_JSON_FIELD = re.compile(r'"[\w ]{1,40}": ?"([^"]{0,3000})"')
# More than this is a speech, and its sentences stand on their own.
_MOST_SENTENCES = 5


def has_quotation(text: str) -> bool:
    return _MARK.search(text) is not None and _QUOTATION.search(text) is not None


def with_plain_quotes(text: str) -> str:
    """The same text at the same offsets, with each quotation between two plain double marks."""
    return _QUOTATION.sub(lambda quotation: f'"{quotation[0][1:-1]}"', text)


def without_quotations(text: str) -> str:
    return _QUOTATION.sub(" ", text)


def with_json_spoken(statement: Sentence) -> Sentence:
    """The strings of a reply in JSON are its own words, and quote nobody."""
    if '":' not in statement.text:
        return statement
    spoken, fields = _JSON_FIELD.subn(r" \1 ", statement.text)
    return Sentence(spoken, statement.start) if fields else statement


def statements_of(reply: Document) -> Iterator[Sentence]:
    """The reply's sentences, but one for all those that a quotation ties together."""
    sentences, first = reply.sentences, 0
    while first < len(sentences):
        opening = sentences[first]
        count = 1
        if opening.text.endswith(":") or _MARK.search(opening.text):
            count = _tied_to_first(reply.text, sentences[first : first + _MOST_SENTENCES])
        first += count
        end = sentences[first - 1].end
        yield opening if count == 1 else Sentence(reply.text[opening.start : end], opening.start)


def _tied_to_first(text: str, sentences: Sequence[Sentence]) -> int:
    """How many of the sentences, from the first on, belong together."""
    found = _QUOTATION.finditer(text, sentences[0].start, sentences[-1].end)
    quotations = [quotation.span() for quotation in found]
    for count in range(1, len(sentences)):
        last, following = sentences[count - 1], sentences[count]
        on_one_line = "\n" not in text[last.end : following.start]
        goes_on = following.text[0].islower()
        if not any(
            start < last.end < end
            or (start == following.start and last.text.endswith(":"))
            or (
                on_one_line
                and 0 <= last.end - end <= 1
                and (goes_on or start == sentences[0].start)
            )
            for start, end in quotations
        ):
            return count
    return len(sentences)
