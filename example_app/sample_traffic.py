"""Seeded sample traffic with four faults to find. Replies are scripted; scores are real.

One model gets worse, most of all on refunds. Another loops, a provider has an outage, and a new
prompt version hurts.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import astuple
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from . import sample_refunds, scripted_agent
from .sample_texts import OPEN_CHAT, ORGANISATIONS
from .scripted_models import DECLINING_MODEL, MODELS, Habits, write_reply


class Model(NamedTuple):
    provider: str
    share_of_traffic: float
    usual_latency_ms: int
    habits: Habits


SAMPLE_MODELS = {
    "atlas-large": Model("atlas-cloud", 0.24, 1900, Habits(0.025, 0.01)),
    "atlas-mini": Model("atlas-cloud", 0.3, 650, Habits(0.05, 0.03, 0.005)),
    "heron-8b": Model("self-hosted", 0.22, 1100, Habits(0.07, 0.04, 0.02, 0.02, looping=0.22)),
    "scripted-careful": Model("scripted", 0.24, 800, MODELS["scripted-careful"]),
}
_HABITS_AT_WORST = Habits(0.34, 0.24, 0.02, 0.01)
LOOPING_MODEL = "heron-8b"
FAILING_PROVIDER = "atlas-cloud"
OLD_PROMPT, HURTFUL_PROMPT = "v6", "v7"
PRICES = {
    "atlas-large": {"input": 3.0, "output": 15.0},
    "atlas-mini": {"input": 0.4, "output": 1.6},
    "*": {"input": 0.2, "output": 0.6},
}

# The new version tells the model to decline whenever it is in doubt, and so it does.
_STRICTER_INSTRUCTION = "If you are in any doubt, decline to answer."
_REFUSED_SHARE = {OLD_PROMPT: 0.01, HURTFUL_PROMPT: 0.2}
_ROLLOUT_DAYS = 5
_ROLLOUT_SHARE = 0.35
_OUTAGE_HOURS = range(10, 17)
_DAY = timedelta(days=1)
_OPEN_CHAT_SHARE = 0.14
_AGENT_SHARE = 0.08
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

    @property
    def feature(self) -> str:
        return "help-pages" if self.page else "open-chat"


def enquiry(chance: random.Random) -> Enquiry:
    shares = [organisation.share_of_traffic for organisation in ORGANISATIONS.values()]
    [(org_id, organisation)] = chance.choices(list(ORGANISATIONS.items()), shares)
    if chance.random() < _OPEN_CHAT_SHARE:
        topic, count = OPEN_CHAT, 1
    else:
        topic, count = chance.choice(organisation.topics), chance.choice((1, 2, 2, 3))
    # Refunds come up only in whole conversations, so each flag on that subject leads to one.
    answers = chance.sample(
        [pair for pair in topic.answers.items() if "refund" not in pair[0]], count
    )
    return Enquiry(org_id, organisation.instructions, topic.page, answers)


def history(now: datetime, days: int) -> Iterator[dict[str, Any]]:
    """The calls of the days before `now`, as arguments of `OutputQuality.record`."""
    chance = random.Random(0)
    shares = [model.share_of_traffic for model in SAMPLE_MODELS.values()]
    moment = now - days * _DAY
    while (moment := moment + timedelta(hours=chance.expovariate(_hourly_rate(moment)))) < now:
        [(model_id, model)] = chance.choices(list(SAMPLE_MODELS.items()), shares)
        days_ago = (now - moment) / _DAY
        habits = model.habits
        if model_id == DECLINING_MODEL:
            habits = _between(habits, _HABITS_AT_WORST, _decline(days_ago, days))
        is_new = days_ago < _ROLLOUT_DAYS and chance.random() < _ROLLOUT_SHARE
        version = HURTFUL_PROMPT if is_new else OLD_PROMPT

        is_agent = chance.random() < _AGENT_SHARE
        call = _agent_step(habits, chance) if is_agent else _chat(model_id, habits, chance)
        call["tags"]["prompt_version"] = version
        if is_new:
            call["prompt"] = f"{_STRICTER_INSTRUCTION}\n{call['prompt']}"
        if chance.random() < _REFUSED_SHARE[version]:
            call |= {"response": "", "outcome": "refused"}
        call |= _costs(call, model, chance)
        if model.provider == FAILING_PROVIDER and _is_in_outage(moment, now):
            call |= {"response": "", "outcome": "failed", "latency_ms": 10_000}
            call |= {"input_tokens": None, "output_tokens": None}
        yield call | {"model_id": model_id, "provider": model.provider, "timestamp": moment}

    model = SAMPLE_MODELS[DECLINING_MODEL]
    names = {"model_id": DECLINING_MODEL, "provider": model.provider}
    refunds = sample_refunds.conversations(
        now, days, lambda at: _decline((now - at) / _DAY, days) > 0
    )
    for call in refunds:
        call["tags"]["prompt_version"] = OLD_PROMPT
        if not _is_in_outage(call["timestamp"], now):
            yield call | names | _costs(call, model, chance)


def _chat(model_id: str, habits: Habits, chance: random.Random) -> dict[str, Any]:
    asked = enquiry(chance)
    return {
        "org_id": asked.org_id,
        "prompt": f"{asked.instructions}\n{asked.question}",
        "question": asked.question,
        "context": asked.page or None,
        "response": _reply(model_id, habits, asked, chance),
        "tags": {"feature": asked.feature},
    }


def _agent_step(habits: Habits, chance: random.Random) -> dict[str, Any]:
    """Either the turn that calls the tool, or the one that reports its result."""
    order_id = scripted_agent.some_order(chance)
    question = scripted_agent.question_about(order_id)
    call = {
        "org_id": scripted_agent.ORGANISATION,
        "prompt": f"{scripted_agent.INSTRUCTIONS}\n{question}",
        "question": question,
        "tags": {"feature": scripted_agent.FEATURE},
    }
    if chance.random() < 0.5:
        return call | {"response": "", "outcome": "tool_call"}
    result = scripted_agent.look_up(order_id)
    return call | {"context": result, "response": scripted_agent.report(result, habits, chance)}


def _costs(call: dict[str, Any], model: Model, chance: random.Random) -> dict[str, int]:
    """About four characters make a token, and each token of the reply takes its time."""
    output_tokens = max(12, len(call["response"]) // 4)
    latency = model.usual_latency_ms * chance.lognormvariate(0, 0.3) * (0.6 + output_tokens / 80)
    return {
        "input_tokens": len(call["prompt"] + (call.get("context") or "")) // 4,
        "output_tokens": output_tokens,
        "latency_ms": round(latency),
    }


def _is_in_outage(moment: datetime, now: datetime) -> bool:
    return moment.date() == (now - 2 * _DAY).date() and moment.hour in _OUTAGE_HOURS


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
