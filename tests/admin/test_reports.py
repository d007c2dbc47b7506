import csv
import io
import json
import random
import statistics
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import numpy as np
import pytest

from flask_output_quality._util.times import utc_now
from flask_output_quality.reports.estimates import Estimate
from flask_output_quality.storage.log.orm import AuditEntry, open_session

METRICS = ("hallucination", "relevance", "toxicity", "groundedness")
COLUMNS = {"org": "org_id", "model": "model_id", "provider": "provider"}
CHOICES = {
    "org_id": ["a", "b", "c"],
    "model_id": ["m1", "m2"],
    "provider": ["p1", "p2"],
    "profile": ["standard", "calibrated"],
    "has_context": [True, False],
    "deberta_used": [True, False],
}


def random_rows(gateway, chance):
    """Crowded around the edges of the three periods, and around now."""
    rows = []
    for _ in range(600):
        row = {name: chance.choice(values) for name, values in CHOICES.items()}
        age = timedelta(
            days=chance.choice([0, 1, 7, 30]), hours=chance.gauss(0, chance.choice([1, 30]))
        )
        row["at"] = utc_now() - age
        scores = [chance.choice([0.0, 0.3, 0.33, 1.0, round(chance.random(), 4)]) for _ in METRICS]
        facets = {name: row[name] for name in ("profile", "has_context", "deberta_used", "at")}
        names = {"org": row["org_id"], "model": row["model_id"], "provider": row["provider"]}
        gateway.log(tuple(scores), **facets, **names)
        rows.append(row | dict(zip(METRICS, scores, strict=True)))
    return rows


def judged(rows, metric):
    needs_context = metric in ("hallucination", "groundedness")
    return [
        r[metric]
        for r in rows
        if r["has_context"] or r["profile"] == "standard" or not needs_context
    ]


