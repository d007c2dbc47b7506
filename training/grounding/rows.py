"""A labelled reply, whichever set it comes from."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from flask_output_quality.scoring import Sample

TRAINING = Path(__file__).parents[1]
#: The sets that each fold leaves out. Sets that share source texts are left out together.
FOLDS = (
    ("ragtruth", "telecom_agent"),
    ("begin", "faithdial_audit", "q_squared", "tatqa", "mcp_agent"),
    ("quintd", "d2t_eval", "airline_agent", "airline_recent"),
    ("summedits", "defacto", "coding_agent"),
    ("mtrag", "expertqa", "wice", "factcheck_bench", "coffee_agent"),
)
FOLD_OF_SET = {name: fold for fold, names in enumerate(FOLDS) for name in names}

Span = tuple[int, int]


@dataclass(frozen=True)
class Row:
    set: str
    group: str
    sample: Sample
    is_bad: bool = False
    # The faulty spans. None where only the reply as a whole is labelled.
    spans: tuple[Span, ...] | None = ()
    # How it was made from a good reply, or its task in a public set.
    kind: str = ""
    # Only this part is new, so only this part is learnt from.
    focus: Span | None = None
    # 0 for a row that is only measured on.
    weight: float = 1.0
    # Spans with the label S, U, K or N, or with one of the acts.
    acts: tuple[tuple[int, int, str], ...] = ()

    @property
    def fold(self) -> int:
        """Our own examples belong to no set, and are spread over the folds."""
        return FOLD_OF_SET.get(self.set, self.part)

    @property
    def part(self) -> int:
        """Its fold where documents are left out, and not whole sets."""
        return zlib.crc32(self.group.encode()) % len(FOLDS)

    def edited(self, start: int, end: int, text: str, kind: str, is_bad: bool = True) -> "Row":
        reply = self.sample.response
        sample = replace(self.sample, response=reply[:start] + text + reply[end:])
        span = (start + len(text) - len(text.lstrip()), start + max(1, len(text)))
        return Row(self.set, self.group, sample, is_bad, (span,) * is_bad, kind, span)


def read_lines(path: Path) -> Iterator[dict]:
    return map(json.loads, path.read_text("utf-8").splitlines())
