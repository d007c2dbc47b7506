"""Whose text is to be erased, and the erasures that have overtaken a text on its way here."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality.audit.entry import CONTENT_ERASED, Draft, canonical_json
from flask_output_quality.storage.schema import audit_log

_log = audit_log.c
_ALL = "organisation"


class Erasure(NamedTuple):
    """All of an organisation's text, or of that, one user's or one call's."""

    org_id: str
    #: One for each key, the signing key's first.
    user_digests: Sequence[str] = ()
    event_id: str | None = None

    def on_log(self) -> sa.ColumnElement[bool]:
        if self.event_id:
            return (_log.event_id == self.event_id) & (_log.org_id == self.org_id)
        if self.user_digests:
            is_theirs = _log.user_digest.is_not(None) & _log.user_digest.in_(self.user_digests)
            return is_theirs & (_log.org_id == self.org_id)
        return _log.org_id == self.org_id

    def in_drafts(self) -> list[str]:
        """Pieces of JSON, of which each of the organisation's drafts that it is about has one."""
        if self.event_id:
            return [canonical_json([self.event_id])[:-1]]
        return [canonical_json({"user_digest": one})[1:-1] for one in self.user_digests] or ["["]

    def note(self, count: int, actor: str) -> Draft:
        of = self.event_id or next(iter(self.user_digests), _ALL)
        details: dict[str, Any] = {"count": count, "actor": actor, "of": of}
        return Draft.note(CONTENT_ERASED, details, self.org_id)


def erased_among(connection: sa.Connection, calls: Sequence[Draft]) -> set[str]:
    """The ids of those that were made before an erasure of theirs, in whichever host's spool."""
    if not calls:
        return set()
    names = {
        call.event_id: (_ALL, call.event_id, call.extra_metadata["quality"].get("user_digest"))
        for call in calls
    }
    query = sa.select(_log.event_id, _log.org_id, _log.extra_metadata).where(
        _log.event_type == CONTENT_ERASED,
        _log.about.is_not(None),
        _log.about.in_({name for its in names.values() for name in its if name}),
    )
    # Event ids sort by the time at which they were made.
    return {
        call.event_id
        for note_id, org_id, details in connection.execute(query)
        for call in calls
        if call.org_id == org_id
        and call.event_id < note_id
        and json.loads(details)["of"] in names[call.event_id]
    }
