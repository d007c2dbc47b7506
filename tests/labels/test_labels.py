import json
from datetime import timedelta

import pytest

from flask_output_quality._util.times import utc_now
from flask_output_quality.audit.entry import is_sampled

METRIC = {"metric": "hallucination"}


def label(gateway, event_id, good, **options):
    body = METRIC | {"good": good}
    return gateway.call(f"/quality/events/{event_id}/label", "PUT", json=body, **options)


def score_of(event):
    return event["extra_metadata"]["output_scores"]["hallucination_score"]


def work_through_queue(gateway, count, is_good, **options):
    events = gateway.get("/quality/review", limit=count, **METRIC, **options)["events"]
    for event in events:
        assert (
            label(
                gateway, event["event_id"], is_good(event), claims=options.get("claims")
            ).status_code
            == 200
        )
    return events


def agreement(gateway, **options):
    return gateway.get("/quality/agreement", **METRIC, **options)


def test_labels_from_the_queue_give_the_true_share_and_a_threshold(on_each_database):
    gateway = on_each_database()
    for score, count in ((0.1, 40), (0.5, 60), (0.7, 100), (0.95, 800)):
        gateway.log(score, count)
    gateway.log(0.0, 50, not_judged={"hallucination": "no_context"})
    work_through_queue(gateway, 10, lambda event: score_of(event) > 0.6)
    early = agreement(gateway)
    assert (early["labels"], early["labels_needed"], early["true_bad_share"]) == (10, 20, None)

    work_through_queue(gateway, 35, lambda event: score_of(event) > 0.6)
    found = agreement(gateway)
    assert (found["labels"], found["flagged_share"], found["true_bad_share"]) == (45, 0.04, 0.1)
    assert (found["precision"], found["recall"], found["suggested_threshold"]) == (1, 0.4, 0.55)
    assert found["true_bad_share_interval"][0] < 0.1 < found["true_bad_share_interval"][1]
    assert gateway.verify()["valid"]


@pytest.mark.slow
def test_chosen_labels_thumbs_and_one_tenants_queue_move_no_estimate(gateway):
    gateway.log(0.9, 300)
    gateway.log(0.9, 100, org="unlucky")
    work_through_queue(gateway, 30, lambda event: True)
    before = agreement(gateway)
    in_queue = {event["event_id"] for event in gateway.get("/quality/review", **METRIC)["events"]}
    untouched = [
        entry["event_id"]
        for entry in gateway.entries()[:60]
        if entry["event_id"] not in in_queue
        and not gateway.get(f"/quality/events/{entry['event_id']}")["labels"]
    ]
    for event_id in untouched[:10]:
        label(gateway, event_id, False)
        with gateway.app.app_context():
            gateway.quality.feedback(event_id, good=True)
            gateway.quality.feedback(event_id, good=False)

    after = agreement(gateway)
    assert after["true_bad_share_interval"] == before["true_bad_share_interval"]
    assert after["other_labels"] == after["feedback"] == {"good": 0, "bad": 10}

    gateway.log(0.9, 40, org="new")
    work_through_queue(gateway, 30, lambda event: False, org_id="new")
    assert agreement(gateway, org_id="new")["true_bad_share"] == 1
    assert agreement(gateway)["true_bad_share"] == 0


def test_the_queue_keeps_its_place_and_never_asks_twice(gateway):
    gateway.log(0.9, 12)
    chosen = gateway.entries()[0]["event_id"]
    label(gateway, chosen, False)

    def queue(limit):
        events = gateway.get("/quality/review", limit=limit, **METRIC)["events"]
        return [event["event_id"] for event in events]

    first = queue(4)
    assert queue(6)[:4] == first
    assert len(work_through_queue(gateway, 50, lambda event: True)) == 11
    assert queue(5) == []
    found = agreement(gateway)  # all have a label, the chosen one among them
    assert (found["labels"], found["true_bad_share_interval"]) == (12, [0.0833, 0.0833])


def test_each_persons_label_is_kept_and_chained(gateway):
    gateway.log()
    event_id = gateway.entries()[0]["event_id"]
    label(gateway, event_id, True)
    label(gateway, event_id, False, claims={"sub": "second", "org_id": "acme"})
    standing = gateway.get(f"/quality/events/{event_id}")["labels"]["hallucination"]
    assert (standing["good"], standing["author"], standing["from_queue"]) == (
        False,
        "second",
        False,
    )
    assert label(gateway, event_id, True, claims={"org_id": "rival"}).status_code == 404
    assert gateway.get("/quality/review", claims={"org_id": "rival"}, **METRIC)["events"] == []

    assert agreement(gateway)["reviewer_agreement"] == {"replies": 1, "agreed": 0}
    for _ in range(2):  # taking one's own label back, however often, leaves the other's
        left = gateway.call(f"/quality/events/{event_id}/label", "DELETE", **METRIC).json["labels"]
        assert [one["author"] for one in left["hallucination"]["reviewers"]] == ["second"]
    chained = [entry["extra_metadata"]["good"] for entry in gateway.entries("quality.labelled")]
    assert chained == [True, False, None]
    gateway.sql("UPDATE output_quality_audit_log SET about_good = 1 WHERE about_good = 0")
    assert not gateway.verify()["valid"]


def test_bad_input_is_named(gateway):
    gateway.log()
    gateway.log("timeout")
    scored, skipped = (entry["event_id"] for entry in gateway.entries())
    for event_id, body, status, named in [
        (scored, {"metric": "style", "good": True}, 400, "metric must be one of"),
        (scored, {"metric": "toxicity", "good": "no"}, 400, "good must be true or false"),
        (scored, [], 400, "the body must be JSON"),
        (skipped, METRIC | {"good": True}, 400, "no scores"),
        ("evt_nothing", METRIC | {"good": True}, 404, "no such event"),
    ]:
        response = gateway.call(f"/quality/events/{event_id}/label", "PUT", json=body)
        assert (response.status_code, named in response.json["message"]) == (status, True)
    assert "metric must be" in gateway.call("/quality/agreement").json["message"]
    with gateway.app.app_context(), pytest.raises(ValueError, match="event_id"):
        gateway.quality.feedback("chatcmpl-1", good=True)


