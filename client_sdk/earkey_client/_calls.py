"""The API's operations, without I/O. `Client` and `AsyncClient` differ only in how they send them."""

import math
import time
import uuid
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from urllib.parse import quote

from earkey_client._errors import make_input_error
from earkey_client._results import (
    ApiKey,
    AuditEntry,
    Calibration,
    Challenge,
    CurrentChallenge,
    Decision,
    Enrolment,
    Forecast,
    IssuedChallenge,
    LivenessMode,
    Mode,
    Overview,
    Page,
    Policy,
    PolicyVersion,
    Purpose,
    Refusal,
    SampleReport,
    User,
    Verification,
)
from earkey_client._samples import Clip, ClipTimes, Gesture, Part, Photo, encode_fields, encode_samples
from earkey_client._signing import Signer, encode_device_key, sign_samples

_MAX_WAIT_SECONDS = 30
_MIN_POLL_INTERVAL_SECONDS = 1


@dataclass(frozen=True)
class Call[Result]:
    """One HTTP request, and the type of its response."""

    method: str
    path: str
    result_type: type[Result]
    query: dict[str, Any] = field(default_factory=dict)
    json: dict[str, Any] | None = None
    parts: list[Part] | None = None
    idempotency_key: str | None = None
    safe_to_repeat: bool = False
    delay_seconds: float = 0  # Before the first attempt.
    long_poll_seconds: float = 0  # Added to the read timeout.

    @property
    def retryable(self) -> bool:
        """Whether it may be sent again although the server may have processed it."""
        return self.method == "GET" or self.safe_to_repeat or self.idempotency_key is not None


# A sequence of calls: the client sends each yielded call and passes its result back in.
type Flow[Result] = Generator[Call[Any], Any, Result]


def serialize_options(options: dict[str, Any]) -> dict[str, Any]:
    """Omit None, and format datetimes as RFC 3339. A naive datetime is in local time."""
    return {
        name: value.astimezone().isoformat() if isinstance(value, datetime) else value
        for name, value in options.items()
        if value is not None
    }


def _quote_id(resource_id: str | None) -> str:
    if resource_id in (None, "", ".", ".."):
        raise make_input_error("id", "An id cannot be None, empty, `.` or `..`.")
    return quote(str(resource_id), safe="")


def enroll(
    user_id: str | None = None,
    *,
    ears: Photo | Iterable[Photo] = (),
    gestures: Gesture | Iterable[Gesture] = (),
    clips: Clip | Iterable[Clip] = (),
    clip_times: ClipTimes | Iterable[ClipTimes] = (),
    consent: str | None = None,
    profile: str | None = None,
    mode: Mode | None = None,
    device_key: bytes | str | None = None,
    idempotency_key: str | None = None,
) -> Call[Enrolment]:
    """Enroll a user. Five samples of each modality are recommended; `clips[i]` belongs to `gestures[i]`.

    `device_key` is a P-256 public key as SubjectPublicKeyInfo DER, or its base64. With a challenge token, omit
    `user_id`, `consent`, `profile` and `mode`.
    """
    parts = encode_fields(
        user_id=user_id, consent=consent, profile=profile, mode=mode, device_key=encode_device_key(device_key)
    )
    parts += encode_samples(ears, gestures, clips, clip_times)
    return Call("POST", "/enroll", Enrolment, parts=parts, idempotency_key=idempotency_key or str(uuid.uuid4()))


def verify(
    user_id: str | None = None,
    *,
    ear: Photo | Iterable[Photo] | None = None,
    gesture: Gesture,
    clip: Clip | None = None,
    clip_times: ClipTimes | None = None,
    profile: str | None = None,
    any_profile: bool = False,
    signer: Signer | None = None,
    challenge_id: str | None = None,
    idempotency_key: str | None = None,
) -> Flow[Verification]:
    """Verify a user. `ear` is one photo or a burst of up to five. A mismatch is a result whose `accepted` is false.

    A device-bound profile requires a challenge token and `signer`. The signature covers `challenge_id`, which is
    fetched with one more request if omitted.
    """
    samples = encode_samples(ear, gesture, clip, clip_times)
    signature = None
    if signer is not None:
        challenge_id = challenge_id or (yield get_current_challenge()).id
        signature = sign_samples(signer, challenge_id, samples)
    fields = encode_fields(
        user_id=user_id, profile=profile, any_profile="true" if any_profile else None, signature=signature
    )
    idempotency_key = idempotency_key or str(uuid.uuid4())
    return (yield Call("POST", "/verify", Verification, parts=fields + samples, idempotency_key=idempotency_key))


