"""A large gateway's month of entries. One day is written, and the database copies it."""

import json
import random
import tempfile
from contextlib import contextmanager

import sqlalchemy as sa
from flask import Flask

from flask_output_quality import OutputQuality
from flask_output_quality._util.times import DAY, floor_to, to_text, utc_now
from flask_output_quality.audit.entry import RESPONSE, Draft, new_event_id
from flask_output_quality.scoring.dimensions import DIMENSIONS, NEED_CONTEXT
from flask_output_quality.storage.append import append
from flask_output_quality.storage.connections.database import insert_rows
from flask_output_quality.storage.log.log_store import Pending
from flask_output_quality.storage.rollups.aggregation import id_of
from flask_output_quality.storage.rollups.cells import TermIds
from flask_output_quality.storage.rollups.sums import Sums
from flask_output_quality.storage.schema import (
    PARTS,
    SOURCES,
    audit_log,
    chain_head,
    content,
    rollups,
)
from tests.support.gateway import SECRET_KEY, Gateway
from tests.support.waiting import wait_until

ORGANISATIONS, MODELS, DAYS = 200, 10, 30
QUESTIONS = ("When will my refund arrive?", "Is my parcel late?", "How do I change my address?")
_BATCH = 12_000
_WEEKLY = [rollup for rollup in SOURCES if rollup.hours > 24]


@contextmanager
def gateway_on(url, **config):
    with tempfile.TemporaryDirectory() as folder:
        app = Flask(__name__, instance_path=folder)
        app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
        app.config.update(OUTPUT_QUALITY_ALERT_CRON="", OUTPUT_QUALITY_DATABASE_URI=url)
        app.config.update(OUTPUT_QUALITY_TAGS="prompt_version", **config)
        gateway = Gateway(app, OutputQuality(app))
        try:
            yield gateway
        finally:
            gateway.quality.close()


def _entry(pick, moment, number):
    """Every organisation uses every model, which is the hardest case for rollups."""
    model, org = map(pick.randrange, (MODELS, ORGANISATIONS))
    quality = {"profile": "calibrated", "format": "openai-chat", "streamed": True}
    quality |= {"request_id": f"request-{number}", "input_tokens": 900, "output_tokens": 180}
    quality |= {"outcome": "answered", "latency_ms": round(pick.lognormvariate(7, 0.8))}
    quality["checks"] = {name: pick.random() < 0.99 for name in ("repetition", "garbled", "secret")}
    quality["tags"] = quality["reported_tags"] = {"prompt_version": f"v{pick.randrange(2)}"}
    quality["cost"] = 0.004
    quality |= {"conversation_id": f"chat-{number // 1000}-{org}", "route": "/v1/chat/completions"}
    quality["user_digest"] = f"usr_{org * 1000 + pick.randrange(100):032}"
    metadata = {"quality": quality}
    if pick.random() < 0.02:
        metadata["scoring_skipped"] = "no_text"
    else:
        scores = {f"{m}_score": round(pick.betavariate(4, 1), 4) for m in DIMENSIONS}
        metadata["output_scores"] = scores | {"deberta_used": False, "scoring_latency_ms": 3}
        claim = {"dimension": "hallucination", "kind": "number", "start": 10, "end": 80}
        quality |= {"has_context": pick.random() < 0.7, "refusal": False, "evidence": [claim]}
        quality["not_judged"] = dict.fromkeys(
            () if quality["has_context"] else NEED_CONTEXT, "open_task"
        )
    names = (f"org-{org}", f"model-{model}", f"provider-{model % 3}")
    return Pending(Draft(new_event_id(), RESPONSE, to_text(moment), *names, metadata))


def write(gateway, entries, start, span):
    """Through the real chain and rollups."""
    runtime, pick = gateway.runtime, random.Random(1)
    for first in range(0, entries, _BATCH):
        numbers = range(first, min(first + _BATCH, entries))
        batch = [_entry(pick, start + span * (n / entries), n) for n in numbers]
        with runtime.database.write() as connection:
            append(connection, runtime.keys, batch)


def fill(gateway, entries):
    """The 30 days before today. Reports cannot tell the copies, but the chain does not verify."""
    engine = gateway.runtime.database.session_engine()
    first_day, a_day = floor_to(utc_now(), DAY) - DAYS * DAY, entries // DAYS
    for index in audit_log.indexes:  # they are far quicker to build at the end
        if not index.unique:
            index.drop(engine)
    write(gateway, a_day, first_day, DAY)
    with engine.begin() as connection:
        connection.execute(rollups.delete().where(rollups.c.rollup.in_(r.name for r in _WEEKLY)))
        for days_later in range(1, DAYS):
            _copy_first_day(connection, first_day, days_later, a_day)
        _sum_weeks(connection)
        connection.execute(chain_head.update().values(sequence=a_day * DAYS))
    for index in audit_log.indexes:
        index.create(engine, checkfirst=True)
    if engine.name == "postgresql":  # as autovacuum would have, over a month
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM ANALYZE {audit_log.name}, {rollups.name}")
    # Those locks may have stalled the gateway's own threads, and admins are refused meanwhile.
    wait_until(lambda: gateway.call("/quality/metrics").status_code == 200, timeout=60)


def _copy_first_day(connection, first_day, days_later, a_day):
    """Each organisation gets another's calls, so that its days differ from one another."""

    def copy(table, is_of_first_day, **changes):
        number = sa.cast(sa.func.substr(table.c.org_id, len("org-") + 1), sa.Integer)
        other = "org-" + sa.cast((number + days_later) % ORGANISATIONS, sa.String)
        changes["org_id"] = sa.case((table.c.org_id == "", ""), else_=other)
        columns = dict(table.c) | changes | {"hour": table.c.hour + 24 * days_later}
        rows = sa.select(*columns.values()).where(is_of_first_day)
        connection.execute(table.insert().from_select(list(columns), rows))

    dates = [str((first_day + days * DAY).date()) for days in (0, days_later)]
    copy(
        audit_log,
        audit_log.c.sequence <= a_day,
        sequence=audit_log.c.sequence + a_day * days_later,
        event_id=f"{days_later:02}" + audit_log.c.event_id,
        timestamp=sa.func.replace(audit_log.c.timestamp, *dates),
        conversation_id=audit_log.c.conversation_id + f"-{days_later}",
    )
    # Only the writer reads a row's id. Those of the copies sort after the first day's.
    copy(rollups, rollups.c.id < "x", id=f"x{days_later:02}" + rollups.c.id)


def _sum_weeks(connection):
    sums = Sums()
    for weekly in _WEEKLY:
        for row in connection.execute(rollups.select().filter_by(rollup=SOURCES[weekly].name)):
            names = (row.org_id, row.model_id, row.provider, row.tags)
            key = (weekly.name, row.hour - row.hour % weekly.hours, *names)
            sums.add(key, b"".join(row[-len(PARTS) :]))
    rows = [(id_of(key), *key, *parts) for key, parts in sums.packed(TermIds(connection))]
    insert_rows(connection, rollups, rows)


def keep_text(gateway):
    """About 1 KB for every call, which is the slowest case for causes."""
    bodies = {
        number: json.dumps({"prompt": "Some help page. " * 60, "question": question})
        for number, question in enumerate(QUESTIONS)
    }
    body = sa.case(bodies, value=audit_log.c.sequence % len(bodies))
    rows = sa.select(audit_log.c.sequence, body)
    with gateway.runtime.database.session_engine().begin() as connection:
        connection.execute(content.insert().from_select(["sequence", "body"], rows))
