"""The list shows words, and finds them."""

from flask_output_quality import Evidence, Verdict

VIEWER = {"role": "quality_viewer"}


def test_words_are_found_in_any_case_and_script(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    for prompt in (
        "My REFUND is late",
        "Über 100% der Rückgabe",
        "如何退款？",
        "a refund,\nplease",
    ):
        gateway.record(prompt, "Soon.", org_id="acme")
    gateway.record("Another's refund", "Soon.", org_id="other")

    def found(words, **more):
        page = gateway.get("/quality/events", q=words, claims={"org_id": "acme"}, **more)
        return page["total"], [event["excerpt"]["question"] for event in page["events"]]

    assert found("Refund") == (2, ["a refund, please", "My REFUND is late"])
    assert found("late soon refund")[0] == found("über 100%")[0] == found("退款")[0] == 1
    assert found("salt") == found("_") == found("u00fc") == found("nplease") == (0, [])
    cursor = gateway.get("/quality/events", q="refund", org_id="acme", limit=1)["next_cursor"]
    assert found("refund", cursor=cursor) == (2, ["My REFUND is late"])


def test_the_doubted_words_are_listed_for_those_who_may_read(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="flagged")
    claim_score = Verdict(0.1, (Evidence("hallucination", "number", 3, 9),))
    gateway.quality.scorer("hallucination")(lambda sample: claim_score)
    gateway.record("When? " * 50, "In 9 days.")

    [event] = gateway.get("/quality/events")["events"]
    assert event["excerpt"]["doubted"][0]["text"] == "9 days"
    assert len(event["excerpt"]["question"]) == 120
    assert gateway.get("/quality/events", claims=VIEWER)["events"][0]["excerpt"] is None
    for search in ({"q": "days"}, {"subject": "days"}):
        assert gateway.call("/quality/events", claims=VIEWER, **search).status_code == 403
