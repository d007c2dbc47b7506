"""Keeps a sound spool file open, whatever is done to the one that it has."""

import logging
import math
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from flask_output_quality._util.background import Lazy, disconnect_before_fork
from flask_output_quality._util.shield import Shield

from .file import LOCK_TIMEOUT, SUFFIXES, SpoolFile, SpoolRow, is_damage, is_read_only, loss_note

#: What a full or broken disk raises.
SPOOL_FAILURES = (sqlite3.Error, OSError)
SPOOL_REPLACED = "spool_replaced"
_MOST_REMEMBERED = 10_000

T = TypeVar("T")


class RecoveringSpool:
    """When the file is damaged or deleted, it starts another and hands `put` what it can save."""

    def __init__(
        self,
        path: Path,
        max_bytes: int,
        make_folder: Callable[[], None],
        put: Callable[[Sequence[SpoolRow]], object],
        shield: Shield,
    ) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._make_folder = make_folder
        self._put = put
        self._shield = shield
        self._file: SpoolFile | None = None
        self._lock = Lazy(threading.RLock, per_process=True)
        # This process's entries that are still in the file, by id and without their text.
        self._remembered = Lazy[deque[tuple[int, SpoolRow]]](
            lambda: deque(maxlen=_MOST_REMEMBERED), per_process=True
        )
        disconnect_before_fork(self)

    def use(self, action: Callable[[SpoolFile], T]) -> T:
        """Raises one of `SPOOL_FAILURES` while the disk is full or read-only."""
        with self._lock.get():
            if self._file and not self._file.is_in_place():
                self._replace()
            try:
                return action(self._opened())
            except SPOOL_FAILURES as error:
                if is_read_only(error) and self._file:
                    self._file.close()  # it would stay so after the folder has been mended
                    self._file = None
                if not is_damage(error):
                    raise
            self._replace()
            return action(self._opened())

    def insert(self, rows: Sequence[SpoolRow]) -> None:
        def insert_and_remember(file: SpoolFile) -> None:
            for id, row in zip(file.insert(rows), rows, strict=True):
                self._remembered.get().append((id, SpoolRow(row.org_id, row.draft, None)))

        self.use(insert_and_remember)

    def remove(self, ids: Sequence[int]) -> None:
        """In one step, so that no entry which has been written is saved into a new spool."""
        with self._lock.get():
            self.use(lambda file: file.remove(ids))
            self.forget_written()

    def forget_written(self) -> None:
        def forget(file: SpoolFile) -> None:
            remembered, oldest = self._remembered.get(), file.oldest()
            while remembered and (oldest is None or remembered[0][0] < oldest[0]):
                remembered.popleft()

        if self._remembered.get():
            self.use(forget)

    def delete_damaged_copy(self) -> None:
        for suffix in SUFFIXES:
            Path(f"{self._path}.damaged{suffix}").unlink(missing_ok=True)

    def disconnect(self) -> None:
        with self._lock.get():
            if self._file and not self._file.is_in_place():
                with suppress(*SPOOL_FAILURES):
                    self._replace()
            if self._file:
                self._file.close()
                self._file = None

    def _opened(self) -> SpoolFile:
        if self._file is None:
            notes = []
            with self._alone():
                try:
                    self._file = SpoolFile(self._path, self._max_bytes)
                except SPOOL_FAILURES as error:
                    if not is_damage(error):
                        raise
                    notes.append(self._set_aside())
                    self._file = SpoolFile(self._path, self._max_bytes)
            if notes:
                self._put(notes)
        return self._file

    def _replace(self) -> None:
        old, self._file = self._file, None
        if old is None:
            return
        notes = []
        is_safe_to_read = old.is_safe_to_read()
        remembered = dict(self._remembered.take() or ())
        with suppress(*SPOOL_FAILURES), self._alone():
            if (
                self._path.stat().st_ino == old.inode
            ):  # else it is gone, or another worker was first
                notes.append(self._set_aside())
        self._shield.count(SPOOL_REPLACED)
        self._shield.log_rarely(
            SPOOL_REPLACED,
            logging.ERROR,
            "The spool %s was deleted or damaged. What can be saved goes into a new one.",
            self._path,
        )
        if is_safe_to_read:
            with suppress(*SPOOL_FAILURES):
                for id in self._move_entries_from(old):
                    remembered.pop(id, None)
        # The log ignores those that it already has.
        self._put([*remembered.values(), *notes])
        with suppress(*SPOOL_FAILURES):
            old.close()

    def _move_entries_from(self, old: SpoolFile) -> Iterator[int]:
        """An open file can still be read after it has been deleted."""
        with suppress(*SPOOL_FAILURES):
            old.note_losses()
        last_id = 0
        while rows := old.rows(due_by=math.inf, after_id=last_id):
            self._put(list(rows.values()))
            with suppress(*SPOOL_FAILURES):  # spares the other workers the same work
                old.remove(list(rows))
            last_id = max(rows)
            yield from rows

    def _set_aside(self) -> SpoolRow:
        """Returns the note for the chain. What an ended worker left in it cannot be counted."""
        self.delete_damaged_copy()
        for suffix in SUFFIXES:
            with suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").rename(f"{self._path}.damaged{suffix}")
        self._shield.count(SPOOL_REPLACED)
        self._shield.log_rarely(
            "spool damaged",
            logging.ERROR,
            "The spool was damaged, and entries may be lost. It is now %s.damaged.",
            self._path,
        )
        return loss_note(0, "spool_damaged", count_is_minimum=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """No two workers make, open or move the files at once."""
        self._make_folder()
        with FileLock(self._path.with_suffix(".open")).acquire(LOCK_TIMEOUT, poll_interval=0.002):
            yield
