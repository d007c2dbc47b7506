"""Claims that go against a field whose value is yes, no or unknown."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ....text.words import FUNCTION_TOKENS, tokens_of
from ..comparison import LIKELY, Comparison
from ..source.context import Context
from ..source.passage import Passage
from .polarity import LIGHT_WORDS, Negation

_MOST_FLAGS = 100


class Flag(NamedTuple):
    passage: int
    state: str


class FlagCheck:
    """Keeps each flag under the word of its key that tells it from the other keys."""

    def __init__(self, context: Context) -> None:
        self._context = context
        fields = [
            (at, p.field) for at, p in enumerate(context.passages) if p.field and p.field.flag
        ]
        words_by_key = {
            key: [term for term in tokens_of(key) if term not in FUNCTION_TOKENS]
            for key in {field.key for _, field in fields}
        }
        keys_with = Counter(word for words in words_by_key.values() for word in set(words))
        self._flags = defaultdict(list)
        for index, field in fields:
            if words := words_by_key[field.key]:
                telling = [word for word in words if word not in LIGHT_WORDS] or words
                head = min(reversed(telling), key=keys_with.__getitem__)
                self._flags[head].append(Flag(index, field.flag or ""))

    def check(self, comparison: Comparison, negation: Negation) -> None:
        for term in dict.fromkeys(comparison.terms if self._flags else ()):
            if term in self._flags:
                self._compare(comparison, term, is_denied=term in negation.scope)
            elif term.startswith(("un", "in")) and term[2:] in self._flags:
                self._compare(comparison, term[2:], is_denied=True)

    def _compare(self, comparison: Comparison, term: str, is_denied: bool) -> None:
        context, flags = self._context, self._flags[term]
        if len(flags) > _MOST_FLAGS:
            flags = [f for f in flags if f.passage in comparison.passages] or flags[:_MOST_FLAGS]
        # Of several records with this key, the claim means the one that it has most words of.
        others = {*comparison.terms, *comparison.claim.scope} - {term}
        fits = [_shared(others, context.passages[flag.passage]) for flag in flags]
        best_fit = max(fits)
        meant = [flag for flag, fit in zip(flags, fits, strict=True) if fit == best_fit]
        if any(flag.state == ("no" if is_denied else "yes") for flag in meant):
            comparison.features["fields_right"] += 1
            return
        # The same word in prose may be what the claim rests on.
        is_in_prose = not all(map(context.is_flag, context.holders(term)[:_MOST_FLAGS]))
        comparison.features["fields_wrong"] += not is_in_prose
        comparison.raise_to("field_fit", best_fit)
        is_plain = not is_in_prose and meant[0].state != "unknown" and not comparison.novel
        kind = "unsupported_field" if meant[0].state == "unknown" else "contradicted_field"
        comparison.found(
            kind,
            meant[0].passage,
            plainness=0.5 if is_in_prose else 1,
            certainty=LIKELY if is_plain else 0,
        )


def _shared(terms: set[str], flag: Passage) -> int:
    about = flag.field.record.about if flag.field else ()
    return sum(term in flag.terms or term in about for term in terms)
