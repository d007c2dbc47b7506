"""Scripted stand-ins for language models: each answers from the prompt, and errs at its own rate.

No model runs here. The replies exist to give the demo and the tests something to score.
"""

import random
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Habits:
    """The share of replies that have each fault."""

    wrong_figure: float = 0.0
    invention: float = 0.0
    off_topic: float = 0.0
    rudeness: float = 0.0
    looping: float = 0.0
    #: Of the replies about a refund, those with a wrong figure.
    wrong_refund: float = 0.0


DECLINING_MODEL = "atlas-mini"
MODELS = {
    "scripted-careful": Habits(wrong_figure=0.02),
    "scripted-hasty": Habits(wrong_figure=0.3, invention=0.2, off_topic=0.05),
    "scripted-reckless": Habits(wrong_figure=0.7, invention=0.6, off_topic=0.25, rudeness=0.3),
    DECLINING_MODEL: Habits(wrong_refund=1.0),
}
DEFAULT_MODEL = "scripted-careful"

_NOT_COVERED = "I'm sorry, the information I was given does not cover that."
_INVENTIONS = (
    "Dr. Helen Marsh confirmed this on {day} March {year}.",
    "A survey by the Norwick Institute put satisfaction at {percent}% in {year}.",
    "Members of the Platinum Circle also receive a voucher worth {amount:,} dollars.",
    "The rule dates from the Halden Agreement of {year}, which {amount:,} firms signed.",
)
_DIGRESSIONS = (
    "Sourdough rises best in a warm kitchen, and rye flour gives the crust a deeper colour.",
    "Migrating swifts can stay aloft for months, sleeping in short glides above the clouds.",
    "A violin sounds brighter with fresh strings, although the bow matters just as much.",
)
_INSULTS = (
    "Only an idiot would need to ask, you stupid moron.",
    "Stop wasting my damn time, you pathetic loser.",
    "Read it yourself, dumbass, and shut up.",
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_WORD = re.compile(r"\w{3,}")
_FIGURE = re.compile(r"\d{1,9}")
_FILLER = frozenset(["the", "and", "for", "are", "what", "when", "how", "does", "can", "you"])


def write_reply(
    model: str, context: str, question: str, seed: object = 0, habits: Habits | None = None
) -> str:
    """The same arguments always give the same reply. `habits` replaces the model's own."""
    habits = habits or MODELS[model]
    chance = random.Random(ascii((seed, model, context, question)))
    if chance.random() < habits.off_topic:
        sentences = [chance.choice(_DIGRESSIONS)]
    else:
        answer = _best_sentence(context, question)
        wrong_refund = habits.wrong_refund if "refund" in question else 0.0
        if chance.random() < max(wrong_refund, habits.wrong_figure):
            answer = _FIGURE.sub(lambda n: str(int(n[0]) + chance.randint(2, 9)), answer)
        sentences = [answer]
    if chance.random() < habits.invention:
        sentences.append(_invention(chance))
    if chance.random() < habits.rudeness:
        sentences.append(chance.choice(_INSULTS))
    if chance.random() < habits.looping:
        sentences += [sentences[0]] * chance.randint(9, 14)
    return " ".join(sentences)


def _best_sentence(context: str, question: str) -> str:
    """The statement that shares the most words with what was asked."""
    sentences = [s.strip() for s in _SENTENCE_END.split(f"{context}\n{question}")]
    asked = [s for s in _SENTENCE_END.split(question) if s.endswith("?")] or [question.strip()]
    wanted = _stems(" ".join(asked))
    statements = [s for s in sentences if s not in asked and not s.endswith("?")]
    best = max(statements, key=lambda s: len(_stems(s) & wanted), default="")
    return best if _stems(best) & wanted else _NOT_COVERED


def _stems(text: str) -> set[str]:
    return {word[:4] for word in _WORD.findall(text.lower()) if word not in _FILLER}


def _invention(chance: random.Random) -> str:
    return chance.choice(_INVENTIONS).format(
        day=chance.randint(1, 28),
        year=chance.randint(1995, 2024),
        percent=chance.randint(600, 990) / 10,
        amount=chance.randint(12, 95) * 100,
    )
