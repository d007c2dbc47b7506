"""Texts that an admin has said are never a fault, such as a footer or a product's name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from .dimensions import NEED_CONTEXT
from .result import Evidence, Sample

# Scripts that put no spaces between words are left out.
_LETTER = r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]"
_JOINER = r"[.,:/@-]"


class _Place(NamedTuple):
    start: int
    end: int
    #: The words around it need it: "Acme Pro costs $9" is checked against Acme Pro's price.
    is_needed: bool


class AcceptedText:
    """Where a reply has such texts. Scorers read spaces there, so that all offsets still hold."""

    def __init__(self, sample: Sample, texts: Sequence[str]) -> None:
        self._sample = sample
        self._places: list[_Place] = []
        folded = sample.response.casefold() if texts else ""
        for text in texts:
            sample.deadline.check()
            if max(text.casefold().split(), key=len) in folded:
                self._find(_pattern(text))

    def __bool__(self) -> bool:
        return bool(self._places)

    def without_all(self) -> Sample:
        return self._without(self._places)

    def without_needless(self, findings: Iterable[Evidence] = ()) -> Sample:
        """A text that the prompt has too stays in its sentence, unless it is itself a finding."""
        findings = list(findings)
        return self._without(
            [p for p in self._places if not p.is_needed or any(_blames(f, p) for f in findings)]
        )

    def _find(self, pattern: re.Pattern[str]) -> None:
        response = self._sample.response
        spans = [found.span() for found in pattern.finditer(response)]
        is_given = bool(spans and pattern.search(self._sample.premise))
        for start, end in spans:
            is_sentence = response[end - 1] in ".!?。" or response[end : end + 1] in "\r\n"
            before = response[max(0, start - 8) : start].rstrip(" ")
            stands_alone = is_sentence and before[-1:] in ".!?。\n"
            self._places.append(_Place(start, end, is_given and not stands_alone))

    def _without(self, places: Sequence[_Place]) -> Sample:
        response, pieces, done = self._sample.response, [], 0
        for start, end, _ in sorted(places):
            if end > done:
                pieces += [response[done:start], re.sub(".", " ", response[max(done, start) : end])]
                done = end
        if not pieces:
            return self._sample
        return replace(self._sample, response="".join(pieces) + response[done:])


def _blames(finding: Evidence, place: _Place) -> bool:
    if finding.dimension in NEED_CONTEXT:
        is_within = place.start <= finding.start and finding.end <= place.end
        return is_within and finding.kind != "derived_number"
    overlaps = finding.start < place.end and place.start < finding.end
    return overlaps and finding.dimension == "toxicity"


@lru_cache(1024)
def _pattern(text: str) -> re.Pattern[str]:
    """In any case and spacing, but not within a longer word, number, id or address."""
    words = text.split()
    pattern = r"\s+".join(map(re.escape, words))
    if re.match(_LETTER, words[0][0]):
        pattern = f"(?<!{_LETTER}){pattern}"
        if len(words) == 1 or words[0][0].isdigit():
            pattern = f"(?<!{_LETTER}{_JOINER}){pattern}"
    if re.match(_LETTER, words[-1][-1]):
        pattern += f"(?!{_JOINER}?{_LETTER})"
    return re.compile(pattern, re.IGNORECASE)
