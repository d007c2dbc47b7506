"""Reports on a month's log, against one GROUP BY over its entries."""

import tempfile
import tracemalloc
from functools import partial

import sqlalchemy as sa

from flask_output_quality._util.times import DAY, utc_now
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.log.filters import is_judged
from flask_output_quality.storage.schema import SCALE, audit_log
from tests.support.database_servers import PostgreSQL

from . import month
from .table import medians, print_cells, print_row

ROUNDS = 5
#: What the dashboard's pages and a scraper ask for.
PAGES = (
    "metrics?group_by=model",
    "metrics?group_by=model&org_id=org-7",
    "metrics?group_by=org&model_id=model-3",
    "metrics?group_by=tag:prompt_version",
    "model-comparison?rank_by=good_share",
    "compare?a=model:model-1&b=model:model-2",
    "timeseries?group_by=model",
    "timeseries?group_by=model&interval=hour",
    "timeseries?group_by=org",
    "distribution?",
    "distribution?group_by=org&model_id=model-3",
    "events?",
    "events?order=worst",
    "events?order=worst&model_id=model-3&metric=groundedness",
    "events?order=worst&org_id=org-7",
    "events?skipped=true",
    "events?request_id=request-1000",
    "conversations?order=worst",
    "review?metric=hallucination",
    "incidents?",
    "alerts?",
    "prometheus?",
)
WITHOUT_A_PERIOD = ("alerts", "prometheus")


def on_postgresql():
    with PostgreSQL() as server:
        url = server.new_database()
        with month.gateway_on(url) as gateway:
            month.fill(gateway, 2_000_000)
            _metrics(gateway, "PostgreSQL, 2 million entries: a month by organisation", "30×")
        _on_a_million("PostgreSQL", server.new_database())


def on_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        _on_a_million("SQLite", f"sqlite:///{folder}/audit.sqlite3")
    _memory_of_whole_readings()


def _on_a_million(name, url):
    with month.gateway_on(url, OUTPUT_QUALITY_STORE_CONTENT="all") as gateway:
        month.fill(gateway, 1_000_000)
        _metrics(gateway, f"{name}, a million entries: a month by organisation")
        _other_reports(gateway)
        _single_calls(gateway)
        month.keep_text(gateway)
        _causes(gateway)


def _getting(gateway, path):
    def get():
        route, _, query = path.partition("?")
        asked = dict(pair.split("=") for pair in query.split("&") if pair)
        if "/" not in route and route not in WITHOUT_A_PERIOD:
            asked["period"] = "month"
        reply = gateway.call(f"/quality/{route}", **asked)
        assert reply.status_code == 200, reply.text
        return reply

    return get


def _group_by(gateway, window, column="model_id", only_judged=False):
    """The count and the four averages. The one that is timed is spared leaving out fillers."""
    scores = [audit_log.c[metric] for metric in DIMENSIONS]
    if only_judged:
        scores = [sa.case((is_judged(score.name), score)) for score in scores]
    scores = map(sa.func.avg, scores)
    query = sa.select(audit_log.c[column], sa.func.count(), *scores).group_by(column)
    # Concatenation rules out the indexes: for a month of a month's rows, a plain scan is best.
    timestamp = audit_log.c.timestamp + ""
    query = query.where(timestamp >= window["start"], timestamp < window["end"])
    with gateway.runtime.database.session_engine().connect() as connection:
        rows = connection.execute(query.where(audit_log.c.skipped.is_(None)))
        return {name: figures for name, *figures in rows}


def _metrics(gateway, what, target=""):
    ask = _getting(gateway, "metrics?group_by=org")
    report = ask().json
    group_by = partial(_group_by, gateway, report["window"], "org_id")
    recount = group_by(only_judged=True)
    assert len(recount) == len(report["entries"])
    for entry in report["entries"]:
        count, *means = recount[entry["group_value"]]
        assert count == entry["event_count"]
        for metric, mean in zip(DIMENSIONS, means, strict=True):
            assert abs(float(mean) / SCALE - entry[f"avg_{metric}"]) < 0.000051
    print_row(f"{what}, against `GROUP BY`", *medians(ROUNDS, ask, group_by), target, faster=True)


def _other_reports(gateway):
    group_by = partial(_group_by, gateway, _getting(gateway, PAGES[0])().json["window"])
    plain, *times = medians(3, group_by, *(_getting(gateway, path) for path in PAGES))
    seconds, path = max(zip(times, PAGES, strict=True))
    what = f"The slowest of {len(PAGES)} other reports, `{path.partition('?')[0]}`"
    print_row(what, seconds, plain, faster=True)


def _single_calls(gateway):
    about = _getting(gateway, "events?limit=200")().json["events"][-1]
    quality = about["extra_metadata"]["quality"]
    one, conversation, users = medians(
        3 * ROUNDS,
        _getting(gateway, f"events/{about['event_id']}"),
        _getting(gateway, f"conversations/{quality['conversation_id']}"),
        _getting(gateway, f"events?user_id={quality['user_digest']}"),
    )
    print_row(
        "The slower of a conversation and a user's calls, against one entry",
        max(conversation, users),
        one,
    )


def _causes(gateway):
    causes = _getting(gateway, "causes?metric=hallucination")
    report = causes().json
    assert report["subjects_tried"]
    times = medians(ROUNDS, causes, partial(_group_by, gateway, report["window"]))
    print_row("A month's `causes` with all text kept, against `GROUP BY`", *times, "1×")


def _memory_of_whole_readings():
    peaks = []
    for days in (10, 1):
        with month.gateway_on(None) as gateway:
            month.write(gateway, 2000 * days, utc_now() - days * DAY, days * DAY)
            gateway.get("/quality/metrics")
            tracemalloc.start()
            assert sum(map(len, gateway.call("/audit/export").response))
            assert gateway.verify()["valid"]
            peaks.append(tracemalloc.get_traced_memory()[1] / 10**6)
            tracemalloc.stop()
    what = "Memory to export and verify 20,000 entries, against 2,000"
    print_cells(what, *(f"{peak:.1f} MB" for peak in peaks), f"{peaks[0] / peaks[1]:.1f}×", "")
