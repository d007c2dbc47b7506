"""Each role's pages, and the dashboard behind a sign-in proxy."""

import pytest
from flask import Flask
from playwright.sync_api import expect

from tests.support.gateway import API, token
from tests.support.servers import serving

pytestmark = pytest.mark.slow

VIEWS = ("Overview", "Compare", "Calls", "Replies", "Alerts", "Settings", "System")


@pytest.fixture
def gateway(make_gateway, receiver):
    made = make_gateway(**receiver.settings, OUTPUT_QUALITY_STORE_CONTENT="all")
    for org in ("acme", "globex", "initech"):
        made.record(response=f"It opens at 7, says {org}.", org_id=org, model_id="m1")
    return made


def behind_a_proxy(app, **claims):
    """As a sign-in proxy does, it adds a token to whatever the signed-in browser sends."""
    statuses = []

    def proxy(environ, start_response):
        environ["HTTP_AUTHORIZATION"] = f"Bearer {token(**claims)}"

        def start(status, headers):
            statuses.append((environ["REQUEST_METHOD"], environ["PATH_INFO"], int(status[:3])))
            return start_response(status, headers)

        return app(environ, start)

    return proxy, statuses


@pytest.mark.parametrize("role", ["quality_viewer", "quality_reviewer"])
def test_every_page_works_for_a_lesser_role_of_two_organisations(gateway, visit, role):
    tab = visit(gateway.app).sign_in(role=role, org_id=["acme", "globex"])
    options = tab.page.get_by_label("Organisation", exact=True).locator("option")
    expect(options).to_have_text(["All organisations", "acme", "globex"])
    for view in VIEWS:
        expect(tab.go(view).page.locator("main")).not_to_contain_text("initech")
        expect(tab.text("This could not be loaded")).to_have_count(0)
    expect(tab.go("Settings").button("Save")).to_have_count(0)

    expect(tab.go("Replies").rows).to_have_count(2)
    tab.follow(tab.rows.first.get_by_role("link"))
    is_viewer = role == "quality_viewer"
    expect(tab.text("The text is hidden." if is_viewer else "It opens at 7, says")).to_be_visible()
    review = tab.page.get_by_role("navigation").get_by_role("link", name="Review", exact=True)
    expect(review).to_have_count(0 if is_viewer else 1)
    if is_viewer:
        expect(tab.open("?view=review").text("reviewer role required")).to_be_visible()
        assert set(tab.take_problems()) == {403}


def test_behind_a_sign_in_proxy_no_token_is_pasted(gateway, visit):
    proxy, _ = behind_a_proxy(gateway.app, role="quality_admin")
    tab = visit(proxy, "?view=settings").settled()
    row = tab.page.get_by_role("form", name="Toxicity setting")
    row.get_by_role("textbox").fill("0.4")
    row.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("Saved.")
    expect(tab.button("Sign out")).to_have_count(0)


def test_behind_a_sign_in_proxy_another_site_can_do_nothing(gateway, visit):
    proxy, statuses = behind_a_proxy(gateway.app, role="quality_admin")
    other_site = Flask("other")
    other_site.get("/")(lambda: "<title>Another site</title>")
    with serving(proxy) as url:
        tab = visit(other_site, path="/")
        for method, path in (("POST", "/quality/alerts/test"), ("GET", "/audit/export")):
            options = {"method": method, "mode": "no-cors", "credentials": "include"}
            send = "([url, options]) => fetch(url, options).then(() => 0, () => 0)"
            tab.page.evaluate(send, [url + API + path, options])
    assert [status for *_, status in statuses] == [403, 403]
    tab.take_problems()
