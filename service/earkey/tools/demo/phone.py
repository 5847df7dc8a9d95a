"""The backend of the phone demo. It prints a capture link, first to enroll and then to verify, and each outcome."""

import io
import time
from typing import NoReturn

import segno
from rich.text import Text

from earkey.tools.demo.output import print_outcome, print_verification, terminal
from earkey_client import Challenge, Client, Conflict, IssuedChallenge, NotFound, RetryLater, UserLocked

USER_ID = "you"
_TTL_SECONDS = 900
_RENEWAL_SECONDS = 720  # So the latest link is always valid for another 3 minutes.
_POLL_INTERVAL_SECONDS = 0.5
_LOCKOUT_RETRY_SECONDS = 5


class PhoneBackend:
    def __init__(self, client: Client, *, bind_device: bool) -> None:
        self._client, self._bind_device = client, bind_device
        self._pending_ids: list[str] = []  # Earlier links too, since one of them may be open on the phone.
        self._latest_id: str | None = None
        self._next_issue_at = 0.0
        self._lockout_code: str | None = None

    def run_forever(self) -> NoReturn:
        while True:
            self.poll_challenges()
            time.sleep(_POLL_INTERVAL_SECONDS)

    def poll_challenges(self) -> None:
        """Print the outcome of each challenge that ended, then a new link if one is needed."""
        for challenge_id in list(self._pending_ids):
            try:
                challenge = self._client.get_challenge(challenge_id)
            except NotFound:  # The user was erased in the console.
                challenge = None
            if challenge is not None and challenge.status == "pending":
                continue
            self._pending_ids.remove(challenge_id)
            if challenge is not None:
                _print_challenge_outcome(challenge)
            # An outcome on an earlier link also needs a new link: it may have enrolled the user.
            if challenge_id == self._latest_id or (challenge is not None and challenge.status == "completed"):
                self._next_issue_at = 0.0
        if time.monotonic() >= self._next_issue_at:
            self._issue_link()

    def _issue_link(self) -> None:
        try:
            purpose, issued = self._create_challenge()
        except (RetryLater, UserLocked) as error:
            if error.code != self._lockout_code:
                _print_lockout(error)
            self._lockout_code, self._next_issue_at = error.code, time.monotonic() + _LOCKOUT_RETRY_SECONDS
            return
        except Conflict:  # The user was enrolled between the two requests.
            return
        self._pending_ids.append(issued.id)
        self._latest_id, self._lockout_code = issued.id, None
        self._next_issue_at = time.monotonic() + _RENEWAL_SECONDS
        terminal.print(Text(f"\nScan to {purpose}, or open {issued.capture_url}"))
        terminal.print(_render_qr_code(issued.capture_url))

    def _create_challenge(self) -> tuple[str, IssuedChallenge]:
        try:
            return "verify", self._client.create_challenge(USER_ID, "verify", ttl_seconds=_TTL_SECONDS)
        except NotFound:
            return "enroll", self._client.create_challenge(
                USER_ID,
                "enroll",
                consent="agreed on the capture page",
                ttl_seconds=_TTL_SECONDS,
                bind_device=self._bind_device,
            )


def _print_challenge_outcome(challenge: Challenge) -> None:
    if challenge.status != "completed":
        if challenge.refusals:
            print_outcome("phone", f"link {challenge.status}; unusable attempts: {challenge.refusals}")
    elif (verification := challenge.verification) is not None:
        print_verification("phone", verification)
        if verification.liveness == "unavailable":
            print_outcome("", "liveness unavailable")
    else:
        terminal.print("Enrolled. Now verify, and then let someone else try.")


def _print_lockout(error: RetryLater | UserLocked) -> None:
    if isinstance(error, UserLocked):
        terminal.print(f"Too many failures: unlock the user `{USER_ID}` in the console.")
    else:
        terminal.print(f"Too many failures: the next link follows in {error.retry_after} s.")


def _render_qr_code(url: str) -> Text:
    output = io.StringIO()
    segno.make_qr(url).terminal(output, border=2, compact=True)
    return Text(output.getvalue().rstrip("\n"), "bright_white on black")  # The blocks are the light modules.
