"""Taking a checkpoint of the log."""

import sqlalchemy as sa

from flask_output_quality.audit.chain import ChainChecker, Head
from flask_output_quality.audit.checkpoint import Checkpoint
from flask_output_quality.audit.entry import Entry
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.audit.public_proof import PlainChains

from . import log
from .database import Database
from .schema.log import audit_log


def quick_checkpoint(database: Database, keys: KeyRing) -> Checkpoint:
    return Checkpoint.of(*_head(database), keys)


def public_checkpoint(database: Database, keys: KeyRing) -> tuple[Checkpoint, str | None]:
    """Reads the whole log. One that does not verify gets no public signature, and the reason."""
    for _ in range(2):  # a prune that begins meanwhile takes entries away from under us
        head = _head(database)
        checker, chains = ChainChecker(keys), PlainChains()
        query = sa.select(*log.ENTRY_COLUMNS).where(audit_log.c.sequence <= head.sequence)
        for entry in map(Entry._make, log.in_pages(database, query, audit_log.c.sequence)):
            if checker.feed(entry):
                chains.add(entry)
        finding = checker.finish(head)
        if finding.valid:
            return Checkpoint.of(*head, keys, chains.ends), None
    return Checkpoint.of(*head, keys), finding.message


def _head(database: Database) -> Head:
    with database.write() as connection:
        return log.lock_head(connection)
