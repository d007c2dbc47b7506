"""Seeded support conversations, in which one model comes to misquote the time of a refund."""

import random
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any

from .sample_texts import ORGANISATIONS
from .scripted_models import DECLINING_MODEL, MODELS, Habits, write_reply

ORGANISATION = "fernhill-outdoor"
_PER_DAY = 10
_QUESTIONS = (
    "When will the refund reach my card?",
    "How soon will a refund arrive?",
    "When do refunds reach customers?",
)


def conversations(
    now: datetime, days: int, is_broken: Callable[[datetime], bool]
) -> Iterator[dict[str, Any]]:
    """Their calls, as arguments of `OutputQuality.record`."""
    chance, shop = random.Random(1), ORGANISATIONS[ORGANISATION]
    topic = next(topic for topic in shop.topics if _QUESTIONS[0] in topic.answers)
    others = [pair for pair in topic.answers.items() if pair[0] != _QUESTIONS[0]]
    for number in range(days * _PER_DAY):
        began = now - timedelta(days=chance.uniform(0.01, days))
        habits = MODELS[DECLINING_MODEL] if is_broken(began) else Habits()
        turns = chance.sample(others, 2)
        turns.insert(1, (chance.choice(_QUESTIONS), topic.answers[_QUESTIONS[0]]))
        customer = f"customer-{chance.randrange(60)}"
        for minute, (question, answer) in enumerate(turns):
            yield {
                "org_id": ORGANISATION,
                "conversation_id": f"chat-{number}",
                "user_id": customer,
                "prompt": f"{shop.instructions}\n{question}",
                "question": question,
                "context": topic.page,
                "response": write_reply(DECLINING_MODEL, answer, question, number, habits),
                "tags": {"feature": "help-pages"},
                "timestamp": began + timedelta(minutes=minute),
            }
