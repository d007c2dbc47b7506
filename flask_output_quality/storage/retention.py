"""Removing old entries and stored text, in such a way that the log still verifies."""

import json
from collections.abc import Iterator
from datetime import datetime
from time import sleep
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.plural import counted
from flask_output_quality._util.times import DAY, floor_to, from_hour, to_text, utc_now
from flask_output_quality.audit.chain import is_authentic
from flask_output_quality.audit.entry import PRUNED, Draft, Entry
from flask_output_quality.audit.keys import ADD_THE_KEY, KeyRing
from flask_output_quality.errors import OutputQualityError
from flask_output_quality.settings.table import Options
from flask_output_quality.storage.append import append_note

from .connections.database import Database
from .log import conversation_links, log_store
from .log.erasure import Erasure
from .rollups.consistency import check_day, replies_of_day
from .rollups.seals import Seal
from .schema import audit_log, content, notes, pruned_days, review_draws
from .stores import correction_store
from .verification import sealed_day

BATCH_SIZE = 2000
_log = audit_log.c


class PruneRefused(OutputQualityError):
    """Pruning would have destroyed the evidence of a change."""


class Pruned(NamedTuple):
    days: int
    entries: int


class _Signatures:
    """Checks the entries of one day."""

    def __init__(self, keys: KeyRing, lost_keys: bool) -> None:
        self.keys = keys
        self.taken_on_trust: set[str] = set()
        self._lost_keys = lost_keys

    def checked(self, entry: Entry) -> Entry:
        if entry.key_id in self.keys:
            if not is_authentic(entry, self.keys):
                raise PruneRefused(f"entry {entry.sequence} does not verify: run `verify`")
        elif self._lost_keys:
            self.taken_on_trust.add(str(entry.key_id))
        else:
            raise PruneRefused(
                f"entry {entry.sequence} was signed with a key that is not configured:"
                f" {ADD_THE_KEY} or, if it is lost, run `prune --lost-keys`"
            )
        return entry


def apply(
    database: Database,
    keys: KeyRing,
    options: Options,
    days: int | None = None,
    now: datetime | None = None,
    lost_keys: bool = False,
) -> tuple[Pruned, int]:
    """Returns what was pruned, and how many texts had expired."""
    now = now or utc_now()
    texts = expire_content(database, now - options.content_retention_days * DAY)
    conversation_links.expire(database, now - conversation_links.KEPT_FOR)
    days = days or options.retention_days
    if days is None:
        return Pruned(0, 0), texts
    return prune(database, keys, now - days * DAY, lost_keys), texts


def oldest_expired(
    database: Database, options: Options, now: datetime
) -> tuple[str | None, str | None]:
    """The timestamps of a call and of a text that `apply` would have removed at that time."""
    call = None
    with database.read() as connection:
        if options.retention_days:
            cut = to_text(floor_to(now - options.retention_days * DAY, DAY))
            call = connection.scalar(_oldest_call(_log.timestamp, "", cut))
        # Text is stored in the order of arrival. The first few spare health a look at all of it.
        first = sa.select(content.c.sequence).order_by(content.c.sequence).limit(1000).subquery()
        text = connection.scalar(
            sa.select(sa.func.min(_log.timestamp))
            .join(first, first.c.sequence == _log.sequence)
            .where(_log.timestamp < to_text(now - options.content_retention_days * DAY))
        )
    return call, text


def prune(database: Database, keys: KeyRing, before: datetime, lost_keys: bool = False) -> Pruned:
    """Removes the replies of whole UTC days. Labels, and entries about the log itself, stay.

    A day that does not verify stays too, and holds up no other. With `lost_keys`, entries that no
    configured key signed are taken on trust, and the chain says so.
    """
    cut = to_text(floor_to(before, DAY))
    days = entries = 0
    refusals = []
    for day in _days_with_calls(database, cut):
        try:
            through = _seal(database, _Signatures(keys, lost_keys), day)
        except PruneRefused as refusal:
            refusals.append(refusal)
            continue
        sealed = sa.select(_log.sequence).where(replies_of_day(day), _log.sequence + 0 <= through)
        entries += _delete_in_batches(database, sealed, content, notes, audit_log)
        days += 1
    with database.write() as connection:
        connection.execute(review_draws.delete().where(review_draws.c.window_end <= cut))
    if entries:
        log_store.forget_unused_keys(database)
    if refusals:
        raise PruneRefused(f"{counted(len(refusals), 'day')} could not be pruned: {refusals[0]}")
    return Pruned(days, entries)


def _days_with_calls(database: Database, before: str) -> Iterator[int]:
    start = ""
    while True:
        with database.read() as connection:
            hour = connection.scalar(_oldest_call(_log.hour, start, before))
        if hour is None:
            return
        day = hour - hour % 24
        yield day
        start = to_text(from_hour(day) + DAY)


