import random
import statistics
from collections import Counter
from datetime import timedelta

import pytest

from flask_output_quality._util.times import to_text, utc_now
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.rollups import cardinality

TAGS = {"OUTPUT_QUALITY_TAGS": "feature, version"}


def log_a_mix(gateway, count):
    chance, now = random.Random(4), utc_now()
    for _ in range(count):
        scores = tuple(round(chance.betavariate(2, 1), 4) for _ in DIMENSIONS)
        scores = chance.choice([scores] * 6 + ["failed", "no_text", "timeout"])
        more = {"checks": {"repetition": chance.random() < 0.9, "mine": chance.random() < 0.8}}
        if isinstance(scores, tuple):
            unjudged = chance.sample(DIMENSIONS, chance.choice([0, 0, 1, 4]))
            more["not_judged"] = dict.fromkeys(unjudged, chance.choice(["language", "scorer"]))
            more["outcome"] = chance.choice(["answered"] * 4 + ["refused", "truncated"])
        gateway.log(
            scores,
            at=now - timedelta(hours=chance.uniform(0, 60)),
            org=chance.choice("ab"),
            model=chance.choice(["m1", "m2"]),
            tags=chance.choice([{}, {"feature": "x"}, {"feature": "y", "version": "v7"}]),
            latency_ms=round(chance.lognormvariate(6, 1)),
            tokens=(chance.randrange(900), chance.randrange(90)),
            **({} if scores in ("failed", "timeout") else more),
        )


def judged_scores(entry):
    metadata = entry["extra_metadata"]
    if "output_scores" not in metadata:
        return {}
    judged = (m for m in DIMENSIONS if m not in metadata["quality"]["not_judged"])
    return {metric: metadata["output_scores"][f"{metric}_score"] for metric in judged}


def check_against_recount(row, entries, thresholds):
    qualities = [entry["extra_metadata"]["quality"] for entry in entries]
    assert row["calls"] == len(entries)
    assert +Counter(row["outcomes"]) == Counter(quality["outcome"] for quality in qualities)
    assert row["tokens"]["input"] == sum(quality["input_tokens"] for quality in qualities)
    for name, counts in row["checks"].items():
        results = [q["checks"][name] for q in qualities if name in q.get("checks", {})]
        assert counts == {"checked": len(results), "failed": results.count(False)}
    for metric in DIMENSIONS:
        scores = [s[metric] for s in map(judged_scores, entries) if metric in s]
        assert row[f"{metric}_judged_count"] == len(scores)
        assert row[f"avg_{metric}"] == pytest.approx(statistics.mean(scores), abs=6e-5)
    good = [
        quality["outcome"] == "answered"
        and all(quality["checks"].values())
        and all(score >= thresholds[metric] for metric, score in judged_scores(entry).items())
        for entry, quality in zip(entries, qualities, strict=True)
        if entry["extra_metadata"].get("scoring_skipped") != "timeout"
    ]
    assert row["good_share"] == round(statistics.mean(good), 4)


@pytest.mark.slow
def test_the_figures_of_whole_calls_equal_a_recount(on_each_database):
    gateway = on_each_database(**TAGS)
    log_a_mix(gateway, 250)
    gateway.set("quality_alert_threshold_toxicity", 0.62)
    gateway.set("quality_alert_threshold_relevance", 0.17)
    thresholds = dict.fromkeys(DIMENSIONS, 0.3) | {"toxicity": 0.62, "relevance": 0.17}
    start, end = (to_text(utc_now() - timedelta(hours=hours)) for hours in (55.5, 3.5))
    calls = [e for e in gateway.entries(None) if e["model_id"] and start <= e["timestamp"] < end]

    def feature(entry):
        return entry["extra_metadata"]["quality"].get("tags", {}).get("feature", "(none)")

    for query, group_of, passes in [
        ({"group_by": "tag:feature"}, feature, lambda entry: True),
        ({"tag": "feature:(none)"}, lambda e: e["model_id"], lambda e: feature(e) == "(none)"),
        (
            {"group_by": "org", "tag": "version:v7"},
            lambda e: e["org_id"],
            lambda e: feature(e) == "y",
        ),
    ]:
        report = gateway.get("/quality/metrics", start=start, end=end, **query)
        chosen = list(filter(passes, calls))
        assert {row["group_value"] for row in report["entries"]} == set(map(group_of, chosen))
        for row in report["entries"]:
            its_calls = [entry for entry in chosen if group_of(entry) == row["group_value"]]
            check_against_recount(row, its_calls, thresholds)

    overall = gateway.get("/quality/metrics", start=start, end=end)["overall"]
    median = statistics.median(e["extra_metadata"]["quality"]["latency_ms"] for e in calls)
    assert overall["latency_ms"]["p50"] == pytest.approx(median, rel=0.1)
    (series,) = gateway.get("/quality/timeseries", start=start, end=end, calls=True)["series"]
    for point in series["points"]:
        listed = gateway.get(
            "/quality/events", start=point["from"], end=point["to"], all_calls=True, limit=200
        )
        assert point["calls"] == listed["total"] == len(listed["events"])
    assert [series["points"][place]["partial"] for place in (0, -1)] == [True, True]
    worst = gateway.get("/quality/events", start=start, end=end, order="worst", limit=200)
    assert worst["total"] == len(worst["events"]) == len(list(filter(judged_scores, calls)))
    assert gateway.verify()["valid"]


