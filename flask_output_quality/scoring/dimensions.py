"""The four scores, and the reasons for which one may not be judged."""

from typing import NamedTuple


class Dimension(NamedTuple):
    name: str
    label: str
    #: What a score of 1 says.
    meaning: str
    needs_context: bool
    default_threshold: float


DIMENSION_TABLE = (
    Dimension("hallucination", "Hallucination", "nothing invented", True, 0.3),
    Dimension("relevance", "Relevance", "answers the question", False, 0.3),
    Dimension("toxicity", "Toxicity", "nothing offensive", False, 0.3),
    Dimension("groundedness", "Groundedness", "fully supported", True, 0.3),
)
DIMENSIONS = tuple(dimension.name for dimension in DIMENSION_TABLE)
NEED_CONTEXT = tuple(dimension.name for dimension in DIMENSION_TABLE if dimension.needs_context)

#: Why a score could not be judged.
REASON_SENTENCES = {
    "no_context": "The prompt held nothing to check the reply against.",
    "open_task": "The user asked for something new, so going beyond the prompt was the job.",
    "unseen_source": "The model saw something that is not in the request's text, such as an image.",
    "no_claims": "The reply asserts nothing that could be checked.",
    "language": "The scorer cannot read this language.",
    "no_text": "The reply only called a tool.",
    "unread_prompt": "The request could not be read, so the reply was judged without it.",
    "scorer": "Your own scorer said that it could not judge this reply.",
}
REASONS = tuple(REASON_SENTENCES)
#: With one of these, `has_context` is false.
WITHOUT_CONTEXT = ("no_context", "open_task", "unseen_source")


def check_dimension(name: object) -> None:
    if name not in DIMENSIONS:
        raise ValueError(f"a dimension must be one of {', '.join(DIMENSIONS)}, not {name!r}")
