"""Reads the kept text of many entries."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text, utc_now
from flask_output_quality.audit.entry import Entry, canonical_json
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import audit_log, content, notes

from .events import EventQuery
from .log_store import ENTRY_COLUMNS

_AT_A_TIME = 200


class WithText(NamedTuple):
    entry: Entry
    body: str
    #: In the list that the query asks for.
    position: list[Any]


def texts_of(database: Database, sequences: Collection[int]) -> dict[int, str]:
    with database.read() as connection:
        rows = connection.execute(content.select().where(content.c.sequence.in_(sequences)))
        return {row.sequence: row.body for row in rows}


def with_text(
    database: Database, query: EventQuery, words: Iterable[str] = ()
) -> Iterator[WithText]:
    """Those of the query's entries that have text, less most of those that lack one of the words.

    The text is stored as ASCII, so the database can look only for words that are.
    """
    has_it = sa.exists().where(
        content.c.sequence == audit_log.c.sequence,
        *(
            sa.func.lower(content.c.body).contains(word, autoescape=True)
            for word in words
            if word.isascii() and word.isalnum()
        ),
    )
    width = len(ENTRY_COLUMNS)
    while True:
        places = (column.label(None) for column in query.order())
        statement = query.select(database, *ENTRY_COLUMNS, *places).where(has_it)
        with database.read() as connection:
            rows = connection.execute(statement.limit(_AT_A_TIME)).all()
        bodies = texts_of(database, [row[0] for row in rows])
        for row in rows:
            if row[0] in bodies:
                yield WithText(Entry._make(row[:width]), bodies[row[0]], list(row[width:]))
        if len(rows) < _AT_A_TIME:
            return
        query = replace(query, position=rows[-1][width:])


def set_note(database: Database, sequence: int, author: str, text: str) -> None:
    """An empty text takes the author's note back. A reply whose text has gone gets none."""
    values = map(sa.literal, (author, to_text(utc_now()), canonical_json(text)))
    with database.write() as connection:
        connection.execute(
            notes.delete().where(notes.c.sequence == sequence, notes.c.author == author)
        )
        if text:
            row = sa.select(content.c.sequence, *values).where(content.c.sequence == sequence)
            connection.execute(notes.insert().from_select(list(notes.c), row))


def notes_on(
    database: Database, sequences: Collection[int]
) -> defaultdict[int, list[dict[str, str]]]:
    query = notes.select().where(notes.c.sequence.in_(sequences)).order_by(notes.c.timestamp)
    found: defaultdict[int, list[dict[str, str]]] = defaultdict(list)
    with database.read() as connection:
        for sequence, author, timestamp, body in connection.execute(query):
            note = {"author": author, "timestamp": timestamp, "text": json.loads(body)}
            found[sequence].append(note)
    return found