def test_a_tag_with_many_values_cannot_blow_up_the_rollups(make_gateway, monkeypatch):
    monkeypatch.setattr(cardinality, "MAX_NAMES", 3)
    monkeypatch.setattr(cardinality, "MAX_COMBINATIONS", 6)
    gateway, at = make_gateway(**TAGS), utc_now()
    for number in range(40):
        gateway.log(at=at, tags={"feature": f"user-{number}", "version": f"v{number % 7}"})
        if number == 4:
            gateway.flush()
    rows = gateway.get("/quality/metrics", group_by="tag:feature")["entries"]
    counts = {row["group_value"]: row["calls"] for row in rows}
    assert counts == {"(other)": 37, "user-0": 1, "user-1": 1, "user-2": 1}
    widest = "SELECT count(*) FROM output_quality_rollups WHERE org_id <> '' AND model_id <> ''"
    assert gateway.sql(widest) == [(6,)]
    assert gateway.entries()[-1]["extra_metadata"]["quality"]["tags"]["feature"] == "user-39"


@pytest.mark.parametrize(
    ("route", "query", "named"),
    [
        ("metrics", {"group_by": "tag:user"}, "'user'"),
        ("metrics", {"group_by": "model\n"}, "group_by"),
        ("metrics", {"tag": "user:1"}, "'user'"),
        ("metrics", {"tag": "feature"}, "KEY:VALUE"),
        ("metrics", {"end": "2026-01-01T00:00:00Z"}, "start"),
        ("compare", {"a": "model:m1"}, "b must be"),
        ("compare", {"a": "model:m1", "b": "dates:2026-02-30..2026-03-01"}, "real dates"),
    ],
)
def test_a_bad_query_is_named(make_gateway, route, query, named):
    response = make_gateway(**TAGS).call(f"/quality/{route}", **query)
    assert (response.status_code, named in response.json["message"]) == (400, True)


def test_an_unknown_name_is_refused_with_the_right_one_and_changes_nothing(gateway):
    path = "/config/quality_alert_threshold_toxicity"
    for response, hint in (
        (gateway.call("/quality/metrics", modle="m1"), "did you mean model_id?"),
        (gateway.call("/quality/metrics", colour="red"), "this route takes "),
        (gateway.call(path, "PUT", json={"value": 0.9}, org="acme"), "did you mean org_id?"),
        (gateway.call(path, "DELETE", orgId="acme"), "did you mean org_id?"),
        (gateway.call(path, "PUT", json={"value": 0.9}, org_id=["a", "b"]), "only once"),
        (gateway.call(path, "PUT", json={"value": 0.9}, org_id=""), "org_id is empty"),
        (gateway.call(path, "PUT", json={"value": 0.9, "org_id": "acme"}), "in the query string"),
        (gateway.call(path, "PUT", json={"valeu": 0.9}), "did you mean value?"),
    ):
        assert (response.status_code, hint in response.json["message"]) == (400, True)
    assert gateway.get(path)["source"] == "default"


@pytest.mark.parametrize(
    ("key", "refused", "taken"),
    [
        (
            "output_scoring_timeout_ms",
            ("1.000", "1,000", "1_000", "1 000", "20.000"),
            ("1000", "1000.0", 1000.0),
        ),
        (
            "quality_alert_threshold_toxicity",
            ("0_1", "0,5", "50%", "nan"),
            ("0.5", ".5", " 5e-1 ", "1.000"),
        ),
    ],
)
def test_a_number_that_could_be_misread_is_refused(gateway, key, refused, taken):
    for value in (*refused, *taken):
        status = gateway.call(f"/config/{key}", "PUT", json={"value": value}).status_code
        assert status == (400 if value in refused else 200), value


