"""Signs entries into the chain, and finds the first place where a chain is broken."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask_output_quality._util.plural import counted, entries

from .checkpoint import Checkpoint
from .entry import ENTRIES_LOST, PRUNED, ROLLED_BACK, Draft, Entry, canonical_json
from .keys import ADD_THE_KEY, KeyRing

GENESIS_HMAC = "0" * 64
# How far to look for the true place of an entry that does not verify where it stands.
_MOVE_SEARCH = 2000


class Head(NamedTuple):
    sequence: int = 0
    hmac: str = GENESIS_HMAC


def link(draft: Draft, head: Head, keys: KeyRing) -> Entry:
    metadata = canonical_json(draft.extra_metadata)
    entry = Entry(head.sequence + 1, head.hmac, keys.signing_id, *draft[:6], metadata, "")
    return Entry(*entry[:10], keys.sign(entry.signed_bytes()))


def is_authentic(entry: Entry, keys: KeyRing) -> bool:
    try:
        return entry.hmac == keys.sign(entry.signed_bytes(), entry.key_id)
    except (TypeError, ValueError):  # SQLite lets a column be overwritten with any type
        return False


@dataclass
class Verification:
    """What verification found. With no `problem`, a `message` tells of recorded losses."""

    entries: int = 0
    problem: str | None = None
    message: str | None = None
    first_invalid_sequence: int | None = None
    first_unverified_sequence: int | None = None
    missing_keys: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return self.problem is None

    def as_dict(self) -> dict[str, Any]:
        return {"valid": self.valid, **vars(self)}


class Gap(NamedTuple):
    first: int
    last: int
    last_hmac: str


_EXPLANATIONS = {
    "changed": "was changed",
    "removed": "was removed",
    "inserted": "was inserted",
    "reordered": "is out of order",
}


class ChainChecker:
    """Takes entries one at a time, in stored order; memory does not grow with their number.

    Without keys it checks only that they link up, and takes each signature on trust.
    """

    def __init__(
        self, keys: KeyRing | None, checkpoint: Checkpoint | None = None, allow_gaps: bool = False
    ) -> None:
        self._keys = keys
        self._allow_gaps = allow_gaps
        self._checkpoint = checkpoint
        self._last = Head()
        self._count = self._lost = self._rollbacks = 0
        self._first_fault: tuple[int, str] | None = None
        self._first_unverified: int | None = None
        self._missing_keys: set[str] = set()
        self._gaps: list[Gap] = []
        self._pruned: list[Gap] = []
        # An entry that failed, and the hmac before it: the next entry shows if it was inserted.
        self._suspect: tuple[int, str] | None = None

    def feed(self, entry: Entry) -> bool:
        """Returns whether the entry's own signature holds."""
        self._count += 1
        self._settle_suspect(entry)
        authentic = self._keys is None or self._check_signature(entry, self._keys)
        if entry.sequence <= self._last.sequence:
            fills_gap = any(gap.first <= entry.sequence <= gap.last for gap in self._gaps)
            self.fault(entry.sequence, "reordered" if fills_gap else "inserted")
            return authentic
        if entry.sequence > self._last.sequence + 1:
            if not self._allow_gaps:
                first = self._last.sequence + 1
                self._gaps.append(Gap(first, entry.sequence - 1, entry.prev_hmac))
        elif entry.prev_hmac != self._last.hmac:
            self.fault(entry.sequence, "inserted")
        self._check_pin(self._checkpoint, entry.sequence, entry.hmac)
        if entry.event_type == PRUNED and (authentic or entry.key_id not in (self._keys or ())):
            self._pruned += pruned_ranges(entry)
        if entry.event_type == ENTRIES_LOST and authentic and self._keys:
            self._count_loss(json.loads(entry.extra_metadata))
        self._last = Head(entry.sequence, entry.hmac)
        return authentic

    def fault(self, sequence: int, problem: str) -> None:
        if self._first_fault is None or sequence < self._first_fault[0]:
            self._first_fault = (sequence, problem)

    def finish(self, head: Head | None = None) -> Verification:
        """`head` is where the log says that it ends."""
        for pin in (head, self._checkpoint):
            if pin and pin.sequence > self._last.sequence:
                self.fault(self._last.sequence + 1, "removed")
        self._check_pin(head, *self._last)
        if head and head.sequence < self._last.sequence:
            self._fault_inserted(head.sequence + 1)
        self._check_gaps()

        finding = Verification(
            entries=self._count,
            first_unverified_sequence=self._first_unverified,
            missing_keys=tuple(sorted(self._missing_keys)),
        )
        if self._first_fault:
            finding.first_invalid_sequence, finding.problem = self._first_fault
            finding.message = f"entry {self._first_fault[0]} {_EXPLANATIONS[finding.problem]}"
        elif self._missing_keys:
            finding.problem = "unknown_key"
            finding.message = (
                f"entry {self._first_unverified} was signed with a key that is not configured"
                f" ({', '.join(map(repr, finding.missing_keys))}): {ADD_THE_KEY}"
            )
        elif self._lost or self._rollbacks:
            finding.message = f"it records the loss of {entries(self._lost)}"
            if self._rollbacks:
                finding.message += f", and {counted(self._rollbacks, 'rollback')} of the database"
        return finding

    def _count_loss(self, note: dict[str, Any]) -> None:
        if note["reason"] != "refused":  # that entry is tried again
            self._lost += note["count"]
        self._rollbacks += note["reason"] == ROLLED_BACK

    def _check_signature(self, entry: Entry, keys: KeyRing) -> bool:
        if entry.key_id not in keys:
            # If it verifies under a key that we have, only its key's id was changed.
            if is_authentic(entry._replace(key_id=keys.signing_id), keys):
                self.fault(entry.sequence, "changed")
            elif len(self._missing_keys) < 100:
                self._first_unverified = self._first_unverified or entry.sequence
                self._missing_keys.add(str(entry.key_id))
            return False
        if is_authentic(entry, keys):
            return True
        if self._first_fault is None:
            self.fault(entry.sequence, "reordered" if self._was_moved(entry, keys) else "changed")
            self._suspect = (entry.sequence, self._last.hmac)
        return False

    def _was_moved(self, entry: Entry, keys: KeyRing) -> bool:
        places = range(max(1, entry.sequence - _MOVE_SEARCH), entry.sequence + _MOVE_SEARCH)
        return any(is_authentic(entry._replace(sequence=n), keys) for n in places)

    def _settle_suspect(self, following: Entry) -> None:
        if self._suspect and following.prev_hmac == self._suspect[1]:
            self._fault_inserted(self._suspect[0])
        self._suspect = None

    def _fault_inserted(self, sequence: int) -> None:
        """A forged entry first looks like a changed one."""
        if self._first_fault == (sequence, "changed"):
            self._first_fault = None
        self.fault(sequence, "inserted")

    def _check_pin(self, pin: Head | Checkpoint | None, sequence: int, hmac: str) -> None:
        if pin and pin.sequence == sequence and pin.hmac != hmac:
            self.fault(max(1, sequence), "changed")

    def _check_gaps(self) -> None:
        """A gap is in order only where signed prune entries cover all of it."""
        ranges = iter(sorted(self._pruned))
        pruned = next(ranges, None)
        for gap in self._gaps:
            missing = gap.first
            while pruned and pruned.first <= missing <= gap.last:
                missing = max(missing, pruned.last + 1)
                if pruned.last == gap.last and pruned.last_hmac != gap.last_hmac:
                    self.fault(gap.last + 1, "inserted")
                if pruned.last > gap.last:
                    break
                pruned = next(ranges, None)
            if missing <= gap.last:
                self.fault(missing, "removed")
                return


def pruned_ranges(entry: Entry) -> list[Gap]:
    try:
        ranges = json.loads(entry.extra_metadata)["ranges"]
        return [Gap(int(first), int(last), str(hmac)) for first, last, hmac in ranges]
    except (
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
    ):  # only under a key that we cannot check
        return []
