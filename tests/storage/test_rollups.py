import itertools
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from flask_output_quality._util.times import DAY, HOUR, floor_to, utc_now
from flask_output_quality.storage.log.filters import Window
from flask_output_quality.storage.rollups import aggregation, sums, tallies
from flask_output_quality.storage.rollups.tallies import spans_of
from flask_output_quality.storage.schema import FAMILIES

NOW = datetime(2026, 3, 10, 9, 41, tzinfo=UTC)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family[0].name)
def test_the_spans_count_each_moment_of_a_window_once_and_no_other(family):
    chance = random.Random(1)
    for _ in range(300):
        start = NOW - chance.uniform(-20, 60) * DAY
        end = start + chance.choice([HOUR, DAY, 40 * DAY]) * chance.random()
        spans = list(spans_of(Window(start, end), family, NOW))
        for moment in (start, end, *(edge for span in spans for edge in (span.start, span.end))):
            times = sum(span.sign for span in spans if span.start <= moment < span.end)
            assert times == (start <= moment < end)
        for rollup, *edges, _ in spans:
            assert not rollup or edges == [floor_to(edge, rollup.hours * HOUR) for edge in edges]


def test_the_last_month_takes_few_rows_of_each_group_whenever_it_is_asked_for():
    for now in (NOW + timedelta(minutes=97 * step) for step in range(110)):
        past = [s for s in spans_of(Window(now - 30 * DAY, now), FAMILIES[0], now) if s.start < now]
        lengths = [(s.rollup, s.end - s.start) for s in past]
        assert sum(length / (r.hours * HOUR) for r, length in lengths if r) <= 14
        assert all(length <= HOUR / 2 for rollup, length in lengths if not rollup)


def test_the_widest_window_of_dates_can_be_asked_for(gateway):
    gateway.log(count=2)
    report = gateway.get("/quality/metrics", date_from="0001-01-01", date_to="9999-12-31")
    assert report["overall"]["calls"] == 2


def test_totals_are_the_same_when_read_and_written_in_small_pieces(on_each_database, monkeypatch):
    monkeypatch.setattr(sums, "_MOST_WAITING_BYTES", 500)
    monkeypatch.setattr(aggregation, "_IDS_AT_ONCE", 7)
    monkeypatch.setattr(tallies, "_ENTRIES_AT_ONCE", 2)
    gateway, now = on_each_database(), utc_now()
    for _ in range(2):
        for days, org in itertools.product((0, 1, 20, 400), "ab"):
            gateway.log(count=3, at=now - days * DAY, org=org)
        gateway.flush()
    for query, calls in [
        ({"start": (now - 500 * DAY).isoformat()}, 24),
        ({"start": (now - 500 * DAY).isoformat(), "model_id": "m1"}, 24),
        ({"start": (now - HOUR / 60).isoformat()}, 6),
    ]:
        rows = gateway.get("/quality/metrics", group_by="org", **query)["entries"]
        assert {row["group_value"]: row["calls"] for row in rows} == {"a": calls, "b": calls}
    assert gateway.verify()["valid"]


def test_own_checks_add_totals_and_do_not_multiply_them(gateway):
    size = "SELECT count(*), max(length(calls)) FROM output_quality_rollups"
    names, at, failures = [f"check_{number}" for number in range(6)], utc_now(), Counter()
    sizes = []
    for results in itertools.product((False, True), repeat=len(names)):
        gateway.log(at=at, checks=dict(zip(names, results, strict=True)))
        failures.update(name for name, passed in zip(names, results, strict=True) if not passed)
        if not any(results) or all(results):
            gateway.flush()
            sizes.append(gateway.sql(size))
    (rows, first_bytes), (later_rows, last_bytes) = sizes[0][0], sizes[1][0]
    assert (later_rows, last_bytes) == (rows, first_bytes + 12)  # for the count of clean calls
    checks = gateway.get("/quality/metrics")["overall"]["checks"]
    assert checks == {name: {"checked": 64, "failed": failures[name]} for name in names}


def test_checks_whose_names_differ_a_little_are_told_apart(on_each_database):
    gateway = on_each_database()
    for name in ("a_b", "A_b", "axb", "xa_b"):
        gateway.log(checks={name: False})
    assert gateway.get("/quality/events", failed_check="a_b")["total"] == 1
