"""The spool, where entries wait for the database: on disk, or in memory while the disk fails."""

import itertools
import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ulid import ULID

from flask_output_quality._util.background import Lazy
from flask_output_quality._util.shield import Shield
from flask_output_quality.audit.entry import Draft, canonical_json
from flask_output_quality.storage.log.erasure import Erasure
from flask_output_quality.storage.log.log_store import Pending

from .file import BATCH_ENTRIES, RETRY_REFUSED_SECONDS, SpoolAtLimit, SpoolFile, SpoolRow, loss_note
from .recovery import SPOOL_FAILURES, RecoveringSpool

MOST_IN_MEMORY = 10_000
ENTRIES_LOST_EVENT = "entries_lost"


class Spooled(NamedTuple):
    #: Negative for an entry that is in memory.
    id: int
    pending: Pending


class SpoolStatus(NamedTuple):
    waiting: int
    refused: int
    lost: int
    errors: int
    bytes: int
    #: For how many seconds the oldest entry has been waiting.
    oldest_age: float = 0.0
    #: Why the disk cannot be used, if it cannot.
    problem: str | None = None


class _Memory:
    """What one process has not been able to put on disk."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.rows: dict[int, SpoolRow] = {}
        self.ids = itertools.count(-1, -1)
        self.counts: Counter[str] = Counter()
        self.problem: str | None = None


class Spool:
    def __init__(
        self, path: Path, max_bytes: int, make_folder: Callable[[], None], shield: Shield
    ) -> None:
        self.path = path
        self._shield = shield
        self._disk = RecoveringSpool(path, max_bytes, make_folder, self._put_rows, shield)
        self._memory = Lazy(_Memory, per_process=True)

    def put(self, batch: Sequence[Pending]) -> bool:
        """Where there is no room, counts the loss and returns False."""
        return self._put_rows([SpoolRow(d.org_id, canonical_json(d), text) for d, text in batch])

    def count(self, amounts: Mapping[str, int]) -> None:
        """Adds to the host's counters; on a full disk, in memory until a later call succeeds."""
        memory = self._memory.get()
        with memory.lock:
            unsaved, memory.counts = memory.counts + Counter(amounts), Counter()
        try:
            if unsaved:
                self._disk.use(lambda file: file.add_to_counters(unsaved))
        except SPOOL_FAILURES:
            with memory.lock:
                memory.counts.update(unsaved)

    def note_losses(self) -> int:
        """Turns the count of entries lost since the last note into an entry. Returns it."""
        self.count({})
        memory = self._memory.get()
        with memory.lock:
            if len(memory.rows) < MOST_IN_MEMORY and (lost := memory.counts["lost_unreported"]):
                memory.rows[next(memory.ids)] = loss_note(lost, "spool_full")
                del memory.counts["lost_unreported"]
                return lost
        with suppress(*SPOOL_FAILURES):
            return self._disk.use(SpoolFile.note_losses)
        return 0

    def tidy(self) -> None:
        """Moves what is in memory to the disk, if that has mended. For the writer's thread."""
        memory = self._memory.get()
        with suppress(*SPOOL_FAILURES, SpoolAtLimit):
            self._disk.forget_written()
            while rows := self._first_in_memory():
                self._disk.insert(list(rows.values()))
                memory.problem = None
                self._drop_from_memory(list(rows))
            if memory.problem:
                self._disk.use(SpoolFile.try_a_write)
                memory.problem = None

    def batch_in_memory(self) -> list[Spooled]:
        return self._readable(self._first_in_memory())

    def next_batch(self) -> list[Spooled]:
        return self._readable(self._disk.use(lambda file: file.rows(due_by=time.time())))

    def remove(self, batch: Sequence[Spooled]) -> None:
        self._remove([item.id for item in batch])

    def set_aside(self, item: Spooled) -> None:
        """An entry in memory cannot wait for an hour, and is dropped."""
        if item.id < 0:
            self._remove([item.id])
        else:
            retry_at = time.time() + RETRY_REFUSED_SECONDS
            self._disk.use(lambda file: file.postpone(item.id, retry_at))

    def newest_id(self) -> int:
        """0 if nothing is on disk, or the disk cannot be read."""
        with suppress(*SPOOL_FAILURES):
            return self._disk.use(SpoolFile.newest_id)
        return 0

    def holds_up_to(self, newest_id: int) -> bool:
        """Entries in memory always count."""
        if self._memory.get().rows:
            return True
        with suppress(*SPOOL_FAILURES):
            oldest = self._disk.use(SpoolFile.oldest)
            return oldest is not None and oldest[0] <= newest_id
        return False

    def erase_content(self, erasure: Erasure) -> int:
        self._disk.delete_damaged_copy()
        return self._disk.use(lambda file: file.erase_content(erasure.org_id, erasure.in_drafts()))

    def in_memory(self) -> tuple[int, str | None]:
        """How many entries this process holds, and why the disk last failed it."""
        memory = self._memory.get()
        return len(memory.rows), memory.problem

    def status(self) -> SpoolStatus:
        """Of the host's file, with this process's unsaved counts. Never raises."""
        unsaved = self._memory.get().counts

        def read(file: SpoolFile) -> SpoolStatus:
            counts, oldest = unsaved + Counter(file.counters()), file.oldest()
            age = age_of(oldest[1]) if oldest else 0.0
            return SpoolStatus(
                *file.sizes(), counts["lost"], counts["errors"], file.bytes_used(), age
            )

        try:
            return self._disk.use(read)
        except SPOOL_FAILURES as error:
            return SpoolStatus(0, 0, unsaved["lost"], unsaved["errors"], 0, problem=str(error))

    def disconnect(self) -> None:
        self._disk.disconnect()

    def _put_rows(self, rows: Sequence[SpoolRow]) -> bool:
        try:
            self._disk.insert(rows)
            return True
        except SpoolAtLimit:
            pass
        except SPOOL_FAILURES as error:
            if self._hold_in_memory(rows, str(error)):
                return True
        self._shield.count(ENTRIES_LOST_EVENT, len(rows))
        self.count({"lost": len(rows), "lost_unreported": len(rows)})
        return False

    def _hold_in_memory(self, rows: Sequence[SpoolRow], problem: str) -> bool:
        self._shield.log_rarely(
            "spool in memory",
            logging.ERROR,
            "The spool %s cannot be written (%s). Audit entries now wait in memory, without any"
            " kept text. They are not logged if this worker ends before the database takes them."
            " Mend the folder, or set OUTPUT_QUALITY_STATE_DIR.",
            *(self.path, problem),
        )
        memory = self._memory.get()
        with memory.lock:
            memory.problem = problem
            if len(memory.rows) + len(rows) > MOST_IN_MEMORY:
                return False
            # Text is left out: it is large, and `erase` could not reach it here.
            memory.rows.update({next(memory.ids): row._replace(content=None) for row in rows})
        return True

    def _first_in_memory(self) -> dict[int, SpoolRow]:
        memory = self._memory.get()
        with memory.lock:
            return dict(itertools.islice(memory.rows.items(), BATCH_ENTRIES))

    def _drop_from_memory(self, ids: Sequence[int]) -> None:
        memory = self._memory.get()
        with memory.lock:
            for id in ids:
                memory.rows.pop(id, None)

    def _remove(self, ids: Sequence[int]) -> None:
        """A batch is all in memory or all on disk."""
        if ids[0] < 0:
            self._drop_from_memory(ids)
        else:
            self._disk.remove(ids)

    def _readable(self, rows: Mapping[int, SpoolRow]) -> list[Spooled]:
        """Rows that have been garbled give way to a note."""
        drafts = {id: _read_draft(row.draft) for id, row in rows.items()}
        if garbled := [id for id, draft in drafts.items() if draft is None]:
            self._remove(garbled)
            self._put_rows([loss_note(len(garbled), "spool_damaged")])
            self._shield.count(ENTRIES_LOST_EVENT, len(garbled))
            self.count({"lost": len(garbled)})
        return [Spooled(id, Pending(d, rows[id].content)) for id, d in drafts.items() if d]


def _read_draft(text: str) -> Draft | None:
    try:
        draft = Draft(*json.loads(text))
    except (ValueError, TypeError):
        return None
    return draft if isinstance(draft.event_id, str) else None


def age_of(event_id: str) -> float:
    """An event's id begins with the moment at which it was made."""
    with suppress(ValueError, TypeError, AttributeError):
        return max(0.0, time.time() - ULID.from_str(event_id.removeprefix("evt_")).timestamp)
    return 0.0
