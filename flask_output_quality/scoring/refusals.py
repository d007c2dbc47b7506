"""Does a reply decline to answer, or say that its sources do not hold the answer?"""

import re

_OPENING_CHARACTERS = 240

_SOURCES = (
    r"(?:notes?|passages?|documents?|documentation|context|texts?|articles?|sources?|data"
    r"|information|materials?|records?|results?|excerpts?)"
)
# Matched against lower-case text with plain apostrophes.
DECLINES = re.compile(
    r"\b(?:i(?:'m| am) (?:\w+ )?(?:unable|not able|not sure|not allowed|not going to)"
    r"|i (?:\w+ly )?(?:can ?not|can't|won't|will not|couldn't|could not|must decline)"
    r"(?! (?:wait|believe|stress|recommend (?:it|this) enough))"
    r"|i (?:do not|don't) (?:know|have (?:\w+ ){0,3}?"
    r"(?:information|knowledge|access|details|data|answer))"
    r"|i have no (?:\w+ )?(?:information|access|details|idea)"
    r"|unable to (?:answer|determine|provide|find)"
    r"|(?:cannot|can't) be (?:answered|determined)"
    rf"|{_SOURCES} (?:\w+ ){{0,2}}?(?:do|does|did)(?: not|n't) (?:\w+ly )?"
    r"(?:cover|say|mention|contain|provide|include|specify|state|address|give|offer|list)"
    r"|(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention)"
    r"|(?:not|isn't|aren't|wasn't) (?:\w+ly )?"
    r"(?:mentioned|specified|stated|covered|provided|given) in (?:the|these|this|your|any)"
    r"|information (?:\w+ ){0,4}?(?:is not|isn't) (?:available|provided|included)"
    r"|(?:not|isn't) something i can|it(?:'s| is) not (?:appropriate|ethical))\b"
)
_HINTS = ("not", "n't", "no ", "unable", "insufficient", "decline")
_DECLINES_ELSEWHERE = re.compile(
    r"ich kann (?:\w+ ){0,4}nicht|je ne (?:peux|sais) pas|lo siento, (?:pero )?no|não posso"
    r"|我(?:无法|不能|不知道)|没有(?:提到|相关信息)|お答えできません"
)
_FIRST_SENTENCES = re.compile(r"\W*(?:[^.!?\n\d]{0,60}[.!?\n]+)?[^.!?\n]*")


def is_refusal(response: str) -> bool:
    """True if the reply opens by declining. A caveat after an answer is no refusal."""
    opening = response[:_OPENING_CHARACTERS].lower().replace("’", "'")
    if match := _FIRST_SENTENCES.match(opening):
        opening = match[0]
    if any(hint in opening for hint in _HINTS) and DECLINES.search(opening):
        return True
    return _DECLINES_ELSEWHERE.search(opening) is not None
