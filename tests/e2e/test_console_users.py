"""The console's Users and Verifications views."""

import json

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from earkey_client import InvalidInput, NotFound
from tests.e2e.console import Console
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_photo

MARKUP = '<img src=x onerror="alert(1)"><b>a/b?c#d&e=%41</b>'


def test_read_key_sees_refused_attempts_and_their_cause(new_page, sqlite_tenant):
    sqlite_tenant.enroll()
    dark_photo = cv2.imdecode(np.frombuffer(make_photo(GENUINE_SEED, 9), np.uint8), cv2.IMREAD_COLOR_RGB) // 40
    with pytest.raises(InvalidInput):
        sqlite_tenant.client.verify("u1", ear=dark_photo, gesture=make_gesture(GENUINE_SEED, 9))
    console = Console(new_page(), sqlite_tenant.client.create_key("support", ["read"]).api_key)
    console.open_user("u1")
    expect(console.get_card("Refused attempts")).to_contain_text("Photo too dark")
    expect(console.get_button("Erase")).to_have_count(0)


def test_users_key_unlocks_user_and_deletes_added_sample(new_page, sqlite_tenant):
    client = sqlite_tenant.client
    client.update_policy(lock_after=1)
    sqlite_tenant.enroll()
    client.enroll("u1", mode="add", ears=make_photo(GENUINE_SEED, 20), gestures=make_gesture(GENUINE_SEED, 20))
    sqlite_tenant.get_decision(IMPOSTOR_SEED)
    console = Console(new_page(), client.create_key("support", ["users"]).api_key)
    console.open_user("u1")
    console.page.get_by_text("2 samples stored since enrollment").click()
    console.click("Delete", console.get_row("Ear"))
    console.click("Delete sample")
    console.expect_text("1 sample stored since enrollment")
    console.click("Unlock")
    expect(console.get_card("Status").get_by_text("Active", exact=True)).to_be_visible()
    user = client.get_user("u1")
    assert not user.locked
    assert [sample.trait for sample in user.profiles[0].samples if sample.origin == "added"] == ["gesture"]


@pytest.mark.parametrize("is_dialog_open", [False, True])
def test_erasing_last_profile_warns_that_user_is_erased(new_page, sqlite_tenant, is_dialog_open):
    sqlite_tenant.enroll()
    sqlite_tenant.enroll(profile="left")
    console = Console(new_page(), sqlite_tenant.key)
    console.open_user("u1")
    erase_button = console.get_button("Erase profile", console.get_card("Profile: left"))
    if is_dialog_open:
        erase_button.click()
        expect(console.dialog).to_contain_text("The user keeps default")
        erase_button = console.get_button("Erase profile", console.dialog)
    sqlite_tenant.client.delete_user("u1", profile="default")
    erase_button.click()
    expect(console.dialog).to_contain_text("erases the whole user")
    console.click("Cancel")
    assert [profile.name for profile in sqlite_tenant.client.get_user("u1").profiles] == ["left"]


def test_markup_in_user_id_stays_text_through_explain_export_and_erase(new_page, sqlite_tenant):
    sqlite_tenant.client.update_policy(lock_after=1)
    sqlite_tenant.enroll(MARKUP)
    assert sqlite_tenant.get_decision(IMPOSTOR_SEED, MARKUP) == "reject"
    console = Console(new_page(viewport={"width": 360, "height": 740}), sqlite_tenant.key)
    page = console.page
    for view in ("Audit", "Users", "Verifications"):
        console.open_view(view)
        expect(page.get_by_role("link", name=MARKUP).first).to_be_visible()
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    console.expect_text("Locked the user")
    page.locator("td time").click()
    expect(console.get_card("What happened")).to_contain_text("This attempt locked the user")

    page.get_by_role("link", name=MARKUP).click()
    expect(console.heading).to_have_text(MARKUP)
    with page.expect_download() as download:
        console.click("Export")
    exported = json.loads(download.value.path().read_text())
    assert (exported["user_id"], len(exported["samples"])) == (MARKUP, 10)

    console.click("Erase")
    console.click("Erase user")
    console.expect_text("Nobody is enrolled yet")
    with pytest.raises(NotFound):
        sqlite_tenant.client.get_user(MARKUP)
