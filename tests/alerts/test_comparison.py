"""Two sides are compared over the time and the models that they share."""

import pytest

from tests.alerts.helpers import hours_ago, log_hours

V6, V7 = {"tags": {"prompt": "v6"}}, {"tags": {"prompt": "v7"}}


@pytest.fixture
def gateway(make_gateway):
    return make_gateway(OUTPUT_QUALITY_TAGS="prompt")


def compare(gateway, a="v6", b="v7", **query):
    sides = {"a": f"tag:prompt:{a}", "b": f"tag:prompt:{b}"}
    return gateway.get("/quality/compare", period="month", **sides, **query)


def test_a_prompt_is_not_blamed_for_an_outage_or_for_a_models_fall(gateway):
    log_hours(gateway, range(120, 600, 24), count=20, **V6)
    for version, on_the_fallen in ((V6, 10), (V7, 40)):
        log_hours(gateway, (72, 48, 24), count=50 - on_the_fallen, **version)
        log_hours(gateway, (72, 48, 24), 0.2, on_the_fallen, model="fallen", **version)
        gateway.log("failed", 50 - on_the_fallen, at=hours_ago(48), **version)
    log_hours(gateway, (72, 24), 0.1, 30, model="only for v7", **V7)
    result = compare(gateway)
    differences = {row["name"]: row["difference"] for row in result["differences"]}
    assert (differences["good_share"], differences["failed_share"]) == (0, 0)
    assert abs(differences["relevance"]) < 0.02
    assert (result["a"]["calls"], result["b"]["calls"]) == (190, 160)
    assert "the time that both ran" in result["basis"] and "2 models" in result["basis"]
    assert (result["first"], compare(gateway, "v7", "v6")["first"]) == ("a", "b")


def test_a_prompts_own_harm_shows_and_follows_the_filters(gateway):
    for org, relevance in (("bank", 0.2), ("shop", 0.9)):
        log_hours(gateway, range(48), count=2, org=org, **V6)
        log_hours(gateway, range(24), relevance, count=2, org=org, **V7)
    assert compare(gateway)["verdict"] == compare(gateway, org_id="bank")["verdict"] == "worse"
    assert compare(gateway, org_id="shop")["differences"][0]["verdict"] == "no_clear_difference"


def test_one_that_replaced_the_other_outright_is_compared_with_a_warning(gateway):
    log_hours(gateway, (96, 72), count=30, **V6)
    log_hours(gateway, (48, 24), 0.2, count=30, **V7)
    result = compare(gateway)
    assert (result["verdict"], result["basis"]) == (
        "worse",
        "Compared over the model that both used.",
    )
    assert "hardly ran at the same time" in result["warnings"][0]