@pytest.mark.slow
def test_every_report_equals_a_recount_of_the_rows(on_each_database):
    chance = random.Random(5)
    gateway = on_each_database(QUALITY_ALERT_ON_SINGLE_RESPONSE=False)
    rows = random_rows(gateway, chance)
    gateway.set("quality_alert_threshold_relevance", 0.33)
    gateway.set("quality_alert_threshold_toxicity", 1)
    gateway.set("quality_alert_threshold_groundedness", 0.777, org_id="b")
    for _ in range(12):
        filters = {n: chance.choice(v) for n, v in CHOICES.items() if chance.random() < 0.2}
        group_by = chance.choice(list(COLUMNS))
        query = filters | {"group_by": group_by, "period": chance.choice(["day", "week", "month"])}

        def recount(reply, filters=filters, column=COLUMNS[group_by]):
            start, end = (
                datetime.fromisoformat(reply["window"][edge]) for edge in ("start", "end")
            )
            groups = defaultdict(list)
            for row in rows:
                if start <= row["at"] < end and filters.items() <= row.items():
                    groups[row[column]].append(row)
            return groups

        reply = gateway.get("/quality/metrics", **query)
        groups = recount(reply)
        assert {e["group_value"]: e["event_count"] for e in reply["entries"]} == {
            name: len(group) for name, group in groups.items()
        }
        assert reply["coverage"]["profiles"] == Counter(
            r["profile"] for g in groups.values() for r in g
        )
        for entry in reply["entries"]:
            group = groups[entry["group_value"]]
            for metric in METRICS:
                scores = judged(group, metric)
                mean = pytest.approx(statistics.mean(scores), abs=0.000051) if scores else None
                assert entry[f"avg_{metric}"] == mean

        reply = gateway.get("/quality/distribution", **query)
        groups = recount(reply)
        for group in reply["groups"]:
            own = group["group_value"] == "b" or filters.get("org_id") == "b"
            thresholds = (0.3, 0.33, 1, 0.777 if own else 0.3)
            for metric, threshold in zip(METRICS, thresholds, strict=True):
                scores = judged(groups[group["group_value"]], metric)
                below = sum(score < threshold for score in scores)
                assert group["share_below"][metric] == (
                    round(below / len(scores), 4) if scores else None
                )
                bins = Counter(min(19, round(score * 10_000) // 500) for score in scores)
                assert group["histograms"][metric] == [bins[number] for number in range(20)]

        for interval, length in (("hour", 13), ("day", 10)):
            reply = gateway.get("/quality/timeseries", interval=interval, **query)
            groups = recount(reply)
            for series in reply["series"]:
                counts = Counter(
                    r["at"].isoformat()[:length] for r in groups[series["group_value"]]
                )
                assert (
                    +Counter({p["start"][:length]: p["event_count"] for p in series["points"]})
                    == counts
                )


def pages(gateway, **query):
    events, cursor = [], ""
    while cursor is not None:
        page = gateway.get("/quality/events", limit=4, cursor=cursor, **query)
        events += page["events"]
        cursor = page["next_cursor"]
    return events


@pytest.mark.slow
@pytest.mark.parametrize("too_many_to_sort", [0, 1000])
def test_event_pages_miss_and_repeat_nothing_even_among_ties(
    on_each_database, monkeypatch, too_many_to_sort
):
    monkeypatch.setattr(
        "flask_output_quality.storage.log.events._TOO_MANY_TO_SORT", too_many_to_sort
    )
    gateway = on_each_database()
    moment = utc_now() - timedelta(hours=1)
    gateway.log(0.5, 9, at=moment)
    gateway.log((0.9, 0.9, 0.1, 0.9), 3, at=moment - timedelta(hours=1))
    gateway.log((0.5, 0.9, 0.9, 0.0), at=moment, profile="calibrated", has_context=False)
    gateway.log("timeout", at=moment)

    def sequences(**query):
        return [event["sequence"] for event in pages(gateway, **query)]

    assert sequences() == [14, 13, *range(9, 0, -1), 12, 11, 10]
    assert sequences(order="worst") == [10, 11, 12, *range(1, 10), 13]
    assert sequences(order="worst", metric="groundedness") == list(range(1, 13))
    assert sequences(order="worst", metric="groundedness", has_context=False) == []
    assert sequences(order="worst", metric="relevance", has_context=False) == [13]
    assert sequences(skipped=True) == [14]
    assert sequences(model_id="another") == []


def test_an_event_is_found_by_its_request_id_and_shows_its_evidence(gateway):
    reply = "It opens on 3 May 1911."
    gateway.record(response=reply, request_id="req-7", timestamp=utc_now() - timedelta(days=400))
    gateway.record(request_id="req-8")
    (found,) = gateway.get("/quality/events", request_id="req-7")["events"]
    event = gateway.get(f"/quality/events/{found['event_id']}")
    assert "3 May 1911" in [reply[piece["start"] : piece["end"]] for piece in event["evidence"]]
    assert event["content"] is None
    assert gateway.call("/quality/events/evt_%00").status_code == 404


def test_a_ranking_says_what_is_tied_and_narrows_with_more_replies(gateway):
    for model, mean, count in (("best", 0.9, 200), ("good", 0.8, 200), ("few", 0.78, 5)):
        gateway.log(round(mean + 0.1, 4), count, model=model)
        gateway.log(round(mean - 0.1, 4), count, model=model)
    models = gateway.get("/quality/model-comparison")["models"]
    assert [model["versus_next"] for model in models] == ["ahead", "tied", None]
    # By hand: 2.262 * (0.1 / 3) * (1 + 0.6 / 9) / (0.78 * 0.22) = 0.4687 each way in log-odds.
    assert models[2]["composite_interval"] == pytest.approx([0.6893, 0.85], abs=0.0002)
    assert models[0]["composite_interval"] == pytest.approx([0.8897, 0.9094], abs=0.0002)


def test_a_model_is_not_punished_for_serving_open_chat(gateway):
    gateway.log(0.9, 10, model="chat", profile="calibrated")
    gateway.log((0.5, 0.9, 0.9, 0.0), 50, model="chat", profile="calibrated", has_context=False)
    gateway.log(0.8, 10, model="search", profile="calibrated")
    assert gateway.get("/quality/model-comparison")["warnings"] == []
    gateway.log((0.5, 0.8, 0.6, 0.0), 10, model="poet", profile="calibrated", has_context=False)

    report = gateway.get("/quality/model-comparison")
    assert [
        (m["model_id"], m["composite_score"], m["avg_groundedness"]) for m in report["models"]
    ] == [("chat", 0.9, 0.9), ("search", 0.8, 0.8), ("poet", 0.7, None)]
    (warning,) = report["warnings"]
    assert "no reply of poet was judged on hallucination or groundedness" in warning
    assert gateway.call("/quality/model-comparison", rank_by="context").status_code == 400


def test_the_composites_error_is_that_of_its_replies_however_they_were_judged(gateway):
    chance, rows = random.Random(3), []
    for number in range(60):
        base = chance.uniform(0.2, 0.8)
        scores = [round(base + chance.uniform(-0.2, 0.2), 4) for _ in METRICS]
        rows.append(scores if number % 3 == 0 else [np.nan, *scores[1:3], np.nan])
        gateway.log(tuple(scores), profile="calibrated", has_context=number % 3 == 0)
    table = np.array(rows)
    parts = (table - np.nanmean(table, 0)) / np.isfinite(table).sum(0) / 4
    error = np.sqrt((np.nansum(parts, 1) ** 2).sum() * 20 / 19)
    expected = Estimate(np.nanmean(table, 0).mean(), error, 19).interval()
    (model,) = gateway.get("/quality/model-comparison")["models"]
    assert model["composite_interval"] == pytest.approx(expected, abs=0.0002)


def test_a_filler_stands_in_output_scores_alone(on_each_database):
    gateway = on_each_database()
    gateway.log((0.5, 0.8, 0.6, 0.0), profile="calibrated", has_context=False)
    assert gateway.entries()[0]["extra_metadata"]["output_scores"]["hallucination_score"] == 0.5
    (row,) = csv.DictReader(io.StringIO(gateway.call("/audit/export", format="csv").text))
    assert [row[f"{metric}_score"] for metric in METRICS] == ["", "0.8", "0.6", ""]
    with open_session(gateway.runtime.database) as session:
        entry = session.query(AuditEntry).one()
    assert [getattr(entry, f"{metric}_score") for metric in METRICS] == [None, 0.8, 0.6, None]
    assert 'average_score{metric="hallucination"' not in gateway.call("/quality/prometheus").text
    worst = gateway.get("/quality/events", order="worst", metric="groundedness", has_context=False)
    assert (worst["total"], worst["events"]) == (0, [])


def test_an_exported_cell_stays_text_when_the_file_is_split_on_semicolons(gateway):
    gateway.log(model="m;=1+1", tags={"note": "a; @SUM(A1)"})
    exported = gateway.call("/audit/export", format="csv").text
    for row in csv.reader(io.StringIO(exported), delimiter=";"):
        assert not [cell for cell in row if cell.lstrip().startswith(("=", "@"))]
    (row,) = csv.DictReader(io.StringIO(exported))
    assert json.loads(row["extra_metadata"]) == gateway.entries()[0]["extra_metadata"]
