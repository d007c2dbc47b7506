"""What `compare` keeps of each reply of a file: its figures and a digest of its prompt."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from flask_output_quality.scoring import Scores

from .columns import Texts


class ComparedReply(NamedTuple):
    whole_prompt: bytes
    #: The same, less a prompt that has the question beside it, for two versions of that prompt.
    question: bytes
    prompt_length: int
    has_context: bool
    #: By a figure's name. A share's value is 1 or 0.
    figures: dict[str, float]


class ComparedFile:
    def __init__(self, threshold: float) -> None:
        self.replies: list[ComparedReply] = []
        self.with_nli = 0
        self._threshold = threshold

    def add(self, texts: Texts, scores: Scores | None) -> None:
        """An empty reply has no scores."""
        self.with_nli += bool(scores and scores.deberta_used)
        reply = ComparedReply(
            whole_prompt=_digest(texts.prompt, texts.context, texts.question),
            question=_digest(texts.question or texts.prompt, texts.context),
            prompt_length=len(texts.prompt) + len(texts.context or ""),
            has_context=bool(scores and scores.has_context),
            figures=self._figures(scores),
        )
        self.replies.append(reply)

    def keys(self, by_question: bool) -> list[Hashable]:
        """A prompt's second reply in one file is paired with its second in the other."""
        seen: Counter[bytes] = Counter()
        keys: list[Hashable] = []
        for reply in self.replies:
            digest = reply.question if by_question else reply.whole_prompt
            seen[digest] += 1
            keys.append((digest, seen[digest]) if reply.prompt_length else object())
        return keys

    def _figures(self, scores: Scores | None) -> dict[str, float]:
        if scores is None:
            return {"good_share": 0, "refused_share": 0, "empty_share": 1}
        judged = scores.judged()
        is_low = any(score < self._threshold for score in judged.values())
        is_good = not scores.refusal and not is_low and all(scores.checks.values())
        failures = {f"check:{name}": not passed for name, passed in scores.checks.items()}
        shares = {"good_share": is_good, "refused_share": scores.refusal, "empty_share": 0}
        return {**shares, **judged, **failures}


def _digest(*texts: str | None) -> bytes:
    """Saving a file can change its line endings and how its accents are stored."""
    words = "\0".join(" ".join((text or "").split()) for text in texts)
    words = unicodedata.normalize("NFC", words)
    return hashlib.blake2b(words.encode("utf-8", "surrogatepass"), digest_size=16).digest()
