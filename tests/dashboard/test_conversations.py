"""From words to a reply, its note, its conversation and its user, and the erasure of their text."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


@pytest.fixture
def gateway(make_gateway):
    gateway = make_gateway(OUTPUT_QUALITY_STORE_CONTENT="all")
    for user, question in (("ada", "Is my <b>refund</b> late?"), ("ada", "Why?"), ("bo", "Hello?")):
        gateway.record(question, org_id="acme", user_id=user, conversation_id=f"{user}/1")
    return gateway


def find(tab, words):
    tab.page.get_by_label("What to find").fill(words)
    tab.page.keyboard.press("Enter")
    return tab.settled()


def test_an_admin_finds_a_reply_adds_a_note_and_erases_its_user(gateway, visit):
    tab = find(visit(gateway.app, "?view=replies").sign_in(), "REFUND")
    expect(tab.rows).to_contain_text(["Is my <b>refund</b> late?"])
    tab.follow(tab.rows.get_by_role("link"))
    tab.page.get_by_label("Your note").fill("It is not late.")
    tab.button("Save note").click()
    expect(tab.panel("Notes")).to_contain_text("Saved.")
    assert "It is not late." in gateway.call("/quality/cases").text

    tab.follow(tab.link("This user's calls"))
    expect(tab.rows).to_have_count(2)
    tab.back().page.once("dialog", lambda dialog: dialog.accept())
    tab.button("Erase this user's text").click()
    expect(tab.text("has since expired or been erased")).to_be_visible()
    assert len(gateway.call("/quality/cases").text.splitlines()) == 1


def test_a_viewer_reads_a_timeline_without_text_on_a_phone(gateway, visit):
    tab = visit(gateway.app, "?view=replies", phone=True).sign_in(role="quality_viewer")
    expect(find(tab, "ada").rows).to_have_count(2)
    tab.follow(tab.link("Conversations")).follow(tab.link("Latest"))
    tab.follow(tab.rows.last.get_by_role("link"))
    expect(tab.page.locator(".timeline > li")).to_have_count(2)
    expect(tab.page.locator(".view")).not_to_contain_text("refund")
    expect(tab.button("Export cases")).to_have_count(0)
