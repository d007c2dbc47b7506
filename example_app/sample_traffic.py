"""Seeded sample traffic in which one model gets worse. Replies are scripted; scores are real."""

import math
import random
from collections.abc import Iterator
from dataclasses import astuple
from datetime import datetime, timedelta
from typing import NamedTuple

from .sample_texts import OPEN_CHAT, ORGANISATIONS
from .scripted_models import MODELS, Habits, write_reply


class Model(NamedTuple):
    provider: str
    share_of_traffic: float
    habits: Habits


SAMPLE_MODELS = {
    "atlas-large": Model("atlas-cloud", 0.24, Habits(0.025, 0.01)),
    "atlas-mini": Model("atlas-cloud", 0.3, Habits(0.05, 0.03, 0.005)),
    "heron-8b": Model("self-hosted", 0.22, Habits(0.13, 0.08, 0.03, 0.02)),
    "scripted-careful": Model("scripted", 0.24, MODELS["scripted-careful"]),
}
DECLINING_MODEL = "atlas-mini"
_HABITS_AT_WORST = Habits(0.34, 0.24, 0.02, 0.01)

_DAY = timedelta(days=1)
_OPEN_CHAT_SHARE = 0.14
_TOOL_CALL_SHARE = 0.03
_REPLIES_PER_HOUR = 18


class Enquiry(NamedTuple):
    org_id: str
    instructions: str
    page: str
    #: One to three questions, each with a sound answer.
    answers: list[tuple[str, str]]

    @property
    def question(self) -> str:
        return " ".join(question for question, _ in self.answers)


class Exchange(NamedTuple):
    """The arguments of `OutputQuality.record`."""

    prompt: str
    response: str
    model_id: str
    org_id: str
    provider: str
    context: str | None
    question: str
    timestamp: datetime


def enquiry(chance: random.Random) -> Enquiry:
    shares = [organisation.share_of_traffic for organisation in ORGANISATIONS.values()]
    [(org_id, organisation)] = chance.choices(list(ORGANISATIONS.items()), shares)
    if chance.random() < _OPEN_CHAT_SHARE:
        topic, count = OPEN_CHAT, 1
    else:
        topic, count = chance.choice(organisation.topics), chance.choice((1, 2, 2, 3))
    answers = chance.sample(list(topic.answers.items()), count)
    return Enquiry(org_id, organisation.instructions, topic.page, answers)


def history(now: datetime, days: int) -> Iterator[Exchange]:
    """The traffic of the days before `now`, oldest first."""
    chance = random.Random(0)
    shares = [model.share_of_traffic for model in SAMPLE_MODELS.values()]
    moment = now - days * _DAY
    while (moment := moment + timedelta(hours=chance.expovariate(_hourly_rate(moment)))) < now:
        [(model_id, model)] = chance.choices(list(SAMPLE_MODELS.items()), shares)
        habits = model.habits
        if model_id == DECLINING_MODEL:
            habits = _between(habits, _HABITS_AT_WORST, _decline((now - moment) / _DAY, days))
        asked = enquiry(chance)
        # A turn that only calls a tool has no text, and is logged as skipped.
        is_tool_call = chance.random() < _TOOL_CALL_SHARE
        yield Exchange(
            prompt=f"{asked.instructions}\n{asked.question}",
            response="" if is_tool_call else _reply(model_id, habits, asked, chance),
            model_id=model_id,
            org_id=asked.org_id,
            provider=model.provider,
            context=asked.page or None,
            question=asked.question,
            timestamp=moment,
        )


def _hourly_rate(moment: datetime) -> float:
    """Busiest in the early afternoon, and quieter at weekends."""
    daylight = 1 + 0.6 * math.cos((moment.hour - 14) / 24 * math.tau)
    return _REPLIES_PER_HOUR * daylight * (0.75 if moment.weekday() >= 5 else 1)


def _decline(days_ago: float, days: int) -> float:
    """From 0 to 1: it begins late enough to leave a sound past, and is complete on the last day."""
    begins = min(4.5, days / 2)
    return min(1, max(0, (begins - days_ago) / (begins - 1)))


def _between(start: Habits, end: Habits, progress: float) -> Habits:
    pairs = zip(astuple(start), astuple(end), strict=True)
    return Habits(*(first + (last - first) * progress for first, last in pairs))


def _reply(model_id: str, habits: Habits, asked: Enquiry, chance: random.Random) -> str:
    """One of the answers is exposed to the model's habits, so that their rates hold per reply."""
    parts = [answer for _, answer in asked.answers]
    exposed = chance.randrange(len(parts))
    question, answer = asked.answers[exposed]
    asked_last = question.rpartition(". ")[2]
    parts[exposed] = write_reply(model_id, answer, asked_last, chance.random(), habits)
    return " ".join(parts)