def check_samples(
    *,
    ears: Photo | Iterable[Photo] = (),
    gestures: Gesture | Iterable[Gesture] = (),
    clips: Clip | Iterable[Clip] = (),
    clip_times: ClipTimes | Iterable[ClipTimes] = (),
) -> Call[SampleReport]:
    """Check sample quality and liveness, without matching. Does not consume a challenge."""
    parts = encode_samples(ears, gestures, clips, clip_times)
    return Call("POST", "/samples/check", SampleReport, parts=parts, safe_to_repeat=True)


def create_challenge(
    user_id: str,
    purpose: Purpose,
    *,
    profile: str | None = None,
    any_profile: bool = False,
    reference: str | None = None,
    description: str | None = None,
    return_url: str | None = None,
    ttl_seconds: int | None = None,
    mode: Mode | None = None,
    consent: str | None = None,
    bind_device: bool = False,
    target_fmr: float | None = None,
    min_ear_score: float | None = None,
    min_gesture_score: float | None = None,
    liveness: LivenessMode | None = None,
) -> Call[IssuedChallenge]:
    """Send the `token` or `capture_url` to the phone, and store the `id` to read the outcome.

    `target_fmr`, the minimum scores and `liveness` may only be stricter than the policy.
    """
    body = {
        "user_id": user_id,
        "purpose": purpose,
        "profile": profile,
        "any_profile": any_profile or None,
        "reference": reference,
        "description": description,
        "return_url": return_url,
        "ttl_seconds": ttl_seconds,
        "mode": mode,
        "consent": consent,
        "bind_device": bind_device or None,
        "target_fmr": target_fmr,
        "min_ear_score": min_ear_score,
        "min_gesture_score": min_gesture_score,
        "liveness": liveness,
    }
    return Call("POST", "/challenges", IssuedChallenge, json=serialize_options(body), safe_to_repeat=True)


def get_challenge(challenge_id: str, *, wait: float = 0) -> Call[Challenge]:
    """While the challenge is pending, the server holds the request for up to `wait` seconds (at most 30)."""
    path = f"/challenges/{_quote_id(challenge_id)}"
    return Call("GET", path, Challenge, {"wait": math.ceil(wait) or None}, long_poll_seconds=max(wait, 0))


def wait_for_challenge(challenge_id: str, *, timeout: float = math.inf) -> Flow[Challenge]:
    """Long-poll until the challenge is no longer pending. After `timeout` seconds, return it still pending."""
    deadline, delay = time.monotonic() + timeout, 0.0
    while True:
        sent_at = time.monotonic() + delay
        wait = min(max(deadline - sent_at, 0), _MAX_WAIT_SECONDS)
        challenge: Challenge = yield replace(get_challenge(challenge_id, wait=wait), delay_seconds=delay)
        now = time.monotonic()
        if challenge.status != "pending" or now >= deadline:
            return challenge
        # A server that is shutting down or overloaded responds before `wait` has elapsed.
        delay = max(min(sent_at + _MIN_POLL_INTERVAL_SECONDS, deadline) - now, 0)


def cancel_challenge(challenge_id: str) -> Call[None]:
    """Raises `Conflict` if the challenge is already completed."""
    return Call("DELETE", f"/challenges/{_quote_id(challenge_id)}", type(None), safe_to_repeat=True)


def get_current_challenge() -> Call[CurrentChallenge]:
    """The challenge of this client's token, in any status. A backend must use `get_challenge` instead."""
    return Call("GET", "/challenges/current/status", CurrentChallenge)


def get_policy() -> Call[Policy]:
    return Call("GET", "/policy", Policy)


def update_policy(**fields: Any) -> Call[Policy]:
    """Change the given `Policy` fields; None disables a limit. Also takes `confirm` and `expected_version`."""
    return Call("PATCH", "/policy", Policy, json=fields)


def preview_policy(**fields: Any) -> Call[Forecast]:
    """Estimate the effect of `update_policy(**fields)`, without saving."""
    return Call("POST", "/policy/preview", Forecast, json=fields, safe_to_repeat=True)


def policy_history(*, cursor: str | None = None, limit: int | None = None) -> Call[Page[PolicyVersion]]:
    return Call("GET", "/policy/history", Page[PolicyVersion], {"cursor": cursor, "limit": limit})


