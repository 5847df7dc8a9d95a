"""A backend that confirms payments with Earkey, and falls back to a PIN.

    EARKEY_URL=http://127.0.0.1:8000 EARKEY_API_KEY=ek_... python examples/backend.py

Each public method of `Backend` stands for one route, called for a signed-in user. `main` simulates the phones with
synthetic subjects and enrolls a user, so run it against a test tenant. Set RETURN_URL to one of the policy's
`allowed_return_urls` to give the capture page a link back.
"""

import hashlib
import hmac
import logging
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlencode

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from earkey_client import Client, EarkeyError, Forbidden, IssuedChallenge

MAX_PIN_FAILURES = 3
CODE_TTL_SECONDS = 600
LONG_POLL_SECONDS = 25

logger = logging.getLogger(__name__)


@dataclass
class Account:
    """A row in your database. Update it under a row lock, but do not hold the lock during a long poll."""

    user_id: str
    pin_salt: bytes
    pin_hash: bytes
    pin_failures: int = 0
    code_hash: bytes = b""
    code_expires_at: float = 0
    challenge_ids: dict[str, str] = field(default_factory=dict)  # The open challenge of each payment id.
    paid_ids: set[str] = field(default_factory=set)


def hash_pin(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**14, r=8, p=5)


@dataclass(frozen=True)
class Backend:
    earkey: Client  # Its key needs the scopes `enroll` and `verify`, and never leaves the backend.
    send_code: Callable[[Account, str], None]  # Over a channel that neither the PIN nor the phone gives access to.
    return_url: str | None = None

    def start_payment(self, account: Account, payment_id: str, description: str) -> IssuedChallenge | None:
        """Return a challenge, or None to ask for the PIN. An app needs its `token`, a browser its `capture_url`."""
        self._cancel_challenge(account, payment_id)
        try:
            challenge = self.earkey.create_challenge(
                account.user_id,
                "verify",
                any_profile=True,
                reference=payment_id,
                description=description,
                return_url=self.return_url and f"{self.return_url}?{urlencode({'payment': payment_id})}",
            )
        except EarkeyError as error:  # The user is not enrolled, delayed or locked, or the service is down.
            logger.warning("Falling back to the PIN: %s", error)
            return None
        account.challenge_ids[payment_id] = challenge.id
        return challenge

    def finish_payment(
        self, account: Account, payment_id: str, wait: float = LONG_POLL_SECONDS
    ) -> Literal["paid", "pending", "ask_for_pin"]:
        """Handle the return URL or the app's status request. The `challenge_id` in that URL is not trusted."""
        if payment_id in account.paid_ids:
            return "paid"
        try:
            challenge = self.earkey.get_challenge(account.challenge_ids[payment_id], wait=wait)
        except KeyError, EarkeyError:
            return "ask_for_pin"
        if challenge.status == "pending":
            return "pending"
        account.challenge_ids.pop(payment_id, None)
        if not challenge.accepted:
            return "ask_for_pin"
        account.paid_ids.add(payment_id)
        return "paid"

    def pay_with_pin(self, account: Account, payment_id: str, pin: str) -> bool:
        if not self._check_pin(account, pin):
            return False
        account.paid_ids.add(payment_id)
        self._cancel_challenge(account, payment_id)
        return True

    def request_enrollment_code(self, account: Account) -> None:
        code = secrets.token_urlsafe(12)
        account.code_hash = hashlib.sha256(code.encode()).digest()
        account.code_expires_at = time.time() + CODE_TTL_SECONDS
        self.send_code(account, code)

    def start_enrollment(
        self,
        account: Account,
        mode: Literal["create", "add", "replace"],
        pin: str,
        code: str,
        consent: str | None = None,
    ) -> IssuedChallenge | None:
        """Enroll (`create`), add samples (`add`) or move to a new phone (`replace`). None if `pin` or `code` is wrong.

        Whoever uses this challenge passes later verifications. With the PIN alone, one stolen PIN would become a
        permanent second factor, so a single-use code from another channel is required too.
        """
        code_hash, account.code_hash = account.code_hash, b""
        is_code_valid = hmac.compare_digest(hashlib.sha256(code.encode()).digest(), code_hash)
        if not (is_code_valid and time.time() < account.code_expires_at and self._check_pin(account, pin)):
            return None
        return self.earkey.create_challenge(
            account.user_id, "enroll", mode=mode, consent=consent, bind_device=mode != "add", return_url=self.return_url
        )

    def _check_pin(self, account: Account, pin: str) -> bool:
        is_correct = hmac.compare_digest(hash_pin(pin, account.pin_salt), account.pin_hash)
        is_valid = is_correct and account.pin_failures < MAX_PIN_FAILURES
        account.pin_failures = 0 if is_valid else account.pin_failures + 1
        return is_valid

    def _cancel_challenge(self, account: Account, payment_id: str) -> None:
        if challenge_id := account.challenge_ids.pop(payment_id, None):
            with suppress(EarkeyError):  # Its outcome is never read, so a failure to cancel is harmless.
                self.earkey.cancel_challenge(challenge_id)


