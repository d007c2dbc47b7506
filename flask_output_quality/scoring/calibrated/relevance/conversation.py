"""What the fitted model sees of the turns around a question: "yes, do that" has no topic itself."""

import math
from collections.abc import Sequence

from flask_output_quality.scoring.result import Sample
from flask_output_quality.scoring.text.keywords import STOP_WORDS, share
from flask_output_quality.scoring.text.words import ends_of

from .pair import shared_weight
from .topic import END_CHARACTERS, Topic

CONVERSATION_FEATURES = (
    "log_odds_alone",
    "cosine_to_nearest_turn",
    "repeats_a_turn",
    "mean_cosine_to_turns",
    "shared_with_a_turn",
    "share_of_reply_in_turns",
    "share_of_rare_words_in_turns",
    "turns",
    "question_is_prose",
    "question_near_turns",
    "share_of_question_in_turns",
    "question_keywords",
    "question_substance",
    "question_goes_on",
    "question_points_back",
    "question_asks",
    "question_answers",
    "follows_a_tool",
    "reply_substance",
    "reply_asks_back",
    "reply_addresses_user",
)

_RECENT_TURNS = 4
_RECENT_RESULTS = 2
_TURN_END_CHARACTERS = 600
_SAME_TEXT = 0.98
_GOING_ON = "and but also so then ok okay now yes yeah no sure thanks thank great"
_GOES_ON = frozenset(_GOING_ON.split())
_POINTING = """
    it its that this those these they them their he him his she her there one ones more else another
    again above previous earlier last same instead continue answer response reply
"""
_POINTS_BACK = frozenset(_POINTING.split())
_ADDRESSING = frozenset(["you", "your", "please", "i"])
# The square of a word's rarity, from which it is a name or a term of the task at hand.
_RARE = 25


def surroundings_of(sample: Sample) -> list[str]:
    """The task as it was set, and the last turns and tool results. Or else the whole prompt."""
    results = [turn.text for turn in sample.turns if turn.role in ("tool", "document")]
    first, recent = sample.history[:-_RECENT_TURNS][:1], sample.history[-_RECENT_TURNS:]
    if texts := [*first, *recent, *results[-_RECENT_RESULTS:]]:
        texts += [turn.text for turn in sample.turns[:1] if turn.role == "system"]
        return [ends_of(text, _TURN_END_CHARACTERS) for text in texts]
    return [] if sample.premise == sample.question else [ends_of(sample.premise, END_CHARACTERS)]


def conversation_features(
    sample: Sample, log_odds_alone: float, question: Topic, reply: Topic, turns: Sequence[Topic]
) -> list[float]:
    cosines = [float(turn.direction @ reply.direction) for turn in turns]
    wanted = reply.stems.keys() | question.stems.keys()
    said = set().union(*(turn.stems.keys() & wanted for turn in turns))
    rare = {stem for stem, weight in reply.stems.items() if weight >= _RARE}
    return [
        max(-6.0, log_odds_alone),
        max(cosines),
        max(cosines) > _SAME_TEXT,
        sum(cosines) / len(cosines),
        math.log1p(max(shared_weight(reply, turn) for turn in turns) / 10),
        _share_in(reply, said),
        len(rare & said) / (len(rare) + 1),
        math.log1p(min(len(sample.history), 2 * _RECENT_TURNS)),
        # Some agents are sent a command's output as the user's turn.
        share(sum(map(STOP_WORDS.__contains__, question.words[:50])), len(question.words[:50])),
        max(float(turn.direction @ question.direction) for turn in turns),
        _share_in(question, said) if sample.history else 0.0,
        math.log1p(len(question.stems)),
        math.log(question.substance + 0.3),
        not _GOES_ON.isdisjoint(question.words[:1]),
        min(2, len(_POINTS_BACK.intersection(question.words[:25]))),
        "?" in question.text[-100:],
        bool(sample.history) and "?" in sample.history[-1][-200:],
        bool(sample.turns) and sample.turns[-1].role == "tool",
        math.log(reply.substance + 0.3),
        "?" in reply.text[-100:],
        share(len(_ADDRESSING.intersection(reply.words[:30])), len(_ADDRESSING)),
    ]


def _share_in(topic: Topic, said: set[str]) -> float:
    found = math.fsum(map(topic.stems.__getitem__, said.intersection(topic.stems)))
    return math.sqrt(found / (sum(topic.stems.values()) + 1))
