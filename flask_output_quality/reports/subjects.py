"""What a question is about: its words, less the empty ones, with English plurals as singulars."""

from flask_output_quality.scoring.text.keywords import STOP_WORDS, split_words

#: A long question often begins with pasted material, so as much again is read at its end.
_READ = 400


def subjects_of(question: str) -> dict[str, None]:
    """In the question's order."""
    if len(question) > 2 * _READ:
        question = f"{question[:_READ]} {question[-_READ:]}"
    words = (word for word in split_words(question) if word not in STOP_WORDS)
    return dict.fromkeys(_singular(word) for word in words if len(word) > 1 and word[0].isalpha())


def _singular(word: str) -> str:
    is_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word
