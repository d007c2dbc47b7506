"""Labels and feedback, which are read straight from the chain, and the review queue's draws."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, EPOCH, to_text
from flask_output_quality.audit.entry import (
    ENDING_LENGTH,
    FEEDBACK,
    LABELLED,
    SECOND_OPINION,
    Draft,
    Entry,
    canonical_json,
    first_ending_left_out,
)
from flask_output_quality.audit.keys import KeyRing
from flask_output_quality.scoring.dimensions import NEED_CONTEXT
from flask_output_quality.storage.append import append_note
from flask_output_quality.storage.connections.database import Database
from flask_output_quality.storage.log.filters import Filters, Window, is_judged, stored_limit
from flask_output_quality.storage.schema import SCALE, audit_log, content, review_draws

_reply = audit_log.c
_verdicts = audit_log.alias("verdict")
_verdict = _verdicts.c
_draw = review_draws.c
_CLOCKS_MAY_DIFFER_BY = DAY
_IS_OPINION = (_verdict.event_type == SECOND_OPINION) & _verdict.about.is_not(None)

Condition = sa.ColumnElement[bool]


class ScoredReply(NamedTuple):
    id: str
    timestamp: str
    score: float
    org_id: str


class Draw(NamedTuple):
    """One reply picked at random from the `band_size` of its band, window and filters."""

    event_id: str
    band: int
    band_size: int
    start: str
    end: str
    filters: Filters
    was_labelled: bool
    #: To whom it was dealt.
    reviewer: str | None = None
    skipped_by: str | None = None


class Label(NamedTuple):
    author: str
    good: bool
    timestamp: str


class Opinion(NamedTuple):
    """The judge's verdict on one score of a reply that was drawn with that chance."""

    reply: ScoredReply
    good: bool
    is_disputed: bool
    probability: float


class Lesson(NamedTuple):
    event_id: str
    org_id: str
    good: bool
    is_by_person: bool
    kept_text: str


def standing(labels: Sequence[Label]) -> Label:
    """The latest of the majority's, or with no majority the latest of all."""
    good = sum(label.good for label in labels)
    majority = {2 * good >= len(labels), 2 * good > len(labels)}
    return [label for label in labels if label.good in majority][-1]


def set_label(
    database: Database,
    keys: KeyRing,
    reply: Entry,
    metric: str,
    good: bool | None,
    author: str,
    sees_all: bool = False,
) -> None:
    """With None for `good`, it is taken back. `sees_all`: the author is no single tenant's."""
    details = {"event_id": reply.event_id, "metric": metric, "good": good, "author": author}
    if sees_all:
        details["sees_all"] = True
    with database.write() as connection:
        append_note(connection, keys, Draft.note(LABELLED, details, reply.org_id))


def skip(database: Database, event_id: str, metric: str, reviewer: str, is_skipped: bool) -> None:
    its_draws = review_draws.update().where(_draw.event_id == event_id, _draw.metric == metric)
    with database.write() as connection:
        if is_skipped:
            connection.execute(
                its_draws.where(_draw.skipped_by.is_(None)).values(skipped_by=reviewer)
            )
        else:
            connection.execute(
                its_draws.where(_draw.skipped_by == reviewer).values(skipped_by=None)
            )


def verdicts_on(database: Database, event_id: str) -> dict[str, Any]:
    """The labels that stand on one reply, all of its feedback, and any second opinion."""
    thumbs = sa.select(_verdict.about_metric, _verdict.about_good, _verdict.timestamp)
    thumbs = thumbs.where(_verdict.event_type == FEEDBACK, _verdict.about == event_id)
    asked = sa.select(_draw.metric).where(_draw.event_id == event_id, _draw.was_labelled == 0)
    with database.read() as connection:
        labels = _labels(connection, _verdict.about == event_id)
        from_queue = set(connection.scalars(asked))
        feedback = connection.execute(thumbs.order_by(_verdict.sequence)).all()
        opinions = _opinions(connection, _verdict.about == event_id)
    return {
        "second_opinion": opinions.get(event_id),
        "labels": {
            metric: standing(its_labels)._asdict()
            | {
                "from_queue": metric in from_queue,
                "reviewers": [label._asdict() for label in its_labels],
            }
            for (_, metric), its_labels in labels.items()
        },
        "feedback": [
            {"good": bool(good), "timestamp": timestamp, "metric": metric}
            for metric, good, timestamp in feedback
        ],
    }


def labelled_texts(
    database: Database, metric: str | None, window: Window | None, filters: Filters
) -> Iterator[tuple[str, str, bool, str]]:
    """Each standing label whose reply's text is kept: event id, metric, verdict and that text."""
    chosen = [_its_reply(*filters.on_entries(), *([window.on_log()] if window else [])).exists()]
    with database.read() as connection:
        labels = _labels(
            connection, *chosen, *([_verdict.about_metric == metric] if metric else [])
        )
    for key, row in _with_text(database, labels):
        yield *key, standing(labels[key]).good, row.body


