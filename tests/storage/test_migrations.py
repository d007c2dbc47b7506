import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner

from flask_output_quality.offline.cli import main
from flask_output_quality.storage.schema import VERSION_TABLE, metadata
from tests.support import format_2

FIXTURES = Path(__file__).with_name("fixtures")

UPGRADE_ON_CUE = """
import sys
from flask_output_quality.storage.connections.database import Database
database = Database.at(sys.argv[1])
print(flush=True)
input()
database.upgrade()
"""


def test_the_migrations_make_the_schema_that_the_code_expects(on_each_database):
    with on_each_database().runtime.database.read() as connection:
        options = {"version_table": VERSION_TABLE, "compare_type": False}
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        )


@pytest.mark.slow
def test_workers_that_start_together_migrate_once(database_url, on_each_database):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", UPGRADE_ON_CUE, database_url]
    workers = [subprocess.Popen(command, **pipes, bufsize=0) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
    assert [(worker.communicate()[1], worker.returncode) for worker in workers] == [(b"", 0)] * 3
    gateway = on_each_database(OUTPUT_QUALITY_AUTO_MIGRATE=False)
    assert gateway.sql(f"SELECT count(*) FROM {VERSION_TABLE}") == [(1,)]
    assert gateway.verify()["valid"]


def test_tables_from_a_newer_version_are_not_written_to(make_gateway):
    make_gateway().sql(f"UPDATE {VERSION_TABLE} SET version_num = 'from the future'")
    assert "upgrade the package" in make_gateway().cli("verify").output


def test_a_log_of_format_1_opens_and_verifies(make_gateway, tmp_path):
    """These files are never made anew: they stand for what users have."""
    kept = FIXTURES / "format-1"
    shutil.unpack_archive(kept / "audit.sqlite3.tar.gz", tmp_path, filter="data")
    gateway = make_gateway(
        OUTPUT_QUALITY_DATABASE_URI=f"sqlite:///{tmp_path}/audit.sqlite3",
        OUTPUT_QUALITY_AUDIT_KEYS="second fixture key,first fixture key",
    )
    checkpoint = ("--checkpoint", kept / "checkpoint.json")
    assert gateway.cli("verify", *checkpoint).exit_code == 0
    assert gateway.cli("verify", "--file", kept / "export.jsonl", *checkpoint).exit_code == 0
    assert gateway.call("/audit/export").text == (kept / "export.jsonl").read_text()
    metrics = gateway.get("/quality/metrics", date_from="2026-06-01", date_to="2026-06-30")
    assert (metrics["coverage"]["scored"], metrics["coverage"]["skipped"]) == (8, 1)
    assert gateway.get("/config/quality_alert_threshold_toxicity")["value"] == 0.7
    newest = gateway.entries()[-1]["event_id"]
    assert "340 litres" in gateway.get(f"/quality/events/{newest}")["content"]["prompt"]
    gateway.record()
    assert gateway.verify()["valid"]


def test_a_log_of_format_2_opens_whole_and_verifies(database_url, on_each_database, tmp_path):
    gateway = on_each_database(**format_2.restore(database_url, tmp_path))
    checkpoint = ("--checkpoint", format_2.FOLDER / "checkpoint.json")
    export = format_2.FOLDER / "export.jsonl"
    assert gateway.cli("verify", *checkpoint).output == "The audit log is valid: 89 entries.\n"
    assert gateway.cli("verify", "--file", export, *checkpoint).exit_code == 0
    as_auditor = ("verify", export, *checkpoint, "--public-key", format_2.FOLDER / "public-key.txt")
    assert CliRunner().invoke(main, list(map(str, as_auditor))).exit_code == 0
    assert gateway.call("/audit/export").text == export.read_text()

    def figures(report, average):
        rows = [*report["entries"], *report["unscored_entries"]]
        same = (
            "group_value",
            "calls",
            "outcomes",
            "checks",
            "good_share",
            "tokens",
            "cost",
            average,
        )
        return sorted([row.get(key) for key in same] for row in rows)

    for group_by in ("model", "org", "tag:prompt"):
        now = gateway.get("/quality/metrics", group_by=group_by, **format_2.ALL_DAYS)
        then = format_2.answers()[group_by]
        assert figures(now, "avg_groundedness") == figures(then, "avg_groundedness_judged")
        assert now["coverage"]["not_judged"] == then["coverage"]["not_judged"]

    assert gateway.get("/config/quality_alert_threshold_toxicity")["value"] == 0.7
    labelled = gateway.entries("quality.labelled")[0]["extra_metadata"]["event_id"]
    reply = gateway.get(f"/quality/events/{labelled}")
    assert "340 litres" in reply["content"]["prompt"]
    assert reply["labels"]
    history = gateway.get("/quality/alerts/history", limit=100)["alerts"]
    assert {a["id"] for a in history} >= {a["id"] for a in format_2.answers()["history"]["alerts"]}
    gateway.record()
    assert gateway.cli("prune", "--days", 10).exit_code == 0
    assert gateway.cli("verify", *checkpoint).exit_code == 0


def test_a_spool_of_format_2_is_written(database_url, on_each_database, tmp_path):
    gateway = on_each_database(**format_2.restore(database_url, tmp_path, spool=True))
    entries = gateway.entries(None, model_id="spooled")
    assert [entry["org_id"] for entry in entries] == ["acme", "acme", "acme", "globex"]
    kept = gateway.get(f"/quality/events/{entries[-1]['event_id']}")["content"]
    assert "worthless" in kept["response"]
    assert gateway.verify()["valid"]
