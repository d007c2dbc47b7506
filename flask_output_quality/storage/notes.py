"""Reviewers' notes. They are text, so they stay out of the chain and go with the reply's own."""

import json
from collections import defaultdict
from collections.abc import Collection

import sqlalchemy as sa

from flask_output_quality._util.times import to_text, utc_now
from flask_output_quality.audit.entry import canonical_json

from .database import Database
from .schema.log import content, notes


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
