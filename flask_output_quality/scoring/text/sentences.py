"""Cuts text into sentences, as offsets."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# Text with no full stop is cut at this length, which also bounds every later regex.
LONGEST_SENTENCE = 600

_NOT_BLANK = re.compile(r"\S")
_END = re.compile(
    r"""[.!?\n。！？।॥؟۔։።។\u0e01-\u0e4e](?:
        (?<=\.) (?:(?<!\b[A-ZА-Яzгт]\.)|(?<=°.\.)) (?<!\.[a-zа-я]\.)
            (?<!\b(?:Mr|Ms|Dr|St|Jr|Sr|Mt|Lt|vs|Co|ca|Nr|ул)\.)
            (?<!\b(?:Mrs|Inc|Ltd|Gov|Sen|Rep|Gen|Rev|Sgt|Col|Ave|Fig|Sra|Mme|bzw|ggf)\.)
            (?<!\b(?:Prof|inkl)\.) (?<!\bapprox\.)
            (?!(?<=\b(?:Jan|Feb|Mar|Apr|Aug|Sep|ept|Oct|Nov|Dec)\.)\ \d) (?!(?<=\bNo\.)\ \d)
            # A German date: "3. Mai".
            (?!(?<=\d\.)\ (?:[JFMASOND][a-zä]{2,8}\ \d{4}
                |(?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b))
            # A German ordinal: "im 3. Stock". "I am 3." is a whole sentence.
            (?<!\b(?<!I\ )[ia]m\ \d\.) (?<!\b(?:de[mnrs]|zum|vom)\ \d\.)
            (?<!\b(?<!I\ )[ia]m\ \d\d\.) (?<!\b(?:de[mnrs]|zum|vom)\ \d\d\.)
            (?!(?<=\d\.)\ (?:Jahrhundert|(?:oder|und|bis)\ \d))
            ["')\]”’»*]{0,3} (?=\s|(?<=[a-z]{2}\.)[A-Z][a-z]+\ )
      | (?<=[!?]) (?:["')\]”’»*]{0,3} (?=\s) | (?=[\u3040-\u9fff]))
      | (?<=[。！？।॥؟۔։።។]) [」』”）*]{0,3}
      | (?<=\n) (?!(?:(?<=[a-z,]\n)|(?<=[a-z,]\r\n))[a-z]+[\ ,.])  # not a wrapped line
      # Thai has no full stop. It puts a space after a sentence, and after the items of a list.
      | (?=\ [\u0e01-\u0e4e]) (?<=[\u0e01-\u0e4e]{20})
    )""",
    re.VERBOSE,
)


def split_sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """The spans of `text[start:end]` that are not blank, trimmed."""
    while first := _NOT_BLANK.search(text, start, end):
        start = first.start()
        limit = min(end, start + LONGEST_SENTENCE)
        if match := _END.search(text, start, limit):
            stop = match.end()
        elif limit == end:
            stop = end
        else:
            stop = text.rfind(" ", start + LONGEST_SENTENCE // 2, limit) + 1 or limit
        yield start, start + len(text[start:stop].rstrip())
        start = stop


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')]”’»」』）*!").endswith(("?", "？", "؟"))
