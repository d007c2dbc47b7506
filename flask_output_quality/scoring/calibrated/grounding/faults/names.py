"""Names that the context lacks, or has for something else."""

import re
from functools import cached_property
from typing import NamedTuple

from ....text.sentences import Span
from ....text.words import FUNCTION_TOKENS, stem
from ..comparison import SURE, Comparison
from ..lexicon import Lexicon
from ..source.context import Context
from .swaps import Swaps

_CAPITALISED = re.compile(r"[A-ZÀ-ÞΑ-ΩА-Я](?<!\w.)[^\W\d_]{1,40}\b")
_ABBREVIATION = re.compile(r"[A-Z](?<![A-Za-z].)[A-Z]{1,3}\b")
_GLOSSED = re.compile(r"(?:[A-Z][\w.'-]* ){1,4}\(([A-Z]{2,5})\)|\b([A-Z]{2,5}) \([^()]{3,40}\)")
_SHORTEST_CODE = 5
_FEW_TERMS = 5
_MOST_HOLDERS = 20


class Name(NamedTuple):
    span: Span
    # Not merely an ordinary word with a capital.
    is_certain: bool

    @property
    def is_plain(self) -> bool:
        """Any word has a capital at the start of a sentence."""
        return self.is_certain or self.span[0] > 0


class NameCheck:
    """For one reply."""

    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        self._context = context
        self._lexicon = lexicon
        self._names_by_text: dict[str, dict[str, Name]] = {}

    def check(self, comparison: Comparison, swaps: Swaps) -> None:
        names = self._names_in(comparison.claim.text)
        for term, name in names.items():
            if term in comparison.novel:
                self._check_new(comparison, term, names, swaps)
            elif not comparison.novel and term in comparison.weights and name.is_plain:
                self._check_known(comparison, term, name)

    def check_codes(self, comparison: Comparison) -> None:
        """Ids of letters alone, such as a booking's HXDUBJ, where records are the source."""
        text = comparison.claim.text
        if not self._has_records:
            return
        for term, name in self._names_in(text).items():
            written = text[slice(*name.span)]
            is_code = written.isupper() and len(written) >= _SHORTEST_CODE and written.isascii()
            is_new = term in comparison.novel and term not in self._lexicon.rows
            if is_code and is_new:
                comparison.found("unsupported_id", None, name.span, certainty=SURE)

    @cached_property
    def _has_records(self) -> bool:
        return any(passage.field for passage in self._context.passages)

    def drop_abbreviated(self, comparison: Comparison) -> None:
        """California is nothing new beside CA, nor is "New York (JFK)" beside JFK."""
        text = comparison.claim.text
        names = [term for term in self._names_in(text) if term in comparison.novel]
        known = {
            term for term in names if self._lexicon.is_name(term) and self._is_abbreviated(term)
        }
        if names and "(" in text:
            for gloss in _GLOSSED.finditer(text):
                if stem((gloss[1] or gloss[2]).lower()) in self._context.terms:
                    known.update(self._names_in(gloss[0]))
        comparison.novel = [term for term in comparison.novel if term not in known]

    def _is_abbreviated(self, term: str) -> bool:
        short_forms = [term[:3], *(term[0] + letter for letter in term[1:])]
        return len(term) >= 4 and not self._abbreviations.isdisjoint(short_forms)

    @cached_property
    def _abbreviations(self) -> set[str]:
        return {
            found.lower() for text in self._context.texts for found in _ABBREVIATION.findall(text)
        }

    def _check_new(
        self, comparison: Comparison, term: str, names: dict[str, Name], swaps: Swaps
    ) -> None:
        name = names[term]
        comparison.features["names_missing"] += name.is_certain
        rival = self._rival(comparison, term, name)
        plainness = 0.0
        if rival is not None:
            fit = comparison.overlap(rival, but=term)
            comparison.raise_to("missing_name_rival", fit * name.is_plain)
            in_its_place = term in swaps and swaps[term].others & self._names_of(rival).keys()
            if in_its_place or (name.is_certain and names.keys() >= set(comparison.novel)):
                plainness = 1 if self._context.passages[rival].field else fit
        if plainness or name.is_certain:
            comparison.found("unsupported_name", rival, name.span, plainness=plainness)

    def _check_known(self, comparison: Comparison, term: str, name: Name) -> None:
        """Is all else that a short claim says said of somebody else?"""
        if not 2 < len(comparison.weights) <= _FEW_TERMS:
            return
        context = self._context
        holders = context.holders(term)[:_MOST_HOLDERS]
        # With the next sentence, whose "she" or "it" may be this name.
        following = [i + 1 for i in holders if i + 1 < len(context.passages)]
        following = [
            i for i in following if context.passages[i].tokens[0] in ("he", "she", "it", "they")
        ]
        if any(
            context.is_flag(i) or comparison.overlap(i, term) == 1 for i in (*holders, *following)
        ):
            return
        rival = self._rival(comparison, term, name)
        if rival is not None and comparison.overlap(rival, but=term) == 1:
            comparison.found("unsupported_name", rival, name.span, plainness=1)

    def _rival(self, comparison: Comparison, term: str, name: Name) -> int | None:
        """The best of the nearby passages that lack this name and have one that the claim lacks."""
        rivals = [
            index
            for index in comparison.passages[:3] or range(len(self._context.passages) == 1)
            if term not in self._context.passages[index].terms
            and any(
                other not in comparison.terms and (name.is_plain or theirs.is_plain)
                for other, theirs in self._names_of(index).items()
            )
        ]
        return max(rivals, key=lambda index: comparison.overlap(index, term), default=None)

    def _names_of(self, index: int) -> dict[str, Name]:
        passage = self._context.passages[index]
        if passage.field:  # the space keeps its value from passing for the start of a sentence
            return self._names_in(f" {passage.field.record.label} {passage.text}")
        return self._names_in(passage.text)

    def _names_in(self, text: str) -> dict[str, Name]:
        if text not in self._names_by_text:
            self._names_by_text[text] = {
                term: Name(match.span(), self._lexicon.is_name(term))
                for match in _CAPITALISED.finditer(text)
                if (term := stem(match[0].lower())) not in FUNCTION_TOKENS
            }
        return self._names_by_text[text]
