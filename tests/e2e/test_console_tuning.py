"""The console's Tuning view."""

import pytest
from playwright.sync_api import expect

from earkey.storage.tables import users
from tests.e2e.console import Console
from tests.tenant import IMPOSTOR_SEED


@pytest.fixture
def open_tuning(new_page, sqlite_tenant):
    def open_view():
        console = Console(new_page(), sqlite_tenant.key)
        console.open_view("Tuning")
        return console

    return open_view


def press_on_slider(console, name, key):
    console.page.get_by_role("slider", name=name).press(key)
    expect(console.page.locator(".tuning")).to_have_attribute("aria-busy", "false")


def test_weak_policy_is_previewed_confirmed_and_applied(open_tuning, sqlite_tenant):
    sqlite_tenant.enroll()
    assert sqlite_tenant.get_decision(IMPOSTOR_SEED) == "reject"
    console = open_tuning()
    for slider in ("Threshold", "Minimum ear score", "Minimum gesture score"):
        press_on_slider(console, slider, "Home")
    expect(console.get_tile("Impostors accepted")).to_contain_text("100% Up from 1 in", use_inner_text=True)
    expect(console.get_tile("Observed accept rate")).to_contain_text("0% 100% with these", use_inner_text=True)
    console.open_view("Users")
    console.open_view("Tuning")

    console.click("Save")
    expect(console.dialog).to_contain_text("impostors will be accepted regularly")
    expect(console.dialog).to_contain_text("a photo of the user's ear")
    assert sqlite_tenant.get_decision(IMPOSTOR_SEED) == "reject"
    console.click("Save anyway")
    console.expect_text("Version 2 is live")
    assert sqlite_tenant.get_decision(IMPOSTOR_SEED) == "accept"


def test_restore_lists_changes_before_applying_them(open_tuning, sqlite_tenant):
    changes = {"lock_after": 3, "retention_days": 30, "allowed_origins": ["https://app.example"], "engine": "paper"}
    sqlite_tenant.client.update_policy(**changes)
    console = open_tuning()
    console.click("Restore version 1")
    expect(console.dialog.locator("tbody tr")).to_have_text(
        [
            "Engine paper learned",
            "Consecutive failures before a lock 3 20",
            "Idle days before a user is erased 30 1095",
            "Allowed web origins https://app.example none",
        ],
        use_inner_text=True,
    )
    assert sqlite_tenant.client.get_policy().version == 2
    console.click("Restore", console.dialog)
    console.expect_text("Version 3 is live")
    assert sqlite_tenant.client.get_policy().lock_after == 20


@pytest.mark.parametrize("is_polling", [True, False])
def test_concurrent_save_shows_notice_and_keeps_draft(open_tuning, sqlite_tenant, is_polling):
    console = open_tuning()
    if not is_polling:
        console.page.route(
            "**/policy", lambda route: route.abort() if route.request.method == "GET" else route.fallback()
        )
    console.page.get_by_label("Consecutive failures before a lock").fill("7")
    sqlite_tenant.client.update_policy(delay_after=2)
    if not is_polling:
        console.click("Save")
    console.expect_text("Version 2 was saved elsewhere (Consecutive failures before a delay: 2)")
    console.expect_text("Version 2 is live · 1 unsaved change")
    expect(console.page.get_by_label("Consecutive failures before a delay")).to_have_value("2")

    console.click("Save")
    console.expect_text("Version 3 is live")
    policy = sqlite_tenant.client.get_policy()
    assert (policy.lock_after, policy.delay_after) == (7, 2)


def test_policy_that_rejects_everyone_is_blocked_or_warned_about(open_tuning, sqlite_tenant):
    sqlite_tenant.enroll()
    assert sqlite_tenant.get_decision() == "accept"
    console = open_tuning()
    press_on_slider(console, "Threshold", "End")
    expect(console.alert).to_contain_text("Nobody could pass")
    expect(console.get_button("Save")).to_be_disabled()
    console.click("Discard")

    console.page.get_by_label("Liveness").select_option("require")
    console.click("Save")
    expect(console.dialog).to_contain_text("rejected 1 of 1 recent accept")
    expect(console.dialog).to_contain_text("clients that send no clip")
    console.click("Cancel")
    assert sqlite_tenant.client.get_policy().version == 1


def test_threshold_above_genuine_scores_is_warned_about(open_tuning, sqlite_tenant):
    sqlite_tenant.enroll()
    fused_score = sqlite_tenant.post_verify().json()["scores"]["fused"]
    console = open_tuning()
    console.page.get_by_role("slider", name="Threshold").fill(f"{round(fused_score * 20 + 1) / 20:g}")
    console.click("Save")
    expect(console.dialog).to_contain_text("rejected 1 of 1 recent accept")


def test_invalid_values_are_explained_with_console_labels(open_tuning):
    console = open_tuning()
    for label, text, message in (
        ("Consecutive failures before a lock", "0", "whole number from 1 to 1,000"),
        ("Consecutive failures before a lock", "five", "whole number from 1 to 1,000"),
        ("Idle days before a user is erased", "", "whole number from 1 to 36,500"),
        ("Allowed web origins", "https://app.example/path", "without a path"),
        ("Allowed return URLs", "javascript:alert(1)", "https or your app's scheme"),
    ):
        console.page.get_by_label(label).fill(text)
        expect(console.alert).to_contain_text(f"{label}: ")
        expect(console.alert).to_contain_text(message)
        expect(console.get_button("Save")).to_be_disabled()
        console.click("Discard")
        expect(console.alert).to_have_count(0)


def test_client_settings_are_saved(open_tuning, sqlite_tenant):
    console = open_tuning()
    console.page.get_by_label("Display name").fill("Example Bank")
    console.page.get_by_label("Allowed return URLs").fill("https://app.example/done")
    console.page.keyboard.press("Enter")
    console.page.keyboard.insert_text("bank://done")
    console.click("Save")
    console.expect_text("Version 2 is live")
    policy = sqlite_tenant.client.get_policy()
    assert policy.display_name == "Example Bank"
    assert policy.allowed_return_urls == ["https://app.example/done", "bank://done"]


def test_sliders_update_charts_and_estimates_have_intervals(open_tuning, sqlite_tenant):
    for seed in range(1, 7):
        sqlite_tenant.enroll(f"u{seed}", seed)
    sqlite_tenant.client.recalibrate()
    console = open_tuning()
    expect(console.get_tile("Genuine users rejected")).to_contain_text("%, on later days")
    script = "[...document.querySelectorAll('canvas')].map((c) => Chart.getChart(c).data.datasets.map((d) => d.data))"
    initial_series = console.page.evaluate(script)
    for slider in ("Ear weight", "Minimum ear score", "Minimum gesture score"):
        press_on_slider(console, slider, "ArrowRight")
    assert [new != old for new, old in zip(console.page.evaluate(script), initial_series, strict=True)] == [True] * 5
    console.click("Discard")
    assert console.page.evaluate(script) == initial_series


def test_retention_that_erases_users_requires_confirmation(open_tuning, sqlite_tenant):
    sqlite_tenant.enroll()
    sqlite_tenant.update_rows(users, active_at=sqlite_tenant.select_rows(users)[0].active_at - 10 * 86400)
    console = open_tuning()
    console.page.get_by_label("Idle days").fill("5")
    console.click("Save")
    expect(console.dialog).to_contain_text("at least 1 idle user now")
    console.click("Cancel")
    assert sqlite_tenant.client.get_policy().retention_days == 1095
    console.click("Save")
    console.click("Save anyway")
    console.expect_text("Version 2 is live")
    assert sqlite_tenant.client.get_policy().retention_days == 5
