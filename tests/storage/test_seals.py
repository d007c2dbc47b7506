"""A database that the first release pruned, under today's rollups."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from flask_output_quality.storage import migrate, retention
from flask_output_quality.storage.log.filters import Method
from flask_output_quality.storage.rollups import seals
from flask_output_quality.storage.schema import VERSION_TABLE, rollups, terms
from tests.storage.tampering import add_to_oldest_row

RELEASED = Path(__file__).with_name("released") / "format-1-pruned.tar.gz"
JUNE = {"date_from": "2026-06-01", "date_to": "2026-06-30"}


def copy_into(source_url, target_url):
    """Gives the target the first release's tables, with the source's rows."""
    source, target = sa.create_engine(source_url), sa.create_engine(target_url)
    tables = sa.MetaData()
    tables.reflect(source)
    with source.connect() as reading, target.begin() as writing:
        config = Config(attributes={"connection": writing, "version_table": VERSION_TABLE})
        config.set_main_option(
            "script_location", str(Path(migrate.__file__).with_name("migrations"))
        )
        command.upgrade(config, "0001")
        for table in tables.tables.values():
            writing.execute(table.delete())
            if rows := reading.execute(table.select()).mappings().all():
                writing.execute(table.insert(), [dict(row) for row in rows])
    source.dispose()
    target.dispose()


@pytest.fixture
def upgraded(database_url, on_each_database, tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path / "released", filter="data")
    copy_into(f"sqlite:///{tmp_path}/released/audit.sqlite3", database_url)
    return on_each_database()


def test_its_history_is_whole_and_what_it_never_recorded_is_unknown(upgraded):
    assert upgraded.verify()["valid"]
    report = upgraded.get("/quality/metrics", model_id="m1", **JUNE)
    (row,) = report["entries"]
    assert (row["event_count"], row["skipped_count"], row["avg_hallucination"]) == (15, 3, 0.8)
    assert (row["hallucination_judged_count"], row["avg_hallucination"]) == (9, 0.8)
    assert report["coverage"]["not_judged"]["groundedness"] == {"no_context": 6}
    assert (row["outcomes"], row["good_share"], row["cost"]) == ({"unknown": 18}, None, None)
    assert {*row["tokens"].values(), *row["latency_ms"].values()} == {None}
    standard = upgraded.get("/quality/metrics", model_id="m2", **JUNE)["overall"]
    assert standard["hallucination_judged_count"] == 3
    worst = upgraded.get("/quality/events", order="worst", metric="groundedness", **JUNE)
    assert (worst["total"], worst["left_out"]["pruned"]) == (len(worst["events"]), 8)


def test_a_pruned_day_takes_late_entries_and_can_be_pruned_again(upgraded):
    upgraded.log(0.9, at=datetime(2026, 6, 1, 9, tzinfo=UTC), latency_ms=120)
    assert upgraded.verify()["valid"]
    runtime = upgraded.runtime
    pruned = retention.prune(runtime.database, runtime.keys, datetime(2026, 7, 1, tzinfo=UTC))
    assert pruned == (2, 9)
    assert upgraded.verify()["valid"]


def test_a_change_to_an_old_or_a_new_value_of_a_pruned_day_is_found(upgraded):
    for rollup, name in [
        ("daily_by_org", "sum_toxicity"),
        ("daily_by_org", "outcome_failed"),
        ("daily_by_tags", "scored"),
        ("weekly_by_model", "scored"),
        ("six_hourly_by_org", "scored"),
    ]:
        add_to_oldest_row(upgraded, rollup, name, 1)
        assert upgraded.verify()["problem"] == "rollup", name
        add_to_oldest_row(upgraded, rollup, name, -1)
    assert upgraded.verify()["valid"]
    upgraded.sql(f"UPDATE {terms.name} SET term = replace(term, 'no_context', 'language')")
    assert upgraded.verify()["problem"] == "rollup"


def test_new_entries_join_the_migrated_rows(upgraded):
    count = f"SELECT count(*) FROM {rollups.name}"
    before, entry = upgraded.sql(count), upgraded.entries("llm.response")[0]
    names = {"org": entry["org_id"], "model": entry["model_id"], "provider": entry["provider"]}
    upgraded.log(at=datetime.fromisoformat(entry["timestamp"]), **names)
    upgraded.flush()
    assert upgraded.sql(count) == before


def test_a_name_that_is_added_later_leaves_todays_digest_as_it_is(monkeypatch):
    def digest(*place):
        return seals.digest({"daily": {(place, Method("standard", 1, 0, None)): {"scored": 2}}})

    today = digest(24, "acme", "m1", "p1", "")
    monkeypatch.setattr(seals, "NAMES", (*seals.NAMES, "region"))
    assert today == digest(24, "acme", "m1", "p1", "", "")
    assert today != digest(24, "acme", "m1", "p1", "", "eu")
