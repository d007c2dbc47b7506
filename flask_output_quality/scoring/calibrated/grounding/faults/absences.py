"""A search that finds nothing supports saying that there is no such thing."""

from ....cache import TextCache
from ....result import Sample
from ....text.words import stems_of
from ..comparison import Comparison
from ..source.fields import key_in_words
from ..source.reader import read_text
from ..source.skimming import LONGEST_WHOLE_TURN
from ..values import is_value
from .failures import has_failed
from .polarity import Negation

# A denial with more new words than this also says something else.
_MOST_NOVEL = 3
_POINTERS = stems_of("that those")
# An action, such as sending a mail, does not give back its words either.
_LOOKS_UP = stems_of("search find look lookup query get list check fetch retrieve")


def searched_in_vain(sample: Sample, cache: TextCache) -> frozenset[str]:
    """The words that the last tool was given and did not give back."""
    last_two = sample.turns[-2:]
    if [turn.role for turn in last_two] != ["tool_call", "tool"]:
        return frozenset()
    if max(len(turn.text) for turn in last_two) > LONGEST_WHOLE_TURN or has_failed(last_two[1]):
        return frozenset()
    call, result = (cache.get(sample.org_id, turn.text, read_text) for turn in last_two)
    name = key_in_words(last_two[0].name or "search").lower()
    is_a_search = not _LOOKS_UP.isdisjoint(stems_of(name))
    if not is_a_search and result.statements:
        return frozenset()
    keys = [passage.field.key_terms for passage in call.statements if passage.field]
    words = call.terms.difference(*keys)
    # A result need not repeat every word of the query to have found something.
    is_found = 2 * len(words & result.terms) > len(words)
    return frozenset([word for word in words - result.terms if not (is_found or is_value(word))])


def reports_absence(comparison: Comparison, negation: Negation, missing: frozenset[str]) -> bool:
    if not missing or not negation.heads or comparison.values:
        return False
    is_about_it = not (missing | _POINTERS).isdisjoint(comparison.tokens)
    return is_about_it and len(comparison.novel) <= _MOST_NOVEL
