"""`/capture` with device binding and liveness."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from earkey.tools.demo.certificate import write_certificate
from earkey.tools.demo.server import LocalServer
from tests.e2e.console import Console
from tests.tenant import GENUINE_SEED

READ_PRIVATE_KEYS_SCRIPT = """async () => {
    const getResult = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await getResult(indexedDB.open("earkey"));
    const keyPairs = await getResult(database.transaction("device-keys").objectStore("device-keys").getAll());
    return keyPairs.map(({ privateKey }) => [privateKey.algorithm.namedCurve, privateKey.extractable]);
}"""


@pytest.fixture
def https_server(tmp_path):
    certificate = tmp_path / "certificate.pem"
    write_certificate(certificate, "127.0.0.1")
    with LocalServer(tmp_path, certificate=certificate) as server:
        yield server


def decode_qr_code(console):
    screenshot = np.frombuffer(console.page.get_by_role("img", name="QR code").screenshot(), np.uint8)
    return cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(screenshot, cv2.IMREAD_GRAYSCALE))[0]


def test_qr_code_over_https_binds_device_and_passes_liveness_with_virtual_sensors(https_server, new_page, new_phone):
    api_key = https_server.create_tenant("acme")
    context_options = {"base_url": https_server.url, "ignore_https_errors": True}
    console = Console(new_page(**context_options), api_key)
    phone = new_phone(virtual_sensors=True, **context_options)
    with https_server.create_client(api_key) as client:
        client.update_policy(liveness="require")
        console.open_view("Try it")
        console.page.get_by_label("User id").fill("u1")
        console.page.get_by_label("Bind to the device").check()
        console.click("Create link")
        capture_url = decode_qr_code(console)
        assert capture_url.startswith("https://")
        phone.open_link(capture_url)
        phone.give_consent()
        for sample_index in range(5):
            expect(phone.heading).to_have_text(f"Lift {sample_index + 1} of 5")
            phone.perform_filmed_lift(GENUINE_SEED, sample_index)
        expect(phone.heading).to_have_text("You are set up")
        assert phone.page.evaluate(READ_PRIVATE_KEYS_SCRIPT) == [["P-256", False]]

        # The same genuine subject fails when the camera shows a still photo.
        for button, sample_index, frozen, title in (
            ("Verify now", 7, False, "It is you"),
            ("Verify again", 8, True, "That did not match"),
        ):
            console.click(button)
            phone.open_link(decode_qr_code(console))
            phone.give_consent()
            phone.perform_filmed_lift(GENUINE_SEED, sample_index, frozen=frozen)
            expect(phone.heading).to_have_text(title)
        rejected, accepted = client.list_verifications().items
    assert (accepted.decision, accepted.liveness, accepted.device_bound) == ("accept", "passed", True)
    assert "liveness_not_passed" in rejected.reasons


def test_browser_without_the_key_is_told_before_a_lift_and_can_be_bound_again(new_phone, sqlite_tenant):
    sqlite_tenant.enroll()
    client = sqlite_tenant.client
    old_phone, replacement_phone = new_phone(), new_phone()

    def complete_challenge(phone, sample_index, expected_title, purpose, **options):
        phone.open_link(client.create_challenge("u1", purpose, **options).capture_url)
        phone.give_consent()
        phone.perform_lift(GENUINE_SEED, sample_index)
        expect(phone.heading).to_have_text(expected_title)

    def check_key_is_missing(phone):
        issued = client.create_challenge("u1", "verify")
        phone.open_link(issued.capture_url)
        expect(phone.heading).to_have_text("This browser is not set up")
        assert client.get_challenge(issued.id).status == "pending"

    complete_challenge(old_phone, 5, "You are set up", "enroll", mode="add", bind_device=True)
    check_key_is_missing(replacement_phone)
    complete_challenge(replacement_phone, 6, "You are set up", "enroll", mode="add", bind_device=True)
    complete_challenge(replacement_phone, 7, "It is you", "verify")
    check_key_is_missing(old_phone)
