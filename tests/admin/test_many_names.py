"""Very many model names or tag values cost their own organisation detail, and nobody else."""

from datetime import timedelta

import pytest

from flask_output_quality._util.times import utc_now

EARLIER = timedelta(days=1)


@pytest.fixture
def gateway(on_each_database):
    return on_each_database(OUTPUT_QUALITY_TAGS=["prompt"], QUALITY_ALERT_ON_SINGLE_RESPONSE=False)


def calls_by(gateway, group_by, **query):
    rows = gateway.get("/quality/metrics", group_by=group_by, **query)["entries"]
    return {row["group_value"]: row["calls"] for row in rows}


def listed(gateway, **query):
    found = gateway.get("/quality/events", **query)
    assert found["total"] == len(found["events"]) == len(gateway.entries(**query))
    return found["total"]


def test_one_tenants_tag_values_hide_nothing_of_anothers(gateway):
    gateway.log(at=utc_now() - EARLIER, org="noisy", tags={"prompt": "usual"})
    gateway.flush()
    for number in range(110):
        gateway.log(org="noisy", tags={"prompt": f'usér "{number}"'})
    gateway.log(0.2, 3, org="quiet", tags={"prompt": "v7"})
    gateway.log(org="noisy", tags={"prompt": "usual"})

    calls = calls_by(gateway, "tag:prompt")
    assert (calls["v7"], calls["usual"], calls["(other)"]) == (3, 2, 10)
    values = ("v7", 'usér "5"', 'usér "105"', "(other)", 'usér "1')
    assert [listed(gateway, tag=f"prompt:{value}") for value in values] == [3, 1, 1, 10, 0]
    assert listed(gateway, tag='prompt:usér "105"', org_id="quiet") == 0
    assert gateway.verify()["valid"]


def test_echoed_model_names_are_bounded_and_each_call_can_still_be_found(gateway):
    began = utc_now()
    for number in range(130):
        gateway.log(org="noisy", model=f"echo-{number}")
    gateway.log(0.2, 12, org="quiet", model="real")

    for window in ({}, {"start": began.isoformat()}):  # from the rollups, and from the entries
        calls = calls_by(gateway, "model", **window)
        assert (len(calls), calls["real"], calls["(other)"]) == (102, 12, 30)
        assert calls_by(gateway, "org", model_id="(other)", **window) == {"noisy": 30}
    assert [listed(gateway, model_id=name) for name in ("echo-120", "(other)")] == [1, 30]
    ranking = gateway.get("/quality/model-comparison", period="week")
    assert [model["model_id"] for model in ranking["models"]] == ["real"]
    assert "30 calls are not ranked" in ranking["warnings"][0]
    assert gateway.verify()["valid"]


def test_a_report_over_many_days_and_tenants_is_bounded_too(gateway):
    for number in range(230):
        gateway.log(org=f"org-{number % 3}", model=f"echo-{number}")
    gateway.log(count=2, model="real")
    calls = calls_by(gateway, "model")
    assert (len(calls), sum(calls.values()), calls["real"]) == (201, 232, 2)


def test_no_regression_is_raised_across_versions_of_the_scorer(gateway):
    for model, later in (("rescored", "b"), ("fallen", "a")):
        gateway.log(0.9, 60, at=utc_now() - 3 * EARLIER, model=model, profile_version="a")
        gateway.log(0.5, 60, model=model, profile_version=later)
    incidents = gateway.get("/quality/incidents")["incidents"]
    assert {incident["group_value"] for incident in incidents} == {"fallen"}
    assert gateway.get("/quality/metrics")["coverage"]["profile_versions"] == {"a": 180, "b": 60}
    assert gateway.verify()["valid"]
