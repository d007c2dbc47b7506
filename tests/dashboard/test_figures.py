"""What the pages show is what happened."""

from playwright.sync_api import expect


def test_a_share_is_rounded_once(gateway, visit):
    gateway.log(0.9, 48)
    gateway.log(0.1, 17)
    tab = visit(gateway.app, "?view=calls").sign_in()
    expect(tab.figure("Good calls").locator("strong")).to_have_text("73.8%")
    expect(tab.go("Compare").panel("Model ranking")).to_contain_text("73.8%")


def test_the_worst_of_many_models_is_drawn_under_its_whole_name(gateway, visit):
    worst = "azure/westeurope/chat-deployment-blue"
    for number in range(29):
        gateway.log(0.9, 12, model=f"azure/eastus/chat-deployment-{number}")
    gateway.log(0.6, 10, model=worst)
    tab = visit(gateway.app, "?view=compare").sign_in()
    expect(tab.page.locator(".legend").first).to_contain_text(worst)
    tab.page.locator("#trend-relevance").focus()
    tooltip = tab.page.locator("#trend-relevance .tooltip")
    expect(tooltip).to_contain_text(worst)
    expect(tooltip).to_contain_text("azure/eastus/chat-deployment-0")


def test_a_cost_says_how_many_calls_it_covers(make_gateway, visit):
    gateway = make_gateway(OUTPUT_QUALITY_PRICES={"m1": {"input": 1, "output": 10}})
    gateway.log(0.9, 3, model="m1", tokens=(1_000_000, 100_000))
    gateway.log(0.9, 2, model="in-house", tokens=(500, 50))
    rows = gateway.get("/quality/metrics")["entries"]
    assert [(row["cost"], row["priced_calls"]) for row in rows] == [(6, 3), (None, 0)]
    tab = visit(gateway.app, "?view=calls").sign_in()
    expect(tab.figure("Cost")).to_contain_text("It covers 3 of 5 calls")


def test_health_is_not_ok_while_scoring_is_off(make_gateway, visit):
    tab = visit(make_gateway(OUTPUT_SCORING_ENABLED=False).app, "?view=system").sign_in()
    expect(tab.panel("Health").locator("header .badge")).to_have_text("Scoring is off")
