"""Did the change hurt? Sets two files side by side, in the report that `compare` prints."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterator
from statistics import fmean, median
from typing import Any, NamedTuple

from flask_output_quality.reports.differences import Difference, Figure, judge
from flask_output_quality.scoring import Scores
from flask_output_quality.scoring.checks.names import BUILT_IN_CHECKS
from flask_output_quality.scoring.dimensions import DIMENSION_TABLE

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


_MOSTLY_PAIRED = 0.9
_DIFFERENT_SHARE = 0.2
_DIFFERENT_LENGTH = 1.5


class _Measure(NamedTuple):
    name: str
    label: str
    higher_is_better: bool


_MEASURES = (
    _Measure("good_share", "Good replies", True),
    *(_Measure(dimension.name, dimension.label, True) for dimension in DIMENSION_TABLE),
    _Measure("refused_share", "Refusals", False),
    _Measure("empty_share", "Empty replies", False),
    *(_Measure(f"check:{name}", f"Failures of {name}", False) for name in BUILT_IN_CHECKS),
)


def comparison(a: ComparedFile, b: ComparedFile) -> dict[str, Any]:
    pairings = [(a.keys(by_question), b.keys(by_question)) for by_question in (False, True)]
    keys_a, keys_b = max(pairings, key=lambda keys: _pairs(*keys))
    pairs = _pairs(keys_a, keys_b)
    figures = [
        Figure(name, label, Difference.of_values(*values), higher_is_better)
        for name, label, higher_is_better in _MEASURES
        if any(values := (_values(a, keys_a, name), _values(b, keys_b, name)))
    ]
    return {
        **judge(figures),
        "a": {"rows": len(a.replies), "rows_with_nli": a.with_nli},
        "b": {"rows": len(b.replies), "rows_with_nli": b.with_nli},
        "pairs": pairs,
        "warnings": list(_warnings(a, b, pairs)),
    }


def comparison_as_text(report: dict[str, Any]) -> str:
    lines = [
        f"A has {report['a']['rows']:,} replies and B has {report['b']['rows']:,}, of which "
        f"{report['pairs']:,} are paired by their prompt. Profile {report['profile_version']}.",
        "",
        f"{'':34}{'A':>7}{'B':>7}{'B - A':>8}  {'95% interval':18}Verdict",
    ]
    for row in report["differences"]:
        interval = "{:+.3f} to {:+.3f}".format(*row["interval"]) if row["interval"] else "-"
        lines.append(
            f"{row['label']:34}{_shown(row['a']):>7}{_shown(row['b']):>7}"
            f"{_shown(row['difference'], '+'):>8}  {interval:18}{row['verdict'].replace('_', ' ')}"
        )
    warnings = [f"Warning: {warning}" for warning in report["warnings"]]
    return "\n".join([*lines, "", *warnings, report["summary"]])


def _pairs(keys_a: list[Hashable], keys_b: list[Hashable]) -> int:
    return len(set(keys_a) & set(keys_b))


def _values(file: ComparedFile, keys: list[Hashable], name: str) -> dict[Hashable, float]:
    keyed = zip(keys, file.replies, strict=True)
    return {key: r.figures[name] for key, r in keyed if name in r.figures}


def _warnings(a: ComparedFile, b: ComparedFile, pairs: int) -> Iterator[str]:
    files = (a, b)
    nli_a, nli_b = (file.with_nli / len(file.replies) for file in files)
    if abs(nli_a - nli_b) > _DIFFERENT_SHARE:
        yield f"The NLI service scored {nli_a:.0%} of A's replies and {nli_b:.0%} of B's."
    rows = max(len(file.replies) for file in files)
    if pairs >= _MOSTLY_PAIRED * rows:
        return
    yield (
        f"The traffic differs: {pairs:,} of {rows:,} prompts are in both files, so a difference "
        "may come from the prompts and not from the change."
    )
    context_a, context_b = (fmean(r.has_context for r in file.replies) for file in files)
    if abs(context_a - context_b) > _DIFFERENT_SHARE:
        yield f"{context_a:.0%} of A's replies have reference material, and {context_b:.0%} of B's."
    lengths = [median(reply.prompt_length for reply in file.replies) for file in files]
    if max(lengths) > _DIFFERENT_LENGTH * min(lengths):
        yield "A usual prompt has {:,.0f} characters in A, and {:,.0f} in B.".format(*lengths)


def _shown(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.3f}"