def _oldest_call(column: sa.ColumnElement[Any], start: str, before: str) -> sa.Select[Any]:
    in_time = (_log.timestamp >= start, _log.timestamp < before)
    calls = sa.select(column).where(_log.hour.is_not(None), *in_time)
    return calls.order_by(_log.timestamp).limit(1)


def expire_content(database: Database, before: datetime) -> int:
    return _delete_content(database, _log.timestamp < to_text(before))


def erase_content(
    database: Database, keys: KeyRing, erasure: Erasure, actor: str, from_spool: int = 0
) -> int:
    erased = from_spool + _delete_content(database, erasure.on_log())
    with database.write() as connection:
        append_note(connection, keys, erasure.note(erased, actor))
        correction_store.forget(connection, keys, erasure, actor)
    # What another host wrote before it could see the note.
    erased += _delete_content(database, erasure.on_log())
    database.scrub()
    return erased


def _delete_content(database: Database, condition: sa.ColumnElement[bool]) -> int:
    query = sa.select(content.c.sequence).join(audit_log, _log.sequence == content.c.sequence)
    return _delete_in_batches(database, query.where(condition), content, notes)


def _delete_in_batches(database: Database, query: sa.Select[Any], *tables: sa.Table) -> int:
    deleted = 0
    while True:
        with database.write() as connection:
            sequences = connection.scalars(query.limit(BATCH_SIZE)).all()
            for table in tables:
                connection.execute(table.delete().where(table.c.sequence.in_(sequences)))
        deleted += len(sequences)
        if len(sequences) < BATCH_SIZE:
            return deleted
        sleep(0.02)  # lets a waiting writer have SQLite's lock


def _seal(database: Database, signatures: _Signatures, day: int) -> int:
    """Signs the day's rollups, and which entries may go, into the chain before any is deleted."""
    date = from_hour(day).date().isoformat()
    this_day = pruned_days.c.hour == day
    earlier = _current_seal(database, signatures, day)
    matches, seal = check_day(database, day, earlier)
    ranges = _ranges(database, signatures, day, earlier.through_sequence, seal.through_sequence)
    with database.write() as connection:
        log_store.lock_head(connection)
        through = connection.scalar(sa.select(pruned_days.c.through_sequence).where(this_day)) or 0
        if through != earlier.through_sequence:
            return 0  # another process is pruning this day
        if not matches:
            raise PruneRefused(f"the rollups of {date} do not match the log: run `verify`")
        if not ranges:
            return through  # an earlier run was cut short between sealing and deleting
        count = sum(last - first + 1 for first, last, _ in ranges)
        details = {"date": date, "count": count, "ranges": ranges, **seal._asdict()}
        if signatures.taken_on_trust:
            details["unverified_keys"] = sorted(signatures.taken_on_trust)
        append_note(connection, signatures.keys, Draft.note(PRUNED, details))
        connection.execute(pruned_days.delete().where(this_day))
        connection.execute(
            pruned_days.insert().values(hour=day, through_sequence=seal.through_sequence)
        )
    return seal.through_sequence


def _current_seal(database: Database, signatures: _Signatures, day: int) -> Seal:
    with database.read() as connection:
        through = connection.scalar(
            sa.select(pruned_days.c.through_sequence).where(pruned_days.c.hour == day)
        )
    if through is None:
        return Seal()
    query = sa.select(*log_store.ENTRY_COLUMNS).where(
        _log.event_type == PRUNED, _log.sequence > through
    )
    for row in log_store.in_pages(database, query, _log.sequence, size=1):
        its_day, seal = sealed_day(json.loads(signatures.checked(Entry._make(row)).extra_metadata))
        if (its_day, seal.through_sequence) == (day, through):
            return seal
    raise PruneRefused(f"the entry that pruned {from_hour(day).date()} is missing: run `verify`")


def _ranges(
    database: Database, signatures: _Signatures, day: int, after: int, through: int
) -> list[list[Any]]:
    """Runs of consecutive entries, each as `[first, last, the hmac of the last]`."""
    with database.read() as connection:
        bounds = sa.select(sa.func.min(_log.sequence + 0), sa.func.max(_log.sequence + 0))
        first, last = connection.execute(bounds.where(replies_of_day(day))).one()
    query = sa.select(*log_store.ENTRY_COLUMNS).where(
        _log.sequence.between(max(first or 0, after + 1), min(last or 0, through)),
        _log.hour.between(day, day + 23),
    )
    ranges: list[list[Any]] = []
    for row in log_store.in_pages(database, query, _log.sequence):
        entry = signatures.checked(Entry._make(row))
        if ranges and ranges[-1][1] == entry.sequence - 1:
            ranges[-1][1:] = entry.sequence, entry.hmac
        else:
            ranges.append([entry.sequence, entry.sequence, entry.hmac])
    return ranges
