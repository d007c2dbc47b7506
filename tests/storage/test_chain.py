import hmac
import json

import pytest
import sqlalchemy as sa

from flask_output_quality.storage.schema import ROLLUPS, audit_log, rollups, terms
from tests.storage.tampering import add_to_oldest_row
from tests.support.gateway import SECRET_KEY

LOG = audit_log.name


@pytest.fixture
def six(on_each_database):
    gateway = on_each_database()
    gateway.log(count=6)
    gateway.flush()
    return gateway


def verdict(gateway):
    finding = gateway.verify()
    assert finding["valid"] == (finding["problem"] is None)
    return finding["problem"], finding["first_invalid_sequence"]


def copy_row(gateway, source, **changes):
    columns = [column.name for column in audit_log.columns]
    values = ", ".join(f":{name}" if name in changes else name for name in columns)
    gateway.sql(
        f"INSERT INTO {LOG} ({', '.join(columns)})"
        f" SELECT {values} FROM {LOG} WHERE sequence = {source}",
        **changes,
    )


def test_a_change_to_any_column_is_found(six):
    assert verdict(six) == (None, None)
    for column in audit_log.columns.keys()[1:]:
        ((original,),) = six.sql(f"SELECT {column} FROM {LOG} WHERE sequence = 3")
        is_number = isinstance(audit_log.c[column].type, sa.Integer)
        changed = (original or 0) + 1 if is_number else (original or "")[:-1] + "#"
        six.sql(f"UPDATE {LOG} SET {column} = :value WHERE sequence = 3", value=changed)
        assert verdict(six) == ("changed", 3), column
        assert len(six.call("/audit/export").text.splitlines()) == 6
        six.sql(f"UPDATE {LOG} SET {column} = :value WHERE sequence = 3", value=original)
    assert verdict(six) == (None, None)


@pytest.mark.parametrize("sequence", [1, 4, 6])
def test_a_removed_entry_is_named(six, sequence):
    six.sql(f"DELETE FROM {LOG} WHERE sequence = {sequence}")
    assert verdict(six) == ("removed", sequence)


def test_swapped_entries_are_named(six):
    for old, new in ((2, 99), (5, 2), (99, 5)):
        six.sql(f"UPDATE {LOG} SET sequence = {new} WHERE sequence = {old}")
    assert verdict(six) == ("reordered", 2)


def test_an_entry_added_at_the_end_is_named(six):
    copy_row(six, 6, sequence=7, event_id="evt_forged")
    assert verdict(six) == ("inserted", 7)


def test_an_entry_slipped_into_the_middle_is_named(six):
    for sequence in (6, 5, 4):
        six.sql(f"UPDATE {LOG} SET sequence = sequence + 1 WHERE sequence = {sequence}")
    copy_row(six, 3, sequence=4, event_id="evt_forged", hmac="f" * 64)
    assert verdict(six) == ("inserted", 4)


@pytest.mark.parametrize("value", [b"\xff", None, 1.5])
def test_a_value_of_another_type_in_sqlite_is_a_change_and_no_crash(gateway, value):
    gateway.log(count=2)
    gateway.flush()
    gateway.sql(f"UPDATE {LOG} SET model_id = :value WHERE sequence = 2", value=value)
    assert verdict(gateway) == ("changed", 2)


def test_a_change_to_any_rollup_is_found(six):
    for rollup in ROLLUPS:
        for name in ("scored", "relevance_13", "outcome_failed"):
            add_to_oldest_row(six, rollup.name, name, 48)
            assert verdict(six) == ("rollup", None), (rollup, name)
            add_to_oldest_row(six, rollup.name, name, -48)
        move = f"UPDATE {rollups.name} SET hour = hour + :by WHERE {rollups.name}.rollup = :name"
        six.sql(move, by=48, name=rollup.name)
        assert verdict(six) == ("rollup", None), rollup
        six.sql(move, by=-48, name=rollup.name)
    assert verdict(six) == (None, None)
    six.sql(f"DELETE FROM {rollups.name} WHERE org_id <> ''")
    assert verdict(six) == ("rollup", None)


def test_a_total_that_is_moved_to_where_reports_do_not_look_is_found(six):
    add_to_oldest_row(six, "daily_by_model", "scored", -2)
    add_to_oldest_row(six, "daily_by_model", "scored", 2, part="high_bins")
    assert verdict(six) == ("rollup", None)


