"""One fault is one incident, of the group where it is and not of all that it touches."""

import itertools

import pytest

from flask_output_quality._util.times import to_text
from tests.alerts.helpers import (
    NO_SINGLES,
    TOXIC,
    causes,
    hours_ago,
    incidents,
    log_hours,
    run_daily,
)

PROVIDERS = {"m1": "p1", "m2": "p1", "m3": "p2"}
PAST, TODAY = (96, 72), (5, 2)


def log_cells(gateway, hours, is_low=lambda **_: False, prompts=("v6", "v7")):
    for model, org, prompt in itertools.product(PROVIDERS, ("bank", "shop"), prompts):
        relevance = 0.6 if is_low(model=model, org=org, prompt=prompt) else 0.9
        names = {"model": model, "provider": PROVIDERS[model], "org": org}
        log_hours(gateway, hours, relevance, 8, tags={"prompt": prompt}, **names)


@pytest.mark.parametrize(
    ("is_low", "expected"),
    [
        (lambda model, **_: model == "m1", {("model", "m1")}),
        (lambda model, **_: model != "m3", {("provider", "p1")}),
        (lambda model, **_: model != "m2", {("model", "m1"), ("model", "m3")}),
        (lambda prompt, **_: prompt == "v7", {("tag:prompt", "v7")}),
        (lambda org, **_: org == "shop", {("org", "shop")}),
        (lambda **_: True, {(None, "overall")}),
        (
            lambda model, prompt, **_: model == "m1" or prompt == "v7",
            {("model", "m1"), ("tag:prompt", "v7")},
        ),
        (
            lambda model, org, **_: model == "m1" or org == "shop",
            {("model", "m1"), ("org", "shop")},
        ),
        (lambda **_: False, set()),
    ],
    ids=[
        "model",
        "provider",
        "two models",
        "tag",
        "org",
        "all",
        "model and tag",
        "model and org",
        "none",
    ],
)
def test_a_fall_is_laid_on_the_narrowest_group_that_explains_it(make_gateway, is_low, expected):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="prompt")
    log_cells(gateway, PAST)
    log_cells(gateway, TODAY, is_low)
    events = run_daily(gateway)
    assert sorted(causes(gateway), key=str) == sorted(expected, key=str)
    assert {(e["data"]["group_by"], e["data"]["group_value"]) for e in events} == expected
    assert run_daily(gateway) == []


@pytest.mark.parametrize(("harms", "expected"), [(True, {"m1", "v7"}), (False, {"m1"})])
def test_a_new_prompt_is_named_for_its_own_harm_and_the_old_one_not_for_a_models(
    on_each_database, harms, expected
):
    gateway = on_each_database(OUTPUT_QUALITY_TAGS="prompt")
    log_cells(gateway, PAST, prompts=["v6"])
    log_cells(gateway, TODAY, lambda model, **_: model == "m1")
    for model in PROVIDERS if harms else ():
        names = {"model": model, "provider": PROVIDERS[model], "tags": {"prompt": "v7"}}
        gateway.log("no_text", 8, at=hours_ago(5), outcome="refused", org="bank", **names)
        gateway.log("no_text", 8, at=hours_ago(2), outcome="refused", org="shop", **names)
    found = {incident["group_value"]: incident for incident in incidents(gateway)}
    assert found.keys() == expected
    assert {"group_by": "tag:prompt", "group_value": "v6", "metric": "relevance"} in found["m1"][
        "affects"
    ]
    if harms:
        assert (found["v7"]["metric"], found["v7"]["since"]) == ("refused", to_text(hours_ago(5)))


def test_the_only_prompt_is_not_blamed_when_everything_falls(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="prompt")
    log_cells(gateway, PAST, prompts=["v6"])
    log_cells(gateway, TODAY, lambda **_: True, prompts=["v6"])
    assert causes(gateway) == [(None, "overall")]


def test_a_model_that_was_always_bad_is_one_incident_in_many_organisations(make_gateway):
    gateway = make_gateway(**NO_SINGLES, OUTPUT_QUALITY_TAGS="feature")
    for org in range(25):
        gateway.log(
            (0.1, 0.9, 0.9, 0.1), 20, org=org, model="bad", provider="p2", tags={"feature": "chat"}
        )
        gateway.log(0.9, 15, org=org, model="good", tags={"feature": "chat"})
    (event,) = run_daily(gateway)
    assert (event["data"]["group_value"], event["data"]["metric"]) == ("bad", "hallucination")
    assert event["data"]["affects"][0] == {
        "group_by": "model",
        "group_value": "bad",
        "metric": "groundedness",
    }
    assert causes(gateway, claims={"org_id": "7"}) == [("model", "bad")]


def test_an_organisation_whose_own_traffic_is_bad_does_not_put_its_model_at_fault(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    gateway.log(TOXIC, 60, org="troll")
    gateway.log(0.9, 60, org="bank")
    assert causes(gateway) == [("org", "troll")]
    assert causes(gateway, claims={"org_id": "bank"}) == []
    assert causes(gateway, claims={"org_id": ["bank", "shop"]}) == []
    assert causes(gateway, claims={"org_id": ["bank", "troll"]}) == [("org", "troll")]


def test_one_tenants_incident_hides_no_fault_of_a_model_from_the_others(make_gateway):
    gateway = make_gateway(**NO_SINGLES)
    gateway.log(TOXIC, 200, org="troll")
    gateway.log(0.9, 100, org="bank")
    assert causes(gateway) == [("org", "troll")]
    for org in ("bank", "shop"):
        gateway.log(TOXIC, 20, org=org, model="m2")
    assert ("model", "m2") in causes(gateway)


def test_traffic_that_moves_to_a_weaker_model_is_nobodys_fall(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_TAGS="prompt")
    for hours, weak, prompt in ((PAST, 20, "v6"), (TODAY, 90, "v7")):
        log_hours(gateway, hours, 0.6, weak, model="weak", tags={"prompt": prompt})
        log_hours(gateway, hours, 0.9, 110 - weak, model="strong", tags={"prompt": prompt})
    assert causes(gateway) == []
