"""`/capture`: outcomes, permissions, unusable lifts and connection failures."""

import re

import pytest
from playwright.sync_api import expect

from earkey.tools.synthetic import SyntheticSubject
from tests.e2e.phone import FACE_UP, get_sensor_values
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_photo

ANDROID_WEB_VIEW = "Mozilla/5.0 (Linux; Android 15; K; wv) AppleWebKit/537.36 Version/4.0 Chrome/150.0 Safari/537.36"
RETURN_URL = "https://shop.example/done"


@pytest.fixture
def client(sqlite_tenant):
    return sqlite_tenant.client


@pytest.fixture
def phone(new_phone, verify_challenge):
    """A phone on the ready screen of `verify_challenge`."""
    ready_phone = new_phone()
    ready_phone.open_link(verify_challenge.capture_url)
    ready_phone.give_consent()
    expect(ready_phone.start_button).to_be_visible()
    return ready_phone


def test_five_lifts_enroll_then_genuine_is_accepted_and_impostor_rejected(new_phone, client):
    phone = new_phone()
    phone.open_link(client.create_challenge("u1", "enroll", consent="form-1").capture_url)
    expect(phone.page.get_by_role("button")).to_be_disabled()
    phone.give_consent()
    for sample_index in range(5):
        expect(phone.heading).to_have_text(f"Lift {sample_index + 1} of 5")
        phone.perform_lift(GENUINE_SEED, sample_index)
    expect(phone.heading).to_have_text("You are set up")
    assert phone.page.evaluate("phone.tracks.map((track) => track.readyState)") == ["ended"]
    assert phone.page.evaluate("indexedDB.databases()") == []
    samples = client.export_user("u1")["samples"]
    assert len(samples) == len({sample["jpeg_base64"] or str(sample["gesture"]) for sample in samples}) == 10

    for seed, title, decision in (
        (GENUINE_SEED, "It is you", "accept"),
        (IMPOSTOR_SEED, "That did not match", "reject"),
    ):
        issued = client.create_challenge("u1", "verify")
        phone.open_link(issued.capture_url)
        phone.give_consent()
        phone.perform_lift(seed, 7)
        expect(phone.heading).to_have_text(title)
        assert client.get_challenge(issued.id).verification.decision == decision
        phone.page.reload()
        expect(phone.heading).to_have_text(title)


def test_display_name_and_description_are_text_and_the_return_link_has_no_outcome(new_phone, sqlite_tenant, client):
    sqlite_tenant.enroll()
    client.update_policy(display_name="<b>Acme</b> {count}", allowed_return_urls=[RETURN_URL])
    description = "Pay 40 EUR to <img src=x>"
    issued = client.create_challenge("u1", "verify", description=description, return_url=f"{RETURN_URL}?order=7")
    expected_url = f"{RETURN_URL}?order=7&challenge_id={issued.id}"
    phone = new_phone()
    phone.open_link(issued.capture_url)
    expect(phone.content).to_contain_text("<b>Acme</b> {count} asks you")
    expect(phone.content).to_contain_text(description)
    expect(phone.page.get_by_role("link", name="Go back")).to_have_attribute("href", expected_url)
    phone.give_consent()
    phone.perform_lift(GENUINE_SEED, 7)
    expect(phone.heading).to_have_text("It is you")
    expect(phone.page.get_by_role("link", name="Return to <b>Acme</b>")).to_have_attribute("href", expected_url)


def test_iphone_recovers_from_denied_motion_and_matches_samples_of_another_platform(new_phone, verify_challenge):
    phone = new_phone(ios=True)
    phone.open_link(verify_challenge.capture_url)
    phone.page.evaluate("window.motionPermission = 'denied'")
    phone.give_consent()
    expect(phone.notice).to_contain_text("Motion access is blocked")
    phone.page.evaluate("window.motionPermission = 'granted'")
    phone.page.get_by_role("button", name="Try again").click()
    phone.perform_lift(GENUINE_SEED, 7)
    expect(phone.heading).to_have_text("It is you")


def test_denied_camera_is_explained_in_the_browser_language(new_phone, client, verify_challenge):
    phone = new_phone(camera_allowed=False, locale="de-AT")
    phone.open_link(verify_challenge.capture_url)
    phone.give_consent()
    expect(phone.notice).to_contain_text("Die Kamera ist blockiert")
    expect(phone.page.locator("html")).to_have_attribute("lang", "de")
    assert client.get_challenge(verify_challenge.id).status == "pending"


@pytest.mark.parametrize("has_camera_api", [True, False])
def test_web_view_without_a_camera_offers_the_link_for_a_browser(new_phone, verify_challenge, has_camera_api):
    phone = new_phone(user_agent=ANDROID_WEB_VIEW, permissions=["clipboard-read", "clipboard-write"])
    if not has_camera_api:
        phone.page.add_init_script("delete Navigator.prototype.mediaDevices")
    phone.open_link(verify_challenge.capture_url)
    if has_camera_api:
        phone.give_consent()
    expect(phone.heading).to_have_text("Open this in your browser")
    phone.page.get_by_role("button", name="Copy link").click()
    expect(phone.page.get_by_role("button")).to_have_text("Link copied")
    assert phone.page.evaluate("navigator.clipboard.readText()") == verify_challenge.capture_url


