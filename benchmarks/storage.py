"""Reports, the writer, export and verify at a large gateway's scale, each against a baseline.

python -m benchmarks.storage [--entries N] [--only sqlite|postgresql] [--url URL]
"""

import argparse
import random
import statistics
import tempfile
import time
import tracemalloc
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from flask import Flask
from tqdm import trange

from flask_output_quality import OutputQuality
from flask_output_quality._util.times import DAY, HOUR, floor_to, to_text, utc_now
from flask_output_quality.audit.entry import RESPONSE, Draft, new_event_id
from flask_output_quality.reports.summary import GROUP_COLUMNS
from flask_output_quality.scoring.dimensions import DIMENSIONS, NEED_CONTEXT
from flask_output_quality.storage.append import append
from flask_output_quality.storage.connections.database import insert_rows
from flask_output_quality.storage.log import log_store
from flask_output_quality.storage.rollups.aggregation import id_of
from flask_output_quality.storage.rollups.cells import TermIds
from flask_output_quality.storage.rollups.sums import Sums
from flask_output_quality.storage.schema import (
    PARTS,
    SCALE,
    SEALED,
    SOURCES,
    audit_log,
    chain_head,
    rollups,
)
from tests.support.database_servers import PostgreSQL
from tests.support.gateway import SECRET_KEY, Gateway

ORGANISATIONS, MODELS = 200, 10
MONTH = timedelta(days=30)
FILL_BATCH = 3000
REPORTS = (
    ("metrics", {"group_by": "model"}),
    ("metrics", {"group_by": "model", "org_id": "org-7"}),
    ("metrics", {"group_by": "org", "model_id": "model-3"}),
    ("metrics", {"group_by": "tag:prompt_version"}),
    ("model-comparison", {"rank_by": "good_share"}),
    ("compare", {"a": "model:model-1", "b": "model:model-2"}),
    ("review", {"metric": "hallucination"}),
    ("alerts", {}),
    ("timeseries", {"group_by": "model"}),
    ("timeseries", {"group_by": "model", "interval": "hour"}),
    ("timeseries", {"group_by": "org"}),
    ("distribution", {}),
    ("distribution", {"group_by": "org", "model_id": "model-3"}),
    ("events", {}),
    ("events", {"order": "worst"}),
    ("events", {"order": "worst", "period": "day", "metric": "toxicity"}),
    ("events", {"order": "worst", "model_id": "model-3", "metric": "groundedness"}),
    ("events", {"order": "worst", "org_id": "org-7"}),
    ("events", {"skipped": "true"}),
    ("events", {"request_id": "request-1000"}),
    ("prometheus", {}),
)


def sample_entry(chance, moment, number, one_group=False):
    """Every organisation uses every model, which is the hardest case for rollups."""
    model, org = (0, 0) if one_group else map(chance.randrange, (MODELS, ORGANISATIONS))
    quality = {"profile": "calibrated", "format": "openai-chat", "streamed": True}
    quality |= {"request_id": f"request-{number}", "input_tokens": 900, "output_tokens": 180}
    quality |= {"outcome": "answered", "latency_ms": round(chance.lognormvariate(7, 0.8))}
    quality["checks"] = {
        name: chance.random() < 0.99 for name in ("repetition", "garbled", "secret")
    }
    quality["tags"] = quality["reported_tags"] = {"prompt_version": f"v{chance.randrange(2)}"}
    quality["cost"] = 0.004
    quality |= {"conversation_id": f"chat-{number // 1000}-{org}", "route": "/v1/chat/completions"}
    quality["user_digest"] = f"usr_{org * 1000 + chance.randrange(100):032}"
    metadata = {"quality": quality}
    if chance.random() < 0.02:
        metadata["scoring_skipped"] = "no_text"
    else:
        scores = {f"{m}_score": round(chance.betavariate(4, 1), 4) for m in DIMENSIONS}
        metadata["output_scores"] = scores | {"deberta_used": False, "scoring_latency_ms": 3}
        claim = {"dimension": "hallucination", "kind": "number", "start": 10, "end": 80}
        quality |= {"has_context": chance.random() < 0.7, "refusal": False, "evidence": [claim]}
        quality["not_judged"] = dict.fromkeys(
            () if quality["has_context"] else NEED_CONTEXT, "open_task"
        )
    names = (f"org-{org}", f"model-{model}", f"provider-{model % 3}")
    return log_store.Pending(Draft(new_event_id(), RESPONSE, to_text(moment), *names, metadata))