def test_the_export_has_what_is_neither_pruned_nor_erased(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record(response="It opens at 9.", org_id="staying")
    gateway.record(org_id="leaving")
    gateway.record(timestamp=utc_now() - timedelta(days=20))
    for entry in gateway.entries():
        label(gateway, entry["event_id"], False)
    assert len(gateway.call("/quality/labels").text.splitlines()) == 3
    gateway.cli("erase", "--org", "leaving")
    gateway.cli("prune", "--days", 10)

    (row,) = map(json.loads, gateway.call("/quality/labels").text.splitlines())
    assert (row["response"], row["label"], row["metric"]) == ("It opens at 9.", 1, "hallucination")
    assert agreement(gateway, period="month")["other_labels"]["bad"] == 2
    assert gateway.verify()["valid"]


@pytest.mark.slow
@pytest.mark.parametrize("chosen_by", ["score", "organisation"])
def test_labelling_only_a_chosen_part_of_the_queue_gives_no_estimate(gateway, chosen_by):
    gateway.log(0.1, 120)
    gateway.log(0.95, 600)
    gateway.log(0.95, 280, org="keen")
    for event in gateway.get("/quality/review", limit=200, **METRIC)["events"]:
        if score_of(event) < 0.3 if chosen_by == "score" else event["org_id"] == "keen":
            label(gateway, event["event_id"], False)
    found = agreement(gateway)
    assert (found["true_bad_share"], found["labels_needed"] > 0) == (None, True)


def test_two_reviewers_get_different_replies_and_can_check_each_other(gateway):
    gateway.log(0.9, 200)
    ann, bob = ({"claims": {"sub": name, "role": "quality_reviewer"}} for name in ("ann", "bob"))
    for reviewer in (ann, bob):  # both have the page open before either labels
        gateway.get("/quality/review", limit=40, **METRIC, **reviewer)
    hers, his = (work_through_queue(gateway, 25, lambda _: True, **one) for one in (ann, bob))
    assert agreement(gateway)["labels"] == 50

    again = work_through_queue(gateway, 8, lambda _: True, second=True, **bob)
    assert {event["event_id"] for event in again} <= {event["event_id"] for event in hers}
    label(gateway, his[0]["event_id"], False, **ann)
    found = agreement(gateway)
    assert (found["labels"], found["reviewer_agreement"]) == (50, {"replies": 9, "agreed": 8})


def test_skipped_replies_stay_skipped_and_later_labels_count(gateway):
    gateway.log(0.9, 100)
    skipped = [e["event_id"] for e in gateway.get("/quality/review", limit=25, **METRIC)["events"]]
    for event_id in skipped:
        assert gateway.call(f"/quality/events/{event_id}/skip", "PUT", **METRIC).json["skipped"]
    labelled = work_through_queue(gateway, 30, lambda event: True)
    assert not {event["event_id"] for event in labelled} & set(skipped)
    assert agreement(gateway)["true_bad_share"] == 0
    gateway.call(f"/quality/events/{skipped[3]}/skip", "DELETE", **METRIC)
    assert gateway.get("/quality/review", limit=1, **METRIC)["events"][0]["event_id"] == skipped[3]


def test_each_organisation_is_held_to_its_own_threshold(on_each_database):
    gateway = on_each_database()
    for org in ("strict", "usual"):
        gateway.log(0.1, 5, org=org)
        gateway.log(0.5, 10, org=org)
    gateway.set("quality_alert_threshold_hallucination", 0.62, org_id="strict")
    assert gateway.get("/quality/events", flagged=True)["total"] == 20
    work_through_queue(gateway, 30, lambda event: False)
    found = agreement(gateway)
    assert (found["flagged_share"], found["recall"]) == (0.6667, 0.6667)


def test_with_only_flagged_text_the_queue_has_text_and_gives_precision(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="flagged")
    gateway.log(0.1, 30)
    gateway.log(0.2, 10)
    gateway.log((0.9, 0.9, 0.1, 0.9), 100)
    events = work_through_queue(gateway, 50, lambda event: score_of(event) > 0.15)
    assert [bool(event["content"]) for event in events] == [True] * 40
    found = agreement(gateway)
    assert (found["flagged_only"], found["precision"]) == (True, 0.75)
    assert found["true_bad_share"] is found["recall"] is None


def test_with_a_random_sample_of_other_text_it_gives_the_true_share(on_each_database):
    gateway = on_each_database(
        OUTPUT_QUALITY_STORE_CONTENT="flagged", OUTPUT_QUALITY_STORE_SAMPLE=0.5
    )
    gateway.log(0.1, 20)
    for _ in range(180):
        gateway.log((0.9, 0.9, 0.1, 0.9))  # kept for another score's fault
    events = work_through_queue(gateway, 45, lambda event: score_of(event) > 0.3)
    assert all(is_sampled(e["event_id"], 0.5) for e in events if score_of(e) > 0.3)
    assert (agreement(gateway)["true_bad_share"], agreement(gateway)["recall"]) == (0.1, 1)

    gateway.log(0.95, 60)
    kept = {
        e["event_id"]: "content_digest" in e["extra_metadata"]["quality"]
        for e in gateway.entries()[-60:]
    }
    assert kept == {event_id: is_sampled(event_id, 0.5) for event_id in kept}