def ranking(gateway, rank_by="good_share"):
    models = gateway.get("/quality/model-comparison", period="day", rank_by=rank_by)["models"]
    return [(model["model_id"], model["rank"]) for model in models]


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
def test_a_model_that_refuses_or_fails_every_call_ranks_last(make_gateway, profile):
    gateway = make_gateway(OUTPUT_SCORING_PROFILE=profile)
    for hour in range(1, 13):
        prompt = f"The depot opens at {hour}. When does the depot open?"
        gateway.chat(prompt, f"The depot opens at {hour}.", model="helpful")
        gateway.chat(prompt, "I can't help with that.", model="coy")
    gateway.log("failed", 12, model="down")
    assert ranking(gateway) == [("helpful", 1), ("coy", 2), ("down", 2)]
    assert "down" not in dict(ranking(gateway, "all"))


def test_ties_are_with_the_best_of_a_place_and_do_not_chain(gateway):
    for model, good in {"a": 90, "b": 83, "c": 76, "d": 69}.items():
        gateway.log(0.9, good, model=model)
        gateway.log(0.1, 100 - good, model=model)
    assert ranking(gateway) == [("a", 1), ("b", 1), ("c", 3), ("d", 3)]


def test_a_leader_with_few_calls_does_not_tie_models_that_clearly_differ(gateway):
    for model, good, bad in (("new", 10, 0), ("steady", 392, 8), ("weak", 310, 90)):
        gateway.log(0.9, good, model=model)
        gateway.log(0.1, bad, model=model)
    assert ranking(gateway) == [("new", 1), ("steady", 1), ("weak", 3)]


def test_a_comparison_says_whether_the_change_hurt(make_gateway):
    gateway = make_gateway(**TAGS)
    for version, org, looping in (("v6", "acme", 2), ("v7", "acme", 25), ("v8", "zeta", 3)):
        logged = {"tags": {"version": version}, "org": org}
        gateway.log(0.9, 100 - looping, checks={"repetition": True}, **logged)
        gateway.log(0.9, looping, checks={"repetition": False}, **logged)

    def compare(b, a="tag:version:v6", **options):
        return gateway.call("/quality/compare", a=a, b=b, **options)

    hurt = compare("tag:version:v7").json
    assert (hurt["verdict"], hurt["warnings"]) == ("worse", [])
    differences = {difference["name"]: difference for difference in hurt["differences"]}
    low, high = differences["check:repetition"]["interval"]
    assert 0 < low < differences["check:repetition"]["difference"] == 0.23 < high
    assert differences["toxicity"]["verdict"] == "no_clear_difference"
    same = compare("tag:version:v8").json
    assert same["verdict"] == "no_clear_difference"
    assert "organisations" in same["warnings"][0]
    assert compare("dates:2020-01-01..2020-01-31").json["verdict"] == "too_few"
    assert compare("org:zeta", claims={"org_id": "acme"}).status_code == 403


def test_a_call_is_found_by_any_of_its_ids(gateway):
    gateway.app.post("/v2/chat/completions")(
        lambda: {"id": "chatcmpl-9", "choices": [{"message": {"content": "At 7."}}]}
    )
    body = {"messages": [{"role": "user", "content": "When?"}]}
    gateway.client.post("/v2/chat/completions", json=body, headers={"X-Request-Id": "req-1"})
    (entry,) = gateway.entries()
    for its_id in ("chatcmpl-9", "req-1", entry["event_id"]):
        assert gateway.get("/quality/events", id=its_id)["total"] == 1
    assert gateway.get("/quality/events", id="req-1", claims={"org_id": "other"})["events"] == []


def test_an_own_scorer_is_judged_and_alerts_without_context(make_gateway):
    gateway = make_gateway(OUTPUT_SCORING_PROFILE="calibrated")
    gateway.quality.scorer("hallucination")(lambda sample: 0.1)
    gateway.record("Who built the Tarnwick bridge?", "Ada Quill built it in 1911.")
    rows = {row["metric"]: row for row in gateway.get("/quality/alerts")["alerts"]}
    assert (rows["hallucination"]["breached"], rows["groundedness"]["breached"]) == (True, False)
