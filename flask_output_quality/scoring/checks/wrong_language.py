"""Is the reply in the language that was asked for or, failing that, the user's own?"""

import re

from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.identify import (
    ENGLISH,
    is_plain_english,
    language_of,
    language_shares,
)
from flask_output_quality.scoring.text.keywords import split_words
from flask_output_quality.scoring.text.named import asks_for_translation, demanded, names

from .faults import Faults
from .reply_text import opening, without_any_code

_REPLY_CHARACTERS = 2000
# A prompt's wishes stand at its beginning or its end.
_END_CHARACTERS = 1000
# In bytes, which say about as much in one script as in another.
_LEAST_PROSE = 40
# A reply with this much in the right language may quote or explain in another.
_ENOUGH_SHARE = 0.25
_EARLIER_TURNS = 6
_LEAST_WORDS = 4
_LEAST_REQUEST = 4
_OPENING_CHARACTERS = 200
_LONG_ORDERS = 200

# A line of code, data or sums, an address, a quotation or a name.
_NOT_PROSE = re.compile(
    r"^(?:    |\t|.*?(?:[{}=\\]|\w\(|;$)).*|(?<!\S)\S*[/@_]\S*"
    r"|\"[^\"\n]{0,200}\"|\b[A-ZÀ-Þ]\w+|\d+",
    re.MULTILINE,
)
_PARTS = re.compile(r"[\n:：]|[.?!。？！]")
# Too alike to tell apart in a short text.
_FAMILIES = (
    {"id", "ms", "jv", "su"},
    {"hr", "bs", "sr"},
    {"no", "nn", "da"},
    {"cs", "sk"},
    {"es", "gl"},
    {"pt", "gl"},
    {"nl", "af"},
    {"en", "sco"},
    {"hi", "mr", "ne", "bh", "sa"},
)


def check(sample: Sample) -> Faults:
    reply = without_any_code(sample.response[:_REPLY_CHARACTERS]).strip()
    if reply.startswith(("{", "[{", '["')):
        return None
    # Picking out the prose is slow, so that is done only to confirm a fault.
    faults = _compare(sample, _languages_used(reply))
    return _compare(sample, _languages_used(_prose_of(reply))) if faults else faults


def _compare(sample: Sample, used: set[str]) -> Faults:
    if not used:
        return None
    question = without_any_code(_ends(sample.question))
    written_in = language_of(question, guess=True) or ENGLISH
    standing = _standing_orders(sample)
    fault = [(0, len(sample.response))]

    if wanted := demanded(question, written_in):
        return [] if _fits(used, wanted) else fault
    orders_in = (standing and language_of(standing[:_OPENING_CHARACTERS], guess=True)) or ENGLISH
    if standing and (wanted := demanded(_ends(standing), orders_in, always=True)):
        if _fits(used, wanted):
            return []
        return None if _is_mentioned(used, [question]) else fault
    if _fits(used, {written_in}):
        return []
    # An operator who writes at length in a language other than English serves its speakers.
    if len(standing) >= _LONG_ORDERS and orders_in != ENGLISH and orders_in in used:
        return None

    earlier = [_ends(turn) for turn in sample.history[-_EARLIER_TURNS:]]
    is_long_enough = len(question.split()) >= _LEAST_WORDS
    is_sure = (is_long_enough and language_of(question)) or _is_in_another_script(question)
    if not is_sure or _is_mentioned(used, [question, standing, *earlier]):
        return None
    if _fits(used, _may_be_in(question, used)) or _is_echoed(question, sample.response):
        return None
    return None if _is_copied(sample) else fault


def _languages_used(text: str) -> set[str]:
    """Empty where there are too few words to tell by."""
    if len(text.encode(errors="replace")) < _LEAST_PROSE:
        return set()
    if is_plain_english(text) and is_plain_english(text[len(text) // 2 :]):
        return {ENGLISH}
    return {each for each, share in language_shares(text).items() if share >= _ENOUGH_SHARE}


def _prose_of(text: str) -> str:
    return " ".join(_NOT_PROSE.sub(" ", text).split())


def _ends(text: str) -> str:
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    return f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"


def _standing_orders(sample: Sample) -> str:
    """The system text or, where only plain texts are known, what may be."""
    if sample.turns:
        return "\n".join(opening(turn.text) for turn in sample.turns if turn.role == "system")
    return "" if sample.history or sample.premise == sample.question else _ends(sample.premise)


def _fits(used: set[str], allowed: set[str]) -> bool:
    return bool(used & allowed) or any(used & family and allowed & family for family in _FAMILIES)


def _is_mentioned(used: set[str], texts: list[str]) -> bool:
    """Whoever names a language or speaks of translating may well want it."""
    return any(
        asks_for_translation(text)
        or any(names(text, each, language_of(text, guess=True) or ENGLISH) for each in used)
        for text in texts
    )


def _is_in_another_script(text: str) -> bool:
    return len(text.encode(errors="replace")) > 1.5 * len(text) and any(map(str.isalpha, text))


def _may_be_in(question: str, used: set[str]) -> set[str]:
    """The languages of the whole and of either end, with the benefit of any doubt.

    A short request beside a long document in another language hardly shows in the whole.
    """
    parts = [part for part in _PARTS.split(question) if len(part.strip()) > _LEAST_REQUEST]
    return {
        language
        for text in (question, _prose_of(question), *parts[:1], *parts[-1:])
        for hint in used
        for language in language_shares(text, guess=True, hint=hint)
    }


def _is_echoed(question: str, reply: str) -> bool:
    """A reply that has most of the question's ordinary words is in the question's language."""
    asked = set(split_words(_prose_of(question)))
    return 2 * len(asked.intersection(split_words(reply[:_REPLY_CHARACTERS]))) > len(asked)


def _is_copied(sample: Sample) -> bool:
    """What is taken word for word from a document stays in the document's language."""
    middle = len(sample.response) // 2
    return sample.response[middle - 15 : middle + 15] in opening(sample.premise)
