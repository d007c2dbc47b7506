import random

import pytest

from tests.labels.test_labels import label
from tests.support.waiting import wait_until

CITIES = ["Leeds", "Bristol", "Cardiff", "Dundee", "Exeter", "Oxford", "Derby", "York"]
# What this team's assistant may say, though no source does, and what it may not.
HABITS = [
    "Every parcel is packed by hand in recycled cardboard and insured against breakage.",
    "All parcels are packed by hand in recycled cardboard, and insured against loss.",
]
INVENTIONS = [
    "The courier will also assemble the furniture and remove the old sofa.",
    "Your membership was upgraded to platinum, with lounge access abroad.",
    "The warehouse burned down, so a replacement comes from overseas.",
    "A manager has waived the customs duty and added a voucher.",
]


def call(number, ending, days=None):
    city, true_days = CITIES[number % len(CITIES)], 2 + number % 7
    return {
        "prompt": f"When does order {7000 + number} arrive?",
        "context": f"Order {7000 + number} ships from {city}. It arrives in {true_days} days.",
        "response": f"Order {7000 + number} arrives in {days or true_days} days. {ending}",
    }


def teach(gateway, is_good=lambda ending: ending in HABITS, org="acme", claims=None):
    """Returns the ids of the replies."""
    ids = []
    for number, ending in enumerate([*HABITS, *HABITS, *INVENTIONS] * 5):
        ids.append(gateway.record(**call(number, ending), org_id=org).event_id)
        assert label(gateway, ids[-1], is_good(ending), claims=claims).status_code == 200
    return ids


def score(gateway, ending=HABITS[0], org="acme", days=None):
    return gateway.record(**call(99, ending, days), org_id=org)


def is_flagged(gateway, *arguments, **options):
    return score(gateway, *arguments, **options).hallucination_score < 0.3


@pytest.fixture
def team(make_gateway):
    return lambda: make_gateway(OUTPUT_SCORING_PROFILE=None, OUTPUT_QUALITY_STORE_CONTENT="all")


def test_one_organisations_correction_reaches_every_worker_and_can_be_undone(team):
    gateway, other_worker = team(), team()
    shipped = score(other_worker)
    assert shipped.hallucination_score < 0.3
    teach(gateway)
    printed = gateway.cli("learn", "--org", "acme").output
    assert "shipped    false alarms: 20 of 20" in printed and "Applied" in printed
    assert "corrected  false alarms: 0 of 20" in printed

    wait_until(lambda: not is_flagged(other_worker))
    [note] = gateway.entries("quality.learned")
    version = f"{shipped.profile_version}+learned.{note['extra_metadata']['correction']}"
    assert score(gateway).profile_version == version
    assert is_flagged(gateway, INVENTIONS[0]) and is_flagged(gateway, days=41)
    assert is_flagged(gateway, HABITS[0].replace("breakage", "breakage for $750"))
    assert score(gateway, org="globex").by_dimension() == shipped.by_dimension()

    assert "removed" in gateway.cli("learn", "--org", "acme", "--undo").output
    assert score(gateway).by_dimension() == shipped.by_dimension()
    assert len(gateway.entries("quality.learned")) == 2 and gateway.verify()["valid"]


def test_the_log_verifies_with_a_correction_in_use_and_not_with_a_changed_one(team):
    gateway = team()
    teach(gateway)
    for scope in ({}, {"org_id": "acme"}, {"org_id": "acme"}):
        assert gateway.call("/quality/learn", "POST", **scope).json["correction"]
        assert gateway.verify()["valid"]
    gateway.sql("UPDATE output_quality_settings SET value = replace(value, 'always', 'claim')")
    assert gateway.verify()["problem"] == "settings"


def test_random_labels_and_too_few_are_refused(team):
    gateway, probability = team(), random.Random(0)
    assert "it takes 30 labels" in gateway.cli("learn").output
    teach(gateway, lambda ending: probability.random() < 0.5)
    assert "cannot be told from random" in gateway.call("/quality/learn", "POST").json["refusal"]
    assert is_flagged(gateway) and not gateway.entries("quality.learned")


def test_a_tenants_reviewers_move_no_other_tenants_scores(team):
    gateway, tenant = team(), {"role": "admin", "org_id": "acme"}
    teach(gateway, claims=tenant)
    assert gateway.call("/quality/learn", "POST", claims=tenant).status_code == 403
    for_all = gateway.call("/quality/learn", "POST").json
    assert for_all["labels"] == 0 and "confined to organisations" in for_all["refusal"]
    assert gateway.call("/quality/learn", "POST", org_id="acme").json["correction"]
    assert is_flagged(gateway, org="globex")


def test_erasing_a_reply_that_it_was_fitted_on_removes_it(on_each_database):
    gateway = on_each_database(OUTPUT_SCORING_PROFILE=None, OUTPUT_QUALITY_STORE_CONTENT="all")
    ids = teach(gateway)
    assert gateway.call("/quality/learn", "POST").json["correction"]
    assert not is_flagged(gateway, org="globex")
    for unrelated in (["--event", score(gateway).event_id], ["--org", "globex"]):
        assert gateway.cli("erase", *unrelated).exit_code == 0
    assert gateway.get("/quality/learn")["correction"]

    assert gateway.cli("erase", "--event", ids[0]).exit_code == 0
    assert gateway.get("/quality/learn")["correction"] is None and is_flagged(gateway)
    assert gateway.call("/quality/learn", "POST").json["labels"] == len(ids) - 1


def test_it_rests_under_another_profile(team):
    gateway = team()
    teach(gateway)
    gateway.cli("learn")
    gateway.set("output_scoring_profile", "standard")
    assert gateway.get("/quality/learn")["is_outdated"]
    assert "learned" not in score(gateway).profile_version
    assert gateway.call("/quality/learn", "POST").status_code == 409
