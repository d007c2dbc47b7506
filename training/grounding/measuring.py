"""Reads and measures every row once, as serving does, and keeps the result on disk."""

import hashlib
import pickle
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from tqdm import tqdm

from flask_output_quality import scoring
from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.cache import TextCache
from flask_output_quality.scoring.calibrated.grounding.claims import Cues, cues_of, read_reply
from flask_output_quality.scoring.calibrated.grounding.features import measure
from flask_output_quality.scoring.calibrated.grounding.model import Table
from flask_output_quality.scoring.text.words import tokens_of

from .agents import AGENTS, agent_rows
from .documents import WEIGHTS, document_rows
from .edits import edited_rows
from .records import record_rows
from .rows import TRAINING, Row, Span
from .written import case_rows, sentence_rows

DEFAULT_CACHE = Path("build/grounding")


@dataclass
class Example:
    # Without its prompt, which would take too much memory.
    row: Row
    # The rest has an entry for each statement.
    spans: list[Span]
    cues: list[Cues]
    is_specific: list[bool]
    table: Table | None
    same_language: bool
    # For each stray word, whether it lies in a faulty span.
    invented: list[bool]

    def overlaps(self, spans: Iterable[Span]) -> np.ndarray:
        found = [any(a < end and start < b for a, b in spans) for start, end in self.spans]
        return np.array(found, bool)


def weights_without(cache: Path, by: str, number: int) -> Path:
    """Where the fit keeps its weights that have not seen one `fold` or one `part`."""
    return cache / f"without-{by}-{number}.npz"


def sources(data: Path) -> dict[str, Callable[[], Iterable[Row]]]:
    return {
        **{name: partial(document_rows, data, name) for name in WEIGHTS},
        **{name: partial(agent_rows, data, name) for name in AGENTS},
        "edits": partial(edited_rows, data),
        "records": record_rows,
        "cases": case_rows,
        "sentences": sentence_rows,
    }


def examples(data: Path, cache: Path = DEFAULT_CACHE) -> list[Example]:
    folder = cache / _digest()
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.pickle" for name in sources(data)}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [
            pool.submit(_measure, data, *each) for each in paths.items() if not each[1].exists()
        ]
        for job in tqdm(jobs, "Measuring", disable=None):
            job.result()
    return [example for path in paths.values() for example in pickle.loads(path.read_bytes())]


def _measure(data: Path, name: str, path: Path) -> None:
    texts = TextCache(200_000_000)
    path.write_bytes(pickle.dumps([example_of(row, texts) for row in sources(data)[name]()]))


def example_of(row: Row, texts: TextCache) -> Example:
    reply = read_reply(row.sample)
    claims = [statement.passage for statement in reply.statements]
    table, same_language, invented = None, True, []
    if claims and row.sample.premise:
        measured, same_language = measure(row.sample, reply, range(len(claims)), texts)
        table = Table.of(measured, reply.statements)
        for each, claim in zip(measured, claims, strict=True):
            marked = [
                reply.text[max(a, claim.start) : min(b, claim.end)] for a, b in row.spans or ()
            ]
            tokens = set(tokens_of(" ".join(marked)))
            invented += [stray.term in tokens for stray in each.strays]
    return Example(
        replace(row, sample=Sample("", row.sample.response, "")),
        [(claim.start, claim.end) for claim in claims],
        cues_of(reply.statements),
        [statement.is_specific for statement in reply.statements],
        table,
        same_language,
        invented,
    )


def _digest() -> str:
    """Changes with the code that measures, and with our own examples."""
    package = Path(scoring.__file__).parent
    paths = [*package.glob("text/**/*.py"), *package.glob("calibrated/grounding/**/*.[pt][yx]*")]
    rows = ("agents", "documents", "edits", "measuring", "records", "rows", "tables", "written")
    paths += [TRAINING / "grounding" / f"{name}.py" for name in rows]
    paths += [*TRAINING.glob("[cl]a*s/**/*.[jt]*")]
    contents = [path.read_bytes() for path in sorted(paths) if path.suffix != ".pyc"]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]
