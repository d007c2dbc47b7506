"""One pass over a file: read it, score each row, show progress and report the bad rows."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, BinaryIO

from tqdm import tqdm

from flask_output_quality.scoring import OutputScorer, Scores

from .columns import BadRow, Columns, Texts
from .processes import score_all
from .records import ENCODING_HELP, Record, UnreadableFile, read_records

PROBLEMS_SHOWN = 20
_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "jsonl", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def format_of(name: str) -> str | None:
    return _FORMATS.get(PurePath(name.lower().removesuffix(".gz")).suffix)


@dataclass(frozen=True, slots=True)
class Row:
    record: Record
    scores: Scores | None = None
    problem: str | None = None
    texts: Texts | None = None


@dataclass
class Run:
    source: BinaryIO
    name: str
    encoding: str
    columns: Columns
    scorer: OutputScorer
    progress: bool | None  # None: only on a terminal
    # An empty reply is then a row with no scores, and not a bad row.
    allow_empty: bool = False
    jobs: int = 1
    scored: int = 0
    left_out: int = 0

    def rows(self, check: Callable[[dict[str, Any]], object] | None = None) -> Iterator[Row]:
        """`check` may refuse a row's fields with BadRow before time is spent scoring them."""
        sized = self.source.seekable()
        with self._progress_bar(sized) as bar:

            def unscored() -> Iterator[tuple[Row, Texts | None]]:
                for record in self.records():
                    row = self._row_of(record, check)
                    yield row, row.texts
                    bar.update(self.source.tell() - bar.n if sized else 1)

            for row, scores in score_all(unscored(), self.scorer, self.jobs):
                yield replace(row, scores=scores)
        if not self.scored + self.left_out:
            raise UnreadableFile("the file has no rows")

    def records(self) -> Iterator[Record]:
        zipped = self.name.lower().endswith(".gz")
        binary = gzip.GzipFile(fileobj=self.source) if zipped else self.source
        line = 0
        with io.TextIOWrapper(binary, self.encoding, "surrogateescape", newline="") as text:
            try:
                for record in read_records(
                    text, format_of(self.name), self.columns.name("response")
                ):
                    line = record.line
                    yield record
            except UnicodeError as error:
                raise UnreadableFile(f"what follows line {line} {ENCODING_HELP}") from error
            except (OSError, EOFError, zlib.error) as error:
                raise UnreadableFile(f"cannot read past line {line}: {error}") from error

    def _row_of(self, record: Record, check: Callable[[dict[str, Any]], object] | None) -> Row:
        try:
            if record.problem:
                raise BadRow(record.problem)
            texts = self.columns.texts(record.fields, self.allow_empty)
            if check:
                check(record.fields)
        except BadRow as error:
            problem = f"line {record.line}: {error}"
            self.left_out += 1
            if self.left_out <= PROBLEMS_SHOWN:
                tqdm.write(problem, file=sys.stderr)
            return Row(record, problem=problem)
        self.scored += 1
        return Row(record, texts=texts)

    def _progress_bar(self, sized: bool) -> "tqdm[Any]":
        """In bytes, which are known without reading the file twice; in rows for a pipe."""
        disable = None if self.progress is None else not self.progress
        if not sized:
            return tqdm(desc="Scoring", unit=" rows", disable=disable)
        start, end = self.source.tell(), self.source.seek(0, io.SEEK_END)
        self.source.seek(start)
        return tqdm(desc="Scoring", total=end, unit="B", unit_scale=True, disable=disable)