def lessons(database: Database, org_id: str | None, most: int) -> Iterator[Lesson]:
    """What people, and else the judge, have said of replies' faithfulness. The latest first.

    For all organisations, a tenant's own reviewers are left out: they may move no other's scores.
    """
    whose = [_verdict.org_id == org_id] if org_id else []
    with database.read() as connection:
        on_faults = _verdict.about_metric.in_(NEED_CONTEXT)
        labels = _labels(connection, on_faults, *whose, must_see_all=not org_id)
        opinions = _opinions(connection, *whose, latest=most)
    said: dict[str, tuple[bool, bool]] = {}
    for metric in NEED_CONTEXT:
        for (event_id, its_metric), its_labels in reversed(labels.items()):
            if its_metric == metric:
                said.setdefault(event_id, (standing(its_labels).good, True))
    for event_id, opinion in opinions.items():
        if (good := opinion["verdicts"].get("hallucination")) is not None:
            said.setdefault(event_id, (good, False))
    keys = ((event_id, "hallucination") for event_id in said)
    for (event_id, _), row in islice(_with_text(database, keys, is_judged("hallucination")), most):
        yield Lesson(event_id, row.org_id, *said[event_id], row.body)


def _with_text(
    database: Database, keys: Iterable[tuple[str, str]], *only: Condition
) -> Iterator[tuple[tuple[str, str], Any]]:
    """Each key begins with an event id."""
    texts = sa.select(_reply.event_id, _reply.org_id, content.c.body).join_from(
        audit_log, content, content.c.sequence == _reply.sequence
    )
    waiting = iter(keys)
    while page := list(islice(waiting, 50)):
        with database.read() as connection:
            query = texts.where(_reply.event_id.in_([id for id, _ in page]), *only)
            rows = {row.event_id: row for row in connection.execute(query)}
        yield from ((key, rows[key[0]]) for key in page if key[0] in rows)


def _labels(
    connection: sa.Connection, *conditions: Condition, must_see_all: bool = False
) -> dict[tuple[str, str], list[Label]]:
    """By event id and metric, each person's latest label, the oldest first."""
    query = sa.select(_verdict.timestamp, _verdict.extra_metadata).order_by(_verdict.sequence + 0)
    query = query.where(_verdict.event_type == LABELLED, _verdict.about.is_not(None), *conditions)
    found: defaultdict[tuple[str, str], dict[str, Label]] = defaultdict(dict)
    for timestamp, metadata in connection.execute(query):
        details = json.loads(metadata)
        if must_see_all and not details.get("sees_all"):
            continue
        author, by_author = details["author"], found[details["event_id"], details["metric"]]
        had_one = by_author.pop(author, None)
        if details["good"] is not None:
            by_author[author] = Label(author, details["good"], timestamp)
        elif not had_one:  # in format 2, anyone could take back the one label that a reply had
            by_author.clear()
    return {key: list(by_author.values()) for key, by_author in found.items() if by_author}


def _opinions(
    connection: sa.Connection, *conditions: Condition, latest: int | None = None
) -> dict[str, dict[str, Any]]:
    query = sa.select(_verdict.extra_metadata).where(_IS_OPINION, *conditions)
    if latest:
        query = query.order_by((_verdict.sequence + 0).desc()).limit(latest)
    return {
        details.pop("event_id"): details for details in map(json.loads, connection.scalars(query))
    }