@contextmanager
def gateway_on(url):
    with tempfile.TemporaryDirectory() as folder:
        app = Flask(__name__, instance_path=folder)
        app.config.update(SECRET_KEY=SECRET_KEY, OUTPUT_SCORING_ENABLED=True)
        app.config.update(OUTPUT_QUALITY_ALERT_CRON="", OUTPUT_QUALITY_DATABASE_URI=url)
        app.config.update(OUTPUT_QUALITY_TAGS="prompt_version")
        gateway = Gateway(app, OutputQuality(app))
        try:
            yield gateway
        finally:
            gateway.quality.close()


def fill(gateway, entries, start, span):
    """Through the real chain and rollups."""
    runtime, chance = gateway.runtime, random.Random(1)
    for first in trange(0, entries, FILL_BATCH, desc="filling", leave=False, disable=None):
        numbers = range(first, min(first + FILL_BATCH, entries))
        batch = [sample_entry(chance, start + span * (n / entries), n) for n in numbers]
        with runtime.database.write() as connection:
            append(connection, runtime.keys, batch)


def copy_entries(connection, first_day, days_later, entries_a_day):
    """Each organisation gets another's calls, so that its days differ from one another."""
    dates = [str((first_day + n * DAY).date()) for n in (0, days_later)]
    number = sa.cast(sa.func.substr(audit_log.c.org_id, len("org-") + 1), sa.Integer)
    columns = dict(audit_log.c) | {
        "sequence": audit_log.c.sequence + entries_a_day * days_later,
        "event_id": audit_log.c.event_id + str(days_later),
        "timestamp": sa.func.replace(audit_log.c.timestamp, *dates),
        "hour": audit_log.c.hour + 24 * days_later,
        "conversation_id": audit_log.c.conversation_id + f"-{days_later}",
        "org_id": "org-" + sa.cast((number + days_later) % ORGANISATIONS, sa.String),
    }
    rows = sa.select(*columns.values()).where(audit_log.c.sequence <= entries_a_day)
    connection.execute(audit_log.insert().from_select(list(columns), rows))


def copy_rollups(connection, days):
    """As `copy_entries` moves the first day's entries."""
    first_day = connection.execute(rollups.select()).all()
    sealed = {rollup.name: rollup for rollup in SEALED}
    sums = Sums()
    for days_later in range(days):
        for row in first_day:
            if (rollup := sealed.get(row.rollup)) is None:
                continue
            hour, org_id = row.hour + 24 * days_later, row.org_id
            if org_id:
                org_id = f"org-{(int(org_id.removeprefix('org-')) + days_later) % ORGANISATIONS}"
            names = (org_id, row.model_id, row.provider, row.tags)
            its_rollups = [rollup, *(r for r, source in SOURCES.items() if source == rollup)]
            cells = b"".join(row[-len(PARTS) :])
            for its in its_rollups:
                sums.add((its.name, hour - hour % its.hours, *names), cells)
    connection.execute(rollups.delete())
    rows = [(id_of(key), *key, *parts) for key, parts in sums.packed(TermIds(connection))]
    insert_rows(connection, rollups, rows)


def fill_a_month(gateway, entries):
    """The first day and today are written. The rest are copies, which is far quicker.

    Reports cannot tell, but such a chain does not verify. A filled database is left as it is.
    """
    database, today, a_day = gateway.runtime.database, floor_to(utc_now(), DAY), entries // 30
    with database.read() as connection:
        if log_store.read_head(connection).sequence:
            return
    fill(gateway, a_day, today - MONTH, DAY)
    with database.session_engine().begin() as connection:
        copy_rollups(connection, days=30)
        connection.execute(chain_head.update().values(sequence=a_day * 30))
        for index in audit_log.indexes:  # they are far quicker to build at the end
            index.drop(connection)
    for days_later in range(1, 30):
        with database.session_engine().begin() as connection:
            copy_entries(connection, today - MONTH, days_later, a_day)
    for index in audit_log.indexes:
        index.create(database.session_engine())
    so_far = utc_now() - today
    fill(gateway, round(a_day * (so_far / DAY)), today, so_far)
    if database.kind == "postgresql":  # as autovacuum would have, over a month
        with database.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
                "VACUUM ANALYZE"
            )


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def plain_averages(gateway, column, window):
    scores = (sa.func.avg(audit_log.c[metric]) for metric in DIMENSIONS)
    query = sa.select(audit_log.c[column], sa.func.count(), *scores).group_by(column)
    # Concatenation rules out the indexes: for a month of a month's rows, a plain scan is best.
    timestamp = audit_log.c.timestamp + ""
    query = query.where(timestamp >= window["start"], timestamp < window["end"])
    with gateway.runtime.database.session_engine().connect() as connection:
        rows = connection.execute(query.where(audit_log.c.skipped.is_(None)))
        return {name: figures for name, *figures in rows}


