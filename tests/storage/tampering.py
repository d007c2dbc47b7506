"""Changes the packed totals of a rollup behind the log's back."""

from flask_output_quality.storage.rollups.cells import TermIds
from flask_output_quality.storage.rollups.counters import part_of
from flask_output_quality.storage.rollups.sums import Sums
from flask_output_quality.storage.schema import rollups


def add_to_oldest_row(gateway, rollup, name, amount, part=None):
    with gateway.runtime.database.write() as connection:
        query = rollups.select().where(rollups.c.rollup == rollup).order_by("hour", "id")
        row, terms, sums = connection.execute(query).first(), TermIds(connection), Sums()
        sums.add("row", row.scores)
        _, method, _ = next(sums.unpacked(terms))
        part, cell = part or part_of(name), terms.pack(method, {name: amount})
        change = rollups.update().where(rollups.c.id == row.id)
        connection.execute(change.values({part: getattr(row, part) + cell}))
