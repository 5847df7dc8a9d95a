"""The console's Keys view."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from earkey_client import AuthenticationError
from tests.e2e.console import Console
from tests.tenant import make_headers


@pytest.fixture
def console(new_page, sqlite_tenant):
    console = Console(new_page(timezone_id="UTC"), sqlite_tenant.key)
    console.open_view("Keys")
    return console


def store_secret(console):
    secret = console.page.locator(".secret code").inner_text()
    console.page.get_by_label("I have stored this key").check()
    console.click("Done")
    return secret


def test_key_is_created_rotated_with_grace_period_and_revoked(console, sqlite_tenant):
    def get_key(secret):
        return sqlite_tenant.http.get("/keys/current", headers=make_headers(secret))

    last_day = datetime.now(UTC).date() + timedelta(days=3)
    console.click("New key")
    console.page.get_by_label("Name", exact=True).fill("backend")
    for scope in ("enroll Enroll", "verify Verify"):
        console.page.get_by_role("checkbox", name=scope).uncheck()
    console.click("Create key")
    expect(console.alert).to_have_text("Scopes: Select at least one.")
    console.page.get_by_role("checkbox", name="users Read, unlock").check()
    console.page.get_by_label("Expiry date").fill(str(last_day))
    console.click("Create key")
    old_secret = store_secret(console)
    key = get_key(old_secret).json()
    assert key["scopes"] == ["users"] and key["expires_at"].startswith(f"{last_day + timedelta(days=1)}T00:00")

    console.click("Rotate", console.get_row("backend"))
    console.page.get_by_label("The old key stops working").select_option(label="In 1 hour")
    console.click("Rotate key")
    new_secret = store_secret(console)
    console.click("Revoke", console.get_row(new_secret[:9]))
    console.click("Revoke key")
    console.expect_text("Revoked")
    assert (get_key(old_secret).status_code, get_key(new_secret).status_code) == (200, 401)


def test_rotated_secret_survives_double_click_escape_and_navigation(console, sqlite_tenant):
    page, held_routes = console.page, []
    page.route("**/rotate", held_routes.append)
    console.get_button("Rotate").dblclick()
    with page.expect_request("**/rotate"):
        console.get_button("Rotate key").dblclick()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(console.get_button("Rotate key")).to_be_disabled()
    (route,) = held_routes
    route.continue_()

    secret = page.locator(".secret code")
    expect(secret).to_be_visible()
    for _ in range(3):
        page.keyboard.press("Escape")
    console.get_button("Done").dblclick()
    page.go_back()
    expect(page.locator("h1")).to_have_text("Overview")
    with sqlite_tenant.server.create_client(store_secret(console)) as client:
        assert [key.revoked_at is None for key in client.list_keys().items] == [False, True]
    with pytest.raises(AuthenticationError):
        sqlite_tenant.client.list_keys()
    console.open_view("Keys")
    console.expect_text("This session")


def test_revoking_last_admin_key_shows_warning(console, sqlite_tenant):
    other_key = sqlite_tenant.client.create_key("other", ["admin"])
    console.page.reload()
    console.click("Revoke", console.get_row("This session"))
    expect(console.dialog).to_contain_text("You are signed in with this key")
    console.click("Cancel")
    sqlite_tenant.client.revoke_key(other_key.id)
    console.click("Revoke", console.get_row("This session"))
    expect(console.dialog).to_contain_text("This is the last admin key")