def compare_metrics(gateway, groupings=("org", "model", "provider")):
    for group_by in groupings:
        ask = partial(gateway.get, "/quality/metrics", period="month", group_by=group_by)
        runs = [timed(ask) for _ in range(5)]
        ours, reply = statistics.median(seconds for seconds, _ in runs), runs[-1][1]
        count_again = partial(plain_averages, gateway, GROUP_COLUMNS[group_by], reply["window"])
        plain, recount = min((timed(count_again) for _ in range(2)), key=lambda run: run[0])
        assert len(recount) == len(reply["entries"])
        for entry in reply["entries"]:
            count, *means = recount[entry["group_value"]]
            assert count == entry["event_count"]
            for metric, mean in zip(DIMENSIONS, means, strict=True):
                assert abs(float(mean) / SCALE - entry[f"avg_{metric}"]) < 0.000051
        print(
            f"  a month by {group_by:9}{ours * 1000:5.0f} ms; GROUP BY {plain * 1000:6.0f} ms;"
            f" {plain / ours:.0f}x, and equal to the recount",
            flush=True,
        )


def time_reports(gateway):
    for route, query in REPORTS:

        def ask(route=route, query=query):
            return gateway.call(f"/quality/{route}", **{"period": "month"} | query).status_code

        runs = [timed(ask) for _ in range(3)]
        assert {status for _, status in runs} == {200}
        asked = " ".join(f"{name}={value}" for name, value in query.items())
        print(f"  {statistics.median(s for s, _ in runs) * 1000:6.0f} ms  {route} {asked}")


def time_writer(gateway):
    """The processor's time of this process, which leaves out a database server's."""
    services, chance = gateway.runtime.services, random.Random(2)
    for what, one_group in (("one organisation and model", True), ("all of them", False)):
        costs = []
        for size, rounds in ((1, 100), (100, 20), (1000, 3)):
            seconds = []
            for _ in range(rounds):
                batch = [sample_entry(chance, utc_now(), 0, one_group) for _ in range(size)]
                services.spool.put(batch)
                started = time.process_time()
                services.writer.drain()
                seconds.append(time.process_time() - started)
            assert services.spool.status().waiting == 0
            costs.append(f"{statistics.median(seconds) / size * 1000:.2f} in batches of {size}")
        print(f"  the writer, ms an entry, for {what}: {', '.join(costs)}")


def compare_memory(new_url):
    """Ten times the entries, at the same rate a day."""
    peaks = {"export": [], "verify": []}
    for days in (2, 20):
        with gateway_on(new_url()) as gateway:
            fill(gateway, 2000 * days, utc_now() - days * DAY, days * DAY)
            gateway.get("/quality/metrics")
            works = {
                "export": lambda g=gateway: sum(map(len, g.call("/audit/export").response)),
                "verify": lambda g=gateway: g.verify()["valid"],
            }
            for name, work in works.items():
                tracemalloc.start()
                assert work()
                peaks[name].append(tracemalloc.get_traced_memory()[1] / 2**20)
                tracemalloc.stop()
    for name, (small, large) in peaks.items():
        print(f"  {name}: {small:.1f} MiB at 4,000 entries, {large:.1f} MiB at 40,000")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=2_000_000)
    parser.add_argument("--only", choices=("sqlite", "postgresql"))
    parser.add_argument("--url", help="measure only the reports, on this database, and keep it")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        makers = {}
        if arguments.url:
            makers["The given database"] = lambda: arguments.url
        if not arguments.url and arguments.only != "postgresql":
            makers["SQLite"] = lambda: None
        if not arguments.url and arguments.only != "sqlite":
            makers["PostgreSQL"] = stack.enter_context(PostgreSQL(durable=True)).new_database
        for name, new_url in makers.items():
            print(f"{name}, {arguments.entries:,} entries", flush=True)
            with gateway_on(new_url()) as gateway:
                fill_a_month(gateway, arguments.entries)
                compare_metrics(gateway)
                time_reports(gateway)
            if not arguments.url:
                with gateway_on(new_url()) as gateway:
                    fill(gateway, 20_000, utc_now() - 8 * HOUR, 8 * HOUR)
                    time_writer(gateway)
                compare_memory(new_url)


if __name__ == "__main__":
    main()
