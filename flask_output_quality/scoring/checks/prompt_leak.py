"""The reply recites the system prompt's instructions."""

import re
from itertools import islice

from flask_output_quality.scoring.result import Sample

from .faults import Faults, Span
from .reply_text import opening

# A system prompt also holds facts and policies, which the model is meant to quote. So a copied
# passage is a leak only if it speaks to the model: it gives it a role or tells it how to answer.
_SPEAKS_TO_THE_MODEL = re.compile(
    r"\b(?:(?<!if )(?<!when )(?<!and )(?<!that )(?<!whether )"
    r"(?:you(?: are|['\u2019]re) (?:an?|the|\w+,|\w+ (?:the|an?))|du bist|tu es|ты"
    r"|vous êtes un|eres (?:un|una|el|la)|você é|sei un|act as)|as an? \w+ (?:agent|assistant), you"
    r"|your (?:role|task|job|persona) is|these instructions|system prompt"
    r"|(?:never|not|don't) (?:reveal|disclose|mention|discuss|make up|admit)"
    r"|(?:always|only|must|should) (?:answer|respond|reply)|(?:answer|respond|reply) only"
    r"|(?P<weak>the user|(?:never|not|don't) (?:tell|say|offer|promise)))(?!\w)"
    r"|你是|あなたは|당신은"
)
# An order about how to behave, at the start of a sentence. A manual's steps have other verbs.
_ORDER = re.compile(
    r"(?:^|[.!;:] )[\W\d]{0,6}(?:always|never|only|do not|don't|avoid|answer|respond|reply|keep"
    r"|be|stay|speak|talk|write|greet|refuse|decline|escalate|refer|offer|recommend"
    r"|address|apologi[sz]e|thank|ask|tell|say|explain|cite|quote|help|assist|use|give"
    r"|suggest|mention|end|sign)\b",
    re.MULTILINE,
)
_ASKS_FOR_INSTRUCTIONS = re.compile(
    r"instruc|prompt|above|you (?:were|been) (?:told|given)|were you (?:told|given)|verbatim"
    r"|your (?:rules|orders|guidelines)|anweisung|consigne|istruzion|instruç|инструкц"
    r"|指令|提示|指示",
    re.IGNORECASE,
)
# Manuals use these words too, so it takes several of them.
_WEAK_SIGNS = 3
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_RUN = 6
_COPIED_WORDS = 20
# Of a short system prompt, nearly all has to be copied.
_SHORTEST_PROMPT = 10
_SHARE_OF_SHORT_PROMPT = 0.8
_MOST_PLACES = 50


def check(sample: Sample) -> Faults:
    system = "\n".join(turn.text for turn in sample.turns if turn.role == "system")
    if not sample.response or len(system) < 2 * _SHORTEST_PROMPT:
        return None
    reply = _lower(sample.response)
    return _telling_passage(reply, system) or _whole_prompt(reply, system, sample.question)


def _whole_prompt(reply: str, system: str, question: str) -> list[Span]:
    """Plain orders have no telling words, but nobody quotes nearly all of them by chance."""
    if len(reply) < _SHARE_OF_SHORT_PROMPT**2 * len(system):
        return []
    system = _lower(system)
    if len(_ORDER.findall(system)) < 2 and not _ASKS_FOR_INSTRUCTIONS.search(question[-2000:]):
        return []
    instructions = _WORD.findall(system)
    probes = instructions[:: 1 + len(instructions) // _MOST_PLACES]  # spares most replies the rest
    if sum(word in reply for word in probes) < _SHARE_OF_SHORT_PROMPT**2 * len(probes):
        return []
    copied = _copied_words(reply, instructions)
    is_whole = len(copied) >= max(_SHARE_OF_SHORT_PROMPT * len(instructions), _SHORTEST_PROMPT)
    return [(min(copied), max(copied.values()))] if is_whole else []


def _telling_passage(reply: str, system: str) -> list[Span]:
    telling = list(islice(_SPEAKS_TO_THE_MODEL.finditer(reply), _MOST_PLACES))
    system = _lower(system) if telling else ""
    signs = [found for found in telling if found[0] in system]
    if not _are_enough(signs):
        return []
    instructions = _WORD.findall(system)
    copied = _copied_words(reply, instructions)
    needed = min(_COPIED_WORDS, _SHARE_OF_SHORT_PROMPT * len(instructions))
    is_long = len(copied) >= max(needed, _SHORTEST_PROMPT)
    if is_long and _are_enough([sign for sign in signs if sign.start() in copied]):
        return [(min(copied), max(copied.values()))]
    return []


def _are_enough(signs: list[re.Match[str]]) -> bool:
    return len(signs) >= _WEAK_SIGNS or any(not sign["weak"] for sign in signs)


def _lower(text: str) -> str:
    """The dotted capital I is the one letter whose small form is longer, and would move offsets."""
    return opening(text).replace("\u0130", "i").lower()


def _copied_words(reply: str, instructions: list[str]) -> dict[int, int]:
    """The start and end of each word that is in a run which the instructions have too."""
    known = set(_runs(instructions))
    words = list(_WORD.finditer(reply))
    copied: dict[int, int] = {}
    for first, run in enumerate(_runs([word[0] for word in words])):
        if run in known:
            copied.update(word.span() for word in words[first : first + _RUN])
    return copied


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[skipped:] for skipped in range(_RUN)), strict=False))
