"""The console's Try it view."""

import cv2
import numpy as np
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from earkey.tools.synthetic import SyntheticSubject
from tests.e2e.console import Console
from tests.tenant import GENUINE_SEED, IMPOSTOR_SEED, make_gesture, make_headers, make_photo


@pytest.fixture
def console(new_page, sqlite_tenant):
    console = Console(new_page(), sqlite_tenant.key)
    console.open_view("Try it")
    console.page.get_by_label("User id").fill("u1")
    return console


def get_capture_url(console):
    return console.page.get_by_role("link", name="Open here").get_attribute("href")


def get_token(console):
    return get_capture_url(console).partition("#token=")[2]


def test_qr_code_enrolls_bound_device_and_outcome_shows_liveness(console, sqlite_tenant):
    console.page.get_by_label("Bind to the device").check()
    console.click("Create link")
    screenshot = console.page.get_by_role("img", name="QR code").screenshot()
    decoded_url = cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(np.frombuffer(screenshot, np.uint8), 0))[0]
    assert decoded_url == get_capture_url(console)

    key = ec.generate_private_key(ec.SECP256R1())
    public_key = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    ears, gestures = ([make(GENUINE_SEED, index) for index in range(5)] for make in (make_photo, make_gesture))
    with sqlite_tenant.server.create_client(get_token(console)) as phone:
        assert phone.get_current_challenge().bind_device
        phone.enroll(ears=ears, gestures=gestures, device_key=public_key)
    console.click("Verify now")
    capture = SyntheticSubject(GENUINE_SEED).make_capture(9)
    with sqlite_tenant.server.create_client(get_token(console)) as phone:
        phone.verify(
            ear=capture.photo,
            gesture=capture.gesture,
            clip=capture.clip,
            clip_times=capture.clip_times,
            signer=lambda message: key.sign(message, ec.ECDSA(hashes.SHA256())),
        )
    expect(console.get_card("Phone")).to_contain_text("Accepted")
    expect(console.get_card("Phone")).to_contain_text("Device Bound Liveness Passed", use_inner_text=True)

    console.open_user("u1")
    key_id = sqlite_tenant.client.get_user("u1").profiles[0].device_key_id
    expect(console.get_card("Profile: default")).to_contain_text(key_id[:12])
    console.page.get_by_role("link", name="Move to a new phone").click()
    console.click("Create link")
    with sqlite_tenant.server.create_client(get_token(console)) as new_phone:
        challenge = new_phone.get_current_challenge()
    assert (challenge.mode, challenge.bind_device) == ("replace", True)


def test_adding_samples_with_untouched_form_keeps_consent(console, sqlite_tenant):
    sqlite_tenant.enroll()
    (before,) = sqlite_tenant.client.get_user("u1").profiles
    console.page.get_by_label("Task").select_option(label="Add samples")
    console.click("Create link")
    sqlite_tenant.http.post("/enroll", files=sqlite_tenant.make_probe(), headers=make_headers(get_token(console)))
    expect(console.get_card("Phone")).to_contain_text("6 ears")
    (after,) = sqlite_tenant.client.get_user("u1").profiles
    assert (after.consent, after.consented_at) == (before.consent, before.consented_at)


def test_failed_poll_keeps_qr_code_and_resumes(console, sqlite_tenant):
    sqlite_tenant.enroll()
    console.page.route("**/challenges/*", lambda route: route.abort())
    console.page.get_by_label("Task").select_option(label="Verify")
    console.click("Create link")
    console.expect_text("Reconnecting to the service")
    expect(console.page.get_by_role("img", name="QR code")).to_be_visible()
    console.page.unroute("**/challenges/*")
    console.expect_text("Waiting for the phone")
    sqlite_tenant.http.post(
        "/verify", files=sqlite_tenant.make_probe(IMPOSTOR_SEED), headers=make_headers(get_token(console))
    )
    expect(console.get_card("Phone")).to_contain_text("Rejected")


def test_challenge_options_are_validated_and_sent_and_link_is_cancelled(console, sqlite_tenant):
    page = console.page
    sqlite_tenant.enroll()
    sqlite_tenant.client.update_policy(allowed_return_urls=["https://app.example/done"])
    page.get_by_label("Task").select_option(label="Verify")
    page.get_by_label("Match any profile").check()
    page.get_by_text("More options").click()
    page.get_by_label("Description").fill("Pay 40 EUR")
    page.get_by_label("False-match target").select_option(label="1 in 10,000")
    for label, invalid_text, message, valid_text in (
        ("Lifetime in seconds", "5", "whole number from 30 to 900", "300"),
        ("Return URL", "https://other.example", "one of the allowed return URLs", "https://app.example/done"),
        ("Minimum ear score", "0.1", "only be stricter than the policy", "1.05"),
    ):
        page.get_by_label(label).fill(invalid_text)
        console.click("Create link")
        expect(console.alert).to_contain_text(message)
        page.get_by_label(label).fill(valid_text)
    console.click("Create link")
    with sqlite_tenant.server.create_client(get_token(console)) as phone:
        challenge_id = phone.get_current_challenge().id
    console.click("Cancel link")
    console.expect_text("The link was cancelled")
    expected = {
        "status": "cancelled",
        "any_profile": True,
        "description": "Pay 40 EUR",
        "ttl_seconds": 300,
        "return_url": "https://app.example/done",
        "target_fmr": 1e-4,
        "min_ear_score": 1.05,
    }
    assert vars(sqlite_tenant.client.get_challenge(challenge_id)).items() >= expected.items()
