"""The console's sign-in, overview and audit log, and `/docs`."""

from datetime import UTC, timedelta

from playwright.sync_api import expect

from tests.e2e.console import Console
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED


def test_sign_in_requires_active_key_and_works_by_keyboard(new_page, sqlite_tenant):
    reader = sqlite_tenant.client.create_key("support", ["read"])
    page = new_page()
    page.goto("/")
    for key, message in (("ek_wrong", "unknown, revoked or expired"), ("ek_ü", "not an API key")):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(message)
    page.get_by_label("API key").fill(reader.api_key)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Overview")).to_be_focused()

    expect(page.get_by_role("link", name="Audit")).to_have_count(0)
    page.goto("/console#/audit")
    expect(page.get_by_role("alert")).to_contain_text("requires a key with the scope admin")
    sqlite_tenant.client.revoke_key(reader.id)
    page.get_by_role("link", name="Users").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_overview_counts_decisions_refusals_and_liveness(new_page, sqlite_tenant):
    sqlite_tenant.enroll()
    assert [sqlite_tenant.get_decision(seed) for seed in (GENUINE_SEED, IMPOSTOR_SEED)] == ["accept", "reject"]
    sqlite_tenant.post_verify(user_id="nobody")
    console = Console(new_page(), sqlite_tenant.key)
    assert sqlite_tenant.key not in console.page.url
    expect(console.get_tile("Accept rate")).to_contain_text("50%")
    expect(console.get_card("Refusals by cause")).to_contain_text("User not enrolled")
    expect(console.get_card("Liveness checks").get_by_role("listitem").filter(has_text="Unavailable")).to_contain_text(
        "2"
    )


def test_audit_filters_by_outcome_label_and_date(new_page, sqlite_tenant):
    sqlite_tenant.enroll()
    sqlite_tenant.get_decision(IMPOSTOR_SEED)
    sqlite_tenant.post_verify(user_id="nobody")
    refused_at = sqlite_tenant.client.read_audit(outcome="unknown_user").items[0].at
    local_day = (refused_at.astimezone(UTC) + timedelta(hours=14)).date()
    console = Console(new_page(timezone_id="Pacific/Kiritimati"), sqlite_tenant.key)
    console.open_view("Audit")
    rows = console.page.locator("tbody tr")

    def apply_filters(outcome, since_offset, until_offset):
        console.page.get_by_label("Outcome").select_option(label=outcome)
        for label, offset in (("From", since_offset), ("To", until_offset)):
            console.page.get_by_label(label, exact=True).fill(str(local_day + timedelta(days=offset)))
        console.click("Filter")

    apply_filters("Rejected", -1, 1)
    expect(rows).to_contain_text(["Rejected"])
    expect(rows).to_have_count(1)
    for since_offset, until_offset in ((1, 1), (-1, -1)):
        apply_filters("User not enrolled", since_offset, until_offset)
        console.expect_text("No matches")
        apply_filters("User not enrolled", 0, 0)
        expect(rows).to_contain_text(["User not enrolled"])


def test_api_reference_calls_service_without_external_host(new_page):
    page = new_page()
    page.goto("/docs")
    page.get_by_text("/healthz", exact=True).click()
    for name in ("Try it out", "Execute"):
        page.get_by_role("button", name=name).click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
