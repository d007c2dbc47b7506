"""Verifies the chain, and then every stored value that follows from it."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from flask_output_quality._util.times import from_hour, to_hour
from flask_output_quality.audit.chain import ChainChecker, Head, Verification
from flask_output_quality.audit.checkpoint import Checkpoint
from flask_output_quality.audit.entry import CONFIG_CHANGED, LEARNED, PRUNED, Entry, canonical_json
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.audit.public_proof import PlainChains
from flask_output_quality.settings.live import CORRECTION

from .connections.database import Database
from .log import log_store, tag_sets
from .log.derived_columns import facts_of
from .log.log_store import ENTRY_COLUMNS, FACT_COLUMNS, in_pages, read_head
from .rollups.consistency import check_day, days_with_rollups, first_day_unlike_its_source
from .rollups.seals import Seal
from .schema import audit_log, content, pruned_days, settings
from .stores import correction_store

_log = audit_log.c
# SQLite lets a column be overwritten with a value of any type.
_DAMAGE = (TypeError, ValueError, LookupError, OverflowError)


def verify(database: Database, keys: KeyRing, checkpoint: Checkpoint | None = None) -> Verification:
    while True:
        run = _Verifier(database, keys, checkpoint)
        finding = run.finding()
        # A prune that began meanwhile takes entries away from under us.
        if finding.valid or not run.pruned_since_start():
            return finding


def sealed_day(metadata: dict[str, Any]) -> tuple[int, Seal]:
    day = to_hour(datetime.fromisoformat(metadata["date"]).replace(tzinfo=UTC))
    return day, Seal(
        metadata["through_sequence"], metadata["rollup_digest"], metadata.get("seal_version", 1)
    )


class _Verifier:
    def __init__(self, database: Database, keys: KeyRing, checkpoint: Checkpoint | None) -> None:
        self._database = database
        self._keys = keys
        self._chain = ChainChecker(keys, checkpoint)
        with database.read() as connection:
            self._head = read_head(connection) or Head()
            self._last = connection.scalar(sa.select(sa.func.max(_log.sequence))) or 0
            self._pruned = _pruned(connection)
            rows = connection.execute(settings.select())
            self._stored_settings = {
                (org_id, name): correction_store.digest_of(value) if name == CORRECTION else value
                for org_id, name, value in rows
            }
        self._logged_settings: dict[tuple[str, str], str] = {}
        self._seals: dict[int, Seal] = {}
        self._days: set[int] = set()

    def finding(self) -> Verification:
        self._walk_chain()
        self._check_content()
        finding = self._chain.finish(self._head)
        if finding.valid and (mismatch := self._mismatch_beside_chain()):
            finding.problem, finding.message = mismatch
        return finding

    def pruned_since_start(self) -> bool:
        with self._database.read() as connection:
            return _pruned(connection) != self._pruned

    def _walk_chain(self) -> None:
        query = sa.select(*ENTRY_COLUMNS, *FACT_COLUMNS).where(_log.sequence <= self._last)
        width = len(ENTRY_COLUMNS)
        for row in in_pages(self._database, query, _log.sequence):
            entry = Entry(*row[:width])
            if not self._chain.feed(entry):
                continue
            metadata = json.loads(entry.extra_metadata)
            facts = facts_of(entry.event_type, entry.timestamp, metadata)
            if facts != row[width:]:
                self._chain.fault(entry.sequence, "changed")
            if facts.hour is not None:
                self._days.add(facts.hour - facts.hour % 24)
            elif entry.event_type == PRUNED:
                self._seals.update([sealed_day(metadata)])
            elif entry.event_type == CONFIG_CHANGED:
                setting = (entry.org_id or "", metadata["key"])
                self._logged_settings[setting] = canonical_json(metadata["value"])
            elif entry.event_type == LEARNED:
                self._logged_settings[entry.org_id or "", CORRECTION] = metadata.get(
                    "digest", "null"
                )

    def _check_content(self) -> None:
        """Text may be gone, by erasure or age; what is there must be what was signed."""
        query = sa.select(content, _log.key_id, _log.extra_metadata).join(
            audit_log, _log.sequence == content.c.sequence
        )
        for row in in_pages(self._database, query, content.c.sequence, size=50):
            if row.key_id not in self._keys:
                continue
            try:
                signed = json.loads(row.extra_metadata)["quality"]["content_digest"]
            except _DAMAGE:
                signed = None
            if signed != self._keys.content_digest(row.body, row.key_id):
                self._chain.fault(row.sequence, "changed")

    def _mismatch_beside_chain(self) -> tuple[str, str] | None:
        logged = {key: value for key, value in self._logged_settings.items() if value != "null"}
        if logged != self._stored_settings:
            return "settings", "the stored settings are not those that the log records"
        if self._pruned != {day: seal.through_sequence for day, seal in self._seals.items()}:
            return "rollup", "the list of pruned days is not what the log records"
        try:
            with self._database.read() as connection:
                days = days_with_rollups(connection) | self._days | set(self._seals)
                if not tag_sets.are_sound(connection):
                    return "rollup", "a stored tag is not what was logged"
            for day in sorted(days):
                if not check_day(self._database, day, self._seals.get(day, Seal()))[0]:
                    return "rollup", f"the rollups of {from_hour(day).date()} do not match the log"
            if (start := first_day_unlike_its_source(self._database, days)) is not None:
                return "rollup", f"the rollups from {from_hour(start).date()} on do not agree"
        except _DAMAGE:
            return "rollup", "a rollup holds a value that the writer cannot have stored"
        return None


def _pruned(connection: sa.Connection) -> dict[int, int]:
    return {row.hour: row.through_sequence for row in connection.execute(pruned_days.select())}


def quick_checkpoint(database: Database, keys: KeyRing) -> Checkpoint:
    return Checkpoint.of(*_head(database), keys)


def public_checkpoint(database: Database, keys: KeyRing) -> tuple[Checkpoint, str | None]:
    """Reads the whole log. One that does not verify gets no public signature, and the reason."""
    for _ in range(2):  # a prune that begins meanwhile takes entries away from under us
        head = _head(database)
        checker, chains = ChainChecker(keys), PlainChains()
        query = sa.select(*log_store.ENTRY_COLUMNS).where(audit_log.c.sequence <= head.sequence)
        for entry in map(Entry._make, log_store.in_pages(database, query, audit_log.c.sequence)):
            if checker.feed(entry):
                chains.add(entry)
        finding = checker.finish(head)
        if finding.valid:
            return Checkpoint.of(*head, keys, chains.ends), None
    return Checkpoint.of(*head, keys), finding.message


def _head(database: Database) -> Head:
    with database.write() as connection:
        return log_store.lock_head(connection)