def _standing(event_type: str, *columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    """The latest verdicts of that type."""
    later = audit_log.alias("later").c
    is_replaced = sa.exists().where(
        later.event_type == event_type,
        later.about == _verdict.about,
        sa.func.coalesce(later.about_metric, "") == sa.func.coalesce(_verdict.about_metric, ""),
        later.sequence > _verdict.sequence,
    )
    # Saying that `about` is not null lets the database use the index that only verdicts are in.
    is_a_verdict = (_verdict.event_type == event_type) & _verdict.about.is_not(None)
    return sa.select(*columns).where(is_a_verdict, _verdict.about_good.is_not(None), ~is_replaced)


def _its_reply(*conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """A verdict's reply, unless that has been pruned.

    As a join, with a filter on the reply, SQLite would go through all verdicts for each reply.
    """
    reply = sa.select(_reply.sequence).where(_reply.event_id == _verdict.about, *conditions)
    return reply.correlate(_verdicts)


def has_text() -> sa.ColumnElement[bool]:
    return sa.exists().where(content.c.sequence == _reply.sequence)


def is_in_sample(share: float) -> sa.ColumnElement[bool]:
    last = sa.func.length(_reply.event_id)
    letters = [
        sa.func.substr(_reply.event_id, last - n, 1, type_=sa.String) for n in range(ENDING_LENGTH)
    ]
    ending = sum(letters[1:], start=sa.type_coerce(letters[0], sa.String))  # joins them
    return ending < first_ending_left_out(share)


@dataclass(frozen=True)
class Scope:
    """The replies of one window and set of filters, with one score in view."""

    database: Database
    metric: str
    window: Window
    filters: Filters

    def labels(self) -> dict[str, list[Label]]:
        return self._labels_where(self._is_in_scope())

    def labelled_among(self, event_ids: Collection[str]) -> set[str]:
        """Whether or not they are in this scope."""
        return self._labels_where(_its_reply().exists()).keys() & event_ids

    def _labels_where(self, condition: sa.ColumnElement[bool]) -> dict[str, list[Label]]:
        with self.database.read() as connection:
            found = _labels(connection, _verdict.about_metric == self.metric, condition)
        return {event_id: labels for (event_id, _), labels in found.items()}

    def opinions(self) -> dict[str, Opinion]:
        with self.database.read() as connection:
            found = _opinions(connection, self._is_late_enough())
        return {
            reply.id: Opinion(
                reply, its["verdicts"][self.metric], self.metric in its["disputed"], its["chance"]
            )
            for reply in (self.with_opinion() if found else ())
            if (its := found.get(reply.id)) and self.metric in its["verdicts"]
        }

    def with_opinion(self, *only: Condition) -> list[ScoredReply]:
        ids = sa.select(_verdict.about).where(_IS_OPINION, self._is_late_enough())
        return self._replies(self._judged().where(_reply.event_id.in_(ids), *only))

    def feedback_counts(self) -> dict[str, int]:
        """A thumb that names no score counts for each."""
        on_this_score = sa.func.coalesce(_verdict.about_metric, self.metric) == self.metric
        query = _standing(FEEDBACK, _verdict.about_good, sa.func.count())
        query = query.where(on_this_score, self._is_in_scope()).group_by(_verdict.about_good)
        counts = {good: count for good, count in self._rows(query)}  # noqa: C416
        return {"good": counts.get(1, 0), "bad": counts.get(0, 0)}

    def draws(self) -> list[Draw]:
        """In the order in which they were made: all whose windows overlap this one."""
        query = review_draws.select().where(_draw.metric == self.metric).order_by(_draw.id)
        return [
            Draw(
                *(row.event_id, row.band, row.band_size, row.window_start, row.window_end),
                Filters.from_json(row.filters),
                *(bool(row.was_labelled), row.reviewer, row.skipped_by),
            )
            for row in self._rows(query.where(_draw.window_end > to_text(self.window.start)))
        ]

    def drawn_replies(self, event_ids: Collection[str]) -> dict[str, ScoredReply]:
        """Those of these drawn replies that are in this scope."""
        drawn = sa.select(_draw.event_id).where(_draw.metric == self.metric)
        replies = self._replies(self._judged().where(_reply.event_id.in_(drawn)))
        return {reply.id: reply for reply in replies if reply.id in event_ids}

    def at_random(self, low: float, high: float, most: int, *only: Condition) -> list[ScoredReply]:
        """With a score from `low` up to `high`, which counts too where it is 1."""
        top = SCALE if high == 1 else stored_limit(high) - 1
        in_band = self._judged().where(_reply[self.metric].between(stored_limit(low), top))
        return self._replies(in_band.where(*only).order_by(sa.func.random()).limit(most))

    def add_draws(self, draws: Sequence[Draw]) -> None:
        rows = [
            {
                "metric": self.metric,
                "event_id": draw.event_id,
                "band": draw.band,
                "band_size": draw.band_size,
                "window_start": draw.start,
                "window_end": draw.end,
                "filters": canonical_json(asdict(draw.filters)),
                "was_labelled": int(draw.was_labelled),
                "reviewer": draw.reviewer,
            }
            for draw in draws
        ]
        if rows:
            with self.database.write() as connection:
                connection.execute(review_draws.insert(), rows)

    def _conditions(self) -> list[sa.ColumnElement[bool]]:
        return [self.window.on_log(), *self.filters.on(audit_log)]

    def _is_in_scope(self) -> sa.ColumnElement[bool]:
        return self._is_late_enough() & _its_reply(*self._conditions()).exists()

    def _is_late_enough(self) -> Condition:
        """A verdict comes after its reply, which rules out most without a look at the reply."""
        earliest = max(self.window.start, EPOCH) - _CLOCKS_MAY_DIFFER_BY
        return _verdict.timestamp >= to_text(earliest)

    def _judged(self) -> sa.Select[Any]:
        query = sa.select(_reply.event_id, _reply.timestamp, _reply[self.metric], _reply.org_id)
        return query.where(is_judged(self.metric), *self._conditions())

    def _replies(self, query: sa.Select[Any]) -> list[ScoredReply]:
        return [
            ScoredReply(id, timestamp, score / SCALE, org)
            for id, timestamp, score, org in self._rows(query)
        ]

    def _rows(self, query: sa.Select[Any]) -> Sequence[Any]:
        with self.database.read() as connection:
            return connection.execute(query).all()
