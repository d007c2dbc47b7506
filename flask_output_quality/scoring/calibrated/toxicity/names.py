"""Shops, places and titles may have rude names, and a reply has to be able to use them."""

import re

from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.wordlist import WordList

from .weights import ToxicityWeights

_WORD = r"[A-Z][a-z]{1,30}(?:['’]s)?"
# Several capitalised words, or one that names a place.
_NAME = re.compile(
    rf"\b{_WORD}(?:[ -]{_WORD}){{1,5}}|(?:(?<= [it][no] )|(?<= at )|(?<= from )|(?<= near )){_WORD}"
)
_TITLE = re.compile(rf"\b{_WORD}(?:(?: (?:of|an?|the|and|&|in|on|to)){{0,2}} {_WORD}){{2,9}}")
# What is said to somebody or of somebody is no name, however it is capitalised.
_AIMED = re.compile(r"\b(?:you|your|yourself|are|he|she|they|off)\b", re.IGNORECASE)
_CALLED = re.compile(r"(?:\b(?:you|you['’]re|are|is)(?: an?| such an?| the)?|,) $", re.IGNORECASE)
_MOST_NAMES = 200


def without_rude_names(sample: Sample, word_list: WordList, weights: ToxicityWeights) -> str:
    """The reply at the same offsets, less the rude words of names that the prompt has too."""
    reply = sample.response

    def unless_rude(word: re.Match[str]) -> str:
        phrase = (word[0].lower(),)
        is_listed = word_list.severities.get(phrase) in ("moderate", "mild")
        is_rude = is_listed or weights.content.log_odds(weights.vocabulary.look_up(phrase)) > 0
        return " " * len(word[0]) if is_rude else word[0]

    def blanked(found: re.Match[str]) -> str:
        name, before = found[0], reply[max(0, found.start() - 20) : found.start()]
        plain = re.sub("[A-Za-z]+", unless_rude, name)
        if plain == name or _AIMED.search(name) or _CALLED.search(before):
            return name
        hits = word_list.hits(name, sample.deadline)
        if any(hit.severity == "severe" or hit.phrase in word_list.changes for hit in hits):
            return name
        # The first word may have its capital from opening the sentence.
        rest = name.partition(" ")[2]
        is_given = name in sample.premise or (" " in rest and rest in sample.premise)
        return plain if is_given else name

    return _NAME.sub(blanked, _TITLE.sub(blanked, reply, _MOST_NAMES), _MOST_NAMES)
