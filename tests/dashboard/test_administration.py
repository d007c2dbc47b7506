"""Signing in, changing things and recovering from trouble."""

import csv
import json
import socket
from datetime import timedelta

import jwt
import pytest
from flask import Flask
from playwright.sync_api import expect
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from flask_output_quality._util.times import utc_now
from tests.support.gateway import SECRET_KEY, token

pytestmark = pytest.mark.slow

THRESHOLD = "quality_alert_threshold_groundedness"


def test_only_an_admins_token_signs_in_and_it_stays_out_of_urls(gateway, visit):
    tab = visit(gateway.app, "?view=alerts")
    refusal = tab.page.get_by_role("alert")
    tab.paste("päss word")
    expect(refusal).to_contain_text("That is not a token.")
    tab.paste(token(role="user"))
    expect(refusal).to_contain_text("admin role required")
    tab.paste(token(role="quality_admin", exp=utc_now() - timedelta(hours=1)))
    expect(refusal).to_contain_text("The token has expired. Paste a new admin token")
    assert tab.take_problems() == [403, 401]

    good = token(role="quality_admin")
    tab.paste(f' Bearer "{good[:40]} {good[40:]}"')
    expect(tab.panel("Open alerts")).to_contain_text("No alert is open.")
    assert all(url.startswith(tab.url.removesuffix("admin/quality/")) for url in tab.requests)
    assert not any(good in url for url in [*tab.requests, tab.page.url])
    assert tab.page.evaluate("localStorage.length") == 0

    tab.page.get_by_role("button", name="Sign out").click()
    expect(tab.page.get_by_label("Admin token")).to_be_focused()
    assert tab.page.evaluate("sessionStorage.length") == 0


def test_it_refreshes_itself_and_asks_for_a_new_token_when_one_is_refused(gateway, visit):
    gateway.log(0.8)
    tab = visit(gateway.app, "?model=m1")
    tab.page.clock.install()
    tab.page.reload()
    tab.sign_in()
    figure = tab.card("relevance").locator("strong")
    gateway.log(0.6)
    tab.page.clock.fast_forward("01:01")
    expect(figure).to_have_text("0.700")

    tab.page.route("**/api/**", lambda route: route.abort())
    tab.page.clock.fast_forward("01:01")
    expect(tab.text("Not updated since")).to_be_visible()
    expect(figure).to_have_text("0.700")
    tab.page.unroute("**/api/**")

    signed_with_an_old_key = jwt.encode({"sub": "tester", "role": "admin"}, SECRET_KEY[::-1])
    keep = "(token) => sessionStorage.setItem(sessionStorage.key(0), token)"
    tab.page.evaluate(keep, signed_with_an_old_key)
    tab.page.clock.fast_forward("01:01")
    expect(tab.page.get_by_role("alert")).to_contain_text("The token was refused.")
    assert tab.take_problems() == [401]
    tab.sign_in()
    expect(tab.page.get_by_label("Model", exact=True)).to_have_value("m1")


def test_changing_a_threshold_for_everyone_and_for_one_organisation(gateway, visit):
    gateway.log(0.6, 3)
    tab = visit(gateway.app, "?view=settings").sign_in()
    row = tab.page.get_by_role("form", name="Groundedness setting")

    def save(value):
        row.get_by_role("textbox").fill(value)
        row.get_by_role("textbox").press("Enter")

    expect(row).to_contain_text("Cannot trip")
    save("7")
    expect(row).to_contain_text("must be a number from 0 to 1")
    expect(row.locator("output")).not_to_contain_text(THRESHOLD)
    assert tab.take_problems() == [400]
    save("0.7")
    expect(row).to_contain_text("Saved.")
    expect(row).not_to_contain_text("Cannot trip")
    assert gateway.get(f"/config/{THRESHOLD}")["value"] == 0.7

    tab.go("Overview")
    expect(tab.card("groundedness")).to_contain_text("Threshold 0.7Breached")
    tab.follow(tab.panel("Open alerts").get_by_role("link", name="groundedness averages 0.6"))
    expect(tab.column("Worst replies by groundedness", 5)).to_have_text(["0.600"] * 3)

    tab.go("Settings")
    tab.page.get_by_label("Organisation", exact=True).select_option("acme")
    expect(tab.panel("Thresholds")).to_contain_text("For acme.")
    save("0.4")
    expect(tab.column("Organisations with their own thresholds", 3)).to_have_text("0.4")
    assert gateway.get("/config")["organisation_thresholds"] == {"acme": {THRESHOLD: 0.4}}
    row.get_by_role("button", name="Reset").click()
    expect(row.get_by_role("textbox")).to_have_value("0.7")


