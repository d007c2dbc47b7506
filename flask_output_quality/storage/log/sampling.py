"""The names that a window's flagged calls have, and those of the others, from a sample of each."""

from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import to_text
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.schema import audit_log

from . import tag_sets
from .events import EventQuery
from .filters import is_judged

#: Of each side, about so many calls are read at most.
SAMPLE_SIZE = 5000
_log = audit_log.c
_NAMES = {
    "model": _log.model_id,
    "provider": _log.provider,
    "org": _log.org_id,
    "route": _log.route,
    "tool": _log.last_tool,
}
# Steps of the golden ratio around a prime spread a sample evenly, whatever repeats in the traffic.
_PRIME, _STEP = 1_048_573, 648_054

#: A kind, such as `model` or `tag:KEY`, and a value.
Trait = tuple[str, str]


class SampledCall(NamedTuple):
    sequence: int
    event_id: str
    traits: list[Trait]


class Sampled(NamedTuple):
    calls: list[SampledCall]
    #: How many calls they stand for.
    total: int


def sample_both(
    database: Database, flagged: EventQuery, metric: str | None, all_calls: int
) -> tuple[Sampled, Sampled]:
    """The others are the calls that could have been flagged. `all_calls` need not be exact."""
    everything = replace(flagged, flagged_by=None, failed_check=None, outcome=None)
    others = [*everything.conditions(), ~sa.and_(*flagged.faults())]
    if flagged.flagged_by:
        others.append(is_judged(metric) if metric else _log.lowest + 0 >= 0)
    faulty = flagged.conditions()
    if flagged.flagged_by and flagged.window and database.kind == "sqlite":
        # It would read the whole window. Joined to nothing, the time leaves it the score's index.
        at, window = _log.timestamp + "", flagged.window
        faulty = replace(flagged, window=None).conditions()
        faulty += [at >= to_text(window.start), at < to_text(window.end)]
    with database.read() as connection:
        count = connection.scalar(sa.select(sa.func.count()).where(*faulty)) or 0
        bad = _sample(connection, faulty, count)
        rest = _sample(connection, others, all_calls - count)
    return bad._replace(total=count), rest


def _sample(
    connection: sa.Connection,
    conditions: list[sa.ColumnElement[bool]],
    size: int,
) -> Sampled:
    cut = min(_PRIME, _PRIME * SAMPLE_SIZE // max(size, 1))
    place = _log.sequence * _STEP % _PRIME
    chosen = sa.select(place, _log.sequence, _log.tags, _log.event_id, *_NAMES.values())
    rows = sorted(map(tuple, connection.execute(chosen.where(place < cut, *conditions)).all()))
    tags = tag_sets.read(connection, {row[2] for row in rows if row[2]})
    as_traits = {id: [(f"tag:{k}", v) for k, v in pairs.items()] for id, pairs in tags.items()}
    calls = [
        SampledCall(
            sequence,
            event_id,
            [pair for pair in zip(_NAMES, names, strict=True) if pair[1]]
            + as_traits.get(tag_set, []),
        )
        for _, sequence, tag_set, event_id, *names in rows
    ]
    return Sampled(calls, round(len(calls) * _PRIME / cut))