def test_a_change_to_the_meaning_of_the_totals_is_found(six):
    six.sql(f"UPDATE {terms.name} SET term = 'outcome_refused' WHERE term = 'outcome_answered'")
    assert verdict(six) == ("rollup", None)


@pytest.mark.parametrize("junk", [b"\xff" * 29, "text of twenty-four bytes", 7])
def test_a_damaged_rollup_is_reported_and_does_not_stop_the_log(gateway, junk):
    gateway.log()
    gateway.flush()
    gateway.sql(f"UPDATE {rollups.name} SET scores = :junk", junk=junk)
    gateway.log()
    assert len(gateway.entries()) == 2
    assert verdict(gateway) == ("rollup", None)
    assert gateway.call("/quality/metrics").status_code in (200, 503)


def test_a_setting_changed_behind_the_logs_back_is_found(six):
    six.set("quality_alert_threshold_toxicity", 0.7)
    assert verdict(six) == (None, None)
    six.sql("UPDATE output_quality_settings SET value = '0.0'")
    assert verdict(six) == ("settings", None)


def test_keys_rotate_without_a_break_and_a_missing_one_is_not_called_tampering(on_each_database):
    for keys in ("", ["second", SECRET_KEY], ["third", "second", SECRET_KEY]):
        gateway = on_each_database(OUTPUT_QUALITY_AUDIT_KEYS=keys)
        gateway.log(count=2)
        assert verdict(gateway) == (None, None)
        gateway.quality.close()
    assert len({entry["key_id"] for entry in gateway.entries()}) == 3
    finding = on_each_database(OUTPUT_QUALITY_AUDIT_KEYS=["third", SECRET_KEY]).verify()
    assert (finding["valid"], finding["problem"]) == (False, "unknown_key")
    assert (finding["first_invalid_sequence"], finding["first_unverified_sequence"]) == (None, 3)


def test_the_fallbacks_of_a_rotated_secret_key_verify(make_gateway):
    old = make_gateway(SECRET_KEY=b"\xff older bytes")
    old.log()
    old.flush()
    assert make_gateway(SECRET_KEY_FALLBACKS=[b"\xff older bytes"]).verify()["valid"]


def test_a_checkpoint_reveals_a_log_that_was_rolled_back(make_gateway, tmp_path):
    checkpoint = tmp_path / "checkpoint.json"
    gateway = make_gateway()
    gateway.log(count=2)
    gateway.quality.close()
    gateway.flush()
    gateway.quality.close()
    database = gateway.runtime.folder.embedded_database
    backup = database.read_bytes()
    gateway.log(count=2)
    checkpoint.write_text(gateway.cli("checkpoint").stdout, "utf-16")  # as PowerShell saves it
    gateway.log()
    assert gateway.cli("verify", "--checkpoint", checkpoint).exit_code == 0
    gateway.quality.close()
    database.write_bytes(backup)
    next(database.parent.glob("receipts-*.db")).unlink()  # or the host would know

    assert gateway.cli("verify").exit_code == 0, "a chain alone cannot know"
    assert "entry 3 was removed" in gateway.cli("verify", "--checkpoint", checkpoint).output
    gateway.log(count=5)
    assert "entry 4 was changed" in gateway.cli("verify", "--checkpoint", checkpoint).output
    checkpoint.write_text(checkpoint.read_text("utf-16").replace('"sequence": 4', '"sequence": 2'))
    assert "signature is wrong" in gateway.cli("verify", "--checkpoint", checkpoint).output


def test_the_signed_bytes_are_as_documented(gateway):
    gateway.log(model="modèle ☕")
    (entry,) = gateway.entries()
    key = hmac.digest(SECRET_KEY.encode(), b"flask-output-quality audit key", "sha256")
    names = "sequence prev_hmac key_id event_id event_type timestamp org_id model_id provider"
    parts = (["entry-v1", *(entry[name] for name in names.split())], entry["extra_metadata"])
    signed = "\n".join(json.dumps(part, sort_keys=True, separators=(",", ":")) for part in parts)
    assert hmac.digest(key, signed.encode(), "sha256").hex() == entry["hmac"]


def test_odd_names_are_stored_on_every_database(on_each_database):
    gateway = on_each_database()
    names = ["m1", "\x00\ud800" + "m" * 5000, "😀" * 200, "'; DROP TABLE x; -- %s :name"]
    for name in names:
        assert gateway.chat(model=name, org=name).status_code == 200
    stored = [entry["model_id"] for entry in gateway.entries()]
    assert len(stored) == 4
    assert stored[2:] == names[2:]
    assert gateway.verify()["valid"]
