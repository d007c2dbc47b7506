import json
from datetime import timedelta

import pytest

from flask_output_quality._util.times import utc_now
from flask_output_quality.storage import retention
from tests.storage.tampering import add_to_oldest_row
from tests.support.waiting import wait_until

LOG = "output_quality_audit_log"
SECRET = "Order QX-55102 ships 4 June 2031"


def days_ago(days):
    return utc_now() - timedelta(days=days)


@pytest.fixture
def aged(on_each_database):
    """Old and new entries interleaved, as a backfill or a late spool leaves them."""
    gateway = on_each_database()
    gateway.set("output_scoring_timeout_ms", 900)
    for days in (20, 20, 0, 15, 20, 15, 1, 15):
        gateway.log(days / 40, 3, at=days_ago(days))
    gateway.flush()
    return gateway


def test_prune_keeps_the_figures_and_a_log_that_verifies(aged, monkeypatch, tmp_path):
    monkeypatch.setattr(retention, "BATCH_SIZE", 4)
    before = aged.get("/quality/metrics", period="month")["entries"]
    assert "Removed 18 entries of 2 days" in aged.cli("prune", "--days", 10).output
    assert len(aged.entries()) == 6
    assert aged.get("/quality/metrics", period="month")["entries"] == before
    assert aged.verify()["valid"]
    assert "Removed 0 entries" in aged.cli("prune", "--days", 10).output
    (tmp_path / "export").write_text(aged.call("/audit/export").text)
    assert aged.cli("verify", "--file", tmp_path / "export").exit_code == 0


def test_tampering_is_still_found_after_a_prune(aged):
    aged.cli("prune", "--days", 10)
    add_to_oldest_row(aged, "daily", "scored", 1)
    assert aged.verify()["problem"] == "rollup"
    aged.sql(f"DELETE FROM {LOG} WHERE sequence = 8")  # right after a pruned range
    assert aged.verify()["first_invalid_sequence"] == 8


def test_an_entry_may_arrive_for_a_day_that_was_pruned(aged):
    aged.cli("prune", "--days", 10)
    aged.log(at=days_ago(20))
    assert aged.verify()["valid"]
    assert "Removed 1 entry of" in aged.cli("prune", "--days", 10).output
    assert aged.verify()["valid"]
    assert aged.get("/quality/metrics", period="month")["overall"]["event_count"] == 25


def test_a_prune_that_dies_half_way_leaves_a_valid_log_and_can_be_resumed(aged, monkeypatch):
    def die(seconds):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(retention, "BATCH_SIZE", 4)
        patch.setattr(retention, "sleep", die)
        retention.apply(aged.runtime.database, aged.runtime.keys, aged.runtime.options, 10)
    assert len(aged.entries()) == 20
    assert aged.verify()["valid"]
    assert "Removed 14 entries" in aged.cli("prune", "--days", 10).output
    assert aged.verify()["valid"]


@pytest.mark.parametrize(
    "tampering",
    [
        f"UPDATE {LOG} SET event_id = 'x' WHERE sequence = 3",
        f"DELETE FROM {LOG} WHERE sequence = 3",
    ],
)
def test_prune_does_not_destroy_the_evidence_of_tampering(aged, tampering):
    aged.sql(tampering)
    result = aged.cli("prune", "--days", 10)
    assert result.exit_code == 1
    assert "run `verify`" in result.output
    assert aged.verify()["first_invalid_sequence"] == 3


def test_a_window_that_starts_in_a_pruned_day_takes_it_whole_and_says_so(gateway):
    gateway.log(at=days_ago(7))
    gateway.cli("prune", "--days", 3)
    reply = gateway.get("/quality/metrics", period="week")
    assert reply["window"]["start"].endswith("T00:00:00.000000Z")
    assert reply["overall"]["event_count"] == 1


def test_prune_runs_on_its_schedule_though_alerts_have_none(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_PRUNE_CRON="5 0 * * *", OUTPUT_QUALITY_RETENTION_DAYS=5)
    gateway.log(at=days_ago(9))
    gateway.log()
    gateway.flush()
    gateway.chat()
    wait_until(lambda: gateway.entries("audit.pruned") and len(gateway.entries()) == 2)
    assert gateway.verify()["valid"]


def contents(gateway):
    ids = (entry["event_id"] for entry in gateway.entries())
    return [gateway.get(f"/quality/events/{event_id}")["content"] for event_id in ids]


def test_text_is_kept_only_as_asked(make_gateway):
    for mode in ("none", "flagged", "all"):
        gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT=mode)
        gateway.log(0.9)
        gateway.log(0.1)
    assert [bool(content) for content in contents(gateway)] == [
        False,
        False,
        False,
        True,
        True,
        True,
    ]


def test_changed_text_is_found(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record(response="\x00\ud800 ☕" + "long " * 30_000)
    (content,) = contents(gateway)
    assert content["response"].startswith("\x00\ud800 ☕")
    assert content["truncated"]
    assert gateway.verify()["valid"]
    gateway.sql("UPDATE output_quality_content SET body = replace(body, 'depot', 'store')")
    assert gateway.verify()["first_invalid_sequence"] == 1


def test_evidence_still_points_at_its_words_after_redaction(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.quality.redactor(lambda text: text.replace("ada@example.com", "[mail]"))
    gateway.record("Write to ada@example.com.", "Tell ada@example.com that it costs 14.52 now.")
    (content,) = contents(gateway)
    assert "ada@" not in json.dumps(content)
    claims = [span for span in content["spans"] if span["dimension"] == "hallucination"]
    assert [content["response"][span["start"] : span["end"]] for span in claims] == ["14.52"]


def test_if_the_redactor_fails_the_entry_is_kept_and_its_text_is_not(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.quality.redactor(lambda text: None)
    gateway.record()
    assert contents(gateway) == [None]
    assert gateway.internal_errors() == {"the redactor": 1}


def test_text_has_a_retention_of_its_own(on_each_database):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record(timestamp=days_ago(31))
    gateway.record(timestamp=days_ago(29))
    assert "1 expired text." in gateway.cli("prune").output
    assert [bool(content) for content in contents(gateway)] == [False, True]
    assert gateway.verify()["valid"]


def test_erase_reaches_the_database_and_the_spool_and_leaves_no_trace(on_each_database, tmp_path):
    gateway = on_each_database(OUTPUT_QUALITY_STORE_CONTENT="all")
    gateway.record(response=SECRET, org_id="acme")
    gateway.record(org_id="Acme")
    gateway.quality.close()
    gateway.log(org="acme")  # no thread runs now, so this one stays in the spool
    assert gateway.runtime.services.spool.status().waiting == 1
    assert "Erased 2 texts" in gateway.cli("erase", "--org", "acme").output
    assert [bool(content) for content in contents(gateway)] == [False, True, False]
    assert gateway.verify()["valid"]
    assert len(gateway.entries("audit.content_erased")) == 1
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"QX-55102" in path.read_bytes()] == []
