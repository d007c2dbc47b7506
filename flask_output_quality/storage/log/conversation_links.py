"""Puts a call that names no conversation into the one whose turns it continues.

A table says which conversations wait at each digest of turns. The digests are never signed into
the log, where they would outlast an erasure and could confirm a guess at the text.
"""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, to_hour
from flask_output_quality.audit.entry import Draft
from flask_output_quality.storage.connections.database import Database, insert_rows
from flask_output_quality.storage.schema import turn_ends

#: The key under `quality` in which a draft has its `Links`.
LINKS = "links"
#: A conversation that has rested for longer begins anew.
KEPT_FOR = 30 * DAY
#: Of chats that have had the very same words so far, the latest so many can be continued.
_MOST_WAITING = 32
_AT_A_TIME = 5000
# A row's key says why conversations are in it: one of their calls ended with these turns, or
# asked with them, or continued them before the call that ended with them had been written.
_ENDED, _ASKED, _MISSING = "e", "a", "m"
_READ = sa.select(turn_ends.c.digest, turn_ends.c.waiting).where(
    turn_ends.c.digest.in_(sa.bindparam("keys", expanding=True))
)


class Links(NamedTuple):
    """Digests of one call's turns. They are keyed by its organisation and its user."""

    #: For a conversation that begins with this call.
    new_id: str
    asked: str
    #: Where the calls before it ended, the latest first.
    earlier: list[str]
    #: What the next call will have as its first `earlier`. Empty if there was no reply.
    ends: list[str]
    #: For clients that drop the oldest turns: the question before with its answer, and this one.
    last_exchange: str | None = None
    this_exchange: str | None = None

    def keys(self) -> list[str]:
        ended = filter(None, (*self.earlier, *self.ends, self.last_exchange, self.this_exchange))
        return [
            *(_ENDED + digest for digest in ended),
            *(_MISSING + digest for digest in self.ends),
            *([_ASKED + self.asked] if self.earlier else ()),
        ]


class Linker:
    """For one batch. The caller holds the chain's head, so nobody else is linking."""

    def __init__(self, connection: sa.Connection, calls: Iterable[Draft]) -> None:
        self._connection = connection
        found = (draft.extra_metadata["quality"].get(LINKS) for draft in calls)
        keys = list({key for links in found if links for key in Links(*links).keys()})  # noqa: SIM118
        #: By key: conversations, each with the time of the call that put it there.
        self._rows: dict[str, list[list[str]]] = {}
        for start in range(0, len(keys), _AT_A_TIME):
            rows = connection.execute(_READ, {"keys": keys[start : start + _AT_A_TIME]})
            self._rows |= {key: json.loads(waiting) for key, waiting in rows}
        self._changed: dict[str, str] = {}
        self._now = ""

    def conversation_of(self, links: Links, timestamp: str) -> str:
        self._now = timestamp
        for end in links.ends:
            waiting = self._rows.get(_MISSING + end, [])
            if later := [one for one in waiting if one[1] >= timestamp]:
                waiting.remove(later[0])
                self._changed[_MISSING + end] = timestamp
                return later[0][0]
        found, missing = self._continued(links)
        conversation = found or links.new_id
        keys = [_ENDED + end for end in (*links.ends, links.this_exchange) if end]
        keys += [_MISSING + digest for digest in missing if links.ends]
        for key in [*keys, _ASKED + links.asked] if links.earlier else keys:
            waiting = self._rows.get(key, [])[1 - _MOST_WAITING :] if key[0] == _ENDED else []
            self._rows[key], self._changed[key] = [*waiting, [conversation, timestamp]], timestamp
        return conversation

    def store(self) -> None:
        rows = [
            (key, to_hour(datetime.fromisoformat(at)), json.dumps(self._rows[key]))
            for key, at in sorted(self._changed.items())
        ]
        insert_rows(self._connection, turn_ends, rows, overwrite=("hour", "waiting"))

    def _continued(self, links: Links) -> tuple[str | None, list[str]]:
        """The conversation, and where calls of it ended that have not been written."""
        for place, digest in enumerate(links.earlier):
            if found := self._take(digest, links):
                return found, links.earlier[:place]
            if not place and (again := self._rows.get(_ASKED + links.asked)):
                return again[0][0], []  # a retry, or another try at the reply
            if _ENDED + digest in self._rows:  # it went on in another way, so here the two part
                return None, links.earlier[: place + 1]
        found = self._take(links.last_exchange, links)
        return found, [] if found else links.earlier

    def _take(self, digest: str | None, links: Links) -> str | None:
        """Each end is continued once. A call with no reply leaves it for the next."""
        key = f"{_ENDED}{digest}"
        if not (waiting := self._rows.get(key)):
            return None
        if not links.ends:
            return waiting[-1][0]
        self._changed[key] = self._now
        return waiting.pop()[0]


def expire(database: Database, before: datetime) -> None:
    old = sa.select(turn_ends.c.digest).where(turn_ends.c.hour < to_hour(before))
    while True:
        with database.write() as connection:
            keys = connection.scalars(old.limit(_AT_A_TIME)).all()
            connection.execute(turn_ends.delete().where(turn_ends.c.digest.in_(keys)))
        if len(keys) < _AT_A_TIME:
            return
