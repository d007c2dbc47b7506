"""One user's calls, and the erasure of their text."""

import time

import pytest

from flask_output_quality.storage.append import append
from tests.support.gateway import SECRET_KEY

KEPT = {"OUTPUT_QUALITY_STORE_CONTENT": "all"}


def statuses(gateway):
    events = (gateway.get(f"/quality/events/{one['event_id']}") for one in gateway.entries())
    return [event["content_status"] for event in events]


def test_a_users_calls_are_listed_and_erased_with_their_notes(on_each_database):
    gateway = on_each_database(**KEPT)
    gateway.chat(org="acme", user="ada@example.com")
    gateway.chat(org="acme", metadata={"user_id": "ada@example.com"})
    gateway.chat(org="acme", user="bo")
    gateway.record(org_id="other", user_id="ada@example.com")
    first = gateway.entries()[0]
    note = f"/quality/events/{first['event_id']}/note"
    assert (
        gateway.get(note, method="PUT", json={"text": "Ada's 🙂"})["notes"][0]["text"] == "Ada's 🙂"
    )

    for user in ("ada@example.com", first["extra_metadata"]["quality"]["user_digest"]):
        assert gateway.get("/quality/events", user_id=user, org_id="acme")["total"] == 2
    result = gateway.cli("erase", "--org", "acme", "--user", "ada@example.com")

    assert "Erased 2 texts" in result.output
    assert statuses(gateway) == ["removed", "removed", "kept", "kept"]
    assert gateway.sql("SELECT * FROM output_quality_notes") == []
    assert gateway.call(note, "PUT", json={"text": "again"}).json["error"] == "no_text"
    assert "ada@" not in str(gateway.entries(None))
    assert gateway.entries("audit.content_erased")[0]["extra_metadata"]["count"] == 2
    assert gateway.verify()["valid"]


def test_an_erasure_reaches_another_hosts_spool_but_not_later_calls(make_gateway, monkeypatch):
    gateway, held = make_gateway(**KEPT), []
    with monkeypatch.context() as patch:
        patch.setattr(gateway.runtime.recorder, "_spool", lambda b: not held.extend(b))
        for org, user in (("acme", "ada"), ("acme", "bo"), ("other", "ada")):
            gateway.record(org_id=org, user_id=user)
    gateway.get("/quality/erasures", method="POST", json={"user_id": "ada"}, org_id="acme")
    with gateway.runtime.database.write() as connection:
        append(connection, gateway.runtime.keys, held)
    time.sleep(0.002)
    gateway.record(org_id="acme", user_id="ada")
    assert statuses(gateway) == ["removed", "kept", "kept", "kept"]


def test_an_erasure_reaches_this_hosts_spool(make_gateway, monkeypatch):
    gateway = make_gateway(**KEPT)
    with monkeypatch.context() as patch:
        patch.setattr(gateway.runtime.services.writer, "_write_next_batch", lambda: False)
        gateway.record("Ada's words", org_id="acme", user_id="ada")
        event_id = gateway.record("One call's words", org_id="acme").event_id
        gateway.record("Bo's words", org_id="acme", user_id="bo")
        for what in (("--user", "ada"), ("--event", event_id)):
            assert "Erased 1 text" in gateway.cli("erase", "--org", "acme", *what).output
        folder = gateway.runtime.services.writer._spool.path.parent
        stored = b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())
    assert [words in stored for words in (b"Ada's", b"One call's", b"Bo's")] == [False, False, True]


def test_a_user_is_found_after_the_key_has_changed(make_gateway):
    old = make_gateway(OUTPUT_QUALITY_AUDIT_KEYS=[SECRET_KEY], **KEPT)
    old.record(org_id="acme", user_id=7)
    old.quality.close()
    new = make_gateway(OUTPUT_QUALITY_AUDIT_KEYS=[SECRET_KEY[::-1], SECRET_KEY], **KEPT)
    new.record(org_id="acme", user_id=7)
    assert "Erased 2 texts" in new.cli("erase", "--org", "acme", "--user", "7").output


def test_only_its_own_admin_erases_a_call(make_gateway):
    gateway = make_gateway(**KEPT)
    bodies = [{"event_id": gateway.record(org_id="acme").event_id} for _ in range(3)]
    for claims, status in (
        ({"role": "quality_reviewer"}, 403),
        ({"org_id": "other"}, 404),
        ({"org_id": "acme"}, 200),
    ):
        response = gateway.call("/quality/erasures", "POST", json=bodies[0], claims=claims)
        assert response.status_code == status
    for body in ({}, {"user_id": ""}, {"user_id": "ada"}, {"user_id": "ada", **bodies[1]}):
        assert gateway.call("/quality/erasures", "POST", json=body).status_code == 400
    gateway.cli("erase", "--event", bodies[2]["event_id"])
    assert statuses(gateway) == ["removed", "kept", "removed"]


@pytest.mark.parametrize(
    "arguments", [(), ("--user", "ada"), ("--org", "acme", "--user", ""), ("--event", "evt_0")]
)
def test_a_doubtful_command_erases_nothing(make_gateway, arguments):
    gateway = make_gateway(**KEPT)
    gateway.record(org_id="acme")
    assert gateway.cli("erase", *arguments).exit_code
    assert statuses(gateway) == ["kept"]