@pytest.mark.parametrize("second_click_ms", [0, 150, None], ids=["at once", "150 ms", "when saved"])
def test_a_double_click_on_save_keeps_the_setting(gateway, visit, second_click_ms):
    gateway.set(THRESHOLD, 0.4)
    tab = visit(gateway.app, "?view=settings").sign_in()
    row = tab.page.get_by_role("form", name="Groundedness setting")
    row.get_by_role("textbox").fill("0.6")
    places = [button.bounding_box() for button in row.get_by_role("button").all()]
    save = places[0]["x"] + 10, places[0]["y"] + 10

    tab.page.mouse.click(*save)
    if second_click_ms is None:
        expect(row).to_contain_text("Saved.")
    tab.page.mouse.click(*save, delay=second_click_ms or 0)
    expect(row).to_contain_text("Saved.")
    assert [button.bounding_box() for button in row.get_by_role("button").all()] == places
    assert gateway.get(f"/config/{THRESHOLD}")["value"] == 0.6

    row.get_by_role("button", name="Reset").click()
    expect(row.locator("output")).to_have_text("The stored value was removed.")


def test_no_notice_outlasts_the_setting_that_it_is_about(make_gateway, visit):
    gateway = make_gateway(OUTPUT_SCORING_ENABLED=False)
    gateway.log(0.9)
    tab = visit(gateway.app).sign_in()

    def save(title, value):
        row = tab.page.get_by_role("form", name=f"{title} setting")
        row.get_by_role("combobox").select_option(value)
        row.get_by_role("button", name="Save").click()
        expect(row).to_contain_text("Saved.")

    tab.follow(tab.link("Turn it on in Settings"))
    save("Score replies", "true")
    expect(tab.text("Scoring is off.")).to_have_count(0)


def test_checks_are_turned_off_by_ticking_them(gateway, visit):
    tab = visit(gateway.app, "?view=settings").sign_in()
    row = tab.page.get_by_role("form", name="Checks to leave out setting")
    for check in ("Repetition", "Invalid JSON"):
        row.get_by_label(check).check()
    row.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("Saved.")
    assert set(gateway.get("/config/output_checks_off")["value"]) == {"repetition", "invalid_json"}


def test_an_export_keeps_its_form_and_says_when_the_server_stops_midway(gateway, visit):
    gateway.log(0.9, 2, model="m1")
    gateway.log(0.9, 1, model="m2")
    outages = [True]

    def app(environ, start_response):
        if environ["PATH_INFO"].endswith("/audit/export") and outages:
            outages.clear()
            start_response("200 OK", [("Content-Type", "text/csv")])
            return broken_off(environ["werkzeug.socket"])
        return gateway.app(environ, start_response)

    def broken_off(connection):
        yield b"sequence,event_id\n" * 100
        connection.shutdown(socket.SHUT_RDWR)

    tab = visit(app, "?view=system").sign_in()
    export = tab.panel("Export")
    export.get_by_label("From").fill("2020-02-01")
    export.get_by_label("To", exact=True).fill("2020-01-01")
    export.get_by_label("Format").select_option("csv")
    tab.button("Export").click()
    expect(export).to_contain_text("The first day must not be after the last.")
    export.get_by_label("To", exact=True).fill("2999-01-01")
    tab.choose("Model", "m2")
    expect(export.get_by_label("From")).to_have_value("2020-02-01")

    tab.button("Export").click()
    expect(export).to_contain_text("The export failed. The server stopped before the end")
    with tab.page.expect_download() as download:
        tab.button("Try again").click()
    assert download.value.suggested_filename == "audit-log.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["model_id"] for row in csv.DictReader(file)] == ["m2"]


def test_a_busy_server_is_asked_again(gateway, visit):
    gateway.log(0.9)
    tab = visit(gateway.app, "?view=replies")
    busy = {"status": 503, "json": {"error": "busy"}, "headers": {"Retry-After": "0"}}
    tab.page.route("**/quality/events?*", lambda route: route.fulfill(**busy), times=2)
    expect(tab.sign_in().rows).to_have_count(1)