def test_no_movement_and_no_pause_get_different_hints(phone):
    photo = make_photo(GENUINE_SEED, 7)
    phone.perform_movement([FACE_UP] * 260, photo)
    expect(phone.notice).to_contain_text("hardly moved")
    upward = get_sensor_values(SyntheticSubject(GENUINE_SEED).make_gesture(7, source="web"))[:-15]
    downward = [[*values[:3], *(-rate for rate in values[3:])] for values in reversed(upward)]
    phone.perform_movement(upward + downward, photo)
    expect(phone.notice).to_contain_text("Hold it at your ear")


def test_dark_lifts_do_not_spend_the_token_across_a_reload(phone, client, verify_challenge):
    for sample_index in (7, 8, 9):
        if sample_index == 9:
            phone.page.reload()
            phone.give_consent()
        phone.perform_lift(GENUINE_SEED, sample_index, brightness=0.02)
        expect(phone.notice).to_contain_text("too dark")
    assert client.get_challenge(verify_challenge.id).refusals == 2
    phone.perform_lift(GENUINE_SEED, 10)
    expect(phone.heading).to_have_text("It is you")


def test_muted_camera_track_is_reopened_and_frames_go_to_the_worker(phone):
    phone.page.evaluate("Object.defineProperty(phone.tracks[0], 'muted', { value: true })")
    phone.perform_lift(GENUINE_SEED, 7)
    expect(phone.heading).to_have_text("It is you")
    assert phone.page.evaluate("phone.tracks.map((track) => track.readyState)") == ["ended", "ended"]
    assert phone.page.evaluate("phone.workerFrameCount") >= 5
    assert phone.page.evaluate("phone.tones") == [660, 880, 1320]


@pytest.mark.parametrize("failure", ["throw new TypeError('Load failed')", "await new Promise(() => {})"])
def test_lost_response_ends_in_the_true_outcome_without_a_second_attempt(phone, client, failure):
    lose_responses = """
        const realFetch = fetch;
        window.fetch = async (url, init) => {
          const response = await realFetch(url, init);
          if (url.pathname === "/verify") FAILURE;
          return response;
        };
    """
    phone.page.add_init_script(lose_responses.replace("FAILURE", failure))
    phone.page.reload()
    phone.give_consent()
    phone.perform_lift(GENUINE_SEED, 7)
    expect(phone.heading).to_have_text("It is you")
    assert len(client.list_verifications().items) == 1


def test_hanging_service_is_reported_and_the_page_resumes(new_phone, verify_challenge):
    phone = new_phone()
    phone.page.add_init_script("""
        const realFetch = fetch;
        window.fetch = (url, init) => {
          if (window.phone) phone.timeoutScale = 1;
          return window.isServiceUp ? realFetch(url, init) : new Promise(() => {});
        };
    """)
    phone.open_link(verify_challenge.capture_url)
    expect(phone.heading).to_have_text("No connection")
    phone.page.evaluate("window.isServiceUp = true")
    expect(phone.heading).to_have_text("Confirm that it is you")


def test_lockout_delay_is_shown_with_its_time_before_any_lift(new_phone, sqlite_tenant, client):
    sqlite_tenant.enroll()
    client.update_policy(delay_after=1)
    issued = client.create_challenge("u1", "verify")
    assert sqlite_tenant.get_decision(IMPOSTOR_SEED) == "reject"
    phone = new_phone()
    phone.open_link(issued.capture_url)
    expect(phone.content).to_contain_text(re.compile(r"You can try again in 0:\d\d"))
    expect(phone.page.get_by_role("button")).to_have_count(0)


def test_expiry_is_shown_before_the_lift_and_a_new_link_works_in_the_same_tab(phone, client):
    expect(phone.page.get_by_role("timer")).to_contain_text(re.compile(r"Time left: 1\d:\d\d"))
    phone.page.evaluate("() => { const getNow = Date.now; Date.now = () => getNow() + 900_000; }")
    expect(phone.heading).to_have_text("This link has expired")
    expect(phone.content).to_contain_text(re.compile(r"Time ran out at .*\d:\d\d"))

    phone.page.goto(client.create_challenge("u1", "enroll", mode="add").capture_url)
    expect(phone.content).to_contain_text("lift this phone to your ear once")


def test_cancelled_challenge_says_so_after_a_reload(phone, client, verify_challenge):
    client.cancel_challenge(verify_challenge.id)
    phone.page.reload()
    expect(phone.heading).to_have_text("This request was canceled")


@pytest.mark.parametrize("fragment", ["", "#token=ekc_truncated"])
def test_malformed_link_says_so(new_page, fragment):
    page = new_page()
    page.goto(f"/capture{fragment}")
    expect(page.get_by_role("heading")).to_have_text("This link is not valid")