class SimulatedPhone:
    """Sends a synthetic subject's samples with a challenge token, and signs them with its own device key."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._key = ec.generate_private_key(ec.SECP256R1())

    def enroll(self, challenge: IssuedChallenge | None, seed: int, sample_indices: range) -> None:
        assert challenge is not None
        ears, gestures = zip(*(self._capture(seed, index) for index in sample_indices), strict=True)
        device_key = self._key.public_key().public_bytes(
            serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        with Client(self._url, challenge.token) as client:
            client.enroll(ears=ears, gestures=gestures, device_key=device_key)

    def verify(self, challenge: IssuedChallenge | None, seed: int, sample_index: int) -> None:
        assert challenge is not None
        ear, gesture = self._capture(seed, sample_index)
        with Client(self._url, challenge.token) as client:
            client.verify(ear=ear, gesture=gesture, signer=lambda data: self._key.sign(data, ec.ECDSA(hashes.SHA256())))

    @staticmethod
    def _capture(seed: int, sample_index: int) -> tuple[bytes, dict[str, object]]:
        from earkey.tools.synthetic import SyntheticSubject

        subject = SyntheticSubject(seed)
        return subject.make_photo(sample_index), subject.make_gesture(sample_index)


def main(url: str, api_key: str, return_url: str | None) -> None:
    genuine_seed, impostor_seed, pin, salt = 1, 99, "4821", secrets.token_bytes(16)
    account = Account(f"example-{secrets.token_hex(4)}", salt, hash_pin(pin, salt))
    phone, new_phone = SimulatedPhone(url), SimulatedPhone(url)
    mailbox: list[str] = []

    with Client(url, api_key) as earkey:
        backend = Backend(earkey, lambda _, code: mailbox.append(code), return_url)

        def pay(device: SimulatedPhone, seed: int, payment_number: int) -> str:
            payment_id = f"payment-{payment_number}"
            challenge = backend.start_payment(account, payment_id, "Pay 40 EUR to Example Shop")
            try:
                device.verify(challenge, seed, 10 + payment_number)
            except Forbidden as error:
                return error.code
            return backend.finish_payment(account, payment_id)

        backend.request_enrollment_code(account)
        phone.enroll(backend.start_enrollment(account, "create", pin, mailbox[-1], "terms-v3"), genuine_seed, range(5))
        print("The user pays:", pay(phone, genuine_seed, 1))
        print("An impostor tries with the user's phone:", pay(phone, impostor_seed, 2))
        print(
            "The user falls back to the PIN:", "paid" if backend.pay_with_pin(account, "payment-2", pin) else "denied"
        )

        backend.request_enrollment_code(account)
        challenge = backend.start_enrollment(account, "add", pin, "guessed-code")
        print("An impostor with the PIN tries to add samples:", "denied" if challenge is None else "allowed")

        backend.request_enrollment_code(account)
        challenge = backend.start_enrollment(account, "replace", pin, mailbox[-1], "terms-v3")
        new_phone.enroll(challenge, genuine_seed, range(5, 10))
        print("The user moves to a new phone and pays:", pay(new_phone, genuine_seed, 3))
        print("The old phone tries to pay:", pay(phone, genuine_seed, 4))


if __name__ == "__main__":
    main(os.environ.get("EARKEY_URL", "http://127.0.0.1:8000"), os.environ["EARKEY_API_KEY"], os.getenv("RETURN_URL"))