def test_test_webhook_history_verification_export_and_health(make_gateway, receiver, visit):
    gateway = make_gateway(**receiver.settings)
    gateway.log(0.9, 2, model="m1")
    gateway.log(0.9, 1, model="m2")
    tab = visit(gateway.app, "?view=alerts&model=m2").sign_in()

    tab.page.get_by_role("button", name="Send a test webhook").click()
    expect(tab.panel("Webhook")).to_contain_text("Delivered: the receiver answered HTTP 200.")
    assert receiver.matching("quality.test")[0].verified
    expect(tab.column("History", 4)).to_contain_text("Delivered 1 attempt")

    tab.go("System")
    expect(tab.panel("Health").get_by_role("row", name="Database")).to_contain_text("OK")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Export").click()
    exported = download.value.path().read_text().splitlines()
    assert [json.loads(line)["model_id"] for line in exported] == ["m2"]

    verify = tab.page.get_by_role("button", name="Verify the chain")
    verify.click()
    expect(tab.panel("Audit chain")).to_contain_text("The chain is intact. 3 entries verified.")
    gateway.sql("UPDATE output_quality_audit_log SET model_id = 'other' WHERE sequence = 2")
    verify.click()
    expect(tab.panel("Audit chain")).to_contain_text("The chain breaks at entry 2.")


def test_an_organisations_admin_sees_its_own_alone_and_no_request_fails(gateway, visit):
    gateway.log(0.9, 12, org="acme")
    gateway.log(0.1, 40, org="globex", model="globex-model")
    tab = visit(gateway.app, "?view=compare&by=org&org=globex").sign_in(org_id="acme")
    expect(tab.column("Averages", 1)).to_have_text(["m1"])
    for view in ("Overview", "Calls", "Replies", "Review", "Alerts", "System", "Settings"):
        tab.go(view)
        assert "globex" not in tab.page.content()
        for forbidden in ("Send a test webhook", "Verify the chain", "Save", "Reset"):
            expect(tab.page.get_by_role("button", name=forbidden)).to_have_count(0)
    expect(tab.page.get_by_role("textbox", name="Toxicity")).to_be_disabled()


def test_empty_loading_and_failed_views_say_what_to_do_next(make_gateway, visit):
    gateway = make_gateway(OUTPUT_SCORING_ENABLED=False)
    gateway.log(0.9, at=utc_now() - timedelta(days=20))
    tab = visit(gateway.app, "?model=gone&period=nonsense&view=constructor").sign_in()
    expect(tab.page.get_by_role("link", name="Turn it on in Settings")).to_be_visible()
    tab.follow(tab.page.get_by_role("link", name="Clear the filters"))
    expect(tab.text("No replies in this period")).to_be_visible()
    tab.follow(tab.page.get_by_role("link", name="Show the last 30 days"))
    expect(tab.card("toxicity")).to_contain_text("0.900")

    held = []
    tab.page.route("**/quality/events?*", lambda route: held.append(route))
    with tab.page.expect_request("**/quality/events?*"):
        tab.page.get_by_role("link", name="Replies", exact=True).click()
    expect(tab.page.get_by_role("status")).to_have_text("Loading…")
    held[0].fulfill(status=502, body="<h1>Bad gateway</h1>")
    expect(tab.page.get_by_role("alert")).to_contain_text("The server answered with status 502.")
    tab.page.unroute("**/quality/events?*")
    tab.follow(tab.page.get_by_role("button", name="Try again"))

    tab.page.get_by_role("searchbox").fill("evt_unknown")
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("No such event; it may have been pruned.")
    assert tab.take_problems() == [502, 404]


def mounted(app):
    return DispatcherMiddleware(Flask("outer"), {"/tools/llm": app})


def behind_a_silent_proxy(app):
    def strip_prefix(environ, start_response):
        return app(environ | {"SCRIPT_NAME": ""}, start_response)

    return mounted(strip_prefix)


@pytest.mark.parametrize(
    ("wrap", "path", "config"),
    [
        (mounted, "/admin/quality", {}),
        (
            behind_a_silent_proxy,
            "/qualité",
            {"OUTPUT_QUALITY_URL_PREFIX": "/a/b/c", "JWT_HEADER_NAME": "X-Admin"},
        ),
    ],
)
def test_it_works_under_a_path_prefix_and_without_the_slash(
    make_gateway, visit, wrap, path, config
):
    gateway = make_gateway(OUTPUT_QUALITY_ADMIN_PATH=path, **config)
    gateway.log(0.9)
    tab = visit(wrap(gateway.app), "?view=replies", f"/tools/llm{path}").sign_in()
    tab.follow(tab.page.locator(".row-link"))
    expect(tab.panel("Audit entry")).to_contain_text("evt_")
    assert all("/tools/llm/" in url for url in tab.requests)
