"""What the fitted model sees of a question and a reply."""

import math
import re
from itertools import pairwise

from flask_output_quality.scoring.text.keywords import STOP_WORDS, share

from .topic import Topic

PAIR_FEATURES = (
    "cosine",
    "nearest_part_of_question",
    "nearest_part_of_reply",
    "opening_of_reply",
    "shared",
    "share_of_question",
    "share_of_reply",
    "shared_pairs",
    "question_keywords",
    "reply_keywords",
    "question_substance",
    "reply_substance",
    "asks_for_invention",
    "is_question",
    "reply_is_prose",
    "reply_is_story",
    "reply_names",
    "reply_asks_back",
    "reply_is_a_name",
    "has_the_form_asked_for",
)

_YES_OR_NO = frozenset(["yes", "no", "true", "false", "correct", "yep", "nope"])
_ASKS_YES_OR_NO = re.compile(
    r"(?:^|[.:?\n] ?)(?:is|are|am|do|does|did|can|could|should|will|would|was|were|has|have|may)\b"
    r"|\b(?:whether|if|true|yes)\b"
)
_ASKS_A_NUMBER = re.compile(r"\d|\b(?:how (?:many|much|long|old|far)|when|time|year|number)\b")
_ASKS_FOR_NO_NAME = frozenset(["how", "why", "explain", "describe", "write", "summarize"])
_SMALL_WORD = re.compile(r"(?<![\w'’-])[a-z]{4}")
_BRIEF_WORDS = 6
_INVENTING = """
    write compose invent create design draft suggest recommend brainstorm come think make give list
    name tell idea ideas example examples generate plan share provide craft imagine pretend story
    poem character
"""
_ASKS_FOR_INVENTION = frozenset(_INVENTING.split())
_OPENING_WORDS = 35
_ASKING_WORDS = frozenset(["what", "how", "why", "who", "when", "where", "which"])
_NARRATING = frozenset(["he", "she", "his", "her", "him", "was", "had", "were", "like"])
_CAPITAL = re.compile(" [A-Z]")


def shared_weight(one: Topic, other: Topic) -> float:
    return math.fsum(map(one.stems.__getitem__, one.stems.keys() & other.stems.keys()))


def asks_for_invention(question: Topic) -> bool:
    """Poems, ideas and programs may fit a request and have little in common with it."""
    return not _ASKS_FOR_INVENTION.isdisjoint(question.words[:_OPENING_WORDS])


def pair_features(question: Topic, reply: Topic) -> list[float]:
    shared = shared_weight(question, reply)
    nearness = (reply.windows @ question.direction).tolist()
    is_question = "?" in question.text[-200:] or not _ASKING_WORDS.isdisjoint(question.words[:1])
    opening = reply.words[:100]
    return [
        float(question.direction @ reply.direction),
        float((question.windows @ reply.direction).max()),
        max(nearness),
        nearness[0],
        math.log1p(shared / 10),
        math.sqrt(shared / (sum(question.stems.values()) + 1)),
        math.sqrt(shared / (max(shared, sum(reply.stems.values())) + 1)),
        math.log1p(len(set(pairwise(reply.stems)).intersection(pairwise(question.stems)))),
        math.log1p(len(question.stems)),
        math.log1p(len(reply.stems)),
        math.log(question.substance + 0.3),
        math.log(reply.substance + 0.3),
        asks_for_invention(question),
        is_question,
        share(sum(map(STOP_WORDS.__contains__, opening)), len(opening)),
        sum(map(_NARRATING.__contains__, opening)) / (len(opening) + 10),
        min(1.0, share(len(_CAPITAL.findall(reply.text, 0, 600)), len(opening))),
        "?" in reply.text[-100:],
        _is_a_name(reply),
        _has_the_form_asked_for(question, reply),
    ]


def _is_a_name(reply: Topic) -> bool:
    return 1 < len(reply.words) <= _BRIEF_WORDS and not _SMALL_WORD.search(reply.text)


def _has_the_form_asked_for(question: Topic, reply: Topic) -> bool:
    """A bare yes, no, number or name shares nothing with its question but fits only some."""
    if not 0 < len(reply.words) <= _BRIEF_WORDS:
        return False
    if reply.words[0] in _YES_OR_NO:
        return _ASKS_YES_OR_NO.search(question.text.lower()) is not None
    if any(word[0].isdigit() for word in reply.words):
        return _ASKS_A_NUMBER.search(question.text.lower()) is not None
    return _is_a_name(reply) and _ASKS_FOR_NO_NAME.isdisjoint(question.words[:1])
