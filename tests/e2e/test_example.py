"""examples/backend.py."""

import os
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from earkey.tools.demo.server import find_free_port
from earkey_client import Client
from examples import backend
from examples.backend import Account, Backend, SimulatedPhone, hash_pin
from tests.tenant import GENUINE_SEED, make_headers

PIN = "4821"
RETURN_URL = "https://shop.example/return"


@pytest.fixture
def account():
    salt = secrets.token_bytes(16)
    return Account("u1", salt, hash_pin(PIN, salt))


@pytest.fixture
def mailbox():
    return []


@pytest.fixture
def shop(sqlite_tenant, mailbox):
    sqlite_tenant.client.update_policy(allowed_return_urls=[RETURN_URL])
    return Backend(sqlite_tenant.client, lambda _, code: mailbox.append(code), RETURN_URL)


def test_example_runs_with_enroll_and_verify_scopes(sqlite_tenant):
    key = sqlite_tenant.client.create_key("backend", ["enroll", "verify"]).api_key
    environment = os.environ | {"EARKEY_URL": sqlite_tenant.server.url, "EARKEY_API_KEY": key, "NO_PROXY": "127.0.0.1"}
    process = subprocess.run([sys.executable, backend.__file__], env=environment, capture_output=True, text=True)
    outcomes = [line.partition(": ")[2] for line in process.stdout.splitlines()]
    assert outcomes == ["paid", "ask_for_pin", "paid", "denied", "paid", "invalid_signature"], process.stderr


def test_accept_pays_only_its_own_payment(sqlite_tenant, shop, account, mailbox, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    phone = SimulatedPhone(sqlite_tenant.server.url)
    shop.request_enrollment_code(account)
    phone.enroll(shop.start_enrollment(account, "create", PIN, mailbox[-1], "terms"), GENUINE_SEED, range(5))
    small, _large = (shop.start_payment(account, payment_id, "Pay") for payment_id in ("small", "large"))
    phone.verify(small, GENUINE_SEED, 9)
    assert sqlite_tenant.client.get_challenge(small.id).accepted

    assert shop.finish_payment(account, "large", wait=0) == "pending"
    assert shop.finish_payment(account, "not-started", wait=0) == "ask_for_pin"
    assert shop.finish_payment(account, "small") == "paid"
    assert shop.finish_payment(account, "large", wait=0) == "pending"
    assert account.paid_ids == {"small"}


def test_payment_has_description_and_return_url_and_long_polls(sqlite_tenant, shop, account):
    sqlite_tenant.enroll()
    replaced, issued = (shop.start_payment(account, "a&b", "Pay 40 EUR") for _ in range(2))
    assert sqlite_tenant.client.get_challenge(replaced.id).status == "cancelled"
    challenge = sqlite_tenant.client.get_challenge(issued.id)
    assert (challenge.description, challenge.return_url) == ("Pay 40 EUR", f"{RETURN_URL}?payment=a%26b")
    with ThreadPoolExecutor() as executor:
        outcome = executor.submit(shop.finish_payment, account, "a&b")
        sqlite_tenant.http.post("/verify", files=sqlite_tenant.make_probe(), headers=make_headers(issued.token))
    assert outcome.result() == "paid"


@pytest.mark.parametrize("mode", ["create", "add", "replace"])
def test_enrollment_requires_pin_and_unused_unexpired_code(sqlite_tenant, shop, account, mailbox, mode):
    if mode != "create":
        sqlite_tenant.enroll()

    def start(pin, code):
        return shop.start_enrollment(account, mode, pin, code, "terms")

    assert shop.pay_with_pin(account, "payment", PIN) is True
    assert start(PIN, "") is None
    shop.request_enrollment_code(account)
    assert start(PIN, "guess") is None
    shop.request_enrollment_code(account)
    assert start("0000", mailbox[-1]) is None
    shop.request_enrollment_code(account)
    account.code_expires_at -= backend.CODE_TTL_SECONDS
    assert start(PIN, mailbox[-1]) is None
    shop.request_enrollment_code(account)
    assert start(PIN, mailbox[-1]).token
    assert start(PIN, mailbox[-1]) is None


def test_outage_falls_back_to_pin_with_limited_attempts(account):
    with Client(f"http://127.0.0.1:{find_free_port()}", "ek_any", retries=0, trust_env=False) as unreachable:
        shop = Backend(unreachable, pytest.fail)
        assert shop.start_payment(account, "first", "Pay") is None
        assert shop.pay_with_pin(account, "first", PIN)
        assert [shop.pay_with_pin(account, "second", pin) for pin in ("0", "1", "2", PIN)] == [False] * 4
    assert account.paid_ids == {"first"}