def restore_policy(version: int, *, confirm: bool = False, expected_version: int | None = None) -> Call[Policy]:
    """Save a copy of `version` as a new version. Raises `Conflict` if the live version is not `expected_version`."""
    body = serialize_options({"version": version, "confirm": confirm, "expected_version": expected_version})
    return Call("POST", "/policy/restore", Policy, json=body)


def get_calibration() -> Call[Calibration]:
    return Call("GET", "/calibration", Calibration)


def recalibrate() -> Call[Calibration]:
    """Build a new calibration, and return when it is active."""
    return Call("POST", "/calibration", Calibration, safe_to_repeat=True)


def list_users(*, prefix: str | None = None, cursor: str | None = None, limit: int | None = None) -> Call[Page[User]]:
    return Call("GET", "/users", Page[User], {"prefix": prefix, "cursor": cursor, "limit": limit})


def get_user(user_id: str) -> Call[User]:
    return Call("GET", f"/users/{_quote_id(user_id)}", User)


def delete_user(user_id: str, *, profile: str | None = None, keep_user: bool = False) -> Call[None]:
    """Erase the user, or one `profile`. The last profile erases the user too; `keep_user` raises `Conflict` instead."""
    query = {"profile": profile, "keep_user": keep_user or None}
    return Call("DELETE", f"/users/{_quote_id(user_id)}", type(None), query)


def delete_sample(user_id: str, sample_id: str) -> Call[None]:
    """Delete an added or adapted sample. Raises `Conflict` for an enrolled one."""
    return Call("DELETE", f"/users/{_quote_id(user_id)}/samples/{_quote_id(sample_id)}", type(None))


def list_refusals(user_id: str, *, cursor: str | None = None, limit: int | None = None) -> Call[Page[Refusal]]:
    """The user's attempts that got no decision, newest first."""
    return Call("GET", f"/users/{_quote_id(user_id)}/refusals", Page[Refusal], {"cursor": cursor, "limit": limit})


def unlock_user(user_id: str) -> Call[User]:
    return Call("POST", f"/users/{_quote_id(user_id)}/unlock", User)


def export_user(user_id: str) -> Call[dict[str, Any]]:
    """The user's samples, consent and history, as a JSON document."""
    return Call("GET", f"/users/{_quote_id(user_id)}/export", dict[str, Any])


def drop_adapted(user_id: str, *, sample: str | None = None) -> Call[None]:
    """Delete the user's adapted samples, or only the one with the id `sample`."""
    return Call("DELETE", f"/users/{_quote_id(user_id)}/adapted", type(None), {"sample": sample})


def list_verifications(
    *,
    user_id: str | None = None,
    decision: Decision | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    cursor: str | None = None,
    limit: int | None = None,
) -> Call[Page[Verification]]:
    query = {"user_id": user_id, "decision": decision, "since": since, "until": until, "cursor": cursor, "limit": limit}
    return Call("GET", "/verifications", Page[Verification], query)


def get_verification(verification_id: str) -> Call[Verification]:
    return Call("GET", f"/verifications/{_quote_id(verification_id)}", Verification)


def get_overview(*, hours: int | None = None) -> Call[Overview]:
    return Call("GET", "/overview", Overview, {"hours": hours})


def read_audit(
    *,
    action: str | None = None,
    outcome: str | None = None,
    user_id: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    cursor: str | None = None,
    limit: int | None = None,
) -> Call[Page[AuditEntry]]:
    filters = {"user_id": user_id, "since": since, "until": until, "cursor": cursor, "limit": limit}
    return Call("GET", "/audit", Page[AuditEntry], {"action": action, "outcome": outcome, **filters})


def list_keys() -> Call[Page[ApiKey]]:
    return Call("GET", "/keys", Page[ApiKey])


def create_key(
    name: str, scopes: Sequence[str], *, rate_limit: int | None = None, expires_at: datetime | None = None
) -> Call[ApiKey]:
    body = {"name": name, "scopes": list(scopes), "rate_limit": rate_limit, "expires_at": expires_at}
    return Call("POST", "/keys", ApiKey, json=serialize_options(body))


def rotate_key(key_id: str, *, grace_seconds: int | None = None, expires_at: datetime | None = None) -> Call[ApiKey]:
    """Return the replacement, which expires at `expires_at`. The old key and its tokens work for `grace_seconds`."""
    body = serialize_options({"grace_seconds": grace_seconds, "expires_at": expires_at})
    return Call("POST", f"/keys/{_quote_id(key_id)}/rotate", ApiKey, json=body or None)


def revoke_key(key_id: str) -> Call[None]:
    return Call("DELETE", f"/keys/{_quote_id(key_id)}", type(None))
