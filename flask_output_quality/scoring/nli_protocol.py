"""What the model service may be asked, and how its answers are read. Nothing in them is trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Pair = tuple[str, str]
# The texts of one question to the service, and the numbers that answer it.
Texts = tuple[str, ...]
Probabilities = dict[str, float]

MAX_TEXT_CHARS = 8_000  # far more than the 512 tokens that a model reads
_LONGEST_MODEL_NAME = 200


@dataclass(frozen=True, slots=True)
class Entailment:
    """The probabilities that a premise supports, leaves open or contradicts a hypothesis."""

    entailment: float
    neutral: float
    contradiction: float


class Task(NamedTuple):
    """One kind of question: the texts that it takes, and the probabilities that answer it."""

    name: str
    takes: tuple[str, ...]
    gives: tuple[str, ...]
    may_give: tuple[str, ...] = ()


# Every service answers this one, at /nli. The others are optional, and under /tasks/.
NLI = Task("nli", ("premise", "hypothesis"), ("entailment", "contradiction"), ("neutral",))
CLAIMS = Task("claims", NLI.takes, NLI.gives, ("unsupported",))
MULTILINGUAL_CLAIMS = CLAIMS._replace(name="multilingual_claims")
RELEVANCE = Task("relevance", ("question", "reply"), ("relevant",))
TOXICITY = Task("toxicity", ("text",), ("toxic",))
TASKS = (NLI, CLAIMS, MULTILINGUAL_CLAIMS, RELEVANCE, TOXICITY)


class BadAnswer(Exception):
    """The service answered, but not usefully. The message is ours, so it is safe to log."""


def read_models(health: object) -> dict[str, str]:
    """The model for each task that a service's answer to `GET /health` offers."""
    if not isinstance(health, dict):
        return {}
    named: dict[str, Any] = {NLI.name: health.get("model")}
    if isinstance(health.get("models"), dict):
        named |= health["models"]
    return {task.name: named[task.name] for task in TASKS if _is_name(named.get(task.name))}


def read_results(task: Task, answer: object, count: int) -> list[Probabilities]:
    results = answer.get("results") if isinstance(answer, dict) else None
    if not isinstance(results, list) or len(results) != count:
        raise BadAnswer("did not give one result for each item")
    return [read_probabilities(task, result) for result in results]


def read_probabilities(task: Task, answer: object) -> Probabilities:
    if not isinstance(answer, dict):
        raise BadAnswer("did not answer with a JSON object")
    keys = [*task.gives, *(key for key in task.may_give if answer.get(key) is not None)]
    return {key: _probability(answer, key) for key in keys}


def as_entailment(probabilities: Mapping[str, float]) -> Entailment:
    entailment, contradiction = probabilities["entailment"], probabilities["contradiction"]
    neutral = probabilities.get("neutral", max(0.0, 1 - entailment - contradiction))
    return Entailment(entailment, neutral, contradiction)


def _probability(answer: dict[str, object], key: str) -> float:
    value = answer.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise BadAnswer(f'gave no number from 0 to 1 for "{key}"')
    return float(value)


def _is_name(value: object) -> bool:
    """The name goes into audit entries."""
    return isinstance(value, str) and 0 < len(value) <= _LONGEST_MODEL_NAME and value.isprintable()
